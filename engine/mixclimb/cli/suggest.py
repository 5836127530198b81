"""`mixclimb suggest`: the search, for people who train with their own tools."""

import json
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from mixclimb.errors import BadInputError
from mixclimb.markup import escaped

if TYPE_CHECKING:
    from mixclimb.arrays import Floats
    from mixclimb.search.tables import RunTable


def suggest(
    tables: Annotated[
        list[Path] | None,
        typer.Argument(help="One CSV of runs, or two: mixtures, then metrics. None yet? Give --shares.", metavar="CSV"),
    ] = None,
    count: Annotated[int, typer.Option("--count", "-n", min=0, help="How many mixtures to propose.")] = 8,
    best: Annotated[bool, typer.Option("--best", help="Print the best mixture so far instead.")] = False,
    metric: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME[=WEIGHT]", help="A column to optimise; repeat for more. Default: the losses."),
    ] = None,
    maximize: Annotated[bool, typer.Option("--maximize", help="Higher is better, as with accuracy.")] = False,
    shares: Annotated[
        str | None, typer.Option(metavar="NAME=SIZE,...", help="Each cluster's size in the pool. Default: equal.")
    ] = None,
    floor: Annotated[str, typer.Option(help="Least weight: one number, or NAME=NUMBER,... for some.")] = "0",
    ceiling: Annotated[str, typer.Option(help="Most weight: one number, or NAME=NUMBER,... for some.")] = "1",
    strategy: Annotated[str, typer.Option(help="bayes, climb, climbmix, regmix or random.")] = "bayes",
    seed: Annotated[int, typer.Option(min=0, help="The same table and seed give the same answer.")] = 0,
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON object instead of CSV.")] = False,
) -> None:
    """From a table of runs, the mixtures to try next or the best so far."""
    import numpy as np

    from mixclimb.search import Search
    from mixclimb.search.metric_columns import chosen_metrics
    from mixclimb.search.options import amounts, limits
    from mixclimb.search.tables import RunTable, read_runs, require_one_protocol

    sizes = amounts([] if shares is None else shares.split(","), "--shares")
    task_weights = amounts(metric or [], "--metric", 1.0)
    if tables:
        table = read_runs(tables, list(sizes) or None, list(task_weights) or None)
        require_one_protocol(table)
    elif sizes:
        names = list(task_weights) or ["loss"]
        table = RunTable([], list(sizes), names, np.empty((0, len(sizes))), np.empty((0, len(names))))
    else:
        raise BadInputError("give a table of runs or, to get the first mixtures, --shares NAME=SIZE,NAME=SIZE,...")
    metrics = chosen_metrics(table, named=bool(task_weights), maximize=maximize)
    sign = -1 if maximize else 1
    values = table.values[:, [table.metrics.index(name) for name in metrics]]
    # What an unfinished run logged last cannot be compared with a final score.
    values[table.unfinished] = np.nan
    scored = int(np.isfinite(values).any(axis=1).sum())

    # The search's random draws go by position, so it takes the clusters in the order of their names.
    clusters = sorted(table.clusters)
    floors, ceilings = limits(floor, ceiling, clusters)
    for option, given in (("--shares", sizes), ("--metric", task_weights)):
        if given and not any(given.values()):
            raise BadInputError(f"{option} needs at least one number above 0")
    search = Search(
        [sizes.get(name, 1.0) for name in clusters],
        strategy=strategy,
        seed=seed,
        floor=floors,
        ceiling=ceilings,
        task_weights=[task_weights.get(name, 1.0) for name in metrics],
    )
    search.tell(table.weights[:, [table.clusters.index(name) for name in clusters]], sign * values)
    choice = search.select() if best or (scored and as_json) else None
    proposals = search.ask(0 if best else count)
    _print_reading(table, metrics, maximize, scored)

    if as_json:
        selection = choice and {
            "weights": _by_name(clusters, choice.weights),
            "expected": sign * choice.expected_loss,
            "measured": choice.measured,
            "reason": choice.reason,
        }
        mixtures = [_by_name(clusters, row) for row in proposals]
        answer = {"runs": len(table.ids), "scored": scored, "metrics": metrics, "best": selection, "next": mixtures}
        print(json.dumps(answer))
    elif best and choice:
        print(f"{choice.reason} Expected: {sign * choice.expected_loss:.6g}.", file=sys.stderr)
        _print_unmeasured_runs(table, ["best"], clusters, choice.weights[None])
    else:
        taken = set(table.ids)
        ids = [name for row in range(len(taken), 2 * len(taken) + count) if (name := f"run-{row + 1}") not in taken]
        _print_unmeasured_runs(table, ids[:count], clusters, proposals)


def _print_reading(table: "RunTable", metrics: list[str], maximize: bool, scored: int) -> None:
    """Says on standard error what each column was taken for."""
    from mixclimb.api.fields import listed

    unused = sorted({*table.left_out, *table.metrics} - set(metrics))
    parts = [
        f"{'Raising' if maximize else 'Lowering'} the mean of {', '.join(metrics)}.",
        f"{scored} of {len(table.ids)} runs have a score.",
        f"The clusters are {', '.join(sorted(table.clusters))}.",
    ]
    if unused:
        parts.append(f"Columns left out: {listed(unused)}.")
    if table.unfinished:
        parts.append(f"Runs that did not finish: {listed(sorted(table.ids[row] for row in table.unfinished))}.")
    print(escaped(" ".join(parts)), file=sys.stderr)


def _by_name(clusters: list[str], mixture: "Floats") -> dict[str, float]:
    return dict(zip(clusters, mixture.tolist(), strict=True))


def _print_unmeasured_runs(table: "RunTable", ids: list[str], clusters: list[str], mixtures: "Floats") -> None:
    """Prints rows in the one-CSV form, with the metrics left for the user to fill in. It always writes UTF-8."""
    import numpy as np

    from mixclimb.search.tables import RunTable, format_runs

    # The rows keep the table's columns, to be appended to it. Nobody knows yet how they will be trained.
    weights = mixtures[:, [clusters.index(name) for name in table.clusters]]
    notes = {column: [""] * len(ids) for column in table.notes}
    values = np.full((len(ids), len(table.metrics)), np.nan)
    typer.echo(format_runs(RunTable(ids, table.clusters, table.metrics, weights, values, notes)).encode(), nl=False)
