"""The columns that a model weighs when the pool has changed: today's clusters, and then former ones."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from mixclimb.arrays import Floats, Integers


@dataclass(frozen=True)
class Versions:
    """A cluster that has changed has a column for each of its versions. One that was removed keeps its column."""

    cluster_of: Integers
    """The cluster that each column is a version of. Those that were removed are numbered after today's."""
    changes: Floats
    """A row for each change of unknown effect: its typical size in the columns that it touched, and 0 elsewhere."""

    @classmethod
    def unchanged(cls, clusters: int) -> "Versions":
        return cls(np.arange(clusters), np.empty((0, clusters)))

    @cached_property
    def columns_of(self) -> list[list[int]]:
        """The columns of each cluster."""
        return [np.flatnonzero(self.cluster_of == at).tolist() for at in range(self.cluster_of.max() + 1)]

    def widened(self, mixtures: Floats) -> Floats:
        """Gives mixtures of today's clusters a weight of 0 in the former columns."""
        missing = len(self.cluster_of) - mixtures.shape[1]
        return np.pad(mixtures, ((0, 0), (0, missing))) if missing else mixtures

    def by_cluster(self, mixtures: Floats) -> Floats:
        """Adds up the weights of each cluster's versions."""
        if not len(self.changes):
            return mixtures
        return np.asarray(mixtures @ np.eye(len(self.columns_of))[self.cluster_of])
