"""Keeps a mixture from being much worse than the natural one on some tasks."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from mixclimb.arrays import Floats
from mixclimb.search.descent import descend
from mixclimb.search.predictions import TaskModel
from mixclimb.search.space import Space

Loss = Callable[[Floats], Floats]

# The augmented Lagrangian's rounds, and its weight on a squared excess.
_ROUNDS, _STIFFNESS = 5, 8.0
_WAY_POINTS = 101
_LEAST_LEFT = 0.2
_ROUNDING = 1e-9


@dataclass(frozen=True)
class Guards:
    """A mixture keeps its guards if the model's intervals do, so a doubtful one does not."""

    model: TaskModel
    natural: Floats
    allowed: Floats
    """How much worse each task may be. Infinity is no guard."""
    caution: float = 1.0
    """Where in its interval a loss is taken to lie: 1 at the worst end, 0 as expected, and -1 at the best end."""

    def leaving_room(self) -> "Guards":
        """Tightens the guards by the noise, since runs of a mixture at a guard's edge could never show that it is kept.

        The room is twice the width of one run's interval, as a verdict has the luck of the examples to cover too.
        """
        _, low, high = self.model.losses_of(self.natural[None]).tasks
        room = 2 * np.nan_to_num(high - low)[0]
        return replace(self, allowed=np.maximum(self.allowed - room, _LEAST_LEFT * self.allowed))

    def excess(self, mixtures: Floats) -> Floats:
        """Returns how far each mixture may go past each guard, in deviations of that task between the runs."""
        mean, low, _ = self.model.gains_of(mixtures, self.natural).tasks
        worst = -(low + (1 - self.caution) * (mean - low))
        excess = (worst - self.allowed) / np.maximum(self.model.deviations, _ROUNDING)
        return np.asarray(excess[:, np.isfinite(self.allowed)])

    def hold(self, mixtures: Floats) -> np.typing.NDArray[np.bool_]:
        return np.asarray((self.excess(mixtures) <= _ROUNDING).all(axis=1))

    def best(self, loss: Loss, space: Space, starts: Floats) -> Floats:
        """Returns the mixture of lowest loss that keeps the guards or, if none does, the one that comes nearest."""
        if space.candidates is not None:
            return self._best_of(loss, space.candidates)
        natural = space.nearest(self.natural)
        mixture = self._best_of(loss, np.vstack([natural, space.limits.fit(starts)]))
        tried, scale = [mixture], float(loss(np.vstack([natural, starts])).std()) or 1.0
        multipliers = np.zeros(np.isfinite(self.allowed).sum())
        for _ in range(_ROUNDS):
            mixture = descend(partial(self._lagrangian, loss, scale, multipliers), mixture, space.limits)
            multipliers = np.maximum(multipliers + _STIFFNESS * self.excess(mixture[None])[0], 0)
        # Descent ends a little to either side of a guard, and a loss made of trees gives it nothing to follow.
        way = np.linspace(0, 1, _WAY_POINTS)[:, None]
        tried += [(1 - way) * far + way * natural for far in (mixture, space.limits.fit(starts[0]))]
        return self._best_of(loss, np.vstack(tried))

    def _lagrangian(self, loss: Loss, scale: float, multipliers: Floats, mixtures: Floats) -> Floats:
        pressure = np.maximum(multipliers + _STIFFNESS * self.excess(mixtures), 0)
        return np.asarray(loss(mixtures) / scale + (pressure**2).sum(axis=1) / (2 * _STIFFNESS))

    def _best_of(self, loss: Loss, mixtures: Floats) -> Floats:
        excess = np.maximum(self.excess(mixtures) - _ROUNDING, 0).sum(axis=1)
        return np.asarray(mixtures[np.lexsort((loss(mixtures), excess))[0]])
