"""A shard's vectors as a .npy file, written and read a chunk at a time."""

from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import BinaryIO

import numpy as np

from mixclimb.arrays import Integers, Vectors
from mixclimb.corpus.order import shuffled

# Half precision halves the largest thing in the store, and is far finer than k-means can tell.
_STORED = np.dtype("<f2")
_CHUNK_ROWS = 4096


def write_vectors(
    chunks: Iterable[Vectors], count: int, path: Path, sample: int, progress: Callable[[float], None]
) -> np.typing.NDArray[np.float16]:
    """Writes the vectors, and returns a sample, so that k-means on a large pool need not fetch every vector."""
    with path.open("wb") as file:
        written = 0
        for chunk in chunks:
            if not written:
                header = {"descr": _STORED.str, "fortran_order": False, "shape": (count, chunk.shape[1])}
                np.lib.format.write_array_header_1_0(file, header)
            file.write(chunk.astype(_STORED).tobytes())
            written += len(chunk)
            progress(written / count)
    with path.open("rb") as file:
        return sample_vectors(file, sample).astype(_STORED)


def read_vectors(file: BinaryIO) -> tuple[int, Iterator[Vectors]]:
    """Returns how many vectors the file has, and their chunks."""
    np.lib.format.read_magic(file)
    (count, width), _, _ = np.lib.format.read_array_header_1_0(file)
    chunks = iter(lambda: file.read(_CHUNK_ROWS * width * _STORED.itemsize), b"")
    return count, (np.frombuffer(chunk, _STORED).reshape(-1, width).astype(np.float32) for chunk in chunks)


def sample_positions(count: int, rows: int) -> Integers:
    """Draws `rows` of a shard's documents. A smaller sample is the start of a larger one."""
    return shuffled(np.arange(count), 0)[:rows]


def sample_vectors(file: BinaryIO, rows: int) -> Vectors:
    count, chunks = read_vectors(file)
    chosen = sample_positions(count, rows)
    rising, parts, first = np.sort(chosen), [], 0
    for chunk in chunks:
        low, high = np.searchsorted(rising, [first, first + len(chunk)])
        parts.append(chunk[rising[low:high] - first])
        first += len(chunk)
    return np.concatenate(parts)[np.searchsorted(rising, chosen)]
