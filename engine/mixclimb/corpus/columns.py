"""The columns of a file, and the labels and scores in them."""

import math
import unicodedata
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import islice

import pyarrow as pa

from mixclimb.api.fields import listed
from mixclimb.corpus.parquet import ParquetBatches
from mixclimb.corpus.rows import Damage, DataFile, Row
from mixclimb.errors import BadInputError
from mixclimb.store.files import Entry
from mixclimb.store.locate import files_at

NO_LABEL = "(none)"

# Some writers leave out null fields, so the first line of a JSON Lines file may not show every column.
_LINES_TO_FIND_COLUMNS = 1000
_LONGEST_LABEL = _LONGEST_PREFIX = 200


def column_names(file: DataFile, wanted: Sequence[str], *, skip_damaged: bool) -> list[str] | None:
    """Returns the file's columns, reading only until it has seen those `wanted`, or None if it has no rows."""
    if file.is_parquet:
        with suppress(pa.ArrowException, OSError):  # Reading the rows will say what is wrong.
            schema = file.parquet.schema_arrow
            if file.parquet.num_row_groups:
                ParquetBatches(file.parquet, file.stream, file.uri).check(0)
            # A map's keys are not in the schema.
            maps = tuple(f"{field.name}." for field in schema if pa.types.is_map(field.type))
            return [*_field_names(schema), *(name for name in wanted if name.startswith(maps)), *file.partition]
    seen: dict[str, None] | None = None
    for number, row in islice(file.rows(None), _LINES_TO_FIND_COLUMNS):
        if not isinstance(row, Damage):
            seen = seen or {}
            seen.update((name, None) for name, _ in leaves(row))
            if seen.keys() >= set(wanted):
                break
        elif not skip_damaged:
            raise damaged(file, number, row)
    return None if seen is None else list(seen)


def require_in_some_file(entries: Mapping[str, Entry], needed: Mapping[str, str], *, skip_damaged: bool) -> None:
    """Refuses a column that none of the files has. `needed` gives the setting that asks for each column."""
    missing, seen = list(needed), dict[str, None]()
    for name, entry in entries.items():
        if not missing:
            return
        with files_at(entry.uri).open(entry.uri) as stream:
            file = DataFile(stream, entry.uri, name)
            present = file.partition if file.is_text else column_names(file, missing, skip_damaged=skip_damaged)
        seen |= dict.fromkeys(present or ())
        missing = [column for column in missing if column not in seen]
    if missing:
        columns = f"their columns are {listed(list(seen))}" if seen else "they have no columns"
        raise BadInputError(f"{needed[missing[0]]}: none of the files has a column {missing[0]!r}; {columns}")


def leaves(row: Row, prefix: str = "") -> Iterator[tuple[str, object]]:
    """Yields the name and the value of each column of a row. A nested column's name has dots."""
    for key, value in row.items():
        name = f"{prefix}{key}"
        # Each name inside repeats this one, so a very long one would fill the memory.
        if isinstance(value, dict) and len(name) <= _LONGEST_PREFIX:
            yield from leaves(value, f"{name}.")
        else:
            yield name, value


def damaged(file: DataFile, number: int, damage: Damage) -> BadInputError:
    return BadInputError(f"{file.place(number)}: {damage.cause}; mend the file, or set skipDamaged to leave this out")


def as_label(value: object) -> str | None:
    # pandas writes a column of whole numbers as floats as soon as one is missing.
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    if isinstance(value, bytes):
        value = value.decode()
    if isinstance(value, list | dict):
        raise ValueError(f"must be one label, but is of type {type(value).__name__}")
    if value is None or (isinstance(value, float) and math.isnan(value)):
        return None
    # Encoding refuses half of a surrogate pair.
    return unicodedata.normalize("NFC", str(value)).strip()[:_LONGEST_LABEL].encode().decode() or None


def as_score(value: object) -> float:
    """Reads a value as a score. A missing one becomes NaN."""
    if value is None or value == "":
        return math.nan
    with suppress(TypeError, ValueError):
        if not math.isinf(score := float(value)):  # type: ignore[arg-type]
            return score
    raise ValueError(f"must be a number, but is {value!r:.40}")


def _field_names(fields: Iterable[pa.Field]) -> Iterator[str]:
    for field in fields:
        nested = pa.types.is_struct(field.type)
        yield from (f"{field.name}.{name}" for name in _field_names(field.type)) if nested else [field.name]
