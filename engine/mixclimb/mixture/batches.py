"""Reads a mixture: a prefix of each deck, cut into rows and shuffled."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from mixclimb.arrays import Integers
from mixclimb.corpus.order import priorities
from mixclimb.mixture.quotas import rows_in, tokens_for

_CHUNK_TOKENS = 1 << 22


@dataclass(frozen=True)
class Prefix:
    """The first rows of one deck, which a run trains on."""

    stream: int
    """Tells this deck's rows from the other decks' when they are shuffled."""
    blocks: Sequence[Integers]
    rows: int
    """How many rows are read. More than the blocks hold means more than one pass."""


class Batch(NamedTuple):
    tokens: Integers
    """The tokens, in the shape (rows, context + 1)."""
    streams: list[int]
    """The stream of the deck that each row came from."""


def open_blocks(paths: Iterable[Path], tokens: int | None) -> list[Integers]:
    """Maps a deck's blocks into memory. With `tokens`, the last is cut short where that many end."""
    blocks = [np.load(path, mmap_mode="r") for path in paths]
    if tokens is not None:
        blocks[-1] = blocks[-1][: tokens - sum(map(len, blocks[:-1]))]
    return blocks


def mixed_batches(prefixes: Sequence[Prefix], context: int, batch_rows: int, seed: int) -> Iterator[Batch]:
    """Yields the rows of all prefixes in shuffled batches."""
    # A row's place depends only on the seed, its deck and its number. So two nearby mixtures see nearly the same
    # rows in nearly the same order, and little of the difference in their scores is noise.
    decks = np.repeat(np.arange(len(prefixes)), [prefix.rows for prefix in prefixes])
    numbers = np.concatenate([np.arange(prefix.rows) for prefix in prefixes])
    places = np.concatenate([priorities(np.arange(prefix.rows), seed, prefix.stream) for prefix in prefixes])
    readers = [_RowReader(prefix.blocks, context) for prefix in prefixes]
    streams = np.array([prefix.stream for prefix in prefixes])
    order = np.argsort(places, kind="stable")
    chunk_rows = batch_rows * max(1, _CHUNK_TOKENS // (batch_rows * context))
    for start in range(0, len(order), chunk_rows):
        chunk = order[start : start + chunk_rows]
        tokens = np.empty((len(chunk), tokens_for(1, context)), prefixes[0].blocks[0].dtype)
        for deck, reader in enumerate(readers):
            own = np.flatnonzero(decks[chunk] == deck)
            tokens[own] = reader.rows(numbers[chunk[own]])
        batches = tokens.reshape(-1, batch_rows, tokens.shape[1])
        yield from map(Batch, batches, streams[decks[chunk]].reshape(-1, batch_rows).tolist())


class _RowReader:
    def __init__(self, blocks: Sequence[Integers], context: int) -> None:
        self._blocks, self._context = [np.asarray(block) for block in blocks], context
        self._starts = np.cumsum([0, *map(len, blocks)])
        self._rows = rows_in(int(self._starts[-1]), context)

    def rows(self, numbers: Integers) -> Integers:
        length = tokens_for(1, self._context)
        starts = numbers % self._rows * self._context
        firsts, lasts = np.searchsorted(self._starts, [starts, starts + length - 1], side="right") - 1
        offsets = starts - self._starts[firsts]
        rows = np.empty((len(numbers), length), self._blocks[0].dtype)
        for block in np.unique(firsts[firsts == lasts]):
            inside = (firsts == block) & (lasts == block)
            rows[inside] = sliding_window_view(self._blocks[block], length)[offsets[inside]]
        for at in np.flatnonzero(firsts != lasts):
            head, *rest = self._blocks[firsts[at] : lasts[at] + 1]
            rows[at] = np.concatenate([head[offsets[at] :], *(block[:length] for block in rest)])[:length]
        return rows
