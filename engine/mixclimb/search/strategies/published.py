"""Random search and the published methods, kept as they were described: they are what `bayes` is measured against."""

from dataclasses import replace
from functools import cached_property

import numpy as np
from scipy.spatial.distance import cdist

from mixclimb.arrays import Floats
from mixclimb.search.inputs import normalised
from mixclimb.search.models import trees
from mixclimb.search.space import Prior, Space, around, dirichlet
from mixclimb.search.strategies.base import Pick, Strategy, Stream

_SIMULATED = 100_000


class RandomSearch(Strategy):
    """Dirichlet draws around the pool's shares; the best measured wins."""

    def prior(self, rng: np.random.Generator, size: int) -> Floats:
        return around(self.space.shares)(rng, size)

    def propose(self, count: int, told: Floats, pending: Floats) -> Floats:
        used = np.vstack([told, pending])
        return self.space.pool(self.prior, 2 * count, count, used, self.rng(Stream.PROPOSE, len(used)))[:count]

    def predict(self, mixtures: Floats) -> Floats:
        """Returns the loss of the nearest measured mixture, as there is no model."""
        measured, losses = self.history.leaderboard
        return np.asarray(losses[cdist(mixtures, measured, "cityblock").argmin(axis=1)])

    def pick(self, space: Space) -> Pick:
        return self.best_measured(space, "random search has no model")

    def simulate(self, space: Space, prior: Prior, size: int, rng: np.random.Generator) -> Floats:
        """Draws the mixtures that a final pick is made from, best predicted first."""
        return self.by_prediction(space.sample(prior, size, rng))

    def claimed(self, mixture: Floats, reason: str) -> Pick:
        """Returns LightGBM's pick, which is called the best only if the runs bear the model out."""
        if np.ptp(self.predict(self.history.mixtures)) == 0:
            reason = "An arbitrary mixture: LightGBM finds no signal in the runs, and predicts one loss for all."
        elif not trees.finds_signal(self.history.mixtures, self.history.objective, self.rng(Stream.FIT, 1)):
            reason = "A guess: LightGBM finds no signal in the runs that holds for those it has not seen."
        return self.predicted(mixture, reason)

    def by_prediction(self, mixtures: Floats) -> Floats:
        return mixtures[np.argsort(self.predict(mixtures), kind="stable")]


class RegMix(RandomSearch):
    """Never guides its runs. One fit at the end, then the average of the best simulated mixtures."""

    AVERAGED = 100
    FEWEST_RUNS = 40

    @cached_property
    def model(self) -> trees.Trees:
        return trees.fit_regmix(self.history.mixtures, self.history.objective)

    def prior(self, rng: np.random.Generator, size: int) -> Floats:
        return dirichlet(rng.uniform(0.1, 5.0, (size, 1)) * self.space.shares, rng)

    def predict(self, mixtures: Floats) -> Floats:
        return self.model.predict(mixtures)

    def pick(self, space: Space) -> Pick:
        ranked = self.simulate(space, self.prior, _SIMULATED, self.rng(Stream.PICK))
        if space.candidates is None:
            weights, reason = ranked[: self.AVERAGED].mean(axis=0), f"The average of the {self.AVERAGED} mixtures"
        else:
            weights, reason = ranked[0], "The candidate"
        pick = self.claimed(weights, f"{reason} that LightGBM predicts to be best.")
        if len(self.history) < self.FEWEST_RUNS:
            return replace(pick, reason=f"{pick.reason} RegMix's settings need at least {self.FEWEST_RUNS} runs.")
        return pick


class Climb(RandomSearch):
    """Later iterations draw from the best predicted mixtures, and the predicted best wins, unchecked."""

    @cached_property
    def model(self) -> trees.Trees:
        return trees.fit_climb(self.history.mixtures, self.history.objective, self.rng(Stream.FIT))

    def guidance(self, count: int) -> tuple[int, int]:
        """Returns how many mixtures to rank, and how many of the best to draw from."""
        if self.space.candidates is None:
            return _SIMULATED, max(count**2, 128)
        return 0, len(self.space.candidates) // 8

    def propose(self, count: int, told: Floats, pending: Floats) -> Floats:
        if not len(self.history):
            return super().propose(count, told, pending)
        used = np.vstack([told, pending])
        rng = self.rng(Stream.PROPOSE, len(used))
        ranked, kept = self.guidance(count)
        pool = self.space.pool(self.prior, ranked, count, used, rng)
        best = pool[np.argsort(self.model.predict(pool), kind="stable")[: max(kept, count)]]
        return rng.permutation(best)[:count]

    def predict(self, mixtures: Floats) -> Floats:
        return self.model.predict(mixtures)

    def pick(self, space: Space) -> Pick:
        best = self.simulate(space, self.prior, _SIMULATED, self.rng(Stream.PICK))[0]
        return self.claimed(best, "The mixture that LightGBM predicts to be best.")


class Climbmix(Climb):
    """CLIMB with a refit on all runs, whose prediction must beat the best measured mixture by a margin."""

    WEIGHT_FLOOR = 0.01
    CONCENTRATIONS = (1, 5, 10, 50)
    # The original's 0.30, on scores whose standard deviation was 0.53.
    LEAST_MARGIN = 0.57

    @cached_property
    def model(self) -> trees.Trees:
        return trees.fit_climbmix(self.history.mixtures, self.history.objective, self.rng(Stream.FIT))

    @cached_property
    def refitted(self) -> trees.Predictor:
        return trees.refit_climbmix(self.history.mixtures, self.history.objective, self.model.count)

    def floored(self, prior: Prior) -> Prior:
        return lambda rng, size: normalised(np.maximum(prior(rng, size), self.WEIGHT_FLOOR))

    def prior(self, rng: np.random.Generator, size: int) -> Floats:
        return self.floored(around(self.space.shares))(rng, size)

    def guidance(self, count: int) -> tuple[int, int]:
        return max(20 * count, 500), 96

    def predict(self, mixtures: Floats) -> Floats:
        return self.refitted(mixtures)

    def pick(self, space: Space) -> Pick:
        if self.model.r_squared <= 0:
            return self.best_measured(space, "LightGBM predicts held-out runs no better than their mean does")
        measured = self.best_measured(space, "no prediction beats it by more than the margin of error")
        claim = "LightGBM predicts that this beats the best measured mixture by a clear margin."
        challenger = self.claimed(self._challenger(space), claim)
        margin = max(self.LEAST_MARGIN * float(self.history.objective.std()), self.model.held_out_error or 0.0)
        return guarded(measured, challenger, margin)

    def _challenger(self, space: Space) -> Floats:
        rng = self.rng(Stream.PICK)
        priors = [self.floored(around(space.shares, concentration)) for concentration in self.CONCENTRATIONS]
        bests = [self.simulate(space, prior, _SIMULATED // len(priors), rng)[0] for prior in priors]
        best = self.by_prediction(np.array(bests))[0]
        refined = self.simulate(space, self.floored(around(np.maximum(50 * best, 0.01))), 5000, rng)[0]
        return np.asarray(self.by_prediction(np.array([best, refined]))[0])


def guarded(measured: Pick, challenger: Pick, margin: float) -> Pick:
    return challenger if measured.expected_loss - challenger.expected_loss > margin else measured
