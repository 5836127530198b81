import numpy as np
import pytest

from mixclimb.errors import BadInputError
from mixclimb.search.changes import changed

CLUSTERS, MIXTURE = ["code", "web-c00", "web-c01", "a=1,b", "none"], np.array([0.2, 0.3, 0.1, 0.4, 0])


@pytest.mark.parametrize(
    ("entries", "expected"),
    [
        ([], MIXTURE),
        (["code=2x"], [0.4, 0.225, 0.075, 0.3, 0]),
        (["code=40%"], [0.4, 0.225, 0.075, 0.3, 0]),
        (["code=+.2"], [0.4, 0.225, 0.075, 0.3, 0]),
        (["code=-20%"], [0, 0.375, 0.125, 0.5, 0]),
        (["web-*=0.5x", "code=0.2"], [0.2, 0.15, 0.05, 0.6, 0]),
        (["code=0.5,none=0.5"], [0.5, 0, 0, 0, 0.5]),
        (["a=1,b=0.7"], [0.1, 0.15, 0.05, 0.7, 0]),
        (["code=0.33", "web-c00=0.33", "web-c01=0.33", "a*=0", "none=0"], [1 / 3, 1 / 3, 1 / 3, 0, 0]),
    ],
)
def test_a_change_sets_its_clusters_and_the_others_share_the_rest(entries, expected):
    assert changed(MIXTURE, CLUSTERS, entries) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("entries", "message"),
    [
        (["code"], "'code' is no change; write it as"),
        (["code=twice"], "is no change"),
        (["code=nan"], "is no change"),
        (["code=-2x"], "is no change"),
        (["maths=0.1"], "maths is not a cluster; the round has code, web-c00"),
        (["code=30"], "the weights of code would add up to 30"),
        (["code=6x"], "would add up to 1.2"),
        (["*=0.5"], "would add up to 0.5"),
        (["code=-0.3"], "less than nothing of code, which has 20.0%"),
        (["none=2x"], "no none to multiply"),
        (["web-*=0.1", "web-c01=0.1"], "web-c01 is changed twice"),
    ],
)
def test_a_change_that_cannot_be_made_is_named(entries, message):
    with pytest.raises(BadInputError, match=message):
        changed(MIXTURE, CLUSTERS, entries)
