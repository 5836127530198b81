"""A limit that cannot be met, or that held the search back, is blamed on the field that sets it."""

from types import SimpleNamespace

import pytest

from mixclimb.api.search import SearchSettings
from mixclimb.errors import BadInputError
from mixclimb.plan.limits import proposal_limits

# A run takes 1,000 tokens, of which `small` can supply a tenth.
FEED = SimpleNamespace(
    schedule=SimpleNamespace(context=10),
    stock=SimpleNamespace(names=["web", "code", "small"], assured_tokens=[9000, 9000, 100]),
    pool_rows=100,
    max_epochs=1,
    focus=None,
)
FEED.without_focus = FEED


@pytest.mark.parametrize(
    ("search", "message"),
    [
        ({"floor": 0.2}, "^spec.search.floor sets a floor for small that needs 200 tokens at spec.proxy.tokens"),
        ({"bounds": {"small": {"floor": 0.2}}}, "^spec.search.bounds.small sets a floor"),
        ({"floor": 0.2, "bounds": {"small": {"floor": 0.2}}}, "^spec.search.bounds.small sets a floor"),
        ({"floor": 0.2, "bounds": {"small": {"ceiling": 0.5}}}, "^spec.search.floor sets a floor"),
        ({"ceiling": 0.5, "bounds": {"web": {"floor": 0.6}}}, "^spec.search.bounds.web gives .* from search.ceiling"),
        ({"floor": 0.1, "bounds": {"web": {"ceiling": 0.05}}}, "^spec.search.floor gives .* from search.bounds.web"),
        ({"bounds": {"web": {"floor": 0.6}, "code": {"floor": 0.6}}}, "^spec.search.bounds adds up to 1.2"),
        ({"ceiling": 0.4, "bounds": {"web": {"ceiling": 0.1}}}, "^spec.search.bounds with search.ceiling adds up"),
        ({"ceiling": 0.4}, "under the ceilings of spec.search.ceiling;"),
        (
            {"bounds": {"web": {"ceiling": 0.4}, "code": {"ceiling": 0.4}}},
            "under the ceilings of spec.search.bounds.code, spec.search.bounds.web;",
        ),
    ],
)
def test_a_limit_that_cannot_be_met_names_its_field(search, message):
    with pytest.raises(BadInputError, match=message):
        proposal_limits(FEED, SearchSettings.model_validate(search))


def test_a_cluster_with_a_ceiling_of_its_own_is_not_held_by_the_common_one():
    search = SearchSettings.model_validate({"ceiling": 0.6, "bounds": {"web": {"ceiling": 0.6}}})
    reasons = proposal_limits(FEED, search).reached_by({"web": 0.6, "code": 0.3, "small": 0.1})
    assert [reason.split()[5] for reason in reasons] == ["search.bounds.web", "proxy.tokens"]
