"""`mixclimb run`."""

import json
import os
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from mixclimb.errors import BadInputError, blaming

if TYPE_CHECKING:
    from mixclimb.api.controls import Redoable

DEFAULT_STORE = ".mixclimb"
StoreOption = Annotated[str, typer.Option(metavar="URI", help="A folder, s3://bucket/prefix or obs://bucket/prefix.")]
JsonOption = Annotated[bool, typer.Option("--json", help="Print the result as one JSON object.")]
FileArgument = Annotated[Path, typer.Argument(help="A YAML file with one resource, or several.")]
RedoOption = Annotated[
    list[str] | None,
    typer.Option(
        metavar="STAGE",
        help="Do a stage again: read, cluster, decks, bases, search, arms, export, translate or filter.",
    ),
]
FreshOption = Annotated[bool, typer.Option("--fresh", help="Reuse nothing. What is stored stays, for other names.")]


def run(
    file: FileArgument,
    store: StoreOption = DEFAULT_STORE,
    as_json: JsonOption = False,
    workers: Annotated[int | None, typer.Option(min=1, help="Steps at once. The default fills all cores.")] = None,
    threads: Annotated[int, typer.Option(min=1, help="Threads for each step.")] = 1,
    redo: RedoOption = None,
    fresh: FreshOption = False,
) -> None:
    """Runs a file's resources here, in order. Run it again to resume, or after an edit: finished steps are reused."""
    from mixclimb.api.load import load_resources
    from mixclimb.cli.progress import showing_progress
    from mixclimb.cli.summary import print_summary
    from mixclimb.run.local import LocalExecutor
    from mixclimb.run.resources import LocalPlanner
    from mixclimb.store.store import Store

    resources, opened, stages = load_resources(file), Store(store), stages_to_redo(redo, fresh)
    results: list[dict[str, Any]] = []
    for resource in resources:
        title = f"{resource.kind} {resource.metadata.name}"
        if len(resources) > 1:
            print(f"\n{title}", file=sys.stderr if as_json else sys.stdout, flush=True)
        try:
            with blaming(f"{file}: {title}" if len(resources) > 1 else str(file)):
                planner = LocalPlanner(resource, opened, file.absolute().parent, stages)
                with showing_progress() as observe:
                    executor = LocalExecutor(planner, workers or max(1, _cores() // threads), threads, observe)
                    plan = executor.run()
        except KeyboardInterrupt:
            how = "the command without --redo or --fresh" if stages else "the same command"
            print(f"Stopped. Finished steps are kept: run {how} to resume.", file=sys.stderr)
            raise typer.Exit(130) from None
        assert plan.outcome is not None
        steps = {"ran": len(executor.ran), "reused": len(plan.finished.keys() - executor.ran)}
        about = {"phase": "Succeeded", "kind": resource.kind, "name": resource.metadata.name, "steps": steps}
        results.append(about | plan.outcome.model_dump(mode="json"))
        if not as_json:
            print_summary(plan.outcome, **steps)
    if as_json:
        steps = {count: sum(result["steps"][count] for result in results) for count in ("ran", "reused")}
        print(
            json.dumps(
                results[0] if len(results) == 1 else {"phase": "Succeeded", "steps": steps, "resources": results}
            )
        )


def stages_to_redo(names: list[str] | None, fresh: bool) -> "list[Redoable]":
    from typing import get_args

    from mixclimb.api.controls import Redoable

    known: tuple[Redoable, ...] = get_args(Redoable)
    if unknown := [name for name in names or [] if name not in known]:
        raise BadInputError(f"--redo: there is no stage {unknown[0]!r}; the stages are {', '.join(known[1:])}")
    return [stage for stage in known if stage in (names or []) or (fresh and stage == "all")]


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
