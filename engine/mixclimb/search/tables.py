"""Tables of runs: one CSV with weights and metrics, or a file of each."""

import csv
import io
import math
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from mixclimb.arrays import Floats
from mixclimb.errors import BadInputError
from mixclimb.search.inputs import SUM_TOLERANCE
from mixclimb.search.sheets import Sheet, escape, read_sheet

WEIGHT, METRIC, PROTOCOL = "weight.", "metric.", "protocol."

# Columns that name a run, by preference. Olmix writes several; its `index` is a position, so that comes late.
_IDS = ("id", "run", "run_id", "index", "name", "")
_BOOKKEEPING = ("seed", "step", "steps", "iteration", "epoch", "epochs", "tokens")
_ROUNDING = 0.002
_NO_VALUE = {"", "nan", "na", "n/a", "#n/a", "null", "none", "failed", "-"}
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


def format_runs(table: RunTable) -> str:
    """The one-CSV form, which `read_runs` reads back exactly."""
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
) -> RunTable:
    """Reads one CSV, or a pair (mixtures, metrics) joined by id. Columns that are named come back in that order.

    Where the paths are copies, `sources` names the originals for messages.
    """
    if len(paths) not in (1, 2):
        raise BadInputError(f"a table of runs is one CSV file or a pair (mixtures, metrics), not {len(paths)} files")
    sheets = [read_sheet(Path(path), source) for path, source in zip(paths, sources or map(str, paths), strict=True)]
    if len(sheets) == 1:
        mixtures = scores = sheets[0]
        ids = _ids(mixtures, next((name for name in _IDS if _id_column(mixtures, name) is not None), None))
        weight_columns, metric_columns = _split_columns(mixtures, clusters, metrics)
    else:
        ids, mixtures, scores = _join(*sheets)
        weight_columns, metric_columns = _named(mixtures, WEIGHT), _named(scores, METRIC)
    if clusters is not None:
        _require(clusters, weight_columns, "cluster", mixtures)
        if others := [name for name in weight_columns if name not in clusters]:
            raise BadInputError(
                f"{mixtures.source} has weights for clusters that this search lacks: {', '.join(others)}"
            )
    if metrics is not None:
        _require(metrics, metric_columns, "metric", scores)
    clusters = list(weight_columns if clusters is None else clusters)
    metrics = list(metric_columns if metrics is None else metrics)
    if not metrics:
        raise BadInputError(f"{scores.source} has no column of losses beside the weights")
    weights = _weights(mixtures, [weight_columns[name] for name in clusters])
    values = _numbers(scores, [metric_columns[name] for name in metrics])
    return RunTable(ids, clusters, metrics, weights, values, _protocol([mixtures, scores]))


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
        raise BadInputError(
            f"{sheet.source}, line {sheet.lines[ids.index('')]}: the run has no id in column {column!r}"
        )
    if repeated := [run for run, count in Counter(ids).items() if count > 1]:
        lines = " and ".join(str(line) for line, run in zip(sheet.lines, ids, strict=True) if run == repeated[0])
        raise BadInputError(f"{sheet.source}, lines {lines}: the id {repeated[0]!r} is repeated; give each run its own")
    return ids


def _join(mixtures: Sheet, scores: Sheet) -> tuple[list[str], Sheet, Sheet]:
    """A mixture without metrics is a failed run. Metrics without a mixture mean that the files do not match."""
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
        if _id_name(column) not in _IDS + _BOOKKEEPING and not column.startswith(PROTOCOL) and not _are_remarks(cells)
    ]


def _are_remarks(cells: list[str]) -> bool:
    """Words only. One cell that starts like a number makes it a column of numbers with mistakes in it."""
    stated = [cell for cell in cells if cell.lower() not in _NO_VALUE]
    return bool(stated) and all(cell[0].isalpha() and _number(cell) is None for cell in stated)


def _marked(sheet: Sheet, prefix: str) -> dict[str, str]:
    return {column[len(prefix) :]: column for column in sheet.columns if column.lower().startswith(prefix)}


