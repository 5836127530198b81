import pytest

from mixclimb.steps.kinds import KINDS


@pytest.mark.parametrize("kind", KINDS.values(), ids=KINDS)
def test_every_kind_of_step_says_what_it_does(kind):
    assert (vars(kind)["__doc__"] or "").strip().endswith(".")
