"""Chooses documents whose counts, taken together, are a good model of the tasks.

A set with the counts c of the features is worth the sum of p log(c / total of c), where p is the tasks' distribution.
What the set already has is worth less each time, so it stays varied, and seeks out what is rare in the pool.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from mixclimb.arrays import Floats, Integers, Vectors

# The tasks' examples are few, so this much of what is wanted is the pool's own distribution.
_POOL_SHARE = 0.1
# A set starts with the counts of random text of this many times its budget, for what the base model has seen.
_PRIOR_BUDGETS = 2.0
# In tokens. It keeps a few lucky words from outranking a whole document.
_DOCUMENT_COST = 16
_TURNS = 50
# All documents are priced anew every few turns. In between, only those that were near the top.
_TURNS_BETWEEN_FULL_PASSES, _CONTENDING_TURNS = 10, 60
_CHUNK_ROWS = 1024


@dataclass
class Coverage:
    """The tasks' distribution of the features, and the counts of the set so far."""

    wanted: Vectors
    counts: Vectors

    @classmethod
    def empty(cls, tasks: Floats, pool: Floats, features: float) -> "Coverage":
        """Starts a set that will have about this many `features` in the end. `tasks` and `pool` are distributions."""
        wanted = (1 - _POOL_SHARE) * tasks + _POOL_SHARE * pool
        return cls(wanted.astype(np.float32), (_PRIOR_BUDGETS * features * pool).astype(np.float32))

    def gains(self, documents: csr_array, costs: Integers) -> Vectors:
        """Gives what each document would add to the set's worth, for each token that it costs."""
        total, gains = self.counts.sum(dtype=np.float64), [np.empty(0)]
        for start in range(0, len(costs), _CHUNK_ROWS):
            rows = documents[start : start + _CHUNK_ROWS]
            terms = self.wanted[rows.indices] * np.log1p(rows.data / self.counts[rows.indices])
            # No row is empty, since every text has a start.
            added, sizes = (np.add.reduceat(each, rows.indptr[:-1], dtype=np.float64) for each in (terms, rows.data))
            gains.append(added - np.log1p(sizes / total))
        return np.asarray(np.concatenate(gains) / (costs + _DOCUMENT_COST), np.float32)

    def grow(
        self, documents: csr_array, costs: Integers, sizes: Integers, budget: float, among: Integers
    ) -> Iterator[Integers]:
        """Adds the best of the documents `among` these, a small part of the budget at a turn, and yields each turn's.

        It goes on past the budget until the caller stops, or no document is left. Ties go to the earlier row.
        """
        left, turn_size, taken, turn = np.sort(among), budget / _TURNS, 0.0, 0
        while len(left):
            gains = self.gains(documents, costs)[left]
            contenders = left[best_first(gains, sizes[left], _CONTENDING_TURNS * turn_size)]
            for _ in range(_TURNS_BETWEEN_FULL_PASSES):
                turn += 1
                gains = self.gains(documents[contenders], costs[contenders])
                best = contenders[best_first(gains, sizes[contenders], turn * turn_size - taken)]
                self.counts += documents[best].sum(axis=0)
                taken += float(sizes[best].sum())
                yield best
                left, contenders = np.setdiff1d(left, best), np.setdiff1d(contenders, best)
                if not len(contenders):
                    break


def best_first(scores: Vectors, sizes: Integers, amount: float) -> Integers:
    """Returns the highest scores' numbers, up to and including the one with which the sizes reach `amount`."""
    order = np.argsort(-scores, kind="stable")
    return order[: np.searchsorted(np.cumsum(sizes[order], dtype=np.float64), amount) + 1]


def distribution(counts: Floats) -> Floats:
    return np.asarray(counts / counts.sum())
