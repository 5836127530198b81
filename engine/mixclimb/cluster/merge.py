"""Merges fine clusters into exactly K clusters of similar size."""

from dataclasses import dataclass

import numpy as np

from mixclimb.arrays import Floats, Integers
from mixclimb.errors import BadInputError

SLACK = 0.15
_PASSES = 10
_RESTARTS = 8


@dataclass(frozen=True)
class Merge:
    groups: Integers
    """The cluster of each fine cluster."""
    overflows: int
    """Fine clusters that fitted nowhere, and so took a cluster past its capacity."""
    cosine: float
    """The mean cosine of a fine centroid to its cluster's, by size."""


def balanced_merge(centroids: Floats, sizes: Floats, count: int, seed: int) -> Merge:
    """Without overflow, no cluster has more than (1 + SLACK) / count of the total. Cluster 0 is the largest."""
    used = np.flatnonzero(sizes > 0)
    if len(used) < count:
        raise BadInputError(
            f"spec.clustering.clusters is {count}, but the pool's documents fall into only {len(used)} distinct groups"
        )
    points, generator = _unit(centroids), np.random.default_rng(seed)
    tries = [_settle(points, sizes, _spread_anchors(points[used], count, generator)) for _ in range(_RESTARTS)]
    best = min(tries, key=lambda merge: (merge.overflows, -merge.cosine))
    by_size = np.argsort(-np.bincount(best.groups, weights=sizes), kind="stable")
    return Merge(np.argsort(by_size)[best.groups], best.overflows, best.cosine)


def _spread_anchors(points: Floats, count: int, generator: np.random.Generator) -> Floats:
    """k-means++."""
    chosen = [int(generator.integers(len(points)))]
    while len(chosen) < count:
        odds = np.maximum(2 - 2 * (points @ points[chosen].T).max(axis=1), 1e-12)
        odds[chosen] = 0
        chosen.append(int(generator.choice(len(points), p=odds / odds.sum())))
    return points[chosen]


def _settle(points: Floats, sizes: Floats, anchors: Floats) -> Merge:
    groups: Integers = np.full(len(points), -1)
    for _ in range(_PASSES):
        previous = groups
        groups, overflows = _assign(points @ anchors.T, sizes)
        anchors = _unit(np.stack([sizes[groups == group] @ points[groups == group] for group in range(len(anchors))]))
        if (groups == previous).all():
            break
    return Merge(groups, overflows, float(np.average((points * anchors[groups]).sum(axis=1), weights=sizes)))


def _assign(cosines: Floats, sizes: Floats) -> tuple[Integers, int]:
    """From the largest down, each fine cluster joins the nearest anchor that has room."""
    count = cosines.shape[1]
    capacity, loads = (1 + SLACK) * sizes.sum() / count, np.zeros(count)
    groups, overflows = np.empty(len(sizes), np.int64), 0
    for fine in np.argsort(-sizes, kind="stable"):
        room = loads + sizes[fine] <= capacity
        if not room.any():
            overflows += 1
            room = ~room
        groups[fine] = np.where(room, cosines[fine], -np.inf).argmax()
        loads[groups[fine]] += sizes[fine]
    # An empty anchor takes the nearest fine cluster that is not alone in its own.
    for empty in np.flatnonzero(loads == 0):
        members = np.bincount(groups[sizes > 0], minlength=count)
        groups[np.where((sizes > 0) & (members[groups] > 1), cosines[:, empty], -np.inf).argmax()] = empty
    return groups, overflows


def _unit(vectors: Floats) -> Floats:
    return np.asarray(vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-12))
