"""The files through which an export is shuffled.

Each part of the pool writes one file, with a piece for each file of the export. A table at its start says where each
piece lies, so that a reader fetches only its own.
"""

import struct
import zlib
from collections.abc import Iterable
from pathlib import Path
from typing import BinaryIO, NamedTuple

import numpy as np
import pyarrow as pa

from mixclimb.export.picks import Rows

HELD_OUT = -1
ENTRY = np.dtype([("place", "<u8"), ("tokens", "<u4"), ("group", "<i4"), ("fingerprint", "S16")])
"""A document in a piece. Its group is counted over all corpora, or is HELD_OUT."""

_LOCATION = struct.Struct("<QQQI")
_OPTIONS = pa.ipc.IpcWriteOptions(compression="lz4", use_threads=False)


class Piece(NamedTuple):
    entries: Rows
    rows: pa.Table | None


def write_pieces(path: Path, count: int, pieces: Iterable[Piece]) -> None:
    with path.open("wb") as file:
        file.seek(count * _LOCATION.size)
        locations = []
        for number, (entries, rows) in enumerate(pieces, 1):
            content = pa.BufferOutputStream()
            content.write(entries.tobytes())
            if rows is not None:
                with pa.ipc.new_stream(content, rows.schema, options=_OPTIONS) as writer:
                    writer.write_table(rows)
            written = content.getvalue()
            locations.append(_LOCATION.pack(file.tell(), len(written), len(entries), zlib.crc32(written, number)))
            file.write(written)
        file.seek(0)
        file.writelines(locations)


def read_piece(file: BinaryIO, number: int) -> Piece | None:
    """Reads one piece, or returns None if the file is damaged."""
    file.seek(number * _LOCATION.size)
    if len(location := file.read(_LOCATION.size)) < _LOCATION.size:
        return None
    start, size, count, checksum = _LOCATION.unpack(location)
    if start + size > file.seek(0, 2) or count * ENTRY.itemsize > size:
        return None
    file.seek(start)
    if zlib.crc32(content := file.read(size), number + 1) != checksum:
        return None
    entries, rest = np.frombuffer(content, ENTRY, count).copy(), memoryview(content)[count * ENTRY.itemsize :]
    options = pa.ipc.IpcReadOptions(use_threads=False)
    return Piece(entries, pa.ipc.open_stream(rest, options=options).read_all() if len(rest) else None)


def merged(pieces: list[Piece], starts: Iterable[int], order: np.typing.NDArray[np.intp]) -> Iterable[pa.Table]:
    """Yields the pieces' rows in `order`, in stretches that begin at `starts`. Each piece is in that order already."""
    turns = np.split(np.argsort(order), np.cumsum([len(piece.entries) for piece in pieces])[:-1])
    cuts = np.array([np.searchsorted(own, list(starts)) for own in turns])
    for lows, highs in zip(cuts.T[:-1].tolist(), cuts.T[1:].tolist(), strict=True):
        spans = [each for each in zip(pieces, turns, lows, highs, strict=True) if each[3] > each[2]]
        rows = pa.concat_tables(piece.rows[low:high] for piece, _, low, high in spans if piece.rows is not None)
        yield rows.take(np.argsort(np.concatenate([own[low:high] for _, own, low, high in spans])))
