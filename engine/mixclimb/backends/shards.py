"""Writes a mixture as parquet for another trainer. The text comes back from the decks, so the pool is not read."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from mixclimb.arrays import Integers
from mixclimb.corpus.order import priorities
from mixclimb.corpus.tokenizer import Encoder
from mixclimb.errors import BadInputError
from mixclimb.export.formats import row_groups_for

_GROUP_TOKENS = 250_000
_SCHEMA = pa.schema([("text", pa.string())])

Stream = tuple[int, Sequence[Integers], int]
"""A stream's number, its blocks, and how many tokens are taken. More than the blocks hold means several passes."""


class ShuffledDocuments:
    """The documents of some streams, laid end to end in a seeded order. Only their places are held in memory.

    Each is found by its start token, so one that spans two blocks comes as two.
    """

    def __init__(self, streams: Sequence[Stream], start: int, seed: int) -> None:
        self.tokens = sum(tokens for _, _, tokens in streams)
        self._blocks: list[Integers] = []
        spans: list[Integers] = [np.empty((0, 3), np.int64)]
        places: list[Integers] = [np.empty(0, np.uint64)]
        for stream, blocks, tokens in streams:
            before = len(spans)
            while tokens > 0:
                for block in blocks:
                    taken = np.asarray(block)[: max(tokens, 0)]
                    cuts = np.union1d([0, len(taken)], np.flatnonzero(taken == start))
                    spans.append(np.stack([np.full(len(cuts) - 1, len(self._blocks)), cuts[:-1], cuts[1:]], axis=1))
                    self._blocks.append(taken)
                    tokens -= len(taken)
            places.append(priorities(np.arange(sum(map(len, spans[before:]))), seed, stream))
        self._spans = np.concatenate(spans)[np.argsort(np.concatenate(places), kind="stable")]
        self._ends = np.cumsum(self._spans[:, 2] - self._spans[:, 1])

    def between(self, start: int, end: int) -> Iterator[Integers]:
        """Yields the documents from one token of the order up to another. The first and the last may be cut."""
        at = int(np.searchsorted(self._ends, start, side="right"))
        while start < end:
            block, _, last = self._spans[at]
            piece = self._blocks[block][last - (self._ends[at] - start) : last][: end - start]
            yield piece
            start, at = start + len(piece), at + 1


def write_shard(
    path: Path, number: int, files: int, documents: ShuffledDocuments, encoder: Encoder, ranks: int, longest: int | None
) -> None:
    """Divides the documents among so many files, and writes the one of this number.

    Row groups are of one size, so documents may be cut. They are also cut after every `longest` tokens.
    """
    groups = row_groups_for(ranks, documents.tokens / files / _GROUP_TOKENS)
    if documents.tokens < 2 * groups:
        raise BadInputError(f"{ranks} ranks need {groups} row groups, but there are only {documents.tokens} tokens")
    cuts = np.linspace(0, documents.tokens, files * groups + 1).astype(np.int64).tolist()
    with pq.ParquetWriter(path, _SCHEMA, compression="zstd") as writer:
        for group in range(number * groups, (number + 1) * groups):
            pieces = list(documents.between(cuts[group], cuts[group + 1]))
            if longest:
                bodies = (piece[piece != encoder.start] for piece in pieces)
                pieces = [part for body in bodies for part in np.split(body, range(longest, len(body), longest))]
            # A cut can fall inside a character.
            texts = [encoder.decode(piece.tolist()).strip("\ufffd") for piece in pieces]
            writer.write_table(pa.table({"text": [text for text in texts if text] or [" "]}), len(pieces))
