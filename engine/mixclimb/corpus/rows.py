"""The rows of one parquet, JSON Lines or plain text file."""

import io
import json
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, BinaryIO
from urllib.parse import unquote

import pyarrow as pa
import pyarrow.parquet as pq

from mixclimb.corpus.expansion import MOST_VALUES_IN_A_ROW, ROW_BYTES, Expansion
from mixclimb.corpus.formats import PARQUET_FILE, TEXT_FILE
from mixclimb.corpus.parquet import ParquetBatches
from mixclimb.errors import BadInputError

Row = dict[str, Any]

# Ten times War and Peace.
LARGEST_DOCUMENT_BYTES = 32 << 20
# JSON's escapes can triple a text, and a line has other columns too.
_LONGEST_LINE = 4 * LARGEST_DOCUMENT_BYTES
_JSON_STRING = re.compile(r'"(?:[^"\\]++|\\.)*+"?')
_CHECKED_EVERY_BYTES = 1 << 20
_CODECS = {"gz": "gzip", "gzip": "gzip", "zst": "zstd", "zstd": "zstd"}
_NULL_PARTITION = "__HIVE_DEFAULT_PARTITION__"
# Some readers take these for the end of a line.
_LINE_BREAKS = {code: f"\\u{code:04x}" for code in (0x85, 0x2028, 0x2029)}
# Scripts that join strings by hand leave raw tabs in them.
_parse_json = json.JSONDecoder(strict=False).decode


@dataclass(frozen=True)
class Damage:
    cause: str
    to_the_end: bool = False
    """Nothing from here on can be read."""


@dataclass(frozen=True)
class DataFile:
    """An open file of a corpus, which is read row by row whatever its format."""

    stream: BinaryIO
    uri: str
    name: str
    """Its path from the root of its corpus."""

    @property
    def is_parquet(self) -> bool:
        return bool(PARQUET_FILE.search(self.name))

    @property
    def is_text(self) -> bool:
        return bool(TEXT_FILE.search(self.name))

    @cached_property
    def partition(self) -> Row:
        """Returns the columns that Spark writes as folders, such as source=wiki, and not into the files."""
        return partition_of(self.name)

    @cached_property
    def parquet(self) -> pq.ParquetFile:
        return pq.ParquetFile(self.stream, buffer_size=1 << 20, pre_buffer=False, page_checksum_verification=True)

    def place(self, number: int) -> str:
        return self.uri if self.is_text else f"{self.uri}, {'row' if self.is_parquet else 'line'} {number}"

    def rows(self, columns: Sequence[str] | None, text_column: str = "text") -> Iterator[tuple[int, Row | Damage]]:
        """Yields each row with its number. A row may lack one of `columns`, or have more. None asks for all.

        A plain text file is one row, with all of it in `text_column`.
        """
        rows: Iterator[Row | Damage | None]
        if self.is_text:
            rows = self._text_rows(text_column)
        else:
            rows = self._parquet_rows(columns) if self.is_parquet else self._json_rows()
        number = 0
        try:
            for number, row in enumerate(rows, 1):
                if row is not None:
                    yield number, self.partition | row if self.partition and isinstance(row, dict) else row
        except (MemoryError, pa.ArrowCapacityError, pa.ArrowNotImplementedError) as error:
            # This is not damage, since what is left out must not depend on the machine.
            cause = str(error) or "out of memory"
            raise BadInputError(f"{self.place(number + 1)}: it is too large or too unusual to read: {cause}") from None
        except (pa.ArrowInvalid, OSError, UnicodeDecodeError) as error:
            # Arrow reports a damaged stream as an OSError with no number. One with a number is the machine's fault.
            if isinstance(error, OSError) and error.errno:
                raise
            if "requires too much memory" in str(error):
                problem = f"{self.uri} was made with zstd --long above 27; compress it again without"
                raise BadInputError(problem) from None
            yield number + 1, Damage(f"the file is damaged from about here: {error}", to_the_end=True)

    def _parquet_rows(self, columns: Sequence[str] | None) -> Iterator[Row | Damage]:
        names = self.parquet.schema_arrow.names
        if columns is not None:
            names = [name for name in names if any(f"{column}.".startswith(f"{name}.") for column in columns)]
        for batch in ParquetBatches(self.parquet, self.stream, self.uri).read(names):
            try:
                found = batch.to_pylist(maps_as_pydicts="lossy")
            except (ValueError, OverflowError):
                found = list(map(_as_python, batch.to_struct_array()))
            yield from found

    def _json_rows(self) -> Iterator[Row | Damage | None]:
        lines = self._characters()
        expansion, unchecked = Expansion(self.uri, 0), 0
        too_long = False
        while line := lines.readline(_LONGEST_LINE):
            unchecked += ROW_BYTES + len(line)
            if unchecked > _CHECKED_EVERY_BYTES and self._codec:
                expansion.stored = self.stream.tell()
                expansion.add(unchecked)
                unchecked = 0
            if too_long:
                too_long = not line.endswith("\n")
            elif len(line) < _LONGEST_LINE:
                yield _json_row(line)
            else:
                too_long = not line.endswith("\n")
                yield Damage(f"the line is longer than {_LONGEST_LINE:,} characters")

    def _text_rows(self, column: str) -> Iterator[Row | Damage]:
        characters = self._characters()
        text = characters.read(LARGEST_DOCUMENT_BYTES + 1)
        if all(isinstance(_json_row(line), dict) for line in text.strip().split("\n", 2)[:2]):
            raise BadInputError(f"{self.uri} holds JSON Lines, and would be read as one document; name it .jsonl")
        if len(text) > LARGEST_DOCUMENT_BYTES:
            yield Damage(f"a text file is one document, and the limit is {LARGEST_DOCUMENT_BYTES:,} bytes")
        elif "\0" in text:
            yield Damage("it holds null bytes, so it is not plain text")
        else:
            yield _nested(column, text.removesuffix("\x1a"))

    @property
    def _codec(self) -> str | None:
        return _CODECS.get(self.name.lower().rpartition(".")[2])

    def _characters(self) -> io.TextIOWrapper:
        content = io.BufferedReader(pa.CompressedInputStream(self.stream, self._codec) if self._codec else self.stream)  # type: ignore[type-var]
        # Bytes that are not text become surrogates, so that the line that holds them can be named.
        return io.TextIOWrapper(content, json.detect_encoding(content.peek(4)[:4]), errors="surrogateescape")


