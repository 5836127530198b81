"""`mixclimb suggest`: the search, for people who train with their own tools."""

import json
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from mixclimb.errors import BadInputError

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
        typer.Option(metavar="NAME[=WEIGHT]", help="A column to optimise; repeat for more. Default: every loss."),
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
    from mixclimb.search.options import amounts, chosen_metrics, for_each_cluster
    from mixclimb.search.tables import RunTable, read_runs

    sizes = amounts([] if shares is None else shares.split(","), "--shares")
    task_weights = amounts(metric or [], "--metric", 1.0)
    if tables:
        table = read_runs(tables, list(sizes) or None, list(task_weights) or None)
    elif sizes:
        names = list(task_weights) or ["loss"]
        table = RunTable([], list(sizes), names, np.empty((0, len(sizes))), np.empty((0, len(names))))
    else:
        raise BadInputError("give a table of runs or, to get the first mixtures, --shares NAME=SIZE,NAME=SIZE,...")
    metrics = chosen_metrics(table, named=bool(task_weights), maximize=maximize)
    sign, values = -1 if maximize else 1, table.values[:, [table.metrics.index(name) for name in metrics]]
    scored = int(np.isfinite(values).any(axis=1).sum())

    search = Search(
        list(sizes.values()) or np.ones(len(table.clusters)),
        strategy=strategy,
        seed=seed,
        floor=for_each_cluster(floor, table.clusters, "--floor", 0.0),
        ceiling=for_each_cluster(ceiling, table.clusters, "--ceiling", 1.0),
        task_weights=list(task_weights.values()) or None,
    )
    search.tell(table.weights, sign * values)
    goal = f"{'Raising' if maximize else 'Lowering'} the mean of {', '.join(metrics)}"
    print(f"{goal}. {scored} of {len(table.ids)} runs have a score.", file=sys.stderr)
    choice = search.select() if best or (scored and as_json) else None
    proposals = search.ask(0 if best else count)

    if as_json:
        selection = choice and {
            "weights": _by_name(table, choice.weights),
            "expected": sign * choice.expected_loss,
            "measured": choice.measured,
            "reason": choice.reason,
        }
        mixtures = [_by_name(table, row) for row in proposals]
        print(
            json.dumps(
                {"runs": len(table.ids), "scored": scored, "metrics": metrics, "best": selection, "next": mixtures}
            )
        )
    elif best and choice:
        print(f"{choice.reason} Expected: {sign * choice.expected_loss:.6g}.", file=sys.stderr)
        _print_unmeasured_runs(table, ["best"], choice.weights[None])
    else:
        taken = set(table.ids)
        ids = [name for row in range(len(taken), 2 * len(taken) + count) if (name := f"run-{row + 1}") not in taken]
        _print_unmeasured_runs(table, ids[:count], proposals)


def _by_name(table: "RunTable", mixture: "Floats") -> dict[str, float]:
    return dict(zip(table.clusters, mixture.tolist(), strict=True))


def _print_unmeasured_runs(table: "RunTable", ids: list[str], mixtures: "Floats") -> None:
    """Rows in the one-CSV form, with the metrics left for the user to fill in. In UTF-8, whatever the locale."""
    import numpy as np

    from mixclimb.search.tables import RunTable, format_runs

    notes = {column: cells[:1] * len(ids) for column, cells in table.notes.items()}
    values = np.full((len(ids), len(table.metrics)), np.nan)
    typer.echo(format_runs(RunTable(ids, table.clusters, table.metrics, mixtures, values, notes)).encode(), nl=False)
