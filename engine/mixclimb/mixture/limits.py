"""The smallest and the largest weight that each cluster may take."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from mixclimb.arrays import Floats
from mixclimb.errors import BadInputError

TOLERANCE = 1e-9
_BISECTIONS = 60
# Lets a cluster of weight zero take what the others have no room for.
_TRACE = 1e-15


@dataclass(frozen=True)
class Limits:
    """The least and the most weight that each cluster may have."""

    floor: Floats
    ceiling: Floats

    @classmethod
    def of(cls, clusters: int, floor: ArrayLike = 0.0, ceiling: ArrayLike = 1.0) -> "Limits":
        """Builds limits from one number, or one for each cluster. Refuses those that no mixture can meet."""
        low, high = _for_each(clusters, floor, "floor"), np.minimum(_for_each(clusters, ceiling, "ceiling"), 1.0)
        if (crossed := np.flatnonzero(low > high + TOLERANCE)).size:
            at = crossed[0]
            raise BadInputError(f"the floor of cluster {at}, {low[at]:.4g}, is above its ceiling, {high[at]:.4g}")
        if low.sum() > 1 + TOLERANCE:
            raise BadInputError(f"the floors add up to {low.sum():.4g}, which is more than 1")
        if high.sum() < 1 - TOLERANCE:
            raise BadInputError(f"the ceilings add up to {high.sum():.4g}, which is less than 1")
        return cls(low, high)

    def allow(self, mixtures: Floats) -> np.typing.NDArray[np.bool_]:
        """Tells for each row whether it keeps to the limits."""
        within = (mixtures >= self.floor - TOLERANCE) & (mixtures <= self.ceiling + TOLERANCE)
        return np.asarray(within.all(axis=-1))

    def fit(self, mixtures: Floats) -> Floats:
        """Moves each row inside the limits. Clusters that touch no limit keep their proportions."""
        fitted = np.array(mixtures, dtype=np.float64, ndmin=2)
        outside = ~self.allow(fitted)
        if outside.any():
            fitted[outside] = self._rescale(fitted[outside] + _TRACE)
        return fitted.reshape(np.shape(mixtures))

    def _rescale(self, rows: Floats) -> Floats:
        """Finds, by bisection on its logarithm, the factor at which each clipped row sums to 1."""
        low, high = np.full((len(rows), 1), np.log(_TRACE)), np.full((len(rows), 1), -np.log(_TRACE))
        for _ in range(_BISECTIONS):
            middle = (low + high) / 2
            short = np.clip(rows * np.exp(middle), self.floor, self.ceiling).sum(axis=1, keepdims=True) < 1
            low, high = np.where(short, middle, low), np.where(short, high, middle)
        return np.asarray(np.clip(rows * np.exp(high), self.floor, self.ceiling))


def _for_each(clusters: int, limit: ArrayLike, name: str) -> Floats:
    values = np.asarray(limit, dtype=np.float64)
    if values.shape not in ((), (clusters,)) or not (values >= 0).all():
        raise BadInputError(f"{name} must be one number of at least 0, or one for each of the {clusters} clusters")
    return np.broadcast_to(values, (clusters,)).copy()
