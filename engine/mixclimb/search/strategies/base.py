"""What every strategy is given and must answer."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from enum import IntEnum

import numpy as np

from mixclimb.arrays import Floats
from mixclimb.search.guards import Guards
from mixclimb.search.history import SearchHistory
from mixclimb.search.space import Space


@dataclass(frozen=True)
class Pick:
    weights: Floats
    expected_loss: float
    reason: str


class Stream(IntEnum):
    """A stream of random numbers. Each use has its own, so that one method never changes what another returns."""

    PROPOSE = 0
    FIT = 1
    PICK = 2


@dataclass
class Strategy(ABC):
    """A strategy's view of one history. Telling the search more makes a new one."""

    space: Space
    history: SearchHistory
    seed: int
    start: Floats
    passes: Floats | None = None
    guards: Guards | None = None
    """Only `bayes` looks at them. The search holds every strategy's pick to them."""

    @abstractmethod
    def propose(self, count: int, told: Floats, pending: Floats) -> Floats:
        """Returns new mixtures. `told` includes failed runs; `pending` were asked for and are not told yet."""

    @abstractmethod
    def predict(self, mixtures: Floats) -> Floats: ...

    @abstractmethod
    def pick(self, space: Space) -> Pick: ...

    def ranked(self) -> Floats:
        """Returns the distinct measured mixtures, best first."""
        return self.history.leaderboard[0] if len(self.history) else self.history.mixtures

    def rng(self, stream: Stream, position: int = 0) -> np.random.Generator:
        return np.random.default_rng([self.seed, stream, position])

    def predicted(self, mixture: Floats, reason: str) -> Pick:
        return Pick(mixture, float(self.predict(mixture[None])[0]), reason)

    def best_measured(self, space: Space, why: str) -> Pick:
        mixtures, losses = self.history.leaderboard
        if (held := np.flatnonzero(space.holds(mixtures))).size:
            return Pick(mixtures[held[0]], float(losses[held[0]]), f"The best measured mixture: {why}.")
        reason = "No measured mixture is allowed, so this is the allowed one nearest to the best measured."
        return self.predicted(space.nearest(mixtures[0]), reason)
