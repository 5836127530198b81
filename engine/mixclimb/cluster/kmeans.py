"""Spherical k-means, fitted on a sample."""

from dataclasses import dataclass

import faiss
import numpy as np

from mixclimb.arrays import Integers, Vectors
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
        chunks = (vectors[start : start + _CHUNK_ROWS] for start in range(0, len(vectors), _CHUNK_ROWS))
        labels = [((chunk.astype(np.float32) - self.origin) @ self.vectors.T).argmax(axis=1) for chunk in chunks]
        return np.concatenate(labels).astype(np.int32) if labels else np.empty(0, np.int32)


def fit_centroids(points: Vectors, count: int, seed: int, *, centre: bool) -> Centroids:
    """Fits k-means, and overwrites `points`. Means of token vectors all point much the same way, so need `centre`."""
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
