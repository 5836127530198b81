"""Chooses the runs that say most about which mixture is best."""

import numpy as np

from mixclimb.arrays import Floats

_SCENARIOS = 256
# Draws at half the posterior's width. Full ones crown long shots that a few dozen runs could never confirm.
_WIDTH = 0.5
# A batch of this size can spare one run to check the favourite. Smaller ones would never explore.
_ROOM_FOR_FAVOURITE = 3


def informative_batch(
    mean: Floats, covariance: Floats, noise: float, choices: int, pending: int, count: int, rng: np.random.Generator
) -> list[int]:
    """Chooses `count` of the first `choices` points. The `pending` points after those are being run already.

    Contenders are the points that win in some draw from the posterior. Each run is the one that most shrinks the
    variance of the differences between them. It need not be good itself: a poor mixture that isolates a cluster often
    says more than one more run beside the best.
    """
    scale = float(covariance.diagonal().mean()) or 1.0
    left = covariance / scale + 1e-8 * np.eye(len(mean))
    noise = noise / scale + 1e-8
    luck = np.sqrt(scale) * np.linalg.cholesky(left) @ rng.standard_normal((len(mean), _SCENARIOS))
    contenders, wins = np.unique((mean[:, None] + _WIDTH * luck).argmin(axis=0), return_counts=True)
    chances = wins / _SCENARIOS

    def count_as_run(point: int) -> None:
        column = left[:, point].copy()
        left[...] -= np.outer(column, column / (column[point] + noise))

    favourite = int(mean[: choices + pending].argmin())
    batch = [favourite] if count >= _ROOM_FOR_FAVOURITE and favourite < choices else []
    for point in (*range(choices, choices + pending), *batch):
        count_as_run(point)
    while len(batch) < count:
        differences = left[contenders, :choices] - chances @ left[contenders, :choices]
        value = chances @ differences**2 / (left.diagonal()[:choices] + noise)
        value[batch] = -np.inf
        batch.append(int(value.argmax()))
        count_as_run(batch[-1])
    return batch


def gain_of_batch(mean: Floats, covariance: Floats, noise: float, batch: list[int], rng: np.random.Generator) -> float:
    """Returns how far the lowest expected loss of the points will fall, on average, once the batch has been run."""
    variances, directions = np.linalg.eigh(covariance[np.ix_(batch, batch)] + noise * np.eye(len(batch)))
    luck = rng.standard_normal((len(batch), _SCENARIOS))
    shifts = covariance[:, batch] @ (directions / np.sqrt(np.maximum(variances, 1e-300))) @ luck
    later = mean[:, None] + shifts
    return float((later[mean.argmin()] - later.min(axis=0)).mean())
