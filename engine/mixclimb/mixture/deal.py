"""Builds decks: each group's documents in a seeded order, as tokens, only as deep as is needed."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path

import numpy as np

from mixclimb.arrays import Integers
from mixclimb.corpus.documents import prefix_holding
from mixclimb.mixture.blocks import block_spans

TokensAt = Callable[[Integers], Iterable[list[int]]]

_FIRST_GUESS_BYTES_PER_TOKEN = 4.0


class Dealer:
    """Tokenises each document at most once, into a scratch file, however many decks hold it."""

    def __init__(self, tokens_at: TokensAt, sizes: Integers, vocabulary: int, scratch: Path) -> None:
        self._tokens_at, self._sizes, self._scratch = tokens_at, sizes, scratch
        self._dtype = np.dtype("<u2" if vocabulary <= 1 << 16 else "<u4")
        self._starts, self._lengths = np.zeros(len(sizes), np.int64), np.zeros(len(sizes), np.int32)

    def prepare(self, decks: Sequence[tuple[Integers, int]]) -> None:
        """Tokenises enough of each (order, depth), in as few passes over the corpus as it can."""
        while missing := [more for order, depth in decks if len(more := self._missing(order, depth))]:
            positions = np.unique(np.concatenate(missing))
            with self._scratch.open("ab") as file:
                for position, tokens in zip(positions, self._tokens_at(positions), strict=True):
                    self._starts[position], self._lengths[position] = file.tell() // self._dtype.itemsize, len(tokens)
                    file.write(np.array(tokens, self._dtype).tobytes())

    def blocks(self, order: Integers, depth: int) -> Iterator[Integers]:
        """The deck's blocks. The last is short only if the documents ran out."""
        ready = self._ready(order)
        if not len(ready):
            return
        tokens = np.memmap(self._scratch, self._dtype, "r").view(np.ndarray)
        ends = np.cumsum(self._lengths[ready], dtype=np.int64)
        for start, end in block_spans(min(depth, ends[-1])):
            first, last = np.searchsorted(ends, [start, end - 1], side="right")
            documents = [tokens[self._starts[at] :][: self._lengths[at]] for at in ready[first : last + 1]]
            offset = ends[first] - len(documents[0])
            yield np.concatenate(documents)[start - offset : end - offset]

    def _ready(self, order: Integers) -> Integers:
        gaps = np.flatnonzero(self._lengths[order] == 0)
        return order[: gaps[0]] if len(gaps) else order

    def _missing(self, order: Integers, depth: int) -> Integers:
        ready = self._ready(order)
        have = int(self._lengths[ready].sum())
        if have >= depth:
            return order[:0]
        bytes_per_token = 1.2 * self._sizes[ready].sum() / have if have else _FIRST_GUESS_BYTES_PER_TOKEN
        more = prefix_holding(order[len(ready) :], self._sizes, (depth - have) * bytes_per_token)
        return more[np.flatnonzero(self._lengths[more] == 0)]
