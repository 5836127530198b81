"""`mixclimb run`."""

import json
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated, Any

import typer

from mixclimb.cli import options
from mixclimb.cli.options import DEFAULT_STORE, FileArgument, FreshOption, JsonOption, RedoOption, StoreOption
from mixclimb.environment import cores
from mixclimb.errors import blaming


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
    from mixclimb.api.load import load_resources, place_of
    from mixclimb.cli.progress import showing_progress
    from mixclimb.cli.summary import print_summary
    from mixclimb.run.local import LocalExecutor, LocalPlanner
    from mixclimb.store.store import Store

    resources, opened = load_resources(file), Store(store)
    stages = options.stages_to_redo(redo, fresh, resources)
    results: list[dict[str, Any]] = []
    for resource in resources:
        if len(resources) > 1:
            print(f"\n{resource.title}", file=sys.stderr if as_json else sys.stdout, flush=True)
        try:
            with _stopping_on_signals(), blaming(place_of(resource, file, resources)):
                planner = LocalPlanner(resource, opened, file.absolute().parent, stages)
                with showing_progress() as observe:
                    executor = LocalExecutor(planner, workers or max(1, cores() // threads), threads, observe)
                    plan = executor.run()
        except KeyboardInterrupt as stop:
            how = "the command without --redo or --fresh" if stages else "the same command"
            print(f"Stopped. Finished steps are kept: run {how} to resume.", file=sys.stderr)
            raise typer.Exit(128 + (stop.args[0] if stop.args else signal.SIGINT)) from None
        assert plan.outcome is not None
        steps = {"ran": len(executor.ran), "reused": len(plan.finished.keys() - executor.ran)}
        about = {"phase": "Succeeded", "kind": resource.kind, "name": resource.metadata.name, "steps": steps}
        results.append(about | plan.outcome.model_dump(mode="json"))
        if not as_json:
            print_summary(plan.outcome, **steps)
    if as_json:
        steps = {count: sum(result["steps"][count] for result in results) for count in ("ran", "reused")}
        together = {"phase": "Succeeded", "steps": steps, "resources": results}
        print(json.dumps(results[0] if len(results) == 1 else together))


@contextmanager
def _stopping_on_signals() -> Iterator[None]:
    """Turns SIGTERM and SIGHUP into a KeyboardInterrupt that carries the signal's number."""
    # Under nohup, SIGHUP stays ignored.
    heeded = [number for number in (signal.SIGTERM, signal.SIGHUP) if signal.getsignal(number) == signal.SIG_DFL]

    def handle_with(handler: Any) -> None:
        for number in heeded:
            signal.signal(number, handler)

    def stop(number: int, frame: object) -> None:
        # Shells and `timeout` send theirs twice, and the second must not cut the snapshots short.
        handle_with(signal.SIG_IGN)
        raise KeyboardInterrupt(number)

    handle_with(stop)
    try:
        yield
    finally:
        handle_with(signal.SIG_DFL)
