"""Rows from files of any shape, held on disk until they are written in another order under one schema."""

import json
import os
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
UNFIT = (pa.ArrowException, OverflowError, TypeError, ValueError)
_JSON_TYPES = (pa.types.is_null, pa.types.is_boolean, pa.types.is_integer, pa.types.is_floating, pa.types.is_string)
# Keys that are data, such as the counts of words, would make a column of each.
_MOST_FIELDS = 500


def exported_row(row: Row, text_column: str, text: str, place: str, labels: dict[str, str]) -> Row:
    """Returns a row as it is exported. A source's id is kept, and its columns named as text or a label are renamed."""
    others = _without(row, text_column)
    for name in (TEXT, *labels):
        if name in others:
            free = f"source_{name}"
            while free in row:
                free = f"source_{free}"
            others[free] = others.pop(name)
    own_id = others.pop(ID, None)
    return {ID: place if own_id is None else own_id, TEXT: text} | labels | others


class Spool:
    """Keeps rows in a file, gives them back in any order, and finds the one schema that fits them all."""

    def __init__(self, file: BinaryIO, labels: Sequence[str] = (CLUSTER,)) -> None:
        self._file, self._starts, self._own_columns = file, array("q", [0]), (ID, TEXT, *labels)
        self._types: dict[str, pa.DataType | None] = {}
        self._widened = set[str]()
        """The columns whose type is not the one that each batch of their values was checked against."""

    def __len__(self) -> int:
        return len(self._starts) - 1

    @property
    def schema(self) -> pa.Schema:
        return pa.schema((name, pa.string() if kind is None else kind) for name, kind in self._types.items())

    @property
    def columns_as_text(self) -> list[str]:
        return [name for name, kind in self._types.items() if kind is None]

    def add(self, rows: Iterable[Row], declared: pa.Schema | None) -> None:
        """Adds rows of one file, with its schema if it has one."""
        remaining = iter(rows)
        while batch := list(islice(remaining, _BATCH_ROWS)):
            for name in dict.fromkeys(name for row in batch for name in row):
                self._note_type(name, [row.get(name) for row in batch], declared)
            for row in batch:
                self._starts.append(self._starts[-1] + self._file.write(pickle.dumps(row)))

    def settle(self, *, for_json: bool) -> None:
        """Fixes the types once all rows are in. A column is text unless a type of the format holds all its values."""
        self._types = {
            name: kind if kind is not None and _writable(kind, for_json) else None for name, kind in self._types.items()
        }
        self._file.flush()
        for start in range(0, len(self) if self._widened else 0, _BATCH_ROWS):
            rows = list(map(self._row, range(start, min(start + _BATCH_ROWS, len(self)))))
            for name in self._widened:
                if (kind := self._types[name]) is not None:
                    try:
                        pa.array([row.get(name) for row in rows], kind).validate(full=True)
                    except UNFIT:
                        self._types[name] = None

    def table(self, numbers: Sequence[int]) -> pa.Table:
        rows = list(map(self._row, numbers))
        for name in self.columns_as_text:
            for row in rows:
                row[name] = as_text(row.get(name))
        return pa.Table.from_pylist(rows, self.schema)

    def _row(self, number: int) -> Row:
        start, end = self._starts[number], self._starts[number + 1]
        row: Row = pickle.loads(os.pread(self._file.fileno(), end - start, start))
        return row

    def _note_type(self, name: str, values: list[object], declared: pa.Schema | None) -> None:
        if (known := self._types.setdefault(name, pa.null())) is None:
            return
        self._types[name] = None
        # Arrow would take true for 1.0.
        if {bool, float} <= set(map(type, values)):
            return
        with suppress(*UNFIT):
            is_declared = declared is not None and name in declared.names and name not in self._own_columns
            own = pa.array(values, _plain(declared.field(name).type) if declared and is_declared else None)
            own.validate(full=True)
            self._types[name] = kind = unified(known, own.type)
            if {known, own.type} - {kind, pa.null()}:
                self._widened.add(name)


def unified(one: pa.DataType, other: pa.DataType) -> pa.DataType | None:
    """Returns the type that holds the values of both, or None if that has too many fields. Raises if there is none."""
    kind = pa.unify_schemas([pa.schema([("", each)]) for each in (one, other)], promote_options="permissive")[0].type
    return kind if _leaves(kind) <= _MOST_FIELDS else None


def _without(row: Row, column: str) -> Row:
    if column in row:
        return {name: value for name, value in row.items() if name != column}
    outer, _, inner = column.partition(".")
    return row | {outer: _without(row[outer], inner)}


def _plain(kind: pa.DataType) -> pa.DataType:
    """Returns the plain form of a type, in which every field can be null, since another source may lack any."""
    if pa.types.is_dictionary(kind):
        return _plain(kind.value_type)
    if pa.types.is_struct(kind):
        return pa.struct((field.name, _plain(field.type)) for field in kind)
    if pa.types.is_list(kind) or pa.types.is_large_list(kind):
        return pa.list_(_plain(kind.value_type))
    return pa.string() if pa.types.is_string_view(kind) or pa.types.is_large_string(kind) else kind


def _parts(kind: pa.DataType) -> list[pa.DataType]:
    return [kind.field(at).type for at in range(kind.num_fields)]


def _leaves(kind: pa.DataType) -> int:
    return sum(map(_leaves, _parts(kind))) or 1


def _writable(kind: pa.DataType, for_json: bool) -> bool:
    # Parquet has no form for a struct without fields, nor Hugging Face for a map, nor JSON for dates or bytes.
    if pa.types.is_struct(kind) or pa.types.is_list(kind):
        return bool(kind.num_fields) and all(_writable(part, for_json) for part in _parts(kind))
    if for_json:
        return any(test(kind) for test in _JSON_TYPES)
    return not (pa.types.is_map(kind) or isinstance(kind, pa.BaseExtensionType))


def as_text(value: object) -> str | None:
    if value is None:
        return None
    if isinstance(value, bytes):
        return value.decode(errors="backslashreplace")
    is_json = isinstance(value, dict | list | bool)
    text = json.dumps(value, ensure_ascii=False, default=as_text) if is_json else str(value)
    return text.encode(errors="backslashreplace").decode()
