"""Divides the work on a large corpus's decks by rank, which is a document's place in the seeded order.

A deck is its group's documents by rising rank. So each part of the corpus can tokenise those whose ranks lie in a band,
knowing nothing of the other parts, and the bands can then be sorted and joined.
"""

import math
from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import NamedTuple, TypeVar

from mixclimb.api.fields import Record

T = TypeVar("T")

RANKS = 1 << 64
# What one step sorts: 2 GB of scratch disk, with a large vocabulary.
STEP_TOKENS = 500_000_000
# A guess that is too low costs another pass over the corpus, and one that is too high only some tokenising.
_BYTES_PER_TOKEN, _MARGIN, _SPARE_DOCUMENTS = 4.5, 1.1, 32


class Band(Record):
    """The documents of one deck whose ranks are at least `start`, and below `end`."""

    seed: int
    deck: int
    start: int
    end: int


class Stretch(NamedTuple):
    """Some ranks, over which a deck's documents are spread evenly."""

    start: int
    end: int
    documents: int
    bytes: int

    def bytes_in(self, start: int, end: int) -> float:
        return self.bytes * max(0, min(end, self.end) - max(start, self.start)) / (self.end - self.start)


def next_bands(stretches: Sequence[Stretch], start: int, dealt: int, depth: int) -> list[tuple[int, int, float]]:
    """Returns the start, the end and the likely tokens of each band that should bring a deck to its depth.

    The ranks below `start` have given `dealt` tokens. There are no bands if the deck is deep enough, or has run out.
    """
    bytes_dealt = sum(stretch.bytes_in(0, start) for stretch in stretches)
    bytes_per_token = max(_BYTES_PER_TOKEN, bytes_dealt / dealt if dealt else 0)
    wanted, bands = (depth - dealt) * bytes_per_token * _MARGIN, []
    for stretch in stretches:
        if wanted > 0 and stretch.documents and stretch.end > start:
            first, documents = max(start, stretch.start), stretch.documents * wanted / stretch.bytes
            share = (documents + 4 * math.sqrt(documents) + _SPARE_DOCUMENTS) / stretch.documents
            end = min(stretch.end, first + math.ceil(share * (stretch.end - stretch.start)))
            tokens = stretch.bytes_in(first, end) / bytes_per_token
            count = math.ceil(tokens / STEP_TOKENS)
            cuts = [first + (end - first) * number // count for number in range(count + 1)]
            bands += [(low, high, tokens / count) for low, high in pairwise(cuts)]
            wanted -= stretch.bytes_in(first, end)
    return bands


def packed(items: Iterable[tuple[T, float]]) -> list[list[T]]:
    """Packs items in their order, each given with its tokens, into lists that one step can hold."""
    lists, tokens = list[list[T]](), math.inf
    for item, size in items:
        if tokens + size > STEP_TOKENS:
            lists.append([])
            tokens = 0
        lists[-1].append(item)
        tokens += size
    return lists
