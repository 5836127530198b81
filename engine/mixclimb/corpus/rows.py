"""Reads the rows of one parquet or JSON Lines file."""

import io
import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import islice
from typing import Any, BinaryIO

import pyarrow as pa
import pyarrow.parquet as pq

from mixclimb.errors import BadInputError

Row = dict[str, Any]

_BATCH_ROWS = 1024
_CODECS = {"gz": "gzip", "zst": "zstd", "zstd": "zstd"}
# Some writers leave out null fields, so the first line of a JSON Lines file may not show every column.
_LINES_TO_FIND_COLUMNS = 1000


def read_rows(file: BinaryIO, uri: str, columns: Sequence[str]) -> Iterator[tuple[str, Row]]:
    """Each row, after its place in words, such as "line 3". A row may lack a column, or have more."""
    with _named_if_damaged(uri):
        yield from _parquet_rows(file, columns) if _is_parquet(uri) else _json_rows(file, uri)


def column_names(file: BinaryIO, uri: str, wanted: Sequence[str]) -> list[str] | None:
    """The file's columns, from as little of it as shows those wanted. A file with no lines has None."""
    with _named_if_damaged(uri):
        if _is_parquet(uri):
            return list(pq.read_schema(file).names)
        seen: Row | None = None
        for _, row in islice(_json_rows(file, uri), _LINES_TO_FIND_COLUMNS):
            seen = (seen or {}) | row
            if seen.keys() >= set(wanted):
                break
        return None if seen is None else list(seen)


def _is_parquet(uri: str) -> bool:
    return uri.lower().endswith(".parquet")


def _parquet_rows(file: BinaryIO, columns: Sequence[str]) -> Iterator[tuple[str, Row]]:
    batches = pq.ParquetFile(file).iter_batches(_BATCH_ROWS, columns=list(columns), use_threads=False)
    rows = (row for batch in batches for row in batch.to_pylist())
    return ((f"row {number}", row) for number, row in enumerate(rows, 1))


def _json_rows(file: BinaryIO, uri: str) -> Iterator[tuple[str, Row]]:
    if codec := _CODECS.get(uri.lower().rpartition(".")[2]):
        file = io.BufferedReader(pa.CompressedInputStream(file, codec))
    for number, line in enumerate(file, 1):
        try:
            text = line.decode("utf-8-sig")
            if not text.strip():
                continue
            row = json.loads(text)
        except UnicodeDecodeError as error:
            raise BadInputError(f"{uri}, line {number}: not UTF-8 text; save the file as UTF-8") from error
        except json.JSONDecodeError as error:
            raise BadInputError(f"{uri}, line {number}: not one JSON object on one line: {error.msg}") from error
        if not isinstance(row, dict):
            raise BadInputError(f"{uri}, line {number}: not a JSON object; JSON Lines has one object on each line")
        yield f"line {number}", row


@contextmanager
def _named_if_damaged(uri: str) -> Iterator[None]:
    try:
        yield
    except (pa.ArrowInvalid, OSError, UnicodeDecodeError) as error:
        # Arrow reports a damaged stream as an OSError with no number. One with a number is the machine's fault.
        if isinstance(error, OSError) and error.errno:
            raise
        raise BadInputError(f"{uri} is damaged: {error}") from error
