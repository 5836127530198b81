"""Spherical k-means, fitted on a sample."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import faiss
import numpy as np

from mixclimb.arrays import Floats, Integers, Vectors
from mixclimb.cluster.sizes import SAMPLE_PER_CENTROID

_ITERATIONS = 20
_RESTARTS = 5
_CHUNK_ROWS = 4096


@dataclass(frozen=True)
class Centroids:
    origin: Vectors
    """Subtracted from every vector before it is scaled to unit length."""
    vectors: Vectors

    def only(self, kept: np.typing.NDArray[np.bool_]) -> "Centroids":
        return Centroids(self.origin, self.vectors[kept])

    def nearest(self, vectors: Vectors) -> Integers:
        chunks = _chunks(vectors)
        labels = [((chunk.astype(np.float32) - self.origin) @ self.vectors.T).argmax(axis=1) for chunk in chunks]
        return np.concatenate(labels).astype(np.int32) if labels else np.empty(0, np.int32)

    def cosines(self, vectors: Vectors) -> Floats:
        """Returns each vector's cosine to its nearest centroid."""
        points = vectors - self.origin
        faiss.normalize_L2(points)
        return np.concatenate([(chunk @ self.vectors.T).max(axis=1) for chunk in _chunks(points)])

    def held_out_cosines(self, points: Vectors) -> Floats:
        """Returns the cosine that each point which was fitted on would have had, had it been left out of its centroid.

        A centroid leans towards its own points, so their plain cosines would make any new documents seem to fit badly.
        """
        labels = np.concatenate([(chunk @ self.vectors.T).argmax(axis=1) for chunk in _chunks(points)])
        sums, cosines = np.zeros_like(self.vectors), []
        np.add.at(sums, labels, points)
        for chunk, own in zip(_chunks(points), _chunks(labels), strict=True):
            without, similarities = sums[own] - chunk, chunk @ self.vectors.T
            faiss.normalize_L2(without)
            similarities[np.arange(len(own)), own] = (without * chunk).sum(axis=1)
            cosines.append(similarities.max(axis=1))
        return np.concatenate(cosines)


def _chunks(rows: np.typing.NDArray[Any]) -> Iterator[np.typing.NDArray[Any]]:
    return (rows[start : start + _CHUNK_ROWS] for start in range(0, len(rows), _CHUNK_ROWS))


def fit_centroids(points: Vectors, count: int, seed: int, *, centre: bool) -> Centroids:
    """Fits k-means, and scales `points` in place. Means of token vectors point much the same way, so need `centre`."""
    mean = points.mean(axis=0, dtype=np.float64) if centre else np.zeros(points.shape[1])
    origin = mean.astype(np.float32)
    points -= origin
    faiss.normalize_L2(points)
    kmeans = faiss.Kmeans(
        points.shape[1],
        count,
        niter=_ITERATIONS,
        nredo=_RESTARTS,
        spherical=True,
        seed=seed,
        min_points_per_centroid=1,
        max_points_per_centroid=SAMPLE_PER_CENTROID,
    )
    kmeans.train(points)
    return Centroids(origin, kmeans.centroids)
