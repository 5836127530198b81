"""What the runs say about each task, with intervals."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.special import ndtri

from mixclimb.arrays import Floats, Integers
from mixclimb.search.history import SearchHistory
from mixclimb.search.models.surrogate import Assumptions, Surrogate

FEWEST_RUNS = 3
"""Fewer distinct mixtures fit no model."""
LEVEL = 0.9
_DEVIATIONS = float(ndtri((1 + LEVEL) / 2))
_FOLDS = 4
# The model's own width counts as much as this many held-out errors.
_TRUST = 16
_TINY = 1e-100


class Estimate(NamedTuple):
    """Expected values, and the ends of their 90% intervals."""

    mean: Floats
    low: Floats
    high: Floats

    @classmethod
    def of(cls, mean: Floats, deviation: Floats) -> "Estimate":
        return cls(mean, mean - _DEVIATIONS * deviation, mean + _DEVIATIONS * deviation)


class Prediction(NamedTuple):
    """Estimates as (mixtures, tasks), and of the tasks' weighted mean. A task with too few scores has NaN."""

    tasks: Estimate
    objective: Estimate


@dataclass
class TaskModel:
    """A model of every task, those with no weight in the objective too. Cross-validation sets its intervals' width."""

    mixtures: Floats
    losses: Floats
    pools: Integers
    task_weights: Floats
    assumed: Assumptions
    seed: int

    @cached_property
    def known(self) -> np.typing.NDArray[np.bool_]:
        """Tells for each task whether it has a score on enough mixtures."""
        scored = (np.unique(self.mixtures[rows], axis=0) for rows in np.isfinite(self.losses).T)
        return np.array([len(mixtures) >= FEWEST_RUNS for mixtures in scored])

    @cached_property
    def deviations(self) -> Floats:
        """Each task's standard deviation between the runs."""
        return np.asarray(self._for_all_tasks(np.nanstd(self._history.losses, axis=0)[None])[0])

    def losses_of(self, mixtures: Floats) -> Prediction:
        """Predicts the losses of one run of each mixture."""
        return self._prediction(*self._model.by_task(mixtures))

    def gains_of(self, mixtures: Floats, against: Floats) -> Prediction:
        """Predicts how much lower each mixture's losses truly are than those of `against`."""
        change, variance = self._model.by_task(mixtures, against)
        return self._prediction(-change, variance)

    def _prediction(self, mean: Floats, variance: Floats) -> Prediction:
        weights = self.task_weights[self.known] / (self.task_weights[self.known].sum() or np.nan)
        errors, expected = self._held_out
        deviation = np.sqrt(variance)
        # Like tasks err alike, so their mean is little surer than each of them.
        correlation = _correlation(errors / expected)
        of_tasks = deviation * _stretch(errors / expected)
        of_mean = _combined(deviation * weights, correlation)
        of_mean *= _stretch(errors @ weights / _combined(expected * weights, correlation))
        tasks = Estimate.of(self._for_all_tasks(mean), self._for_all_tasks(of_tasks))
        return Prediction(tasks, Estimate.of(mean @ weights, of_mean))

    @cached_property
    def _held_out(self) -> tuple[Floats, Floats]:
        """The errors on runs that were left out of a fit, and the deviations that the fit expected of them.

        Only runs of today's pool are left out, since that is the one to predict.
        """
        history, rng = self._history, np.random.default_rng([self.seed, _FOLDS])
        mean, variance = np.full((2, *history.losses.shape), np.nan)
        folds, today = np.full(len(history), -1), int((history.pools == 0).sum())
        folds[history.pools == 0] = rng.permutation(today) % _FOLDS
        for fold in range(_FOLDS if len(history) >= 2 * _FOLDS and today >= _FOLDS else 0):
            rest, left_out = history.part(folds != fold), history.mixtures[folds == fold]
            mean[folds == fold], variance[folds == fold] = Surrogate(rest, self.assumed, rng).by_task(left_out)
        return history.losses - mean, np.sqrt(variance) + _TINY

    @cached_property
    def _history(self) -> SearchHistory:
        return SearchHistory.of(self.mixtures, self.losses, self.known.astype(float), self.pools)

    @cached_property
    def _model(self) -> Surrogate:
        return Surrogate(self._history, self.assumed, np.random.default_rng([self.seed, 0]))

    def _for_all_tasks(self, of_known: Floats) -> Floats:
        values = np.full((len(of_known), len(self.known)), np.nan)
        values[:, self.known] = of_known
        return values


def _stretch(scores: Floats) -> float:
    """Returns the factor at which intervals hold their share of these standardised errors. Few move it little."""
    if not (sizes := np.abs(scores[np.isfinite(scores)])).size:
        return 1.0
    factor = np.quantile(sizes, LEVEL) / _DEVIATIONS
    return float((sizes.size * factor + _TRUST) / (sizes.size + _TRUST))


def _correlation(scores: Floats) -> Floats:
    """Correlates the columns. One more row of ones makes tasks go together until the runs show otherwise."""
    rows = np.vstack([np.nan_to_num(scores), np.ones(scores.shape[1])])
    rows /= np.linalg.norm(rows, axis=0)
    return np.asarray(rows.T @ rows)


def _combined(deviations: Floats, correlation: Floats) -> Floats:
    return np.asarray(np.sqrt(((deviations @ correlation) * deviations).sum(axis=1).clip(_TINY**2)))
