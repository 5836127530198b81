"""The CLIMB paper's merge, kept as a control. On real pools it tends to leave one cluster with nearly everything."""

import numpy as np
from scipy.spatial.distance import cdist

from mixclimb.arrays import Floats, Integers

FEWEST_CLUSTERS = 3


def distance_merge(centroids: Floats, documents: Floats, most: int, threshold: float) -> tuple[Integers, list[float]]:
    """Fuses the closest pair again and again. Returns each fine cluster's group, and the distance of each fusion."""
    points, weights, groups = centroids.copy(), documents.copy(), np.arange(len(centroids))
    distances, fusions = cdist(points, points), list[float]()
    np.fill_diagonal(distances, np.inf)
    for count in range(len(points), min(FEWEST_CLUSTERS, most), -1):
        kept, gone = np.unravel_index(distances.argmin(), distances.shape)
        if distances[kept, gone] > threshold and count <= most:
            break
        fusions.append(float(distances[kept, gone]))
        points[kept] = np.average(points[[kept, gone]], axis=0, weights=weights[[kept, gone]])
        weights[kept], weights[gone] = weights[kept] + weights[gone], 0
        groups[groups == gone] = kept
        distances[kept] = distances[:, kept] = np.where(weights > 0, cdist(points[[kept]], points)[0], np.inf)
        distances[gone] = distances[:, gone] = distances[kept, kept] = np.inf
    return np.unique(groups, return_inverse=True)[1], fusions
