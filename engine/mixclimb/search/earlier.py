"""Runs from before the pool changed: how a model sees them beside today's, and which of them to run again."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from mixclimb.arrays import Floats, Integers
from mixclimb.errors import BadInputError
from mixclimb.search.inputs import normalised, sorted_rows
from mixclimb.search.models.versions import Versions
from mixclimb.search.space import Space

_MOST_RERUNS, _MOST_CONSIDERED = 3, 1000
# The typical change in the logarithm of a worth: one that a source's clusters share, and each cluster's own.
_SOURCE_CHANGE, _OWN_CHANGE = 0.5, 0.25
_REMOVED = -1


@dataclass(frozen=True)
class EarlierPool:
    """The runs of one earlier pool, with a column for each cluster that it had."""

    mixtures: Floats
    losses: Floats
    now: Integers
    """Each column's number among today's clusters, or -1 if it was removed."""
    changed: Integers
    """Those of today's clusters that had other documents then."""
    clusters: int
    """The number of clusters today."""

    @classmethod
    def of(
        cls, mixtures: Floats, losses: Floats, now: Sequence[int | None], changed: Sequence[int], clusters: int
    ) -> "EarlierPool":
        kept = [cluster for cluster in now if cluster is not None]
        if not kept:
            raise BadInputError("none of the earlier runs' clusters is left, so they say nothing about this pool")
        if len(set(kept)) < len(kept) or not all(_is_among(cluster, range(clusters)) for cluster in kept):
            raise BadInputError(f"clusters must hold None, or numbers from 0 to {clusters - 1} with none twice")
        if strays := [cluster for cluster in changed if not _is_among(cluster, kept)]:
            raise BadInputError(f"changed has {strays[0]!r}, which is not the number of a cluster of the earlier runs")
        rows = sorted_rows(np.hstack([mixtures, losses]))
        numbers = np.array([_REMOVED if cluster is None else cluster for cluster in now])
        return cls(rows[:, : len(now)], rows[:, len(now) :], numbers, np.unique(changed).astype(int), clusters)

    @cached_property
    def today(self) -> Floats:
        """The weights that the runs gave to today's clusters. They lack what the removed ones had."""
        weights, kept = np.zeros((len(self.mixtures), self.clusters)), self.now != _REMOVED
        weights[:, self.now[kept]] = normalised(self.mixtures)[:, kept]
        return weights

    @cached_property
    def unseen(self) -> Integers:
        """Today's clusters that the runs did not measure as they are: those that were added or changed."""
        return np.setdiff1d(np.arange(self.clusters), np.setdiff1d(self.now, self.changed))


@dataclass(frozen=True)
class Shift:
    """What earlier mixtures scored when they were run again."""

    pool: int
    """The earlier pool that they are from, counted in the order in which the pools were told."""
    mixtures: Floats
    before: Floats
    after: Floats
    exact: bool
    """False if a mixture had to be altered, for a cluster that is gone or to keep to the limits."""
    deviation: float
    """The standard deviation between all the runs of that pool."""

    @property
    def mean(self) -> float:
        return float((self.after - self.before).mean())


