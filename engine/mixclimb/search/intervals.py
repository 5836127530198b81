"""The interval of one arm's gain on another, which covers the luck of the seeds and that of the examples.

Arms may share a seed's luck or not, and three seeds cannot tell which. So the seeds' noise is estimated both ways, each
with its part of the error rate, and the narrower of the two intervals stands.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property

import numpy as np
from scipy.optimize import brentq
from scipy.special import chdtr, ndtr

from mixclimb.arrays import Floats

# One-sided, and for all comparisons together. What is left of 5% allows for arms of unequal noise.
UNPAIRED_RATE = 0.035
PAIRED_RATE = 0.01
# In waves, a comparison is looked at after each of its seeds, and each look gets this part of the rates. The parts do
# not depend on maxSeeds, so raising it later spends none twice. Looks at nearly the same runs err together, which is
# why the parts may add up to more than 1.
_PART_OF_LOOK = {1: 0.02, 2: 0.05, 3: 0.86}
_PART_OF_LATER_LOOKS = 0.1
# Among several finalists, one noisy baseline counts for little in the pooled noise, and so is beaten too easily.
_PART_WITH_SEVERAL_FINALISTS = 0.85
# Rounded losses can differ by the very same amount on every seed. That is not infinite precision.
_LEAST_PAIRED_PART = 0.02
_ROUNDING = 1e-12
# More degrees of freedom than this change no critical value that matters.
_MOST_FREEDOM = 200


@dataclass(frozen=True)
class TaskLosses:
    """One task's losses, and what is known of its examples."""

    table: Floats
    """The losses, as (arms, seeds). NaN is a run that is missing."""
    examples: int = 0
    pulls: Floats | None = None
    """How far each example pulls a run's loss, as (arms, seeds, examples). Their squares add up to its variance."""
    chance: float | None = None
    """Without `pulls`, the accuracy of guessing, if the losses are negated centred accuracies."""

    @property
    def covers_examples(self) -> bool:
        return self.examples > 1 and (self.pulls is not None or self.chance is not None)

    def most_variance(self, pair: Sequence[int], seeds: np.typing.NDArray[np.bool_]) -> float:
        """Bounds the examples' variance from two accuracies alone: at worst, no question is got right by both."""
        if self.pulls is not None or self.chance is None:
            return 0.0
        one, other = self.chance - self.table[list(pair)][:, seeds].mean(axis=1) * (1 - self.chance)
        differing = min(one + other, 2 - one - other)
        return float(max(differing - (one - other) ** 2, 0) / max(self.examples - 1, 1) / (1 - self.chance) ** 2)


def pulls_of(amounts: Floats, sizes: Floats) -> Floats:
    """Gives each example's pull on the ratio of two sums over the last axis, by the delta method."""
    total, count = sizes.sum(axis=-1, keepdims=True), amounts.shape[-1]
    ratio = amounts.sum(axis=-1, keepdims=True) / total
    return np.asarray((amounts - ratio * sizes) / total * math.sqrt(count / max(count - 1, 1)))


@dataclass(frozen=True)
class Family:
    """The comparisons that share one error rate."""

    finalists: int
    baselines: int
    in_waves: bool = False

    def critical_value(self, freedom: int, rate: float, seeds: int) -> float:
        part = _PART_OF_LOOK.get(seeds, _PART_OF_LATER_LOOKS / seeds) if self.in_waves else 1.0
        part *= _PART_WITH_SEVERAL_FINALISTS if self.finalists > 1 else 1.0
        return _critical_value(self.finalists, self.baselines, min(freedom, _MOST_FREEDOM), rate * part)


@dataclass(frozen=True)
class _SeedNoise:
    variance: float
    """That of one seed's gain."""
    freedom: int
    freedom_per_seed: int
    rate: float


@dataclass(frozen=True)
class Comparison:
    """A gain, on the seeds that both arms have, and its noise. Its variants suppose more runs or examples."""

    gain: float
    seeds: int
    family: Family
    noises: tuple[_SeedNoise, ...]
    example_variance: float
    example_freedom: int

    @cached_property
    def margin(self) -> float:
        """Half the interval, or infinity if no arm has two seeds. Each noise has its own t, after Banerjee (1961)."""

        def margin_by(noise: _SeedNoise) -> float:
            parts = (noise.freedom, noise.variance / self.seeds), (self.example_freedom, self.example_variance)
            critical = self.family.critical_value
            return math.hypot(*(critical(freedom, noise.rate, self.seeds) * part**0.5 for freedom, part in parts))

        return min((margin_by(noise) for noise in self.noises if noise.freedom), default=math.inf)

    @property
    def interval(self) -> tuple[float, float] | None:
        return (self.gain - self.margin, self.gain + self.margin) if self.margin < math.inf else None

    @property
    def is_decided(self) -> bool:
        return abs(self.gain) > self.margin

    @property
    def seed_variance(self) -> float:
        return min(noise.variance for noise in self.noises)

    def with_more_runs(self, runs: int) -> "Comparison":
        """Supposes further runs of other arms, which only make the noise better known."""
        return replace(self, noises=tuple(replace(noise, freedom=noise.freedom + runs) for noise in self.noises))

    def with_seeds(self, seeds: int) -> "Comparison":
        """Supposes that every arm has this many seeds."""
        noises = tuple(replace(noise, freedom=noise.freedom_per_seed * (seeds - 1)) for noise in self.noises)
        return replace(self, seeds=seeds, noises=noises)

    def with_examples(self, times: float) -> "Comparison":
        freedom = round(self.example_freedom * times)
        return replace(self, example_variance=self.example_variance / times, example_freedom=freedom)


