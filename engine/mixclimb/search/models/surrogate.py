"""What the runs say about the objective: for each task a law, its misfit and noise, added up by the tasks' weights."""

from dataclasses import dataclass

import numpy as np

from mixclimb.arrays import Floats, Integers
from mixclimb.search.history import SearchHistory
from mixclimb.search.inputs import normalised
from mixclimb.search.models.law import shapes
from mixclimb.search.models.misfit import Misfit
from mixclimb.search.models.sampler import draw_laws
from mixclimb.search.models.versions import Versions

# The cost grows with the cube of the runs.
_MOST_RUNS = 600
_CHAINS, _LEAST_CHAINS_PER_TASK = 32, 6
_MOST_SWEEPS, _LEAST_SWEEPS = 32, 8
# In multiplications, about five seconds' worth. It is not a time limit, which would tie the result to the machine.
_WORK = 1.5e11


@dataclass(frozen=True)
class Assumptions:
    """What a model takes for granted before it sees any run."""

    typical: Floats
    """Mixtures that set the scale of the priors."""
    hint: Floats
    """A guess at each cluster's log worth."""
    passes: Floats | None
    """If runs repeat data, how often a run of each cluster alone would pass over it."""
    versions: Versions


class Surrogate:
    """A model of the objective, and of each task's part in it."""

    def __init__(self, history: SearchHistory, assumed: Assumptions, rng: np.random.Generator) -> None:
        runs = _fitted_runs(history, rng)
        mixtures, losses = normalised(history.mixtures[runs]), history.losses[runs]
        # Tasks that were measured on the same runs share the costly algebra.
        patterns, pattern_of = np.unique(~np.isnan(losses.T), axis=0, return_inverse=True)
        chains = max(_LEAST_CHAINS_PER_TASK, _CHAINS // losses.shape[1])
        sweep_cost = (chains * losses.shape[1] + _CHAINS * len(patterns)) * mixtures.size * (len(runs) + 200)
        sweeps = int(np.clip(_WORK / sweep_cost, _LEAST_SWEEPS, _MOST_SWEEPS))
        self._level, self._versions = 0.0, assumed.versions
        self._groups: list[_TaskGroup] = []
        self._task_weights, self._columns = history.task_weights, list[Integers]()
        for index, rows in enumerate(patterns):
            tasks = pattern_of.ravel() == index
            weights = history.task_weights[tasks]
            if rows.sum() < 2:
                self._level += float(np.nanmean(history.losses[:, tasks], axis=0) @ weights)
                continue
            scored = _without_blowups(losses[rows][:, tasks])
            pools = history.pools[runs][rows]
            self._level += float(_level_of(scored.T, pools) @ weights)
            self._groups.append(_TaskGroup(mixtures[rows], pools, scored, weights, assumed, chains, sweeps, rng))
            self._columns.append(np.flatnonzero(tasks))
        # The variance of one run's objective around the truth.
        self.noise = sum(group.noise for group in self._groups)

    def mean(self, mixtures: Floats) -> Floats:
        rows = self._rows(mixtures)
        return sum((group.mean(rows) for group in self._groups), np.full(len(rows), self._level))

    def covariance(self, mixtures: Floats) -> Floats:
        rows = self._rows(mixtures)
        return sum((group.covariance(rows) for group in self._groups), np.zeros((len(rows), len(rows))))

    def by_task(self, mixtures: Floats, against: Floats | None = None) -> tuple[Floats, Floats]:
        """Returns the mean and the variance of one run's losses, as (mixtures, tasks). NaN is a task without a model.

        With `against`, they are those of the true difference from that mixture, which no run's noise is a part of.
        """
        rows, other = self._rows(mixtures), None if against is None else self._rows(against[None])
        mean, variance = np.full((2, len(rows), len(self._task_weights)), np.nan)
        for columns, group in zip(self._columns, self._groups, strict=True):
            mean[:, columns], variance[:, columns] = group.by_task(rows, other)
        return mean / self._task_weights, variance / self._task_weights**2

    def _rows(self, mixtures: Floats) -> Floats:
        return self._versions.widened(normalised(mixtures))


class _TaskGroup:
    """These tasks' part of the objective, less its average over the runs of the first pool that has any."""

    def __init__(
        self,
        mixtures: Floats,
        pools: Integers,
        losses: Floats,
        weights: Floats,
        assumed: Assumptions,
        chains: int,
        sweeps: int,
        rng: np.random.Generator,
    ) -> None:
        self._runs, self._tasks, versions = int((pools == pools.min()).sum()), losses.shape[1], assumed.versions
        self._levels = weights * _level_of(losses.T, pools)
        # Nothing is assumed of a cluster that was removed.
        removed, typical = (0, len(versions.columns_of) - len(assumed.hint)), versions.widened(assumed.typical)
        passes = None if assumed.passes is None else np.pad(assumed.passes, removed)
        self._passes = None if passes is None else passes[versions.cluster_of]
        self._misfit = misfit = Misfit(mixtures, pools, typical, passes, versions)
        deviations = losses.std(axis=0)
        scores = (losses - losses.mean(axis=0)) / np.where(deviations > 0, deviations, 1)
        shaped, hint = shapes(np.vstack([mixtures, typical]), self._passes), np.pad(assumed.hint, removed)
        draws = draw_laws(shaped, scores, misfit, hint, versions, chains=chains, sweeps=sweeps, rng=rng)
        self._draws_per_task = len(draws.slope) // self._tasks
        units = np.repeat(weights * deviations, self._draws_per_task)

        fitted = draws.laws(shapes(mixtures, self._passes))
        residuals = np.repeat(scores.T, self._draws_per_task, axis=0) - draws.slope[:, None] * fitted
        gains = draws.misfit[:, None] / (draws.noise[:, None] + draws.misfit[:, None] * misfit.spectrum)
        self._laws, self._slopes, self._averages = (
            draws.laws,
            units * draws.slope,
            _level_of(fitted, pools),
        )
        self._corrections = units[:, None] * gains * (residuals @ misfit.rotation)

        variance_units = units**2 / self._draws_per_task
        self._misfit_variance = variance_units @ draws.misfit
        self._misfit_explained = (variance_units * draws.misfit) @ gains
        self.noise = float(variance_units @ draws.noise)
        self._task_misfit = self._task_means(units**2 * draws.misfit)
        self._task_explained = self._task_means((units**2 * draws.misfit)[:, None] * gains)
        self._task_noise = self._task_means(units**2 * draws.noise)
        # Until today's pool has a run, its level may be off by as much as the runs differ.
        self._task_shift = (weights * deviations) ** 2 * (pools.min() > 0)

    def mean(self, mixtures: Floats) -> Floats:
        by_law = self._slopes @ self._laws(shapes(mixtures, self._passes)) - self._slopes @ self._averages
        by_misfit = self._misfit.with_contrasts(mixtures) @ self._corrections.sum(axis=0)
        return np.asarray((by_law + by_misfit) / self._draws_per_task)

    def covariance(self, mixtures: Floats) -> Floats:
        """Returns how the draws differ, plus what each leaves open about the misfit and the level."""
        cross = self._misfit.with_contrasts(mixtures)
        drawn = self._drawn(mixtures, cross)
        by_task = drawn.reshape(self._tasks, self._draws_per_task, -1)
        centred = (by_task - by_task.mean(axis=1, keepdims=True)).reshape(drawn.shape)
        left_open = self._misfit_variance * self._misfit.among(mixtures) - (cross * self._misfit_explained) @ cross.T
        level = self.noise / self._runs + np.sqrt(self._task_shift).sum() ** 2
        return np.asarray(centred.T @ centred / self._draws_per_task + left_open + level)

    def by_task(self, mixtures: Floats, against: Floats | None) -> tuple[Floats, Floats]:
        cross = self._misfit.with_contrasts(mixtures)
        drawn = self._drawn(mixtures, cross)
        if against is not None:
            other = self._misfit.with_contrasts(against)
            drawn, cross = drawn - self._drawn(against, other), cross - other
        by_task = drawn.reshape(self._tasks, self._draws_per_task, -1)
        prior = np.outer(self._misfit.variance(mixtures, against), self._task_misfit)
        mean = by_task.mean(axis=1).T
        variance = by_task.var(axis=1, ddof=1).T + np.maximum(prior - cross**2 @ self._task_explained.T, 0)
        if against is not None:
            return mean, variance
        return mean + self._levels, variance + self._task_noise * (1 + 1 / self._runs) + self._task_shift

    def _drawn(self, mixtures: Floats, cross: Floats) -> Floats:
        """Returns what each draw expects, as (draws, mixtures)."""
        by_law = self._laws(shapes(mixtures, self._passes)) - self._averages[:, None]
        return np.asarray(self._slopes[:, None] * by_law + self._corrections @ cross.T)

    def _task_means(self, by_draw: Floats) -> Floats:
        return np.asarray(by_draw.reshape(self._tasks, self._draws_per_task, *by_draw.shape[1:]).mean(axis=1))


def _level_of(by_run: Floats, pools: Integers) -> Floats:
    """Averages each row over the runs of the first pool."""
    return np.asarray(by_run.compress(pools == pools.min(), axis=1).mean(axis=1))


def _fitted_runs(history: SearchHistory, rng: np.random.Generator) -> Integers:
    """Returns all runs or, of too many, the best and a sample of the rest. Today's pool comes before earlier ones."""
    if len(history) <= _MOST_RUNS:
        return np.arange(len(history))
    best, rest = np.split(np.lexsort((history.objective, history.pools > 0)), [_MOST_RUNS // 4])
    return np.concatenate([best, rng.choice(rest, _MOST_RUNS - len(best), replace=False)])


def _without_blowups(losses: Floats) -> Floats:
    """Caps losses. A run that diverged counts as bad, but must not make every other difference look like noise."""
    lowest, high = losses.min(axis=0), np.quantile(losses, 0.85, axis=0, method="nearest")
    return np.asarray(np.where(high > lowest, np.minimum(losses, high + 1.5 * (high - lowest)), losses))
