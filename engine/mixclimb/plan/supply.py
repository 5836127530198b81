"""What the pool can supply, as limits on a mixture's weights."""

import math

import numpy as np

from mixclimb.api.search import SearchSettings
from mixclimb.errors import BadInputError
from mixclimb.mixture.limits import Limits
from mixclimb.mixture.quotas import rows_in, split_rows
from mixclimb.plan.setup import Feed

_REMEDY = "lower it, add data, or allow repetition with search.maxEpochs"


def supply_limits(feed: Feed, field: str, search: SearchSettings | None = None, tokens: int | None = None) -> Limits:
    """The weights that a run of the feed, or one of `tokens`, can be built from, within the search's own limits."""
    context, names = feed.schedule.context, feed.stock.names
    rows = _rows_of(tokens, feed) if tokens else feed.pool_rows
    supply = np.array([rows_in(count, context, feed.max_epochs) for count in feed.stock.assured_tokens])
    floor, ceiling = np.array([search.limits_of(name) if search else (0.0, 1.0) for name in names]).T
    ceiling = np.minimum(ceiling, supply / rows)
    if ceiling.sum() < 1:
        raise BadInputError(
            f"{field} needs {rows * context:,} tokens of the pool in one run, but the pool can be counted on for only "
            f"{ceiling.sum() * rows * context:,.0f} within the limits on the weights; {_REMEDY}"
        )
    if (short := np.flatnonzero(floor > ceiling)).size:
        group = short[0]
        raise BadInputError(
            f"spec.search.floor of {names[group]} needs {floor[group] * rows * context:,.0f} tokens at {field}, "
            f"but {names[group]} can be counted on for only {supply[group] * context:,}; {_REMEDY}"
        )
    return Limits.of(len(names), floor, ceiling)


def proposal_limits(feed: Feed, search: SearchSettings) -> Limits:
    """They do not depend on the target, so a new target budget repeats no search."""
    if conflict := search.conflict(feed.stock.names):
        raise BadInputError(f"spec.{conflict}")
    limits = supply_limits(feed, "spec.proxy.tokens", search)
    if search.supply_tokens and _rows_of(search.supply_tokens, feed) > feed.pool_rows:
        return supply_limits(feed, "spec.search.supplyTokens", search, search.supply_tokens)
    return limits


def _rows_of(tokens: int, feed: Feed) -> int:
    """Rounded up at each turn, because an export of this size counts tokens and not rows."""
    return math.ceil((split_rows(tokens, feed.general_share)[0] + 1) / feed.schedule.context)