@dataclass(frozen=True)
class ArmLosses:
    """The arms' losses on a weighted sum of tasks."""

    tasks: Sequence[TaskLosses]
    weights: Sequence[float]

    @cached_property
    def table(self) -> Floats:
        return np.asarray(sum(weight * task.table for task, weight in self._counted))

    @property
    def examples(self) -> int:
        return sum(task.examples for task, _ in self._counted)

    @property
    def covers_examples(self) -> bool:
        return all(task.covers_examples for task, _ in self._counted)

    def comparison(self, arm: int, baseline: int, family: Family) -> Comparison:
        """Compares two arms, which must share a seed. Noise is that of all arms, but at least the pair's own."""
        shared = ~np.isnan(self.table[arm] + self.table[baseline])
        pair, seeds = self.table[[arm, baseline]][:, shared], int(shared.sum())
        of_examples, example_freedom, by_seed = self._example_noise(arm, baseline, shared)
        unpaired, paired = self._pooled_noise
        own_unpaired = own_paired = 0.0
        if seeds > 1:
            own_unpaired, own_paired = pair.var(axis=1, ddof=1).sum(), (pair[1] - pair[0]).var(ddof=1)
        least = max(by_seed, (_ROUNDING * np.abs(pair).max()) ** 2)
        noises = [replace(unpaired, variance=float(max(unpaired.variance, own_unpaired, least)))]
        if paired.freedom:
            least = max(least, _LEAST_PAIRED_PART**2 * noises[0].variance)
            noises.append(replace(paired, variance=float(max(paired.variance, own_paired, least))))
        gain = float(np.mean(pair[1] - pair[0]))
        return Comparison(gain, seeds, family, tuple(noises), of_examples, example_freedom)

    @cached_property
    def _counted(self) -> list[tuple[TaskLosses, float]]:
        total = sum(self.weights)
        return [(task, weight / total) for task, weight in zip(self.tasks, self.weights, strict=True) if weight]

    @cached_property
    def _pooled_noise(self) -> tuple[_SeedNoise, _SeedNoise]:
        """Estimates the seeds' noise from all arms: about each arm's mean, and about each seed's as well."""
        table = _distinct_arms(self.table[:, (~np.isnan(self.table)).sum(axis=0) > 1])
        arms, seeds = np.nonzero(~np.isnan(table))
        by_arm, by_seed = np.eye(table.shape[0])[arms], np.eye(table.shape[1])[seeds]
        losses = table[arms, seeds] - np.nanmean(table, axis=1)[arms]

        def noise(effects: Floats, freedom_per_seed: int, rate: float) -> _SeedNoise:
            fitted, _, rank, _ = np.linalg.lstsq(effects, losses)
            freedom, residuals = len(losses) - int(rank), losses - effects @ fitted
            return _SeedNoise(float(2 * residuals @ residuals / max(freedom, 1)), freedom, freedom_per_seed, rate)

        both = np.hstack([by_arm, by_seed])
        return noise(by_arm, len(table), UNPAIRED_RATE), noise(both, len(table) - 1, PAIRED_RATE)

    def _example_noise(self, arm: int, baseline: int, shared: np.typing.NDArray[np.bool_]) -> tuple[float, int, float]:
        """Returns the gain's variance from the examples, its degrees of freedom, and a floor for one seed's variance.

        What differs from seed to seed in an example's gain averages out over seeds, so it counts as their noise.
        """
        bound = sum(weight**2 * task.most_variance((arm, baseline), shared) for task, weight in self._counted)
        known = [(task.pulls, weight) for task, weight in self._counted if task.pulls is not None]
        if not known:
            return bound, _MOST_FREEDOM, 0.0
        pulls = np.hstack([weight * (each[baseline, shared] - each[arm, shared]) for each, weight in known])
        squares = pulls.mean(axis=0) ** 2
        by_seed = float(pulls.var(axis=0, ddof=1).sum()) if len(pulls) > 1 else 0.0
        # Where a few examples make up most of the variance, it is known as if from that few.
        effective = 3 * squares.sum() ** 2 / max((squares**2).sum(), 1e-300)
        freedom = max(1, int(min(effective, len(squares) - len(known))))
        return bound + max(float(squares.sum()) - by_seed / len(pulls), 0.0), freedom, by_seed


def _distinct_arms(table: Floats) -> Floats:
    """Leaves out the arms that only repeat another's runs, which say nothing more of the noise."""
    kept: list[Floats] = []
    for row in table[np.argsort(np.isnan(table).sum(axis=1), kind="stable")]:
        if not np.isnan(row).all() and not any(((row == other) | np.isnan(row)).all() for other in kept):
            kept.append(row)
    return np.array(kept)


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
    return float(brentq(lambda t: (chances * chdtr(freedom, freedom * (gains / t) ** 2)).sum() - rate, 0.5, 1e6))
