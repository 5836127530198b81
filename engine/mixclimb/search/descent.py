"""Finds the lowest mixture of a smooth function."""

from collections.abc import Callable

import numpy as np

from mixclimb.arrays import Floats
from mixclimb.mixture.limits import Limits
from mixclimb.search.inputs import normalised

_STEPS = 40
_NUDGE = 1e-4
_STRIDES = 2.0 ** np.arange(-7, 2)[:, None]
# Steps multiply the weights, and this lets one of zero come back.
_SEED_WEIGHT = 1e-5


def descend(loss: Callable[[Floats], Floats], start: Floats, limits: Limits) -> Floats:
    """Minimises by exponentiated gradient descent, which suits losses that are steep near a weight of zero."""
    mixture = start
    for _ in range(_STEPS):
        losses = loss(np.vstack([mixture, (1 - _NUDGE) * mixture + _NUDGE * np.eye(len(mixture))]))
        slopes = losses[1:] - losses[0]
        # A cluster held at a limit may pull hard, and must not set the size of the others' steps.
        free = (mixture > limits.floor) & (mixture < limits.ceiling)
        if free.sum() > 1:
            slopes -= np.average(slopes[free], weights=mixture[free])
        size = np.sqrt(np.average(slopes**2, weights=mixture * free if free.sum() > 1 else mixture))
        if size == 0:
            break
        tries = limits.fit(normalised((mixture + _SEED_WEIGHT) * np.exp(np.clip(-slopes / size * _STRIDES, -3, 3))))
        tried = loss(tries)
        if tried.min() >= losses[0]:
            break
        mixture = tries[tried.argmin()]
    return mixture
