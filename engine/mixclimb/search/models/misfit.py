"""A Gaussian process for whatever the law does not describe."""

from typing import NamedTuple

import numpy as np
from scipy.linalg import helmert
from scipy.spatial.distance import cdist

from mixclimb.arrays import Floats, Integers
from mixclimb.search.models.versions import Versions

_LINEAR_VARIANCE = 0.25
_SMOOTH_VARIANCE = 1.0
_LENGTH = 1.2
# A change can leave a cluster worse than no data at all, which the law cannot say.
_HARM_OF_CHANGE = 14.0


class _Features(NamedTuple):
    transforms: Floats
    changed: Floats
    """The weight that each change to the pool has touched."""


class Misfit:
    """Linear in transforms of the weights, plus Matérn 5/2 on their roots. Its average over the runs is zero.

    `rotation` turns the runs' scores into independent contrasts, whose variances are `spectrum`. In that basis a
    likelihood needs no matrix to be solved, whatever the noise, and a task's level drops out.

    Contrasts are taken within each of `pools`, so the shift between pools drops out too. The average is then the one
    over the runs of the first pool.
    """

    def __init__(
        self, measured: Floats, pools: Integers, typical: Floats, passes: Floats | None, versions: Versions
    ) -> None:
        self._passes, self._versions = passes, versions
        transforms = _transforms(versions.by_cluster(np.vstack([measured, typical])), passes)
        self._centres = transforms.mean(axis=1, keepdims=True)
        self._scales = np.sqrt(transforms.var(axis=1, keepdims=True).sum(axis=2, keepdims=True)) + 1e-9
        self._measured = self._features(measured)
        self._first = self._features(measured[pools == pools.min()])
        gram, contrasts = _kernel(self._measured, self._measured), _contrasts(pools)
        spectrum, vectors = np.linalg.eigh(contrasts @ gram @ contrasts.T)
        self._averages = gram[pools == pools.min()].mean(axis=0)
        self._average = self._averages[pools == pools.min()].mean()
        self.spectrum: Floats = np.maximum(spectrum, 0)
        self.rotation: Floats = contrasts.T @ vectors

    def with_contrasts(self, mixtures: Floats) -> Floats:
        """Returns the prior covariance of each mixture with each contrast."""
        return np.asarray((_kernel(self._features(mixtures), self._measured) - self._averages) @ self.rotation)

    def among(self, mixtures: Floats) -> Floats:
        """Returns the prior covariance of the mixtures with one another."""
        features = self._features(mixtures)
        averages = _kernel(features, self._first).mean(axis=1)
        return np.asarray(_kernel(features, features) - averages - averages[:, None] + self._average)

    def variance(self, mixtures: Floats, against: Floats | None) -> Floats:
        """Returns each mixture's prior variance, or that of its difference from the one row of `against`."""
        features = self._features(mixtures)
        own = _LINEAR_VARIANCE * (features.transforms**2).sum(axis=(0, 2)) + _SMOOTH_VARIANCE
        own += (features.changed**2).sum(axis=1)
        other = self._first if against is None else self._features(against)
        return np.asarray(own - 2 * _kernel(features, other).mean(axis=1) + _kernel(other, other).mean())

    def _features(self, mixtures: Floats) -> _Features:
        transforms = _transforms(self._versions.by_cluster(mixtures), self._passes)
        changed = _HARM_OF_CHANGE * mixtures @ self._versions.changes.T
        return _Features((transforms - self._centres) / self._scales, changed)


def _contrasts(pools: Integers) -> Floats:
    """Returns orthonormal rows, each of which compares runs of one pool."""
    identity = np.eye(len(pools))
    return np.vstack([helmert(int((pools == pool).sum())) @ identity[pools == pool] for pool in np.unique(pools)])


def _transforms(mixtures: Floats, passes: Floats | None) -> Floats:
    # Repetition can leave a model worse than no data of that cluster would, which the law cannot say.
    harm = [] if passes is None else [np.log(np.maximum(mixtures * passes, 1)) ** 2]
    return np.stack([np.sqrt(mixtures), mixtures, np.log(mixtures + 0.01), *harm])


def _kernel(left: _Features, right: _Features) -> Floats:
    distance = np.sqrt(5) * cdist(left.transforms[0], right.transforms[0]) / _LENGTH
    smooth = (1 + distance + distance**2 / 3) * np.exp(-distance)
    linear = np.tensordot(left.transforms, right.transforms, ((0, 2), (0, 2)))
    return np.asarray(_LINEAR_VARIANCE * linear + _SMOOTH_VARIANCE * smooth + left.changed @ right.changed.T)
