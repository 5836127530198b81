"""What the pool can supply, as limits on a mixture's weights."""

import math
from collections import defaultdict
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from mixclimb.api.fields import Mixture, listed
from mixclimb.api.search import SearchSettings
from mixclimb.arrays import Floats
from mixclimb.errors import BadInputError
from mixclimb.mixture.limits import Limits
from mixclimb.mixture.quotas import rows_in, split_rows
from mixclimb.plan.setup import Feed

_REMEDY = "lower it, add data, or allow repetition with search.maxEpochs"
# Less would not show in whole percents.
_NOTICEABLE = 0.01


class Bounds(NamedTuple):
    floor: Floats
    ceiling: Floats
    set_by: list[str]
    """The group whose ceiling, in the spec, leads to each group's."""


@dataclass(frozen=True)
class ProposalLimits:
    """The search's limits, and what set them. A pick that they held back may lose to a baseline, which is unbound."""

    limits: Limits
    names: list[str]
    search: SearchSettings
    supply_field: str
    bounds: Bounds
    """What the search's own fields allow, whatever the supply."""

    def reached_by(self, weights: Mixture) -> list[str]:
        """Returns a sentence for each field whose ceiling the mixture touches."""
        held = defaultdict(list)
        for name, ceiling in zip(self.names, self.limits.ceiling, strict=True):
            if _NOTICEABLE < ceiling < 1 - _NOTICEABLE and weights[name] > ceiling - _NOTICEABLE / 2:
                held[self._field_of(name, "ceiling", ceiling)].append(f"{name} ({ceiling:.0%})")
        return [f"It takes as much as {field} allows of {listed(names)}." for field, names in held.items()]

    def passed_by(self, weights: Mixture) -> list[str]:
        """Returns a sentence on the cluster that lies furthest outside the limits, if any does."""
        taken = np.array([weights.get(name, 0.0) for name in self.names])
        allowed = taken.clip(self.limits.floor, self.limits.ceiling)
        excess = np.abs(taken - allowed)
        at = int(excess.argmax())
        if excess[at] < _NOTICEABLE:
            return []
        field = self._field_of(self.names[at], "ceiling" if taken[at] > allowed[at] else "floor", allowed[at])
        return [f"It takes {taken[at]:.0%} of {self.names[at]}, where {field} held the search to {allowed[at]:.0%}."]

    def _field_of(self, name: str, side: str, limit: float) -> str:
        at = self.names.index(name)
        if side == "ceiling" and limit < self.bounds.ceiling[at]:
            return self.supply_field
        return self.search.field_of(self.bounds.set_by[at] if side == "ceiling" else name, side)


def bounds_of(feed: Feed, search: SearchSettings) -> Bounds:
    """Gives each group's bounds. A cluster's ceiling also covers its documents that were chosen."""
    names = feed.without_focus.stock.names
    floor, ceiling = np.array([search.limits_of(name) for name in names]).T
    if feed.focus is None:
        return Bounds(floor, ceiling, names)
    name, shares = feed.stock.names[-1], np.array(feed.focus.shares)
    own = search.bounds.get(name)
    least, most = (own.floor or 0.0, 1.0 if own.ceiling is None else own.ceiling) if own else (0.0, 1.0)
    set_by = name
    limited = np.flatnonzero((ceiling < 1) & (shares > 0))
    for cluster in limited:
        if (room := (ceiling[cluster] - floor[cluster]) / shares[cluster]) < most:
            most, set_by = room, names[cluster]
    if least > most:
        field = search.field_of(set_by, "ceiling")
        raise BadInputError(f"spec.search.bounds.{name} has a floor of {least}, but {field} allows it only {most:.3g}")
    ceiling[limited] = np.maximum(ceiling[limited] - most * shares[limited], floor[limited])
    return Bounds(np.append(floor, least), np.append(ceiling, most), [*names, set_by])


def supply_limits(feed: Feed, field: str, search: SearchSettings | None = None, tokens: int | None = None) -> Limits:
    """Finds the weights that a run of the feed, or one of `tokens`, can be built from, within the search's limits."""
    context, names = feed.schedule.context, feed.stock.names
    rows = _rows_of(tokens, feed) if tokens else feed.pool_rows
    supply = np.array([rows_in(count, context, feed.max_epochs) for count in feed.stock.assured_tokens])
    search = search or SearchSettings()
    floor, allowed, set_by = bounds_of(feed, search)
    ceiling = np.minimum(allowed, supply / rows)
    if ceiling.sum() < 1:
        binding = {search.field_of(set_by[at], "ceiling") for at in np.flatnonzero(allowed < supply / rows)}
        within = f" under the ceilings of {listed([f'spec.{each}' for each in sorted(binding)])}" if binding else ""
        raise BadInputError(
            f"{field} needs {rows * context:,} tokens of the pool in one run, but the pool can be counted on for only "
            f"{ceiling.sum() * rows * context:,.0f}{within}; {_REMEDY}"
        )
    if (short := np.flatnonzero(floor > ceiling)).size:
        group = short[0]
        raise BadInputError(
            f"spec.{search.field_of(names[group], 'floor')} sets a floor for {names[group]} that needs "
            f"{floor[group] * rows * context:,.0f} tokens at {field}, "
            f"but {names[group]} can be counted on for only {supply[group] * context:,}; {_REMEDY}"
        )
    return Limits.of(len(names), floor, ceiling)


def proposal_limits(feed: Feed, search: SearchSettings) -> ProposalLimits:
    """Finds the limits on proposals. They do not depend on the target, so a new target budget repeats no search."""
    if conflict := search.conflict(feed.without_focus.stock.names, focused=feed.focus is not None):
        raise BadInputError(f"spec.{conflict}")
    limits, field = supply_limits(feed, "spec.proxy.tokens", search), "proxy.tokens"
    if search.supply_tokens and _rows_of(search.supply_tokens, feed) > feed.pool_rows:
        field = "search.supplyTokens"
        limits = supply_limits(feed, f"spec.{field}", search, search.supply_tokens)
    return ProposalLimits(limits, feed.stock.names, search, field, bounds_of(feed, search))


def _rows_of(tokens: int, feed: Feed) -> int:
    """Counts the pool's rows in `tokens`, rounding up at each turn, because an export counts tokens and not rows."""
    return math.ceil((split_rows(tokens, feed.general_share)[0] + 1) / feed.schedule.context)
