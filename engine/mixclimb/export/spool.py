"""Rows from files of any shape, held on disk until they are written in another order under one schema."""

import json
import pickle
from array import array
from collections.abc import Iterable, Sequence
from contextlib import suppress
from itertools import islice
from typing import BinaryIO

import pyarrow as pa

from mixclimb.corpus.rows import Row

ID, TEXT, CLUSTER = "id", "text", "cluster"
_BATCH_ROWS = 256
_UNFIT = (pa.ArrowException, OverflowError, UnicodeEncodeError)


def exported_row(row: Row, text_column: str, text: str, place: str, cluster: str) -> Row:
    """A source's own id is kept. Its own columns named text or cluster make way, under another name."""
    others = _without(row, text_column)
    for name in (TEXT, CLUSTER):
        if name in others:
            free = next(
                prefixed for count in range(1, len(row) + 2) if (prefixed := "source_" * count + name) not in row
            )
            others[free] = others.pop(name)
    own_id = others.pop(ID, None)
    return {ID: place if own_id is None else own_id, TEXT: text, CLUSTER: cluster} | others


class Spool:
    def __init__(self, file: BinaryIO) -> None:
        self._file, self._starts = file, array("q")
        self._types: dict[str, pa.DataType | None] = {}

    def __len__(self) -> int:
        return len(self._starts)

    @property
    def schema(self) -> pa.Schema:
        return pa.schema(
            (name, kind if kind and _writable(kind) else pa.string()) for name, kind in self._types.items()
        )

    @property
    def columns_as_json(self) -> list[str]:
        """Their values have no one type, so those that are not strings are written as JSON."""
        return [name for name, kind in self._types.items() if kind is None or not _writable(kind)]

    def add(self, rows: Iterable[Row], declared: pa.Schema | None) -> None:
        """Rows of one file, with its schema if it has one."""
        remaining = iter(rows)
        while batch := list(islice(remaining, _BATCH_ROWS)):
            for name in dict.fromkeys(name for row in batch for name in row):
                self._note_type(name, [row.get(name) for row in batch], declared)
            for row in batch:
                self._starts.append(self._file.tell())
                pickle.dump(row, self._file)

    def table(self, numbers: Sequence[int]) -> pa.Table:
        rows, as_json = [], self.columns_as_json
        for number in numbers:
            self._file.seek(self._starts[number])
            row = pickle.load(self._file)
            rows.append(row | {name: _as_text(row.get(name)) for name in as_json})
        return pa.Table.from_pylist(rows, self.schema)

    def _note_type(self, name: str, values: list[object], declared: pa.Schema | None) -> None:
        if (known := self._types.setdefault(name, pa.null())) is None:
            return
        self._types[name] = None
        with suppress(*_UNFIT):
            is_declared = declared is not None and name in declared.names and name not in (ID, TEXT, CLUSTER)
            kind = _plain(declared.field(name).type) if declared and is_declared else pa.array(values).type
            fields = [pa.schema([(name, each)]) for each in (known, kind)]
            self._types[name] = pa.unify_schemas(fields, promote_options="permissive")[0].type


def _without(row: Row, column: str) -> Row:
    outer, _, inner = column.partition(".")
    return (
        {name: value for name, value in row.items() if name != column}
        if column in row
        else row | {outer: _without(row[outer], inner)}
    )


def _plain(kind: pa.DataType) -> pa.DataType:
    if pa.types.is_dictionary(kind):
        return _plain(kind.value_type)
    return pa.string() if pa.types.is_string_view(kind) else kind


def _writable(kind: pa.DataType) -> bool:
    """Parquet has no form for a struct without fields."""
    fields = [kind.field(at) for at in range(kind.num_fields)]
    return all(_writable(field.type) for field in fields) if fields else not pa.types.is_struct(kind)


def _as_text(value: object) -> str | None:
    if value is None:
        return None
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, default=str)
    return text.encode(errors="backslashreplace").decode()
