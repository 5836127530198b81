"""Merges fine clusters into exactly K clusters of similar size."""

from dataclasses import dataclass

import numpy as np

from mixclimb.arrays import Floats, Integers

SLACK = 0.15
_PASSES = 10
_RESTARTS = 8


@dataclass(frozen=True)
class BalancedMerge:
    groups: Integers
    """The cluster of each fine cluster."""
    overflows: int
    """Fine clusters that fitted nowhere, and so took a cluster past its capacity."""


def balanced_merge(centroids: Floats, sizes: Floats, count: int, seed: int) -> BalancedMerge:
    """Gives exactly `count` groups. Without overflow, none has more than (1 + SLACK) / count of the total."""
    points, generator = _unit(centroids), np.random.default_rng(seed)
    tries = [_settle(points, sizes, _spread_anchors(points, count, generator)) for _ in range(_RESTARTS)]
    return min(
        tries, key=lambda each: (each.overflows, -np.average(cosines(points, sizes, each.groups), weights=sizes))
    )


def cosines(centroids: Floats, sizes: Floats, groups: Integers) -> Floats:
    """Returns the cosine of each fine centroid to the centre of its group."""
    points = _unit(centroids)
    return np.asarray((points * _centres(points, sizes, groups)[groups]).sum(axis=1))


def _centres(points: Floats, sizes: Floats, groups: Integers) -> Floats:
    return _unit(np.stack([sizes[groups == group] @ points[groups == group] for group in range(groups.max() + 1)]))


def _spread_anchors(points: Floats, count: int, generator: np.random.Generator) -> Floats:
    """Chooses points that lie far apart, as k-means++ does."""
    chosen = [int(generator.integers(len(points)))]
    while len(chosen) < count:
        odds = np.maximum(2 - 2 * (points @ points[chosen].T).max(axis=1), 1e-12)
        odds[chosen] = 0
        chosen.append(int(generator.choice(len(points), p=odds / odds.sum())))
    return points[chosen]


def _settle(points: Floats, sizes: Floats, anchors: Floats) -> BalancedMerge:
    groups: Integers = np.full(len(points), -1)
    for _ in range(_PASSES):
        previous = groups
        groups, overflows = _assign(points @ anchors.T, sizes)
        anchors = _centres(points, sizes, groups)
        if (groups == previous).all():
            break
    return BalancedMerge(groups, overflows)


def _assign(nearness: Floats, sizes: Floats) -> tuple[Integers, int]:
    """Gives each fine cluster, from the largest down, to the nearest anchor that has room."""
    count = nearness.shape[1]
    capacity, loads = (1 + SLACK) * sizes.sum() / count, np.zeros(count)
    groups, overflows = np.empty(len(sizes), np.int64), 0
    for fine in np.argsort(-sizes, kind="stable"):
        room = loads + sizes[fine] <= capacity
        if not room.any():
            overflows += 1
            room = ~room
        groups[fine] = np.where(room, nearness[fine], -np.inf).argmax()
        loads[groups[fine]] += sizes[fine]
    # An empty anchor takes the nearest fine cluster that is not alone in its own.
    for empty in np.flatnonzero(loads == 0):
        members = np.bincount(groups, minlength=count)
        groups[np.where(members[groups] > 1, nearness[:, empty], -np.inf).argmax()] = empty
    return groups, overflows


def _unit(vectors: Floats) -> Floats:
    return np.asarray(vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-12))
