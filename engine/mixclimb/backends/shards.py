"""Writes a mixture as parquet for another trainer. The text comes back from the decks, so the pool is not read."""

import math
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from mixclimb.arrays import Integers
from mixclimb.corpus.order import priorities
from mixclimb.corpus.tokenizer import Encoder
from mixclimb.errors import BadInputError
from mixclimb.export.formats import row_groups_for, shard_name

_FILE_TOKENS, _GROUP_TOKENS = 64_000_000, 250_000
_SCHEMA = pa.schema([("text", pa.string())])

Stream = tuple[int, Sequence[Integers], int]
"""A stream's number, its blocks, and how many tokens are taken. More than the blocks hold means several passes."""


def write_shards(
    train: Sequence[Stream], validation: Sequence[Stream], encoder: Encoder, ranks: int, seed: int, folder: Path
) -> list[Path]:
    """Writes the shards, of which the last is for validation. Row groups are of one size, so documents may be cut."""
    folder.mkdir(parents=True)
    paths: list[Path] = []
    for name, streams in (("training", train), ("validation", validation)):
        total = sum(tokens for _, _, tokens in streams)
        files = math.ceil(total / _FILE_TOKENS) if name == "training" else 1
        groups = row_groups_for(ranks, total / max(1, files) / _GROUP_TOKENS)
        if total < 2 * groups:
            raise BadInputError(f"{ranks} ranks need {groups} row groups of {name} data, which has only {total} tokens")
        cuts = np.diff(np.linspace(0, total, files * groups + 1).astype(np.int64)).tolist()
        row_groups = _row_groups(_documents(streams, encoder.start, seed), cuts)
        for _ in range(files):
            paths.append(folder / shard_name(len(paths)))
            with pq.ParquetWriter(paths[-1], _SCHEMA, compression="zstd") as writer:
                for _, pieces in zip(range(groups), row_groups, strict=False):
                    # A cut can fall inside a character.
                    texts = [encoder.decode(piece.tolist()).strip("\ufffd") for piece in pieces]
                    writer.write_table(pa.table({"text": [text for text in texts if text] or [" "]}), len(pieces))
    return paths


def _documents(streams: Sequence[Stream], start: int, seed: int) -> Iterator[Integers]:
    """Yields the documents, shuffled. Each is found by its start token, so one that spans two blocks comes as two."""
    spans, places = list[Integers](), []
    for stream, blocks, tokens in streams:
        before = len(spans)
        while tokens > 0:
            for block in blocks:
                taken = np.asarray(block)[: max(tokens, 0)]
                spans += [piece for piece in np.split(taken, np.flatnonzero(taken == start)) if len(piece)]
                tokens -= len(taken)
        places.append(priorities(np.arange(len(spans) - before), seed, stream))
    return (spans[at] for at in np.argsort(np.concatenate(places), kind="stable"))


def _row_groups(documents: Iterator[Integers], sizes: list[int]) -> Iterator[list[Integers]]:
    rest: Integers = np.empty(0, np.int64)
    for room in sizes:
        pieces = []
        while room:
            document = rest if len(rest) else next(documents)
            piece, rest = document[:room], document[room:]
            pieces.append(piece)
            room -= len(piece)
        yield pieces
