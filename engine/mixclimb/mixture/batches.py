"""Reads a mixture: a prefix of each deck, cut into rows and shuffled."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from mixclimb.arrays import Integers
from mixclimb.corpus.order import priorities
from mixclimb.mixture.quotas import rows_in, tokens_for


@dataclass(frozen=True)
class Prefix:
    stream: int
    """Tells this deck's rows from the other decks' when they are shuffled."""
    blocks: Sequence[Integers]
    rows: int
    """More than the blocks hold means more than one pass."""


def mixed_batches(prefixes: Sequence[Prefix], context: int, batch_rows: int, seed: int) -> Iterator[Integers]:
    """Arrays of (batch_rows, context + 1) tokens.

    A row's place depends only on the seed, its deck and its number. So two nearby mixtures see nearly the same
    rows in nearly the same order, and little of the difference in their scores is noise.
    """
    decks = np.repeat(np.arange(len(prefixes)), [prefix.rows for prefix in prefixes])
    numbers = np.concatenate([np.arange(prefix.rows) for prefix in prefixes])
    places = np.concatenate([priorities(np.arange(prefix.rows), seed, prefix.stream) for prefix in prefixes])
    readers = [_RowReader(prefix.blocks, context) for prefix in prefixes]
    for batch in np.argsort(places, kind="stable").reshape(-1, batch_rows):
        yield np.stack([readers[decks[at]].row(numbers[at]) for at in batch]).astype(np.int64)


class _RowReader:
    def __init__(self, blocks: Sequence[Integers], context: int) -> None:
        self._blocks, self._context = blocks, context
        self._starts = np.cumsum([0, *map(len, blocks)])
        self._rows = rows_in(int(self._starts[-1]), context)

    def row(self, number: int) -> Integers:
        start = number % self._rows * self._context
        end = start + tokens_for(1, self._context)
        first, last = np.searchsorted(self._starts, [start, end - 1], side="right") - 1
        spans = ((index, self._starts[index]) for index in range(first, last + 1))
        return np.concatenate([self._blocks[index][max(0, start - at) : end - at] for index, at in spans])
