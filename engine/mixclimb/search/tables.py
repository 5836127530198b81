"""Tables of runs: one CSV with weights and metrics, or a file of each."""

import csv
import io
import math
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

import numpy as np

from mixclimb.arrays import Floats
from mixclimb.errors import BadInputError
from mixclimb.search.column_names import is_config, is_setting
from mixclimb.search.inputs import SUM_TOLERANCE
from mixclimb.search.sheets import Sheet, escape, read_sheet
from mixclimb.search.weight_columns import Benefit, weight_columns

WEIGHT, METRIC, PROTOCOL = "weight.", "metric.", "protocol."

# Columns that name a run, by preference. Olmix writes several; its `index` is a position, so that comes late.
_IDS = ("id", "run", "run_id", "index", "name", "")
_NOT_STATED = {"", "nan", "na", "n/a", "#n/a", "null"}
_NO_VALUE = _NOT_STATED | {"none", "failed", "-"}
_DATE = re.compile(r"\d{4}-\d\d-\d\d.*|\d\d?[./]\d\d?[./]\d\d.*")
_UNFINISHED = {"running", "scheduled", "pending", "crashed", "failed", "killed", "preempted"}
_NUMBER = re.compile(r"[+-]?((\d+\.?\d*|\.\d+)(e[+-]?\d+)?|inf|infinity)", re.ASCII)


@dataclass(frozen=True)
class RunTable:
    """A row for each run. In `values`, NaN is a metric that was not measured."""

    ids: list[str]
    clusters: list[str]
    metrics: list[str]
    weights: Floats
    values: Floats
    notes: dict[str, list[str]] = field(default_factory=dict)
    """The protocol columns. A cell is empty where the run does not state that field."""
    layout: Literal["marked", "pair", "unmarked"] = "marked"
    """What says that the metrics are metrics: a prefix, a file of their own, or nothing."""
    left_out: list[str] = field(default_factory=list)
    """The columns of numbers that are neither weights nor metrics."""
    unfinished: list[int] = field(default_factory=list)
    """The rows that a tracker's State or Status column shows to have stopped early, or to be running."""


def format_runs(table: RunTable) -> str:
    """Returns the table as one CSV, which `read_runs` reads back exactly."""
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    names = [WEIGHT + name for name in table.clusters] + [METRIC + name for name in table.metrics]
    writer.writerow(map(escape, ["id", *names, *table.notes]))
    for row, run in enumerate(table.ids):
        numbers = [*table.weights[row].tolist(), *table.values[row].tolist()]
        notes = [escape(column[row]) for column in table.notes.values()]
        writer.writerow([escape(run), *[repr(number) if math.isfinite(number) else "" for number in numbers], *notes])
    return text.getvalue()


def read_runs(
    paths: Sequence[Path],
    clusters: Sequence[str] | None = None,
    metrics: Sequence[str] | None = None,
    *,
    sources: Sequence[str] = (),
    checked_later: bool = False,
) -> RunTable:
    """Reads one CSV, or a pair (mixtures, metrics) joined by id. Columns that are named come back in that order.

    Where the paths are copies, `sources` names the originals for messages. `checked_later` says that the caller will
    compare the clusters with its own, so a column that may be an unused cluster is taken for one.
    """
    if len(paths) not in (1, 2):
        raise BadInputError(f"a table of runs is one CSV file or a pair (mixtures, metrics), not {len(paths)} files")
    sheets = [read_sheet(Path(path), source) for path, source in zip(paths, sources or map(str, paths), strict=True)]
    if len(sheets) == 1:
        mixtures = scores = sheets[0]
        ids = _ids(mixtures, next((name for name in _IDS if _id_column(mixtures, name) is not None), None))
    else:
        ids, mixtures, scores = _join(*sheets)
    paired = len(sheets) == 2
    benefit: Benefit = "all" if checked_later else "unless constant" if paired else "none"
    named = metrics if metrics and not paired else ()
    weights = _marked(mixtures, WEIGHT) or _unmarked_weights(mixtures, clusters, named, benefit)
    marked = _marked(scores, METRIC)
    unmarked = [column for column in _data_columns(scores) if paired or column not in weights.values()]
    found = marked or {name: name for name in unmarked if metrics or not (is_setting(name) or is_config(name))}
    if clusters is not None:
        _require(clusters, weights, "cluster", mixtures)
        if others := [name for name in weights if name not in clusters]:
            names = ", ".join(others)
            raise BadInputError(f"{mixtures.source} has weights for clusters that this search lacks: {names}")
    if metrics is not None:
        _require(metrics, found, "metric", scores)
    clusters = list(weights if clusters is None else clusters)
    metrics = list(found if metrics is None else metrics)
    if not metrics:
        advice = f". If one of {', '.join(unmarked)} is a score, start its name with {METRIC!r}" if unmarked else ""
        raise BadInputError(f"{scores.source} has no column of losses beside the weights{advice}")
    used = {*weights.values(), *(found[name] for name in metrics)}
    return RunTable(
        ids=ids,
        clusters=clusters,
        metrics=metrics,
        weights=_weights(mixtures, [weights[name] for name in clusters]),
        values=_numbers(scores, [found[name] for name in metrics]),
        notes=_protocol(mixtures, scores),
        layout="marked" if marked else "pair" if paired else "unmarked",
        left_out=sorted({*_data_columns(mixtures), *_data_columns(scores)} - used),
        unfinished=sorted({*_unfinished(mixtures), *_unfinished(scores)}),
    )


