"""The first documents of each group in a seeded order, found one shard at a time.

Memory follows what is asked for, and not the size of the corpus.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from mixclimb.arrays import Floats, Integers
from mixclimb.corpus.order import priorities

TRAINABLE, HELD_OUT, LEAKED = 0, 1, 2
_PLACE = [("position", "<i8"), ("shard", "<u4"), ("size", "<u4"), ("group", "<i4"), ("use", "u1")]
DOCUMENT = np.dtype([*_PLACE, ("by_text", "?"), ("fingerprint", "<u8")], align=True)
"""What is known of a document without reading it. A group of -1 is none.

Only those of named sources have a fingerprint. `by_text` says that it decides their order, in place of the position.
"""

Documents = np.ndarray[tuple[int, ...], np.dtype[np.void]]

_SHARD_BITS = np.uint64(24)
_SPARE_CANDIDATES = 1000


@dataclass(frozen=True)
class SampleRequest:
    """A request for a group's documents in a seeded order, up to and including the one that reaches both amounts."""

    seed: int
    group: int
    bytes: float
    documents: int = 0


def shuffled_together(documents: Documents, seed: int) -> Integers:
    positions = documents["position"].astype(np.uint64)
    return priorities(np.where(documents["by_text"], documents["fingerprint"], positions), seed)


def shard_after_shard(documents: Documents, seed: int) -> Integers:
    random = shuffled_together(documents, seed).astype(np.uint64)
    return np.asarray(documents["shard"].astype(np.uint64) << (np.uint64(64) - _SHARD_BITS) | random >> _SHARD_BITS)


def first_rank_of_shard(shard: int) -> int:
    """Returns where a shard's ranks begin under `shard_after_shard`."""
    return shard << (64 - int(_SHARD_BITS))


def large_ones_sooner(documents: Documents, seed: int) -> Integers:
    """Ranks for priority sampling: a document's chance of being among the first goes with its size."""
    return np.asarray(shuffled_together(documents, seed).astype(np.uint64) // documents["size"].astype(np.uint64))


def chances_of(sample: Documents, seed: int) -> Floats:
    """Returns each document's chance of being in a sample by `large_ones_sooner` that is not its whole group."""
    return np.asarray(np.minimum(1.0, sample["size"] * (float(large_ones_sooner(sample[-1:], seed)[0]) / 2.0**64)))


def first_documents(
    shards: Iterable[Documents],
    requests: Sequence[SampleRequest],
    order: Callable[[Documents, int], Integers] = shuffled_together,
) -> list[Documents]:
    """Returns the documents that each request asks for, in one pass over the shards."""
    prefixes = [_Prefix(request) for request in requests]
    for documents in shards:
        by_group = documents[np.argsort(documents["group"], kind="stable")]
        groups = np.ascontiguousarray(by_group["group"])
        ranks = {seed: order(by_group, seed) for seed in {request.seed for request in requests}}
        for prefix in prefixes:
            span = slice(*np.searchsorted(groups, [prefix.request.group, prefix.request.group + 1]))
            prefix.offer(by_group[span], ranks[prefix.request.seed][span])
    return [prefix.settle() for prefix in prefixes]


class _Prefix:
    def __init__(self, request: SampleRequest) -> None:
        self.request = request
        self._documents: list[Documents] = [np.empty(0, DOCUMENT)]
        self._ranks: list[Integers] = [np.empty(0, np.uint64)]
        self._last_rank, self._unsettled = np.uint64(np.iinfo(np.uint64).max), 0

    def offer(self, documents: Documents, ranks: Integers) -> None:
        early = np.flatnonzero(ranks <= self._last_rank)
        self._documents.append(documents[early])
        self._ranks.append(ranks[early])
        self._unsettled += len(early)
        if self._unsettled > len(self._ranks[0]) + _SPARE_CANDIDATES:
            self.settle()

    def settle(self) -> Documents:
        ranks = np.concatenate(self._ranks)
        order = np.argsort(ranks, kind="stable")
        documents = np.concatenate(self._documents, dtype=DOCUMENT)[order]
        reaching = int(np.searchsorted(np.cumsum(documents["size"], dtype=np.int64), self.request.bytes)) + 1
        count = max(reaching, self.request.documents)
        self._documents, self._ranks, self._unsettled = [documents[:count].copy()], [ranks[order[:count]]], 0
        if count <= len(documents):
            self._last_rank = self._ranks[0][-1]
        return self._documents[0]
