"""Decides which arms get another seed."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from mixclimb.search.intervals import Comparison

# A comparison is given up if the seeds that are left could not save it even by this many standard deviations.
_HOPE = 2.5

Pair = tuple[int, int]
"""The places of a finalist and a baseline among the arms."""


class Wave(NamedTuple):
    seeds: list[int]
    """How many each arm is to have. If that is as many as it has, the waves are over."""
    given_up: list[int]
    """The places of the comparisons that were hopeless at some wave. No more runs are bought for them."""


def next_wave(last: Wave, comparisons: Sequence[tuple[Pair, Comparison]], most: int) -> Wave:
    seeds, wanted = last.seeds, list(last.seeds)
    undecided = {at: each for at, (_, each) in enumerate(comparisons) if not each.is_decided}
    given_up = sorted({*last.given_up, *(at for at, each in undecided.items() if is_hopeless(each, most))})
    still_open = [comparisons[at] for at in undecided if at not in given_up]
    # The closest come first. Their runs make the noise better known, which often settles the distant ones for nothing.
    for pair, each in sorted(still_open, key=lambda item: abs(item[1].gain) / item[1].margin):
        bought = sum(wanted) - sum(seeds)
        if each.seeds < most and not each.with_more_runs(bought).is_decided:
            for arm in pair:
                wanted[arm] = max(wanted[arm], each.seeds + 1)
    if wanted == seeds and still_open:
        # These pairs have all their seeds, and lack only what the other arms' would say of the noise.
        wanted = [min(count + 1, most) for count in seeds]
    return Wave(wanted, given_up)


def is_hopeless(comparison: Comparison, most: int) -> bool:
    """Tells whether the comparison is unlikely to be decided even if every arm had all its seeds."""
    drift = math.sqrt(comparison.seed_variance * (1 / comparison.seeds - 1 / most))
    # Only a win is worth hoping for. A loss is followed up if it is on course to be shown.
    return max(comparison.gain + _HOPE * drift, -comparison.gain) <= comparison.with_seeds(most).margin