def require_one_protocol(table: RunTable) -> None:
    """Refuses a table whose runs state different protocols. A run that states none contradicts no other."""
    for column, cells in table.notes.items():
        runs = {cell: run for run, cell in zip(table.ids, cells, strict=True) if cell}
        if len(runs) > 1:
            stated = " and ".join(f"{cell!r} for the run {runs[cell]}" for cell in sorted(runs)[:2])
            raise BadInputError(f"these runs cannot be compared, as {column} is {stated}")


def _id_column(sheet: Sheet, name: str) -> str | None:
    return next((column for column in sheet.columns if _id_name(column) == name), None)


def _id_name(column: str) -> str:
    return "" if column == "Unnamed: 0" else column.lower().replace(" ", "_")


def _ids(sheet: Sheet, name: str | None) -> list[str]:
    column = None if name is None else _id_column(sheet, name)
    if column is None:
        return [str(row + 1) for row in range(len(sheet.lines))]
    ids = sheet.columns[column]
    if "" in ids:
        line = sheet.lines[ids.index("")]
        raise BadInputError(f"{sheet.source}, line {line}: the run has no id in column {column!r}")
    if repeated := [run for run, count in Counter(ids).items() if count > 1]:
        lines = " and ".join(str(line) for line, run in zip(sheet.lines, ids, strict=True) if run == repeated[0])
        raise BadInputError(f"{sheet.source}, lines {lines}: the id {repeated[0]!r} is repeated; give each run its own")
    return ids


def _join(mixtures: Sheet, scores: Sheet) -> tuple[list[str], Sheet, Sheet]:
    """Joins two files by id. A mixture without metrics is a failed run; metrics without a mixture are refused."""
    key = next((name for name in _IDS if None not in (_id_column(mixtures, name), _id_column(scores, name))), None)
    if key is None:
        raise BadInputError(f"{mixtures.source} and {scores.source} share no id column ({', '.join(_IDS[:-1])})")
    ids, row_of = _ids(mixtures, key), {run: row for row, run in enumerate(_ids(scores, key))}
    if strays := sorted(row_of.keys() - set(ids), key=row_of.__getitem__):
        raise BadInputError(f"{scores.source} has runs that {mixtures.source} lacks: {', '.join(strays[:5])}")
    return ids, mixtures, scores.rearranged([row_of.get(run) for run in ids])


def _data_columns(sheet: Sheet) -> list[str]:
    return [
        column
        for column, cells in sheet.columns.items()
        if _id_name(column) not in _IDS and not column.startswith(PROTOCOL) and not _are_remarks(cells)
    ]


def _are_remarks(cells: list[str]) -> bool:
    """Says whether cells are words, paths or dates. If one starts like a number, they are numbers with mistakes."""
    stated = [cell for cell in cells if cell.lower() not in _NO_VALUE]
    return bool(stated) and all(
        _number(cell) is None and (cell[0].isalpha() or cell[0] in "/[{" or _DATE.fullmatch(cell)) for cell in stated
    )


def _marked(sheet: Sheet, prefix: str) -> dict[str, str]:
    """Returns the columns with this prefix, by the name that follows it."""
    marked: dict[str, str] = {}
    for column in sheet.columns:
        if column.lower().startswith(prefix) and marked.setdefault(column[len(prefix) :], column) != column:
            raise BadInputError(f"{sheet.source}: more than one column is named {column!r}, in upper or lower case")
    return marked


