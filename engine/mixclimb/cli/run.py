"""`mixclimb run`."""

import json
import os
import sys
from pathlib import Path
from typing import Annotated

import typer

from mixclimb.errors import BadInputError, blaming

DEFAULT_STORE = ".mixclimb"
StoreOption = Annotated[str, typer.Option(metavar="URI", help="A folder, s3://bucket/prefix or obs://bucket/prefix.")]
JsonOption = Annotated[bool, typer.Option("--json", help="Print the result as one JSON object.")]


def run(
    file: Annotated[Path, typer.Argument(help="A YAML file that holds one resource.")],
    store: StoreOption = DEFAULT_STORE,
    as_json: JsonOption = False,
    workers: Annotated[int | None, typer.Option(min=1, help="Steps at once. The default fills all cores.")] = None,
    threads: Annotated[int, typer.Option(min=1, help="Threads for each step.")] = 1,
) -> None:
    """Runs a resource on this machine. Run it again to resume, or after an edit: finished steps are reused."""
    from mixclimb.api.load import load_resources
    from mixclimb.cli.progress import showing_progress
    from mixclimb.cli.summary import print_summary
    from mixclimb.run.local import LocalExecutor
    from mixclimb.run.resources import planner_of
    from mixclimb.store.store import Store

    resource, *others = load_resources(file)
    if others:
        raise BadInputError(f"{file}: it holds {1 + len(others)} resources, and run takes one at a time")
    opened = Store(store)
    with blaming(str(file)):
        planner = planner_of(resource, opened, file.absolute().parent)
    try:
        with blaming(str(file)), showing_progress() as observe:
            executor = LocalExecutor(opened, planner, workers or max(1, _cores() // threads), threads, observe)
            plan = executor.run()
    except KeyboardInterrupt:
        print("Stopped. Finished steps are kept: run the same command to resume.", file=sys.stderr)
        raise typer.Exit(130) from None

    assert plan.outcome is not None
    steps = {"ran": len(executor.ran), "reused": len(plan.finished.keys() - executor.ran)}
    if as_json:
        print(json.dumps({"phase": "Succeeded", "steps": steps} | plan.outcome.model_dump(mode="json")))
    else:
        print_summary(plan.outcome, **steps)


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
