"""Writes token files as Megatron, datatrove and OLMo read them. All three are raw ids, and differ in their index."""

import gzip
import struct
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from mixclimb.api.data import ExportFormat
from mixclimb.arrays import Integers
from mixclimb.export.formats import token_type

_MEGATRON_MAGIC, _MEGATRON_VERSION = b"MMIDIDX\0\0", 1
_MEGATRON_TYPE_CODES = {"int32": 4, "uint16": 8}


def write_tokens(
    name: ExportFormat, path: Path, vocabulary: int, lengths: Integers, stretches: Iterable[Integers]
) -> Path:
    """Writes documents of these lengths, whose ids come in `stretches`. Returns the path of the index beside them."""
    kind = token_type(name, vocabulary)
    with path.open("wb") as file:
        for ids in stretches:
            file.write(ids.astype(kind).data)
    ends = np.cumsum(lengths, dtype="<i8")
    starts, count = ends - lengths.astype("<i8"), len(lengths)
    if name == "megatron":
        head = struct.pack("<QBQQ", _MEGATRON_VERSION, _MEGATRON_TYPE_CODES[kind.name], count, count + 1)
        arrays = lengths.astype("<i4"), starts * kind.itemsize, np.arange(count + 1, dtype="<i8")
        suffix, content = ".idx", b"".join([_MEGATRON_MAGIC, head, *(each.tobytes() for each in arrays)])
    elif name == "datatrove":
        suffix, content = ".ds.index", ends.tobytes()
    else:
        lines = "".join(f"{start},{end}\n" for start, end in zip(starts.tolist(), ends.tolist(), strict=True))
        suffix, content = ".csv.gz", gzip.compress(lines.encode(), compresslevel=1, mtime=0)
    (index := path.with_suffix(suffix)).write_bytes(content)
    return index
