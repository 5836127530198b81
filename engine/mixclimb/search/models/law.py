"""A law of diminishing returns: a task's loss falls with the logarithm of the data that is worth something to it.

    loss = level - slope * log(sum over clusters of worth * curve(weight))

Each cluster has its own worth. The curve is a blend of fixed concave shapes, and says how soon a cluster saturates.
"""

from dataclasses import dataclass

import numpy as np

from mixclimb.arrays import Floats

# A law's settings are one row of numbers with normal priors. All but TRUST are logarithms.
BLEND = slice(0, 6)  # each shape's part of the curve
SPREAD = 6  # how much the clusters' worths differ
TRUST = 7  # how far the worths follow the hint
NOISE = 8  # variance between seeds, as a part of the variance between the measured runs
MISFIT = 9  # likewise, the variance of what the law does not describe
PRIOR_CENTRE = np.array([-1, 0, 0, -1, -1, -1, 0.4, 0.5, -2, -3])
PRIOR_WIDTH = np.array([2, 2, 2, 2, 2, 3, 0.7, 0.5, 2, 3])
_LARGEST_LOG_WORTH = 12


@dataclass(frozen=True)
class Laws:
    """Many laws, one in each row."""

    worth: Floats
    blend: Floats

    @classmethod
    def of(cls, settings: Floats, merits: Floats, hint: Floats) -> "Laws":
        """Builds laws. `merits` has a standard normal prior, and `hint` is a guess at the logarithms of the worths."""
        logs = np.exp(settings[:, SPREAD, None]) * merits + settings[:, TRUST, None] * hint
        return cls(np.exp(logs.clip(-_LARGEST_LOG_WORTH, _LARGEST_LOG_WORTH)), np.exp(settings[:, BLEND]))

    @classmethod
    def from_prior(cls, count: int, hint: Floats, rng: np.random.Generator) -> "Laws":
        settings = rng.normal(PRIOR_CENTRE, PRIOR_WIDTH, (count, len(PRIOR_CENTRE)))
        return cls.of(settings, rng.standard_normal((count, len(hint))), hint)

    def useful_data(self, shaped: Floats) -> Floats:
        """Returns the sum inside the logarithm as (laws, mixtures), from the mixtures' `shapes`."""
        coefficients = self.blend[:, :, None] * self.worth[:, None, :]
        return coefficients.reshape(len(self.worth), -1) @ shaped.reshape(-1, shaped.shape[2])

    def __call__(self, mixtures: Floats) -> Floats:
        """Returns the losses as (laws, mixtures), apart from level and slope."""
        return -np.log(self.useful_data(shapes(mixtures)))


def shapes(mixtures: Floats) -> Floats:
    """Returns the curves as (shapes, clusters, mixtures). The constant one is what a model knows without the data."""
    weights = np.ascontiguousarray(mixtures.T)
    saturating = [np.log1p(weights / knee) / np.log1p(1 / knee) for knee in (0.01, 0.001)]
    constant = np.full_like(weights, 1 / len(weights))
    return np.stack([weights, np.sqrt(weights), *saturating, weights * (2 - weights), constant])
