"""What the runs say about the objective: for each task a law, its misfit and noise, added up by the tasks' weights."""

import numpy as np

from mixclimb.arrays import Floats, Integers
from mixclimb.search.history import SearchHistory
from mixclimb.search.inputs import normalised
from mixclimb.search.models.misfit import Misfit
from mixclimb.search.models.sampler import draw_laws

# The cost grows with the cube of the runs.
_MOST_RUNS = 600
_CHAINS, _LEAST_CHAINS_PER_TASK = 32, 6
_MOST_SWEEPS, _LEAST_SWEEPS = 32, 8
# In multiplications, about five seconds' worth. It is not a time limit, which would tie the result to the machine.
_WORK = 1.5e11


class Surrogate:
    """A model of the objective. `typical` mixtures set the scale of its priors, and `hint` guesses the log worths."""

    def __init__(self, history: SearchHistory, typical: Floats, hint: Floats, rng: np.random.Generator) -> None:
        runs = _fitted_runs(history, rng)
        mixtures, losses = normalised(history.mixtures[runs]), history.losses[runs]
        # Tasks that were measured on the same runs share the costly algebra.
        patterns, pattern_of = np.unique(~np.isnan(losses.T), axis=0, return_inverse=True)
        chains = max(_LEAST_CHAINS_PER_TASK, _CHAINS // losses.shape[1])
        sweep_cost = (chains * losses.shape[1] + _CHAINS * len(patterns)) * mixtures.size * (len(runs) + 200)
        sweeps = int(np.clip(_WORK / sweep_cost, _LEAST_SWEEPS, _MOST_SWEEPS))
        self._level = 0.0
        self._groups: list[_TaskGroup] = []
        for index, rows in enumerate(patterns):
            tasks = pattern_of.ravel() == index
            weights = history.task_weights[tasks]
            if rows.sum() < 2:
                self._level += float(np.nanmean(history.losses[:, tasks], axis=0) @ weights)
                continue
            scored = _without_blowups(losses[rows][:, tasks])
            self._level += float(scored.mean(axis=0) @ weights)
            self._groups.append(_TaskGroup(mixtures[rows], scored, weights, typical, hint, chains, sweeps, rng))
        # The variance of one run's objective around the truth.
        self.noise = sum(group.noise for group in self._groups)

    def mean(self, mixtures: Floats) -> Floats:
        rows = normalised(mixtures)
        return sum((group.mean(rows) for group in self._groups), np.full(len(rows), self._level))

    def covariance(self, mixtures: Floats) -> Floats:
        rows = normalised(mixtures)
        return sum((group.covariance(rows) for group in self._groups), np.zeros((len(rows), len(rows))))


class _TaskGroup:
    """These tasks' part of the objective, less its average over the runs."""

    def __init__(
        self,
        mixtures: Floats,
        losses: Floats,
        weights: Floats,
        typical: Floats,
        hint: Floats,
        chains: int,
        sweeps: int,
        rng: np.random.Generator,
    ) -> None:
        self._runs, self._tasks = losses.shape
        self._misfit = misfit = Misfit(mixtures, typical)
        deviations = losses.std(axis=0)
        scores = (losses - losses.mean(axis=0)) / np.where(deviations > 0, deviations, 1)
        draws = draw_laws(mixtures, typical, scores, misfit, hint, chains=chains, sweeps=sweeps, rng=rng)
        self._draws_per_task = len(draws.slope) // self._tasks
        units = np.repeat(weights * deviations, self._draws_per_task)

        fitted = draws.laws(mixtures)
        residuals = np.repeat(scores.T, self._draws_per_task, axis=0) - draws.slope[:, None] * fitted
        gains = draws.misfit[:, None] / (draws.noise[:, None] + draws.misfit[:, None] * misfit.spectrum)
        self._laws, self._slopes, self._averages = draws.laws, units * draws.slope, fitted.mean(axis=1)
        self._corrections = units[:, None] * gains * (residuals @ misfit.rotation)

        variance_units = units**2 / self._draws_per_task
        self._misfit_variance = variance_units @ draws.misfit
        self._misfit_explained = (variance_units * draws.misfit) @ gains
        self.noise = float(variance_units @ draws.noise)

    def mean(self, mixtures: Floats) -> Floats:
        by_law = self._slopes @ self._laws(mixtures) - self._slopes @ self._averages
        by_misfit = self._misfit.with_contrasts(mixtures) @ self._corrections.sum(axis=0)
        return np.asarray((by_law + by_misfit) / self._draws_per_task)

    def covariance(self, mixtures: Floats) -> Floats:
        """Returns how the draws differ, plus what each leaves open about the misfit and the level."""
        cross = self._misfit.with_contrasts(mixtures)
        drawn = self._slopes[:, None] * (self._laws(mixtures) - self._averages[:, None]) + self._corrections @ cross.T
        by_task = drawn.reshape(self._tasks, self._draws_per_task, -1)
        centred = (by_task - by_task.mean(axis=1, keepdims=True)).reshape(drawn.shape)
        left_open = self._misfit_variance * self._misfit.among(mixtures) - (cross * self._misfit_explained) @ cross.T
        return np.asarray(centred.T @ centred / self._draws_per_task + left_open + self.noise / self._runs)


def _fitted_runs(history: SearchHistory, rng: np.random.Generator) -> Integers:
    """Returns all runs or, of too many, the best and a sample of the rest."""
    if len(history) <= _MOST_RUNS:
        return np.arange(len(history))
    best, rest = np.split(np.argsort(history.objective, kind="stable"), [_MOST_RUNS // 4])
    return np.concatenate([best, rng.choice(rest, _MOST_RUNS - len(best), replace=False)])


def _without_blowups(losses: Floats) -> Floats:
    """Caps losses. A run that diverged counts as bad, but must not make every other difference look like noise."""
    lowest, high = losses.min(axis=0), np.quantile(losses, 0.85, axis=0, method="nearest")
    return np.asarray(np.where(high > lowest, np.minimum(losses, high + 1.5 * (high - lowest)), losses))
