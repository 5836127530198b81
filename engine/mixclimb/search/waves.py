"""Decides which arms get another seed."""

import math
from collections.abc import Sequence

from mixclimb.search.intervals import Comparison

# A comparison is given up if the seeds that are left could not save it even by this many standard deviations.
_HOPE = 2.5

Pair = tuple[int, int]
"""The places of a finalist and a baseline among the arms."""


def next_wave(seeds: Sequence[int], comparisons: Sequence[tuple[Pair, Comparison]], most: int) -> list[int]:
    """Returns how many seeds each arm is to have next. If that is as many as it has, the waves are over."""
    wanted = list(seeds)
    still_open = [(pair, each) for pair, each in comparisons if not each.is_decided and not is_hopeless(each, most)]
    # The closest come first. Their runs make the noise better known, which often settles the distant ones for nothing.
    for pair, each in sorted(still_open, key=lambda item: abs(item[1].gain) / item[1].margin):
        bought = sum(wanted) - sum(seeds)
        if each.seeds < most and not each.with_more_runs(bought).is_decided:
            for arm in pair:
                wanted[arm] = max(wanted[arm], each.seeds + 1)
    if wanted == list(seeds) and still_open:
        # These pairs have all their seeds, and lack only what the other arms' would say of the noise.
        return [max(count, min(count + 1, most)) for count in seeds]
    return wanted


def is_hopeless(comparison: Comparison, most: int) -> bool:
    """Tells whether the comparison is unlikely to be decided even if every arm had all its seeds."""
    if comparison.seeds > most:
        return True
    drift = math.sqrt(comparison.seed_variance * (1 / comparison.seeds - 1 / most))
    # Only a win is worth hoping for. A loss is followed up if it is on course to be shown.
    return max(comparison.gain + _HOPE * drift, -comparison.gain) <= comparison.with_seeds(most).margin