def _unmarked_weights(
    sheet: Sheet, clusters: Sequence[str] | None, metrics: Sequence[str], benefit: Benefit
) -> dict[str, str]:
    known = [*_marked(sheet, METRIC).values(), *metrics]
    columns = [column for column in _data_columns(sheet) if column not in known]
    if clusters is not None and set(clusters) <= set(columns):
        return {name: name for name in clusters}
    cells = {column: np.array([_number(cell) for cell in sheet.columns[column]], dtype=float) for column in columns}
    try:
        found, cause = weight_columns(cells, benefit), "no group of columns adds up to 1"
    except BadInputError as error:
        found, cause = [], str(error)
    if found:
        return {name: name for name in found}
    # A mistyped number is the likelier cause, and this names it.
    _numbers(sheet, [name for name in columns if np.isfinite(cells[name]).any() and not is_setting(name)])
    advice = f"Start the name of each weight column with {WEIGHT!r}"
    raise BadInputError(f"{sheet.source}: cannot tell which columns are the weights, as {cause}. {advice}")


def _require(names: Sequence[str], columns: dict[str, str], kind: str, sheet: Sheet) -> None:
    if missing := [name for name in names if name not in columns]:
        present = ", ".join(columns) or "none"
        raise BadInputError(f"{sheet.source} has no column for the {kind} {', '.join(missing)}; it has {present}")
    if len(set(names)) < len(names):
        raise BadInputError(f"the {kind} {Counter(names).most_common(1)[0][0]} is named twice")


def _number(cell: str) -> float | None:
    """Parses a cell. Returns NaN for one that says "no value", and None for one that is not a number."""
    if cell.lower() in _NO_VALUE:
        return math.nan
    text, scale = (cell[:-1].rstrip(), 100) if cell.endswith("%") else (cell, 1)
    if not _NUMBER.fullmatch(text.lower()):
        return None
    return float(text) / scale if math.isfinite(float(text)) else math.nan


def _numbers(sheet: Sheet, columns: Sequence[str]) -> Floats:
    table = np.empty((len(sheet.lines), len(columns)))
    for index, column in enumerate(columns):
        for row, cell in enumerate(sheet.columns[column]):
            if (number := _number(cell)) is None:
                raise BadInputError(
                    f"{sheet.source}, line {sheet.lines[row]}, column {column}: {cell!r} is not a number."
                    " Write it like 0.25, with a decimal point and no unit, or leave it empty if it was not measured"
                )
            table[row, index] = number
    return table


def _weights(sheet: Sheet, columns: Sequence[str]) -> Floats:
    weights = _numbers(sheet, columns)
    for line, row in zip(sheet.lines, weights, strict=True):
        where = f"{sheet.source}, line {line}"
        if (bad := np.flatnonzero(~(row >= 0))).size:
            raise BadInputError(f"{where}, column {columns[bad[0]]}: a weight must be a number of at least 0")
        if abs(row.sum() - 1) > SUM_TOLERANCE:
            read = f"the columns read as weights are {', '.join(columns)}"
            raise BadInputError(f"{where}: the weights add up to {row.sum():.4g}, not 1 ({read})")
    return weights


def _unfinished(sheet: Sheet) -> list[int]:
    states = [cells for column, cells in sheet.columns.items() if column.lower() in ("state", "status")]
    return [row for cells in states for row, cell in enumerate(cells) if cell.lower() in _UNFINISHED]


def _protocol(mixtures: Sheet, scores: Sheet) -> dict[str, list[str]]:
    """Returns what each run states, in either file."""
    notes: dict[str, list[str]] = {}
    for sheet in (mixtures, scores):
        for name, column in _marked(sheet, PROTOCOL).items():
            stated = notes.setdefault(PROTOCOL + name, [""] * len(sheet.lines))
            for row, cell in enumerate(sheet.columns[column]):
                if cell.lower() in _NOT_STATED:
                    continue
                if stated[row] not in ("", cell):
                    cause = f"{column} is {cell!r}, but {mixtures.source} has {stated[row]!r} for that run"
                    raise BadInputError(f"{sheet.source}, line {sheet.lines[row]}: {cause}")
                stated[row] = cell
    return notes