def _named(sheet: Sheet, prefix: str, without: Sequence[str] = ()) -> dict[str, str]:
    """Name to column: those with the prefix or, if none has it, all that hold data."""
    return _marked(sheet, prefix) or {column: column for column in _data_columns(sheet) if column not in without}


def _split_columns(
    sheet: Sheet, clusters: Sequence[str] | None, metrics: Sequence[str] | None
) -> tuple[dict[str, str], dict[str, str]]:
    """Which columns of a single file are weights, and which are metrics."""
    weights = _marked(sheet, WEIGHT)
    if not weights:
        known = [*_marked(sheet, METRIC).values(), *(metrics or ())]
        unmarked = [column for column in _data_columns(sheet) if column not in known]
        if clusters is not None and set(clusters) <= set(unmarked):
            weights = {name: name for name in clusters}
        else:
            weights = {name: name for name in _columns_adding_to_one(sheet, unmarked)}
    return weights, _named(sheet, METRIC, without=list(weights.values()))


def _columns_adding_to_one(sheet: Sheet, columns: list[str]) -> list[str]:
    """The one stretch of neighbouring columns that is a mixture in most rows. The other rows are refused later."""
    cells = np.array([[_number(cell) for cell in sheet.columns[column]] for column in columns], dtype=np.float64)
    errors: dict[range, float] = {}
    for first in range(len(columns)):
        totals = np.cumsum(np.where(cells[first:] >= 0, cells[first:], np.inf), axis=0)
        for stop, misses in enumerate(np.abs(totals[1:] - 1), first + 2):
            if (misses <= SUM_TOLERANCE).mean() > 0.5:
                errors[range(first, stop)] = max(float(np.minimum(misses, 1).mean()), _ROUNDING)
    # The closest sum, so that a small accuracy is not taken for a weight; then the widest, to keep unused clusters.
    best = min(errors, key=lambda stretch: (errors[stretch], -len(stretch)), default=range(0))
    if best and all(set(stretch) & set(best) for stretch in errors):
        return [columns[index] for index in best]
    for column in columns:
        if any(_number(cell) is not None for cell in sheet.columns[column]):
            _numbers(sheet, [column])  # A mistyped number is the likelier cause, and this names it.
    cause = "more than one group of columns adds" if best else "no group of neighbouring columns adds"
    raise BadInputError(
        f"{sheet.source}: cannot tell the weights from the metrics, as {cause} up to 1."
        f" Start the name of each weight column with {WEIGHT!r}"
    )


def _require(names: Sequence[str], columns: dict[str, str], kind: str, sheet: Sheet) -> None:
    if missing := [name for name in names if name not in columns]:
        raise BadInputError(
            f"{sheet.source} has no column for the {kind} {', '.join(missing)}; it has {', '.join(columns) or 'none'}"
        )
    if len(set(names)) < len(names):
        raise BadInputError(f"the {kind} {Counter(names).most_common(1)[0][0]} is named twice")


def _number(cell: str) -> float | None:
    """NaN for a cell that says "no value", and None for one that is not a number."""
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
        if (bad := np.flatnonzero(~(row >= 0))).size:
            raise BadInputError(
                f"{sheet.source}, line {line}, column {columns[bad[0]]}: a weight must be a number of at least 0"
            )
        if abs(row.sum() - 1) > SUM_TOLERANCE:
            raise BadInputError(
                f"{sheet.source}, line {line}: the weights add up to {row.sum():.4g}, not 1"
                f" (the columns read as weights are {', '.join(columns)})"
            )
    return weights


def _protocol(sheets: Sequence[Sheet]) -> dict[str, list[str]]:
    notes: dict[str, list[str]] = {}
    for sheet in sheets:
        for column in filter(lambda name: name.startswith(PROTOCOL), sheet.columns):
            stated = [cell for line, cell in zip(sheet.lines, sheet.columns[column], strict=True) if line]
            first, *others = dict.fromkeys(notes.get(column, []) + stated)
            if others:
                raise BadInputError(
                    f"{sheet.source}: these runs cannot be compared, as {column} is {first!r} for some"
                    f" and {others[0]!r} for others"
                )
            notes[column] = [first] * len(sheet.lines)
    return notes
