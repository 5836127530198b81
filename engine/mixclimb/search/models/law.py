"""A law of diminishing returns: a task's loss falls with the logarithm of the data that is worth something to it.

    loss = level - slope * log(sum over clusters of worth * curve(weight))

Each cluster has its own worth. The curve is a blend of fixed concave shapes, and says how soon a cluster saturates.
Where runs repeat a cluster, further shapes rise and then fall with the passes over it.
"""

from dataclasses import dataclass

import numpy as np

from mixclimb.arrays import Floats
from mixclimb.search.models.versions import Versions

# A law's settings are one row of numbers with normal priors. All but TRUST are logarithms.
# The first six, and any after MISFIT, are each shape's part of the curve.
SPREAD = 6  # how much the clusters' worths differ
TRUST = 7  # how far the worths follow the hint
NOISE = 8  # variance between seeds, as a part of the variance between the measured runs
MISFIT = 9  # likewise, the variance of what the law does not describe
_PRIOR_CENTRE = np.array([-1, 0, 0, -1, -1, -1, 0.4, 0.5, -2, -3, 0, 0, 0, 0, 0, 0])
_PRIOR_WIDTH = np.array([2, 2, 2, 2, 2, 3, 0.7, 0.5, 2, 3, 2, 2, 2, 2, 2, 2])
_OTHER_SETTINGS = 4
_LARGEST_LOG_WORTH = 12
# Most changes to a cluster do little, and a few ruin it.
_TAILS = 1.5
# About the passes at which a cluster is worth most. Published figures run from under 2 to 20.
_BEST_PASSES = (2, 6, 20)


def prior_of(shapes: int) -> tuple[Floats, Floats]:
    """Returns the centres and the widths of the priors on a law with so many shapes."""
    return _PRIOR_CENTRE[: shapes + _OTHER_SETTINGS], _PRIOR_WIDTH[: shapes + _OTHER_SETTINGS]


def blend_columns(settings: Floats) -> list[int]:
    return [*range(SPREAD), *range(MISFIT + 1, settings.shape[1])]


@dataclass(frozen=True)
class Laws:
    """Many laws, one in each row."""

    worth: Floats
    blend: Floats

    @classmethod
    def of(cls, settings: Floats, merits: Floats, hint: Floats) -> "Laws":
        """Builds laws. `merits` has a standard normal prior, and `hint` is a guess at the logarithms of the worths."""
        logs = np.exp(settings[:, SPREAD, None]) * merits + settings[:, TRUST, None] * hint
        blend = settings.take(blend_columns(settings), axis=1)
        return cls(np.exp(logs.clip(-_LARGEST_LOG_WORTH, _LARGEST_LOG_WORTH)), np.exp(blend))

    @classmethod
    def from_prior(cls, count: int, shapes: int, hint: Floats, rng: np.random.Generator) -> "Laws":
        centre, width = prior_of(shapes)
        settings = rng.normal(centre, width, (count, len(centre)))
        return cls.of(settings, rng.standard_normal((count, len(hint))), hint)

    def after(self, versions: Versions, effects: Floats) -> "Laws":
        """Gives a worth to each version of a cluster. The changes' `effects` have a standard normal prior."""
        if not len(versions.changes):
            return self
        logs = (np.sinh(_TAILS * effects) @ versions.changes).clip(-_LARGEST_LOG_WORTH, _LARGEST_LOG_WORTH)
        return Laws(self.worth[:, versions.cluster_of] * np.exp(logs), self.blend)

    def useful_data(self, shaped: Floats) -> Floats:
        """Returns the sum inside the logarithm as (laws, mixtures), from the mixtures' `shapes`."""
        coefficients = self.blend[:, :, None] * self.worth[:, None, :]
        return coefficients.reshape(len(self.worth), -1) @ shaped.reshape(-1, shaped.shape[2])

    def __call__(self, shaped: Floats) -> Floats:
        """Returns the losses as (laws, mixtures), apart from level and slope."""
        return -np.log(self.useful_data(shaped))


def shapes(mixtures: Floats, passes: Floats | None) -> Floats:
    """Returns the curves as (shapes, clusters, mixtures). The constant one is what a model knows without the data.

    `passes` is how often a run of one cluster alone would pass over it.
    """
    weights = np.ascontiguousarray(mixtures.T)
    saturating = [np.log1p(weights / knee) / np.log1p(1 / knee) for knee in (0.01, 0.001)]
    constant = np.full_like(weights, 1 / len(weights))
    curves = [weights, np.sqrt(weights), *saturating, weights * (2 - weights), constant]
    if passes is not None:
        repeats = np.maximum(weights * passes[:, None] - 1, 0)
        for best in _BEST_PASSES:
            useful = weights / (1 + (repeats / best) ** 2)
            curves += [useful, np.sqrt(useful)]
    return np.stack(curves)
