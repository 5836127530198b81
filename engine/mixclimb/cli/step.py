"""`mixclimb step`: what a Job runs."""

import signal
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Annotated

import typer

from mixclimb.errors import BAD_INPUT_EXIT_CODE, STOPPED_EXIT_CODE, RunError

# Kubernetes keeps the last 4,096 bytes of a longer message, and the cause is at the start.
_MESSAGE_BYTES = 2000
_EXIT_CODES = {"bad-input": BAD_INPUT_EXIT_CODE, "interrupted": STOPPED_EXIT_CODE}


def step(
    step_id: str,
    store: Annotated[str, typer.Option()],
    message_file: Annotated[Path, typer.Option(help="Where the cause of a failure is written.")],
) -> None:
    """Runs one step that the operator has put in the store."""
    from mixclimb.plan.step import Order, order_path
    from mixclimb.run.execute import execute
    from mixclimb.run.worker import ending_of
    from mixclimb.store.store import Store

    # A container's first process ignores the signals that it has no handler for.
    signal.signal(signal.SIGTERM, lambda number, frame: sys.exit(128 + number))
    try:
        opened = Store(store)
        if (order := opened.load(order_path(step_id), Order)) is None:
            raise RunError(f"the store {store} has no order for step {step_id}")
        manifest = opened.manifest(step_id) or execute(order, opened, _log_tenths())
    except Exception as error:
        ending = ending_of(error)
        message_file.write_bytes(ending.message.encode(errors="replace")[:_MESSAGE_BYTES])
        print(f"error: {ending.message}", file=sys.stderr)
        raise typer.Exit(_EXIT_CODES.get(ending.result, 1)) from None
    if manifest:
        print(
            f"{step_id} took {manifest.seconds:.1f} s; its files are in {opened.uri(manifest.folder)}", file=sys.stderr
        )


def _log_tenths() -> Callable[[float], None]:
    logged = 0

    def log(share: float) -> None:
        nonlocal logged
        if int(share * 10) > logged:
            logged = int(share * 10)
            print(f"{share:.0%} done", file=sys.stderr)

    return log