def partition_of(name: str) -> Row:
    pairs = (unquote(folder).split("=", 1) for folder in name.split("/")[:-1] if "=" in folder)
    return {column: None if value == _NULL_PARTITION else value for column, value in pairs}


def write_json_rows(rows: Iterable[Row], path: Path) -> None:
    # Half of a surrogate pair, which JSON can hold and UTF-8 cannot, goes back to its escape.
    with path.open("w", encoding="utf-8", errors="backslashreplace", newline="\n") as file:
        for line in (json.dumps(row, ensure_ascii=False) for row in rows):
            # JSON has no such numbers.
            if "NaN" in line or "Infinity" in line:
                line = json.dumps(json.loads(line, parse_constant=lambda name: None), ensure_ascii=False)
            file.write(line.translate(_LINE_BREAKS) + "\n")


def value_at(row: Row, column: str) -> Any:
    """Returns a column's value. A dot reaches into a nested column, unless a column has that very name."""
    if column in row or "." not in column:
        return row.get(column)
    outer, _, inner = column.partition(".")
    return value_at(row[outer], inner) if isinstance(row.get(outer), dict) else None


def _nested(column: str, text: str) -> Row:
    outer, dot, inner = column.partition(".")
    return {outer: _nested(inner, text) if dot else text}


def _as_python(value: pa.Scalar) -> Any:
    """Converts a value to Python, or to bytes or text if it has no form there: only the text may make a row fail."""
    with suppress(ValueError, OverflowError):
        return value.as_py(maps_as_pydicts="lossy")
    if pa.types.is_struct(value.type):
        return {name: _as_python(part) for name, part in value.items()}
    if pa.types.is_dictionary(value.type):
        return _as_python(value.value)
    if pa.types.is_nested(value.type):
        return list(map(_as_python, value.values))
    return value.cast(pa.string()).as_py() if pa.types.is_temporal(value.type) else value.as_buffer().to_pybytes()


def _has_too_many_values(line: str) -> bool:
    """Counts a line's values without parsing it, which takes 25 times the memory of a line of {}."""
    if sum(map(line.count, ",[{")) <= MOST_VALUES_IN_A_ROW:
        return False
    outside_strings = _JSON_STRING.sub("", line, count=2 * MOST_VALUES_IN_A_ROW)
    return sum(map(outside_strings.count, ",[{")) > MOST_VALUES_IN_A_ROW


def _json_row(line: str) -> Row | Damage | None:
    # Files that were joined end to end have a byte order mark at each seam.
    if not (text := line.strip("\ufeff\x1a \t\n")):
        return None
    if len(text) > MOST_VALUES_IN_A_ROW and _has_too_many_values(text):
        return Damage(f"the line has more than {MOST_VALUES_IN_A_ROW:,} values")
    try:
        row = _parse_json(text)
    except (ValueError, RecursionError) as error:
        cause = error.msg if isinstance(error, json.JSONDecodeError) else error
        return Damage(f"not one JSON object on one line: {cause}")
    return row if isinstance(row, dict) else Damage("not a JSON object; JSON Lines has one object on each line")
