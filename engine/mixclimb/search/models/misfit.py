"""A Gaussian process for whatever the law does not describe."""

import numpy as np
from scipy.linalg import helmert
from scipy.spatial.distance import cdist

from mixclimb.arrays import Floats

_LINEAR_VARIANCE = 0.25
_SMOOTH_VARIANCE = 1.0
_LENGTH = 1.2


class Misfit:
    """Linear in transforms of the weights, plus Matérn 5/2 on their roots. Its average over the runs is zero.

    `rotation` turns the runs' scores into independent contrasts, whose variances are `spectrum`. In that basis a
    likelihood needs no matrix to be solved, whatever the noise, and a task's level drops out.
    """

    def __init__(self, measured: Floats, typical: Floats, passes: Floats | None) -> None:
        self._passes = passes
        transforms = _transforms(np.vstack([measured, typical]), passes)
        self._centres = transforms.mean(axis=1, keepdims=True)
        self._scales = np.sqrt(transforms.var(axis=1, keepdims=True).sum(axis=2, keepdims=True)) + 1e-9
        self._measured = self._features(measured)
        gram, contrasts = _kernel(self._measured, self._measured), helmert(len(measured))
        spectrum, vectors = np.linalg.eigh(contrasts @ gram @ contrasts.T)
        self._averages = gram.mean(axis=0)
        self.spectrum: Floats = np.maximum(spectrum, 0)
        self.rotation: Floats = contrasts.T @ vectors

    def with_contrasts(self, mixtures: Floats) -> Floats:
        """Returns the prior covariance of each mixture with each contrast."""
        return np.asarray((_kernel(self._features(mixtures), self._measured) - self._averages) @ self.rotation)

    def among(self, mixtures: Floats) -> Floats:
        """Returns the prior covariance of the mixtures with one another."""
        features = self._features(mixtures)
        averages = _kernel(features, self._measured).mean(axis=1)
        return np.asarray(_kernel(features, features) - averages - averages[:, None] + self._averages.mean())

    def variance(self, mixtures: Floats, against: Floats | None) -> Floats:
        """Returns each mixture's prior variance, or that of its difference from the one row of `against`."""
        features = self._features(mixtures)
        own = _LINEAR_VARIANCE * (features**2).sum(axis=(0, 2)) + _SMOOTH_VARIANCE
        other = self._measured if against is None else self._features(against)
        return np.asarray(own - 2 * _kernel(features, other).mean(axis=1) + _kernel(other, other).mean())

    def _features(self, mixtures: Floats) -> Floats:
        return np.asarray((_transforms(mixtures, self._passes) - self._centres) / self._scales)


def _transforms(mixtures: Floats, passes: Floats | None) -> Floats:
    # Repetition can leave a model worse than no data of that cluster would, which the law cannot say.
    harm = [] if passes is None else [np.log(np.maximum(mixtures * passes, 1)) ** 2]
    return np.stack([np.sqrt(mixtures), mixtures, np.log(mixtures + 0.01), *harm])


def _kernel(left: Floats, right: Floats) -> Floats:
    distance = np.sqrt(5) * cdist(left[0], right[0]) / _LENGTH
    smooth = (1 + distance + distance**2 / 3) * np.exp(-distance)
    return np.asarray(_LINEAR_VARIANCE * np.tensordot(left, right, ((0, 2), (0, 2))) + _SMOOTH_VARIANCE * smooth)
