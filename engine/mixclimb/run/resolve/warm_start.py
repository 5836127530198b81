"""Proxy runs in and out of a round: from earlier rounds and tables, and to the round's own table."""

import math
from itertools import groupby
from pathlib import Path

import numpy as np

from mixclimb.api.evaluation import Task
from mixclimb.api.fields import listed
from mixclimb.api.resources import RoundSpec
from mixclimb.api.search import WarmStartTable
from mixclimb.corpus.listing import list_files
from mixclimb.errors import BadInputError, blaming
from mixclimb.evaluate.scores import Measurement
from mixclimb.plan.setup import RoundRecord
from mixclimb.scratch import scratch_folder
from mixclimb.steps.search import History, Observation
from mixclimb.store import paths
from mixclimb.store.locate import files_at
from mixclimb.store.store import Store

_ACCURACY = ".accuracy"


def load_histories(spec: RoundSpec, store: Store, folder: Path | None) -> list[History]:
    if spec.search is None:
        return []
    assert spec.evaluation is not None
    tasks = [task for task in spec.evaluation.scored.values() if task.serves("search")]
    histories = []
    for index, name in enumerate(spec.search.warm_start.rounds):
        with blaming(f"spec.search.warmStart.rounds[{index}]"):
            histories.append(_from_round(store, name, tasks))
    for index, table in enumerate(spec.search.warm_start.tables):
        with blaming(f"spec.search.warmStart.tables[{index}]"):
            histories += _from_table(table, folder, tasks, spec.objective != "loss")
    return histories


def history_as_csv(history: History) -> str:
    from mixclimb.search.tables import PROTOCOL, RunTable, format_runs

    columns: dict[str, list[float | None]] = {}
    for index, task in enumerate(history.tasks):
        columns[task] = [run.tasks[index].loss for run in history.runs]
        accuracies = [run.tasks[index].accuracy for run in history.runs]
        if any(accuracy is not None for accuracy in accuracies):
            columns[task + _ACCURACY] = accuracies
    table = RunTable(
        ids=[run.name for run in history.runs],
        clusters=history.clusters,
        metrics=list(columns),
        weights=np.array([run.weights for run in history.runs]),
        values=np.array(list(columns.values()), dtype=float).T,
        notes={
            PROTOCOL + field: ["" if field in (run.unstated or []) else value for run in history.runs]
            for field, value in history.protocol.items()
        },
    )
    return format_runs(table)


def _from_round(store: Store, name: str, tasks: list[Task]) -> History:
    record = store.load(paths.ROUND.format(name=name), RoundRecord)
    if record is None or record.history is None:
        raise BadInputError(f"the store {store.root} has no round named {name} with proxy runs")
    history = record.history
    if missing := [task.name for task in tasks if task.name not in history.tasks]:
        raise BadInputError(f"the runs of round {name} were not scored on {', '.join(missing)}")
    order = [history.tasks.index(task.name) for task in tasks]
    runs = [
        Observation(
            name=f"{name}/{run.name}",
            weights=run.weights,
            tasks=[run.tasks[index] for index in order],
            # An imported run has its source in its name. If the record does not say what that stated, nothing is known.
            unstated=list(history.protocol) if run.unstated is None and "/" in run.name else run.unstated,
        )
        for run in history.runs
    ]
    return history.model_copy(update={"source": f"round {name}", "tasks": [task.name for task in tasks], "runs": runs})


def _from_table(table: WarmStartTable, folder: Path | None, tasks: list[Task], accuracy: bool) -> list[History]:
    """Returns a history for each stretch of rows that state the same protocol."""
    from mixclimb.search.tables import PROTOCOL, read_runs

    names = [task.name for task in tasks]
    with scratch_folder() as scratch:
        uris = [uri for uri in (table.uri, table.metrics) if uri]
        paths = [_local_copy(uri, folder, scratch / str(index)) for index, uri in enumerate(uris)]
        metrics = names + [name + _ACCURACY for name in names if accuracy]
        read = read_runs(paths, None, metrics, sources=uris, checked_later=True)
    runs = {
        row: Observation(
            name=f"{Path(table.uri).stem}/{read.ids[row]}",
            weights=weights,
            tasks=[
                Measurement(
                    loss=values[index] if math.isfinite(values[index]) else None,
                    accuracy=values[len(names) + index] if accuracy else None,
                )
                for index in range(len(names))
            ],
        )
        for row, (weights, values) in enumerate(zip(read.weights.tolist(), read.values.tolist(), strict=True))
        # A run that failed on any task has no loss to put beside the others'.
        if all(map(math.isfinite, values[len(names) :] if accuracy else values))
    }
    if not runs:
        raise BadInputError(f"{table.uri} has no run with a score on every task")

    def stated(row: int) -> dict[str, str]:
        return {column.removeprefix(PROTOCOL): cells[row] for column, cells in read.notes.items() if cells[row]}

    stretches = [(protocol, list(rows)) for protocol, rows in groupby(runs, stated)]
    return [
        History(
            source=table.uri + (f" ({listed([read.ids[row] for row in rows], 3)})" if len(stretches) > 1 else ""),
            protocol=protocol,
            clusters=read.clusters,
            tasks=names,
            runs=[runs[row] for row in rows],
        )
        for protocol, rows in stretches
    ]


def _local_copy(uri: str, folder: Path | None, scratch: Path) -> Path:
    entries = list(list_files(uri, folder).values())
    if len(entries) > 1:
        raise BadInputError(f"{uri} must be one file, but holds {len(entries)}")
    scratch.mkdir()
    files_at(entries[0].uri).fetch(entries[0].uri, path := scratch / Path(entries[0].uri).name)
    return path
