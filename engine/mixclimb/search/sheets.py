"""CSV files as people and spreadsheets save them, read into named columns of text."""

import csv
import io
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from mixclimb.errors import BadInputError
from mixclimb.markup import escaped, unescaped

# Each row's line in the file, and its cells.
Rows = list[tuple[int, list[str]]]

_DELIMITERS = ",;\t|"
# A spreadsheet runs a cell that starts with one of these as a formula, unless an apostrophe comes first.
_FORMULA_STARTS = ("=", "+", "-", "@", "'")
_COMMA_NUMBER = re.compile(r"[+-]?\d+,\d+([eE][+-]?\d+)?\s*%?")
_POINT_NUMBER = re.compile(r"[+-]?\d*\.\d.*")
_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2},\d{3}")


@dataclass(frozen=True)
class Sheet:
    source: str
    columns: dict[str, list[str]]
    # Each row's line in the file, for messages; 0 for a row that the file lacks.
    lines: list[int]

    def rearranged(self, rows: Sequence[int | None]) -> "Sheet":
        """Returns a sheet of these rows, in this order. None makes an empty row."""
        columns = {name: ["" if row is None else cells[row] for row in rows] for name, cells in self.columns.items()}
        return replace(self, columns=columns, lines=[0 if row is None else self.lines[row] for row in rows])


def escape(text: str) -> str:
    """Spells out control characters, and quotes text that would run as a formula or lose its outer spaces."""
    text = escaped(text)
    return f"'{text}'" if text.startswith(_FORMULA_STARTS) or text != text.strip() else text


def _unescape(cell: str) -> str:
    text = cell.strip()
    return unescaped(text[1:-1] if len(text) > 1 and text[0] == text[-1] == "'" else text)


def read_sheet(path: Path, source: str) -> Sheet:
    """Reads a CSV file. `source` names it in messages, since `path` may be a copy."""
    try:
        text = path.read_bytes().decode("utf-8-sig")
    except OSError as error:
        raise BadInputError(f"cannot read {source}: {error.strerror}") from error
    except UnicodeDecodeError as error:
        raise BadInputError(f"{source} is not UTF-8 text; save it as CSV in UTF-8") from error
    rows = _rows(source, text)
    if all(cells == rows[0][1] for _, cells in rows):
        raise BadInputError(f"{source} is empty: it needs a row of column names, then rows of values")
    header_line, header = rows[0]
    # Appending one table to another repeats the header.
    body = _with_decimal_points([(line, cells) for line, cells in rows if cells != header])
    needed = len(header) - next(index for index, cell in enumerate(reversed(header)) if cell)  # Less trailing blanks.
    for line, cells in body:
        if len(cells) < needed or any(cells[len(header) :]):
            cause = f"{len(cells)} cells, but the header on line {header_line} has {len(header)}"
            raise BadInputError(f"{source}, line {line}: {cause}")
    columns = [[cells[index] if index < len(cells) else "" for _, cells in body] for index in range(len(header))]
    named = [(name, cells) for name, cells in zip(header, columns, strict=True) if name or any(cells)]
    if any(not name for name, _ in named[1:]):
        raise BadInputError(f"{source}, line {header_line}: a column has values but no name")
    if repeated := [name for name, count in Counter(name for name, _ in named).items() if count > 1]:
        raise BadInputError(f"{source}, line {header_line}: more than one column is named {repeated[0]!r}")
    return Sheet(source, dict(named), [line for line, _ in body])


def _rows(source: str, text: str) -> Rows:
    """Returns the header and the rows below it, without blank rows, or titles (single cells above the header)."""
    lines = [line for line in text.splitlines() if line.strip()]
    delimiter = max(_DELIMITERS, key=lambda mark: sum(mark in line for line in lines))
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True)
    rows: Rows = []
    try:
        for record in reader:
            cells = [_unescape(cell) for cell in record]
            if sum(map(bool, cells)) > (0 if rows else 1):
                rows.append((reader.line_num, cells))
    except csv.Error as error:
        raise BadInputError(f"{source}, line {reader.line_num}: {error}") from error
    return rows


def _with_decimal_points(rows: Rows) -> Rows:
    """Reads 0,25 as 0.25, unless the file also has decimal points, or every such comma may separate thousands."""
    every = [cell for _, cells in rows for cell in cells]
    with_comma = set(filter(_COMMA_NUMBER.fullmatch, every))
    if all(map(_THOUSANDS.fullmatch, with_comma)) or any(map(_POINT_NUMBER.fullmatch, every)):
        return rows
    return [(line, [cell.replace(",", ".") if cell in with_comma else cell for cell in cells]) for line, cells in rows]
