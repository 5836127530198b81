"""Finds the one schema for the rows of all parts of an export, each of which has settled on a schema of its own."""

import base64
from collections.abc import Iterable, Iterator
from contextlib import suppress

import pyarrow as pa
import pyarrow.compute as pc

from mixclimb.export.contents import Columns
from mixclimb.export.spool import UNFIT, as_text, unified

_LARGEST_EXACT_FLOAT = 2**53


def columns_of(schema: pa.Schema, as_text: list[str], rigid: Iterable[str] = ()) -> Columns:
    return Columns(arrow=base64.b64encode(schema.serialize()).decode(), as_text=as_text, rigid=sorted(rigid))


def schema_of(columns: Columns) -> pa.Schema:
    return pa.ipc.read_schema(pa.py_buffer(base64.b64decode(columns.arrow)))


def rigid_columns(table: pa.Table) -> set[str]:
    """Returns the columns with values that a wider type could change, such as an id that no float holds."""
    return {name for name in table.column_names if any(map(_is_rigid, table[name].chunks))}


def common_columns(parts: list[Columns]) -> Columns:
    """Returns the columns of all parts. One is text unless a single type holds its values in every part."""
    schemas, types = list(map(schema_of, parts)), dict[str, pa.DataType | None]()
    for part, schema in zip(parts, schemas, strict=True):
        for field in schema:
            known, types[field.name] = types.get(field.name, pa.null()), None
            if known is not None and field.name not in part.as_text:
                with suppress(*UNFIT):
                    types[field.name] = unified(known, field.type)
    for part, schema in zip(parts, schemas, strict=True):
        for name in part.rigid:
            if (kind := types[name]) is not None and not set(_leaves(schema.field(name).type)) <= set(_leaves(kind)):
                types[name] = None
    schema = pa.schema((name, pa.string() if kind is None else kind) for name, kind in types.items())
    return columns_of(schema, [name for name, kind in types.items() if kind is None])


def conformed(table: pa.Table, schema: pa.Schema, columns_as_text: list[str]) -> pa.Table:
    """Returns a part's rows under the common schema."""

    def column(field: pa.Field) -> pa.Array | pa.ChunkedArray:
        if field.name not in table.column_names:
            return pa.nulls(len(table), field.type)
        if (own := table[field.name]).type == field.type:
            return own
        if field.name in columns_as_text:
            return pa.array(map(as_text, own.to_pylist()), field.type)
        return pa.array(own.to_pylist(), field.type) if own.type.num_fields else own.cast(field.type)

    return table if table.schema == schema else pa.Table.from_arrays(list(map(column, schema)), schema=schema)


def features_of(fields: Iterable[pa.Field]) -> list[dict[str, object]]:
    """Describes fields as Hugging Face does in a card."""
    return [{"name": field.name} | _feature(field.type) for field in fields]


def _feature(kind: pa.DataType) -> dict[str, object]:
    if pa.types.is_struct(kind):
        return {"struct": features_of(kind)}
    if pa.types.is_list(kind):
        return {"list": _feature(kind.value_type)}
    return {"dtype": "float64" if pa.types.is_floating(kind) else str(kind)}


def _is_rigid(values: pa.Array) -> bool:
    if pa.types.is_struct(values.type):
        return any(map(_is_rigid, values.flatten()))
    if values.type.num_fields:
        return _is_rigid(values.flatten())
    if pa.types.is_integer(values.type):
        return any(abs(each or 0) > _LARGEST_EXACT_FLOAT for each in pc.min_max(values).as_py().values())
    if pa.types.is_timestamp(values.type):
        with suppress(*UNFIT):
            values.cast(pa.timestamp("ns", values.type.tz))
            return False
        return True
    return bool(pa.types.is_decimal(values.type))


def _leaves(kind: pa.DataType, path: str = "") -> Iterator[tuple[str, pa.DataType]]:
    if not kind.num_fields and not pa.types.is_null(kind):
        yield path, kind
    for field in map(kind.field, range(kind.num_fields)):
        yield from _leaves(field.type, f"{path}.{field.name if pa.types.is_struct(kind) else ''}")
