"""The files in which the tokens of one part's documents travel to the step that joins their deck."""

from collections.abc import Iterable
from typing import Any, BinaryIO

import numpy as np

from mixclimb.arrays import Integers
from mixclimb.mixture.bands import Band

ROW = np.dtype([("seed", "<u4"), ("deck", "<u4"), ("rank", "<u8"), ("length", "<i8")])
"""A document's place in a deck, and the number of its tokens."""

Rows = np.ndarray[tuple[int, ...], np.dtype[np.void]]


def in_band(band: Band, ranks: Integers) -> np.typing.NDArray[np.bool_]:
    return np.asarray((ranks >= np.uint64(band.start)) & (ranks <= np.uint64(band.end - 1)))


def write_piece(file: BinaryIO, rows: Rows, dtype: np.dtype[Any], documents: Iterable[Integers]) -> None:
    """Writes two arrays, one after the other: the rows, and all their documents' tokens."""
    np.save(file, rows)
    header = {"descr": dtype.str, "fortran_order": False, "shape": (int(rows["length"].sum()),)}
    np.lib.format.write_array_header_1_0(file, header)
    file.writelines(tokens.tobytes() for tokens in documents)


def read_piece(file: BinaryIO) -> tuple[Rows, Integers]:
    """Returns a piece's rows and its tokens, which stay on the disk."""
    rows = np.load(file)
    np.lib.format.read_magic(file)
    shape, _, dtype = np.lib.format.read_array_header_1_0(file)
    return rows, np.memmap(file, dtype, "r", file.tell(), shape).view(np.ndarray)
