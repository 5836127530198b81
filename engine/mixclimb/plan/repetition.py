"""Makes a small run pass over each group as often as the run that the mixture is for, by cutting the group short."""

import math

from mixclimb.api.resources import RoundSpec
from mixclimb.mixture.quotas import rows_in, split_rows
from mixclimb.plan.setup import Feed

# Budgets that differ by less, as by rounding to whole batches, are the same run.
_SAME_SIZE = 1.05


def repeating_as_the_largest_run(feeds: list[Feed], spec: RoundSpec) -> list[Feed]:
    """Tells the proxy's feed, and any target's, which larger run to repeat as. Its size is in the last one's tokens."""
    if spec.search is None or spec.search.max_epochs == 1:
        return feeds
    last = feeds[-1]
    if spec.search.repeat_tokens:
        tokens = split_rows(spec.search.repeat_tokens, last.general_share)[0]
    else:
        tokens = _largest_run(spec, last)

    def repeating(feed: Feed) -> Feed:
        own_tokens = round(sum(feed.stock.assured_tokens) / sum(last.stock.assured_tokens), 2)
        rows = math.ceil(tokens * own_tokens / feed.schedule.context)
        return feed.model_copy(update={"repeat_rows": rows}) if rows > _SAME_SIZE * feed.pool_rows else feed

    return [repeating(feed) for feed in feeds]


def _largest_run(spec: RoundSpec, feed: Feed) -> int:
    """Counts the pool's tokens in the largest run that the spec names."""
    named = [spec.search.supply_tokens if spec.search else None, spec.focus.tokens if spec.focus else None]
    sizes = [split_rows(tokens, feed.general_share)[0] for tokens in named if tokens]
    if spec.export:
        sizes.append(split_rows(spec.export.tokens, feed.general_share if spec.export.general else 0.0)[0])
    return max([feed.pool_rows * feed.schedule.context, *sizes])


def distinct_rows(feed: Feed, group: int, rows: int) -> int:
    """Returns how many of a run's rows of a group may be different ones. The deck may hold fewer still."""
    if feed.repeat_rows is None:
        return rows
    to_scale = _supply(feed, group) * feed.pool_rows // feed.repeat_rows
    return min(rows, max(to_scale, math.ceil(rows / feed.max_epochs)))


def passes_over(feed: Feed, group: int, rows: int) -> float:
    distinct = distinct_rows(feed, group, rows)
    return rows / (distinct if distinct < rows else _supply(feed, group))


def passes_at_full_weight(feed: Feed) -> list[float] | None:
    """Returns how often a run of each group alone would pass over it, if runs repeat as a larger one does."""
    passes = [(feed.repeat_rows or 0) / _supply(feed, group) for group in range(len(feed.stock.names))]
    return passes if max(passes) > 1 else None


def _supply(feed: Feed, group: int) -> int:
    return max(1, rows_in(feed.stock.assured_tokens[group], feed.schedule.context))
