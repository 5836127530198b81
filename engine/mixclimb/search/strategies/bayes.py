"""The default strategy: model every task, run what says most about the best mixture, and pick the expected best."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from mixclimb.arrays import Floats, Integers
from mixclimb.search.descent import descend
from mixclimb.search.earlier import EarlierRuns
from mixclimb.search.history import SearchHistory
from mixclimb.search.inputs import normalised
from mixclimb.search.models.law import Laws, shapes
from mixclimb.search.models.misfit import Misfit
from mixclimb.search.models.surrogate import Assumptions, Surrogate
from mixclimb.search.models.versions import Versions
from mixclimb.search.predictions import FEWEST_RUNS
from mixclimb.search.space import Space, dirichlet
from mixclimb.search.strategies.base import Pick, Strategy, Stream
from mixclimb.search.strategies.batches import gain_of_batch, informative_batch

_DRAWS = 256
_SHORTLIST = 400
_MEASURED_CONTENDERS = 16
_TYPICAL = 24
# Assumed for the first batch, as parts of the variance between mixtures.
_FIRST_NOISE, _FIRST_MISFIT = 0.25, 0.1
# Where noise makes up more of the variance between runs than this, the model's favourite is not worth a leap.
_MOST_NOISE = 0.75
# In standard deviations between runs.
_NEAR_TIE = 0.05
_WAY_POINTS = 21
# Deviations of the objective for each deviation of a guarded task past its guard.
_GUARD_PENALTY = 3


@dataclass
class Bayes(Strategy):
    earlier: EarlierRuns = field(kw_only=True)
    learnt: SearchHistory = field(kw_only=True)
    """What the model is fitted to: the history and the earlier runs. Only the history counts as measured."""

    def propose(self, count: int, told: Floats, pending: Floats) -> Floats:
        rng = self.rng(Stream.PROPOSE, len(told) + len(pending))
        starts = np.array([self.space.nearest(start) for start in self.start]).reshape(self.start.shape)
        starts = self.space.unused(starts, np.vstack([told, pending]))[:count]
        if len(starts) == count:
            return starts
        used, count = np.vstack([told, pending, starts]), count - len(starts)
        pool = self.space.pool(self._prior, _DRAWS, count, used, rng)
        if len(self.learnt) < FEWEST_RUNS:
            return np.vstack([starts, self._first_batch(pool, used[-_SHORTLIST:], count, rng)])
        return np.vstack([starts, self._guided_batch(pool, used, count, rng)[0]])

    def expected_gain(self, count: int, told: Floats) -> float:
        """Returns how much better the pick is expected to be after one more batch."""
        rng = self.rng(Stream.PROPOSE, len(told))
        return self._guided_batch(self.space.pool(self._prior, _DRAWS, count, told, rng), told, count, rng)[1]

    def carried_over(self) -> SearchHistory:
        """Returns the history and the earlier runs, each with the losses that it would be expected to have today."""
        today = self.earlier.versions.by_cluster(self.learnt.mixtures)[:, : len(self.space.shares)]
        if not (left := today.sum(axis=1) > 0).any():
            return self.history
        learnt, today = self.learnt.part(left), normalised(today[left])
        losses, luck = learnt.losses.copy(), learnt.losses - self._model.by_task(learnt.mixtures)[0]
        for pool in np.unique(learnt.pools[learnt.pools > 0]):
            rows = learnt.pools == pool
            shift = np.ma.masked_invalid(luck[rows]).mean(axis=0).filled(0)
            losses[rows] = self._model.by_task(today[rows])[0] + luck[rows] - shift
        return SearchHistory.of(today, losses, learnt.task_weights)

    def predict(self, mixtures: Floats) -> Floats:
        return self._model.mean(mixtures)

    def ranked(self) -> Floats:
        """Ranks the measured mixtures by expected loss, since a raw score holds its run's luck."""
        measured = super().ranked()
        if self._doubt or not len(measured):
            return measured
        return measured[np.argsort(self.predict(measured), kind="stable")]

    def pick(self, space: Space) -> Pick:
        if self._doubt:
            return self.best_measured(space, self._doubt)
        best, runs = self._optimum(space), len(self.learnt)
        leaning = self._leaning(best, space)
        if not np.array_equal(leaning, best):
            moved = "moved towards the first run as far as costs next to nothing"
            return self.predicted(leaning, f"The best by a model of the {runs} runs, {moved}.")
        origin = "It is one of them" if space.among(best[None], self.history.mixtures)[0] else "It is not one of them"
        return self.predicted(best, f"The mixture that a model of the {runs} runs expects to be best. {origin}.")

    def _leaning(self, best: Floats, space: Space) -> Floats:
        """Breaks near-ties towards the start, which rests on no proxy: a proxy's optimum is not quite the target's."""
        if not len(self.start) or space.candidates is not None:
            return best
        way = np.linspace(0, 1, _WAY_POINTS)[:, None]
        points = (1 - way) * best + way * space.nearest(self.start[0])
        losses = self.predict(points)
        return np.asarray(points[np.flatnonzero(losses <= losses[0] + _NEAR_TIE * self.learnt.objective.std())[-1]])

    @cached_property
    def _doubt(self) -> str | None:
        """Why the model is not to be trusted with the pick, if it is not."""
        if len(self.learnt.leaderboard[0]) < FEWEST_RUNS:
            return "there are too few runs to fit a model"
        if self._model.noise >= _MOST_NOISE * self.learnt.objective.var():
            return "the runs differ by little more than noise"
        return None

    @cached_property
    def _model(self) -> Surrogate:
        return Surrogate(self.learnt, self.assumed, self.rng(Stream.FIT))

    @property
    def assumed(self) -> Assumptions:
        return Assumptions(self._typical, self._hint, self.passes, self.earlier.versions)

    @cached_property
    def _new(self) -> Integers:
        """The clusters that no earlier run measured as they are, unless that is all of them."""
        unseen = self.earlier.unseen
        return unseen if len(unseen) < len(self.space.shares) else unseen[:0]

    @cached_property
    def _typical(self) -> Floats:
        return normalised(self.space.sample(self._prior, _TYPICAL, self.rng(Stream.FIT, 1))[:_TYPICAL])

    @cached_property
    def _hint(self) -> Floats:
        """A guess at each cluster's log worth. Those that the starts favour are likelier to be worth much."""
        clusters = len(self.space.shares)
        logs = np.log(self.start.sum(axis=0) / max(len(self.start), 1) + 0.3 / clusters)
        return np.asarray(logs - logs.mean())

    def _prior(self, rng: np.random.Generator, size: int) -> Floats:
        """Draws from sparse to even, centred halfway to uniform, as a small cluster may be the valuable one."""
        clusters = len(self.space.shares)
        concentrations = clusters ** rng.random((size, 1))
        return dirichlet(concentrations * (self.space.shares + 1 / clusters) / 2, rng)

    def _first_batch(self, pool: Floats, used: Floats, count: int, rng: np.random.Generator) -> Floats:
        """Chooses runs while too few are measured. Laws drawn from the prior stand in for the model."""
        pool = pool[: max(_SHORTLIST, count)]
        points = normalised(np.vstack([pool, used]))
        shaped = shapes(np.vstack([points, self._typical]), self.passes)
        losses = Laws.from_prior(_DRAWS, len(shaped), self._hint, rng)(shaped)
        losses = (losses - losses.mean(axis=1, keepdims=True)) / (losses.std(axis=1, keepdims=True) + 1e-12)
        centred = (losses - losses.mean(axis=0))[:, : len(points)]
        unknown_level = 1.0
        covariance = centred.T @ centred / _DRAWS + unknown_level
        one_pool, versions = np.zeros(len(self._typical), dtype=int), Versions.unchanged(points.shape[1])
        covariance += _FIRST_MISFIT * Misfit(self._typical, one_pool, points, self.passes, versions).among(points)
        mean = losses.mean(axis=0)[: len(points)]
        return pool[informative_batch(mean, covariance, _FIRST_NOISE, len(pool), len(used), count, rng)]

    def _guided_batch(self, pool: Floats, used: Floats, count: int, rng: np.random.Generator) -> tuple[Floats, float]:
        """Chooses runs by the model, and returns them with what they are expected to gain."""
        if self.space.candidates is None:
            pool = self.space.unused(np.vstack([self._around_optimum(rng), pool]), used)
        if not len(self.history) and len(self._new):
            # The first runs after a change to the pool go to what is new.
            pool = pool[np.argsort(-pool[:, self._new].sum(axis=1), kind="stable")[: max(len(pool) // 2, count)]]
        # A run without a score is still running, or failed. Either way, its near twin is not wanted.
        pending = self.space.unused(used, self.history.mixtures)[-_SHORTLIST:]
        pool = pool[np.argsort(self._penalised(pool), kind="stable")[: max(_SHORTLIST, count)]]
        measured = self.ranked()
        points = np.vstack([pool, pending, measured[self.space.holds(measured)][:_MEASURED_CONTENDERS]])
        mean, covariance, noise = self._penalised(points), self._model.covariance(points), self._model.noise
        batch = informative_batch(mean, covariance, noise, len(pool), len(pending), count, rng)
        return pool[batch], gain_of_batch(mean, covariance, noise, batch, rng)

    def _penalised(self, mixtures: Floats) -> Floats:
        """Returns the expected losses, raised for mixtures that break a guard so that runs gather at its edge."""
        if self.guards is None:
            return self.predict(mixtures)
        excess = np.maximum(self.guards.excess(mixtures), 0).sum(axis=1)
        return np.asarray(self.predict(mixtures) + _GUARD_PENALTY * self.learnt.objective.std() * excess)

    def _around_optimum(self, rng: np.random.Generator) -> Floats:
        """Returns the optimum, mixtures with all its weights shaken, and mixtures on the way from it to sparse ones."""
        best = self._optimum(self.space)
        if self.guards:
            best = self.guards.best(self.predict, self.space, np.vstack([best, self.history.mixtures]))
        clusters, size = len(best), _DRAWS // 2
        strength = np.exp(rng.uniform(np.log(0.3), np.log(2), (size, 1)))
        shaken = normalised((best + 0.02 / clusters) * np.exp(strength * rng.standard_normal((size, clusters))))
        way = rng.uniform(0.05, 0.7, (size, 1))
        moved = (1 - way) * best + way * dirichlet(np.full((size, clusters), 1 / clusters), rng)
        return self.space.limits.fit(np.vstack([best, shaken, moved, self._with_what_is_new(best, rng)]))

    def _with_what_is_new(self, best: Floats, rng: np.random.Generator) -> Floats:
        """Returns mixtures that keep the optimum's ratios among the unchanged clusters, and vary only the others."""
        unseen, size = self._new, _DRAWS // 2
        if not len(unseen):
            return np.empty((0, len(best)))
        known, new = best + 1e-9, np.zeros((size, len(best)))
        known[unseen] = 0
        new[:, unseen] = dirichlet(np.ones(len(unseen)) / len(unseen) ** rng.random((size, 1)), rng)
        way = rng.uniform(0, 0.8, (size, 1))
        return np.asarray((1 - way) * normalised(known) + way * new)

    def _optimum(self, space: Space) -> Floats:
        if space.candidates is not None:
            return np.asarray(space.candidates[self.predict(space.candidates).argmin()])
        starts = np.vstack([self.ranked()[:_MEASURED_CONTENDERS], np.ones(len(space.shares))])
        starts = space.limits.fit(normalised(starts))
        return descend(self.predict, starts[self.predict(starts).argmin()], space.limits)
