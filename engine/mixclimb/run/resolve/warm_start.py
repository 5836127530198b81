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
from mixclimb.plan.protocol import CLUSTERING
from mixclimb.plan.setup import RoundRecord
from mixclimb.scratch import scratch_folder
from mixclimb.steps.search import History, Observation
from mixclimb.store import paths
from mixclimb.store.locate import files_at
from mixclimb.store.store import Store

_ACCURACY = ".accuracy"
# Among the protocol's columns, these say what each cluster held.
_CONTENTS = "cluster."


def load_histories(spec: RoundSpec, store: Store, folder: Path | None) -> list[History]:
    if spec.search is None:
        return []
    assert spec.evaluation is not None
    tasks = [task for task in spec.evaluation.scored.values() if task.serves("search")]
    histories = []
    for index, name in enumerate(spec.search.warm_start.rounds):
        with blaming(f"spec.search.warmStart.rounds[{index}]"):
            histories += _from_round(store, name, tasks)
    for index, table in enumerate(spec.search.warm_start.tables):
        with blaming(f"spec.search.warmStart.tables[{index}]"):
            histories += _from_table(table, folder, tasks, spec.objective != "loss")
    return histories


def history_as_csv(history: History) -> str:
    """Writes the runs on every pool, with the earlier pools' first. A cluster that a pool lacked has a weight of 0."""
    from mixclimb.search.tables import PROTOCOL, RunTable, format_runs

    pools = [*(history.earlier or []), history]
    rows = [(pool, run) for pool in pools for run in pool.runs]
    columns: dict[str, list[float | None]] = {}
    for index, task in enumerate(history.tasks):
        columns[task] = [run.tasks[index].loss for _, run in rows]
        accuracies = [run.tasks[index].accuracy for _, run in rows]
        if any(accuracy is not None for accuracy in accuracies):
            columns[task + _ACCURACY] = accuracies
    clusters = list(dict.fromkeys(name for pool in reversed(pools) for name in pool.clusters))
    weights = [dict(zip(pool.clusters, run.weights, strict=True)) for pool, run in rows]

    def stated(pool: History, run: Observation) -> dict[str, str]:
        unstated = run.unstated or []
        # The pool of such a run was only taken to be the round's.
        contents = {} if pool is history and CLUSTERING in unstated else pool.contents or {}
        protocol = {field: value for field, value in pool.protocol.items() if field not in unstated}
        return protocol | {_CONTENTS + name: held for name, held in contents.items()}

    cells = [stated(*row) for row in rows]
    fields = dict.fromkeys([*history.protocol, *(field for row in cells for field in row)])
    table = RunTable(
        ids=[run.name for _, run in rows],
        clusters=clusters,
        metrics=list(columns),
        weights=np.array([[row.get(name, 0.0) for name in clusters] for row in weights]),
        values=np.array(list(columns.values()), dtype=float).T,
        notes={PROTOCOL + field: [row.get(field, "") for row in cells] for field in fields},
    )
    return format_runs(table)


def _from_round(store: Store, name: str, tasks: list[Task]) -> list[History]:
    """Returns the runs on the round's own pool, and then those that it had from other pools."""
    record = store.load(paths.ROUND.format(name=name), RoundRecord)
    if record is None or record.history is None:
        raise BadInputError(f"the store {store.root} has no round named {name} with proxy runs")
    own = record.history.model_copy(update={"source": f"round {name}"})
    if missing := [task.name for task in tasks if task.name not in own.tasks]:
        raise BadInputError(f"the runs of round {name} were not scored on {', '.join(missing)}")
    order = [own.tasks.index(task.name) for task in tasks]

    def on_these_tasks(history: History) -> History:
        runs = [
            Observation(
                name=f"{name}/{run.name}",
                weights=run.weights,
                tasks=[run.tasks[index] for index in order],
                # An imported run has its source in its name. If the record does not say what that stated, nothing is.
                unstated=list(history.protocol) if run.unstated is None and "/" in run.name else run.unstated,
            )
            for run in history.runs
        ]
        return history.model_copy(update={"tasks": [task.name for task in tasks], "runs": runs, "earlier": None})

    return [on_these_tasks(history) for history in (own, *(own.earlier or []))]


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
    histories = []
    for cells, rows in stretches:
        source = table.uri + (f" ({listed([read.ids[row] for row in rows], 3)})" if len(stretches) > 1 else "")
        history = History(
            source=source,
            protocol={field: cell for field, cell in cells.items() if not field.startswith(_CONTENTS)},
            clusters=read.clusters,
            contents={field.removeprefix(_CONTENTS): cells[field] for field in cells if field.startswith(_CONTENTS)}
            or None,
            changed=table.changed,
            tasks=names,
            runs=[runs[row] for row in rows],
        )
        described = [name for name in read.clusters if PROTOCOL + _CONTENTS + name in read.notes]
        histories.append(_without_absent(history, described))
    return histories


def _without_absent(history: History, described: list[str]) -> History:
    """Leaves out the clusters that only other rows' pools had: those that these rows neither describe nor weigh."""
    if history.contents is None:
        return history
    weighed = np.array([run.weights for run in history.runs]).sum(axis=0) > 0
    kept = [
        at
        for at, name in enumerate(history.clusters)
        if weighed[at] or name in history.contents or name not in described
    ]
    runs = [run.model_copy(update={"weights": [run.weights[at] for at in kept]}) for run in history.runs]
    return history.model_copy(update={"clusters": [history.clusters[at] for at in kept], "runs": runs})


def _local_copy(uri: str, folder: Path | None, scratch: Path) -> Path:
    entries = list(list_files(uri, folder).values())
    if len(entries) > 1:
        raise BadInputError(f"{uri} must be one file, but holds {len(entries)}")
    scratch.mkdir()
    files_at(entries[0].uri).fetch(entries[0].uri, path := scratch / Path(entries[0].uri).name)
    return path