class EarlierRuns:
    """The runs of every earlier pool. `sources` has the source of each of today's clusters."""

    def __init__(self, pools: Sequence[EarlierPool], sources: Sequence[object]) -> None:
        def nearness(at: int) -> tuple[int, int, bytes]:
            pool = pools[at]
            return len(pool.unseen), -len(pool.mixtures), pool.today.tobytes() + pool.losses.tobytes()

        # The pool that is most like today's comes first, whatever the order of telling.
        self._order = sorted((at for at, pool in enumerate(pools) if np.isfinite(pool.losses).any()), key=nearness)
        self._pools = [pools[at] for at in self._order]
        self._clusters = len(sources)
        self.versions, self._columns = _versions(self._pools, sources)

    def __len__(self) -> int:
        return sum(int(np.isfinite(pool.losses).any(axis=1).sum()) for pool in self._pools)

    @property
    def unseen(self) -> Integers:
        """Today's clusters that no earlier run measured as they are."""
        return np.array(sorted(set(range(self._clusters)).intersection(*(pool.unseen for pool in self._pools))), int)

    def beside(self, mixtures: Floats, losses: Floats) -> tuple[Floats, Floats, Integers]:
        """Puts these runs after today's. Returns the weights by version, the losses, and each run's pool."""
        parts = [self.versions.widened(mixtures)]
        for pool, columns in zip(self._pools, self._columns, strict=True):
            parts.append(np.zeros((len(pool.mixtures), len(self.versions.cluster_of))))
            parts[-1][:, columns] = pool.mixtures
        numbers = np.repeat(np.arange(len(parts)), [len(part) for part in parts])
        return np.vstack(parts), np.vstack([losses, *(pool.losses for pool in self._pools)]), numbers

    def reruns(self, space: Space, task_weights: Floats) -> tuple[Floats, Integers]:
        """Returns the mixtures to run again, as near to what they were as is allowed, and their rows in the first pool.

        They have the most, the least and a middling share of the changed clusters, which tells what the change did to
        those from what it did to every run. None is chosen for its score, whose luck would pass for a shift.
        """
        pool, objective = self._pools[0], _objective(self._pools[0].losses, task_weights)
        rows = np.flatnonzero(np.isfinite(objective) & pool.today.any(axis=1))
        # Both ends are left out, as the worst may have diverged.
        rows = rows[np.argsort(objective[rows], kind="stable")][len(rows) // 10 : len(rows) - len(rows) // 10]
        if not len(rows):
            return np.empty((0, self._clusters)), rows
        rows = np.sort(rows)[:: math.ceil(len(rows) / _MOST_CONSIDERED)]
        again = np.array([space.nearest(normalised(mixture)) for mixture in pool.today[rows]])
        moved = np.abs(again - pool.today[rows]).sum(axis=1).round(6)
        near = np.flatnonzero(moved <= np.sort(moved)[: max(_MOST_RERUNS, len(rows) // 4)][-1])
        near = near[np.argsort(again[near][:, pool.changed].sum(axis=1), kind="stable")]
        chosen: list[int] = []
        for row in near[[-1, 0, len(near) // 2]]:
            if not space.among(again[[row]], again[chosen])[0]:
                chosen.append(row)
        return again[chosen], rows[chosen]

    def shift(self, space: Space, told: Floats, losses: Floats, task_weights: Floats) -> Shift | None:
        """Compares the mixtures that were run again with their earlier runs, or returns None if none has a score."""
        mixtures, rows = self.reruns(space, task_weights)
        objective = _objective(losses, task_weights)
        scores = [objective[space.among(told, mixture[None]) & np.isfinite(objective)] for mixture in mixtures]
        if not (done := [at for at, each in enumerate(scores) if len(each)]):
            return None
        after = np.array([scores[at].mean() for at in done])
        before = _objective(self._pools[0].losses, task_weights)
        exact = np.allclose(mixtures[done], self._pools[0].today[rows[done]], atol=1e-4)
        return Shift(self._order[0], mixtures[done], before[rows[done]], after, exact, float(np.nanstd(before)))


def _is_among(number: object, numbers: Sequence[int]) -> bool:
    return isinstance(number, int | np.integer) and not isinstance(number, bool) and number in numbers


def _objective(losses: Floats, task_weights: Floats) -> Floats:
    """Returns each run's weighted loss, or NaN if it lacks a task that counts."""
    counted = losses[:, task_weights > 0]
    return np.where(np.isfinite(counted), counted, np.nan) @ normalised(task_weights[task_weights > 0])


def _versions(pools: Sequence[EarlierPool], sources: Sequence[object]) -> tuple[Versions, list[list[int]]]:
    """Gives a column to each cluster that an earlier pool had in another form. Returns each pool's columns too."""
    cluster_of, pool_of, columns = list(range(len(sources))), [0] * len(sources), list[list[int]]()
    first_seen: dict[int, int] = {}
    for number, pool in enumerate(pools, 1):
        columns.append(pool.now.tolist())
        for at, cluster in enumerate(pool.now.tolist()):
            if cluster == _REMOVED or cluster in pool.changed:
                columns[-1][at] = len(cluster_of)
                cluster_of.append(max(cluster_of) + 1 if cluster == _REMOVED else cluster)
                pool_of.append(number)
            first_seen.setdefault(cluster_of[columns[-1][at]], columns[-1][at])
    # Each version is a change from the one that the first pool measured, since that one's worth is best known.
    others = [column for column, cluster in enumerate(cluster_of) if first_seen.get(cluster, column) != column]
    together = defaultdict[tuple[int, object], list[int]](list)
    for column in others:
        together[pool_of[column], sources[cluster_of[column]]].append(column)
    touched = [(each, _SOURCE_CHANGE) for each in together.values()] + [([each], _OWN_CHANGE) for each in others]
    changes = np.zeros((len(touched), len(cluster_of)))
    for row, (each, size) in enumerate(touched):
        changes[row, each] = size
    return Versions(np.array(cluster_of), changes), columns
