"""The one reading of a file that notes what later steps need to know of each document."""

from array import array
from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from mixclimb.arrays import Integers
from mixclimb.corpus.documents import read_documents
from mixclimb.corpus.duplicates import fingerprint
from mixclimb.corpus.reading import LeftOut, Reading
from mixclimb.corpus.rows import DataFile, value_at
from mixclimb.errors import BadInputError

Column = tuple[str, Callable[[object], object], pa.DataType]
"""A column to scan: its name in the file, the function that reads one value, and the type that results."""


@dataclass(frozen=True)
class FileScan:
    sizes: Integers
    """The UTF-8 bytes of each document."""
    held_out: Integers
    """The positions of the documents that are kept for validation."""
    columns: pa.Table
    fingerprints: bytes
    """The fingerprint of each document, end to end, if they were asked for."""
    characters: int
    left_out: Counter[LeftOut]


def scan_file(
    file: DataFile, reading: Reading, columns: Mapping[str, Column], *, fingerprints: bool = False
) -> FileScan:
    sizes, held_out = array("I"), array("I")
    characters, left_out = 0, Counter[LeftOut]()
    values: dict[str, list[object]] = {role: [] for role in columns}
    digests = bytearray()
    for document in read_documents(file, reading, [name for name, _, _ in columns.values()], left_out):
        if document.held_out:
            held_out.append(len(sizes))
        sizes.append(len(document.content))
        characters += len(document.text)
        if fingerprints:
            digests += fingerprint(document.text)
        for role, (name, read, _) in columns.items():
            try:
                values[role].append(read(value_at(document.row, name)))
            except ValueError as error:
                raise BadInputError(f"{file.place(document.number)}: {name}: {error}") from error
    table = pa.table({role: pa.array(values[role], kind) for role, (_, _, kind) in columns.items()})
    return FileScan(np.array(sizes, "<u4"), np.array(held_out, "<u4"), table, bytes(digests), characters, left_out)
