"""Whether an arm beats a baseline, judged on fresh seeds.

Arms may share a seed's luck or not, and three seeds cannot tell which. So each comparison is tested both ways, each
with its part of the error rate, and the narrower of the two intervals stands.
"""

import math
from bisect import bisect_left
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Literal

import numpy as np
from scipy.optimize import brentq
from scipy.special import chdtr, ndtr, stdtrit

from mixclimb.arrays import Floats
from mixclimb.errors import BadInputError
from mixclimb.search.inputs import as_numbers

# One-sided, and for all comparisons together. What is left of 5% allows for arms of unequal noise.
UNPAIRED_RATE = 0.035
PAIRED_RATE = 0.01
_WANTED_POWER = 0.8
_USUAL_SEEDS = 3
_MOST_SEEDS = 1000
# Rounded losses can differ by the very same amount on every seed. That is not infinite precision.
_LEAST_PAIRED_PART = 0.02
_ROUNDING = 1e-12


@dataclass(frozen=True)
class Verdict:
    arm: str
    baseline: str
    verdict: Literal["better", "worse", "not-shown"]
    gain: float
    interval: tuple[float, float] | None
    seeds_needed: int | None


@dataclass(frozen=True)
class _Test:
    """A t-test on the mean gain. `spread` is the standard deviation of one seed's gain."""

    spread: float
    freedom_per_seed: int
    rate: float
    finalists: int
    baselines: int

    def margin(self, seeds: int) -> float:
        critical = _critical_value(self.finalists, self.baselines, self.freedom_per_seed * (seeds - 1), self.rate)
        return critical * self.spread / math.sqrt(seeds)

    def detectable(self, seeds: int) -> float:
        """Returns the gain that this many seeds would show with the wanted power."""
        beyond = float(stdtrit(self.freedom_per_seed * (seeds - 1), _WANTED_POWER))
        return self.margin(seeds) + beyond * self.spread / math.sqrt(seeds)


def compare(losses: Mapping[str, Sequence[float]], baselines: Sequence[str]) -> list[Verdict]:
    """Judges each arm that is not a baseline against each baseline. Position i is seed i; NaN is a failed run.

    If no arm is truly better than any baseline, the chance that any verdict says `better` is under 5%.
    """
    if isinstance(baselines, str) or not len(baselines):
        raise BadInputError('baselines must be a list of at least one name, such as ["uniform"]')
    if missing := [name for name in baselines if name not in losses]:
        raise BadInputError(f"there are no losses for the baseline {missing[0]!r}; the arms are {', '.join(losses)}")
    table = _by_seed(losses)
    row = {name: index for index, name in enumerate(losses)}
    finalists, distinct = [name for name in losses if name not in baselines], list(dict.fromkeys(baselines))
    return [
        _judge(arm, baseline, table[[row[arm], row[baseline]]], table, (len(finalists), len(distinct)))
        for arm in finalists
        for baseline in distinct
    ]


def _by_seed(losses: Mapping[str, Sequence[float]]) -> Floats:
    rows = [as_numbers(values, f"the losses of {name!r}") for name, values in losses.items()]
    table = np.full((len(rows), max(row.size for row in rows)), np.nan)
    for index, (name, row) in enumerate(zip(losses, rows, strict=True)):
        if row.ndim != 1 or not np.isfinite(row).any():
            raise BadInputError(f"the losses of {name!r} must be a list, one for each seed, with at least one finite")
        table[index, : len(row)] = np.where(np.isfinite(row), row, np.nan)
    return table


def _judge(arm: str, baseline: str, pair: Floats, table: Floats, family: tuple[int, int]) -> Verdict:
    shared = ~np.isnan(pair).any(axis=0)
    seeds = int(shared.sum())
    if not seeds:
        raise BadInputError(f"{arm!r} and {baseline!r} have no seed on which both have a loss")
    pair, table = pair[:, shared], table[:, shared]
    gain = float(np.mean(pair[1] - pair[0]))
    if seeds == 1:
        return Verdict(arm, baseline, "not-shown", gain, None, _USUAL_SEEDS)
    tests = _tests(pair, table[~np.isnan(table).any(axis=1)], family)
    margin = max(min(test.margin(seeds) for test in tests), _ROUNDING * float(np.abs(pair).max()))
    interval = (gain - margin, gain + margin)
    if interval[0] > 0 or interval[1] < 0:
        return Verdict(arm, baseline, "better" if gain > 0 else "worse", gain, interval, None)
    return Verdict(arm, baseline, "not-shown", gain, interval, _seeds_needed(gain, seeds, tests))


def _tests(pair: Floats, arms: Floats, family: tuple[int, int]) -> tuple[_Test, _Test]:
    """Returns both tests. Noise is that of all arms, but at least the pair's own: quiet arms must not flatter it."""
    unpaired = max(_unpaired_spread(pair), _unpaired_spread(arms))
    paired = max(_paired_spread(pair), _paired_spread(arms), _LEAST_PAIRED_PART * unpaired)
    return _Test(unpaired, len(arms), UNPAIRED_RATE, *family), _Test(paired, len(arms) - 1, PAIRED_RATE, *family)


def _unpaired_spread(arms: Floats) -> float:
    return math.sqrt(2 * arms.var(axis=1, ddof=1).mean())


def _paired_spread(arms: Floats) -> float:
    return _unpaired_spread(arms - arms.mean(axis=0)) * math.sqrt(len(arms) / (len(arms) - 1))


def _seeds_needed(gain: float, seeds: int, tests: Sequence[_Test]) -> int | None:
    """Returns how many seeds in all would probably show a gain of this size, or None if no practical number would."""
    planned = range(seeds + 1, _MOST_SEEDS + 1)
    first = bisect_left(planned, True, key=lambda count: any(test.detectable(count) < abs(gain) for test in tests))
    return planned[first] if first < len(planned) else None


@cache
def _critical_value(finalists: int, baselines: int, freedom: int, rate: float) -> float:
    """Returns what the largest t statistic of all comparisons exceeds with probability `rate`, if arms are equal.

    This is Dunnett's correction, for several baselines. The largest gain is the unluckiest baseline less the luckiest
    finalist: a sum of two maxima of normal variables, whose distribution is integrated on a grid.
    """
    edges = np.linspace(-7, 7, 281)
    chances = np.convolve(np.diff(ndtr(edges) ** finalists), np.diff(ndtr(edges) ** baselines))
    gains = 2 * edges[0] + (edges[1] - edges[0]) * (1 + np.arange(len(chances)))
    chances, gains = chances[gains > 0], gains[gains > 0] / math.sqrt(2)
    return float(brentq(lambda t: (chances * chdtr(freedom, freedom * (gains / t) ** 2)).sum() - rate, 0.5, 1e4))
