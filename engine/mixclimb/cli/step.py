"""`mixclimb step`: what a Job runs."""

import json
import logging
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from mixclimb.environment import HEARTBEAT_SECONDS, HUNG_SECONDS_VARIABLE, NODE_RANK_VARIABLE
from mixclimb.errors import EXIT_CODES, BadInputError, RunError

if TYPE_CHECKING:
    from mixclimb.run.runtime.workspace import Progress
    from mixclimb.store.store import Store

# Kubernetes keeps the last 4,096 bytes of a longer message, and the cause is at the start.
_MESSAGE_BYTES = 2000


def step(
    step_id: str,
    store: Annotated[str, typer.Option()],
    message_file: Annotated[Path, typer.Option(help="Where the cause of a failure is written.")],
) -> None:
    """Runs one step that the operator has put in the store."""
    from mixclimb.run.runtime.watchdog import Watchdog

    def report(result: str, message: str) -> None:
        message_file.write_bytes(message.encode(errors="replace")[:_MESSAGE_BYTES])
        _log(step_id, "error", message, result=result)

    # Before the heavy imports, which can hang in a driver, and which the watching process does not need.
    watchdog = Watchdog(float(os.environ.pop(HUNG_SECONDS_VARIABLE, "0")), store, step_id)
    watchdog.start(lambda message: report("hung", message))

    from mixclimb.run.execute import execute_and_score
    from mixclimb.run.results import result_of
    from mixclimb.steps.base import Order
    from mixclimb.store import paths
    from mixclimb.store.store import Store

    # A container's first process ignores the signals that it has no handler for.
    signal.signal(signal.SIGTERM, lambda number, frame: sys.exit(128 + number))
    try:
        opened = Store(store)
        if (order := opened.load(paths.ORDER.format(step=step_id), Order)) is None:
            raise RunError(f"the store {store} has no order for step {step_id}")
        watchdog.begin(order)
        with _logging(step_id), _heartbeats(opened, step_id, watchdog.note_progress) as progress:
            manifest = execute_and_score(order, opened, progress)
    except Exception as error:
        result = result_of(error)
        report(result.kind, result.message)
        raise typer.Exit(EXIT_CODES.get(result.kind, 1)) from None
    if manifest:
        _log(step_id, "info", "finished", seconds=round(manifest.seconds, 1), files=opened.uri(manifest.folder))


@contextmanager
def _heartbeats(store: "Store", step_id: str, also: Callable[[float], None]) -> Iterator["Progress"]:
    """Tells the log and the operator how far the step is, from a thread, so that a slow bucket holds up no device."""
    from mixclimb.steps.base import Heartbeat
    from mixclimb.steps.kinds import kind_of
    from mixclimb.store import paths

    latest, changed, ended = dict[str, float](), threading.Event(), threading.Event()

    def progress(share: float, **gauges: float) -> None:
        latest.update(gauges, share=share)
        changed.set()
        also(share)

    def beat() -> None:
        # Only news is told, since the watchdog takes any output for a sign of life.
        while changed.wait() and not ended.is_set():
            changed.clear()
            _log(step_id, "info", f"{latest['share']:.0%} done", **latest)
            if kind_of(step_id).reports_progress and os.environ.get(NODE_RANK_VARIABLE, "0") == "0":
                with suppress(RunError, BadInputError):  # The step itself will meet a bucket that is really gone.
                    heartbeat = Heartbeat.model_validate(latest | {"written": datetime.now(UTC)})
                    store.save(paths.HEARTBEAT.format(step=step_id), heartbeat)
            ended.wait(HEARTBEAT_SECONDS)

    threading.Thread(target=beat, daemon=True).start()
    try:
        yield progress
    finally:
        ended.set()
        changed.set()


@contextmanager
def _logging(step_id: str) -> Iterator[None]:
    """Puts what the step logs, such as each line that a trainer prints, in the pod's log."""

    class Lines(logging.Handler):
        def emit(self, record: logging.LogRecord) -> None:
            _log(step_id, record.levelname.lower(), record.getMessage(), **getattr(record, "fields", {}))

    logger, handler = logging.getLogger("mixclimb.run"), Lines()
    logger.setLevel(logging.INFO)
    logger.addHandler(handler)
    try:
        yield
    finally:
        logger.removeHandler(handler)


def _log(step_id: str, level: str, message: str, **fields: object) -> None:
    line = {"time": f"{datetime.now(UTC):%Y-%m-%dT%H:%M:%SZ}", "level": level, "step": step_id, "message": message}
    # In one write, since two threads log.
    sys.stderr.write(json.dumps(line | fields) + "\n")
