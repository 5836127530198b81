"""Whether an arm beats a baseline and keeps its guards, judged on fresh seeds and examples."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from mixclimb.errors import BadInputError
from mixclimb.search.inputs import as_numbers
from mixclimb.search.intervals import ArmLosses, Comparison, Family, TaskLosses, pulls_of
from mixclimb.search.waves import Pair, Wave, next_wave

# A gain that lies this many standard errors beyond the margin is shown four times in five.
_POWER_DEVIATIONS = 0.85
_USUAL_SEEDS = 3
# The numbers of seeds, and the multiples of the examples, that are tried: each a quarter more, up to a thousand.
_STEPS = [round(1.25**power, 1) for power in range(1, 32)]


@dataclass(frozen=True)
class Verdict:
    arm: str
    baseline: str
    verdict: Literal["better", "trade-off", "worse", "not-shown"]
    gain: float
    interval: tuple[float, float] | None
    seeds_needed: int | None
    examples_needed: int | None
    covers_examples: bool
    seeds: int


@dataclass(frozen=True)
class Guard:
    """A finalist may be at most `allowed` worse on a task than the arm at the place `natural`."""

    task: int
    natural: int
    allowed: float


@dataclass(frozen=True)
class Contest:
    """The finalists, which are the first arms, against the baselines. With `max_seeds`, the runs come in waves."""

    names: Sequence[str]
    finalists: int
    losses: ArmLosses
    guards: Sequence[Guard] = ()
    max_seeds: int | None = None

    @property
    def pairs(self) -> list[Pair]:
        return list(product(range(self.finalists), range(self.finalists, len(self.names))))

    def overall(self, pair: Pair) -> Comparison:
        return self.losses.comparison(*pair, self._family)

    def on_task(self, pair: Pair, task: int) -> Comparison:
        return self._by_task[task].comparison(*pair, self._family)

    def on_guard(self, finalist: int, guard: Guard) -> Comparison:
        # A win needs every guard, so more guards make a false one no likelier, and take no part of the error rate.
        return self._by_task[guard.task].comparison(finalist, guard.natural, replace(self._family, baselines=1))

    def state_of(self, finalist: int, guard: Guard) -> Literal["kept", "broken", "not-shown"]:
        room = self._room(finalist, guard)
        return "not-shown" if not room.is_decided else "kept" if room.gain > 0 else "broken"

    def verdict(self, pair: Pair) -> Verdict:
        each, examples = self.overall(pair), self.losses.examples
        seeds_needed = examples_needed = None
        word: Literal["better", "trade-off", "worse", "not-shown"] = "worse" if each.is_decided else "not-shown"
        if each.is_decided and each.gain > 0:
            word = "better" if all(self.state_of(pair[0], guard) == "kept" for guard in self.guards) else "trade-off"
        elif not each.is_decided:
            seeds_needed, examples_needed = what_would_settle(each, examples)
        names, covers = (self.names[pair[0]], self.names[pair[1]]), self.losses.covers_examples
        return Verdict(*names, word, each.gain, each.interval, seeds_needed, examples_needed, covers, each.seeds)

    def next_wave(self, given_up: list[int]) -> Wave:
        last = Wave((~np.isnan(self.losses.table)).sum(axis=1).tolist(), given_up)
        if self.max_seeds is None:
            return last
        comparisons = [(pair, self.overall(pair)) for pair in self.pairs]
        for finalist, guard in product(range(self.finalists), self.guards):
            comparisons.append(((finalist, guard.natural), self._room(finalist, guard)))
        return next_wave(last, comparisons, self.max_seeds)

    def _room(self, finalist: int, guard: Guard) -> Comparison:
        each = self.on_guard(finalist, guard)
        return replace(each, gain=each.gain + guard.allowed)

    @cached_property
    def _family(self) -> Family:
        return Family(self.finalists, len(self.names) - self.finalists, in_waves=self.max_seeds is not None)

    @cached_property
    def _by_task(self) -> list[ArmLosses]:
        return [ArmLosses([task], [1.0]) for task in self.losses.tasks]


def what_would_settle(comparison: Comparison, examples: int) -> tuple[int | None, int | None]:
    """Returns the seeds, and the examples, that alone would probably show a gain of this size, if any would."""
    if comparison.interval is None:
        return _USUAL_SEEDS, None
    more_seeds = (count for count in map(math.ceil, _STEPS) if count > comparison.seeds)
    seeds = next((count for count in more_seeds if _would_show(comparison.with_seeds(count))), None)
    times = next((times for times in _STEPS if _would_show(comparison.with_examples(times))), None)
    return seeds, math.ceil(times * examples) if times and comparison.example_variance else None


def _would_show(comparison: Comparison) -> bool:
    error = math.sqrt(comparison.seed_variance / comparison.seeds + comparison.example_variance)
    return abs(comparison.gain) > comparison.margin + _POWER_DEVIATIONS * error


def compare(losses: Mapping[str, ArrayLike], baselines: Sequence[str]) -> list[Verdict]:
    """Judges each arm that is not a baseline against each baseline. Position i is seed i; NaN is a failed run.

    Give each seed a row of its examples' losses, and the intervals cover the examples too. If no arm is truly better
    than any baseline, the chance that any verdict says `better` is under 5%.
    """
    if isinstance(baselines, str) or not len(baselines):
        raise BadInputError('baselines must be a list of at least one name, such as ["uniform"]')
    if missing := [name for name in baselines if name not in losses]:
        raise BadInputError(f"there are no losses for the baseline {missing[0]!r}; the arms are {', '.join(losses)}")
    finalists = [name for name in losses if name not in baselines]
    names = [*finalists, *dict.fromkeys(baselines)]
    contest = Contest(names, len(finalists), ArmLosses([_task_of({name: losses[name] for name in names})], [1.0]))
    for pair in contest.pairs:
        if np.isnan(contest.losses.table[list(pair)]).any(axis=0).all():
            raise BadInputError(f"{names[pair[0]]!r} and {names[pair[1]]!r} have no seed on which both have a loss")
    return [contest.verdict(pair) for pair in contest.pairs]


def _task_of(losses: Mapping[str, ArrayLike]) -> TaskLosses:
    arms = {name: as_numbers(values, f"the losses of {name!r}") for name, values in losses.items()}
    for name, values in arms.items():
        if values.ndim not in (1, 2) or not values.size or not any(np.isfinite(run).all() for run in values):
            raise BadInputError(f"the losses of {name!r} must be a list, one for each seed, with at least one finite")
    if len(shapes := {values.shape[1:] for values in arms.values()}) > 1:
        raise BadInputError("every arm must have losses for the same examples, or every arm one loss for each seed")
    runs = np.full((len(arms), max(map(len, arms.values())), *shapes.pop()), np.nan)
    for row, values in zip(runs, arms.values(), strict=True):
        row[: len(values)] = np.where(np.isfinite(values), values, np.nan)
    if runs.ndim == 2:
        return TaskLosses(runs)
    return TaskLosses(runs.mean(axis=2), runs.shape[2], pulls_of(runs, np.ones_like(runs)))
