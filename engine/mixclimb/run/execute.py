"""Runs one step and publishes its manifest. Local workers and Jobs both come through here."""

import logging
import os
import platform
import time
import traceback
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from importlib import import_module
from importlib.metadata import version
from typing import Any

from mixclimb.environment import without_secrets
from mixclimb.errors import BadInputError, RunError
from mixclimb.run.runtime.subprocesses import LOG
from mixclimb.run.runtime.without_npu import hide_torch_npu
from mixclimb.run.runtime.workspace import Progress, Workspace
from mixclimb.scratch import scratch_folder
from mixclimb.steps.base import Order, Step
from mixclimb.steps.kinds import KINDS
from mixclimb.steps.train import CHECKPOINT, TrainingStep
from mixclimb.store import paths
from mixclimb.store.records import Manifest
from mixclimb.store.store import Store

log = logging.getLogger(__name__)


def handler_of(kind: type[Step[Any]]) -> Any:
    """Finds the function that runs a kind of step. It is imported on first use, since torch alone takes seconds."""
    subject = kind.__module__.rpartition(".")[2]
    return getattr(import_module(f"mixclimb.run.handlers.{subject}"), kind.__name__.lower())


def execute(order: Order, store: Store, progress: Progress, after: str | None = None) -> Manifest | None:
    """Runs a step, uploads its outputs and publishes its manifest. Of several nodes, all but the first return None.

    `after` names the step in whose Job it runs, if it has none of its own.
    """
    os.environ["HF_HUB_DISABLE_PROGRESS_BARS"] = "1"
    if not order.devices:
        hide_torch_npu()
    step = order.step(KINDS)
    handler = handler_of(type(step))
    # Not the executor's name for the attempt: a Job may start its program twice, and the two must not share files.
    attempt = uuid.uuid4().hex[:12]
    started, clock = datetime.now(UTC), time.monotonic()
    with scratch_folder() as scratch:
        workspace = Workspace(store, paths.ATTEMPT.format(step=step.id, attempt=attempt), scratch, progress)
        with _keeping_the_log(step, workspace):
            results = handler(step, workspace)
        if results is None:
            return None
        for path in sorted(path for path in workspace.outputs.rglob("*") if path.is_file()):
            workspace.ship(path.relative_to(workspace.outputs).as_posix())
    manifest = Manifest(
        step=step.id,
        attempt=attempt,
        files=workspace.shipped,
        results=results.model_dump(mode="json"),
        started=started,
        seconds=time.monotonic() - clock,
        device=f"{workspace.device} ({platform.machine()})",
        devices=order.devices,
        engine=version("mixclimb"),
        after=after,
    )
    store.publish(manifest)
    for tidy in workspace.tidying:
        tidy()
    return manifest


def execute_and_score(order: Order, store: Store, progress: Progress) -> Manifest | None:
    """Runs a step unless it has a result, and then the scoring steps that it carries, on the devices that it has.

    The step's own result is published first. A scoring step that fails here stays wanted, and gets a Job of its own.
    """
    manifest, step = store.manifest(order.id) or execute(order, store, progress), order.step(KINDS)
    if manifest is None or not isinstance(step, TrainingStep):
        return manifest

    def still_working(share: float, **gauges: float) -> None:
        progress(1.0)

    checkpoint = step.done(manifest).files_under(CHECKPOINT)
    try:
        for carried in step.then:
            scoring = carried.step(KINDS).changed(checkpoint=checkpoint)
            if store.manifest(scoring.id) is None:
                log.info(f"the checkpoint is stored, and step {scoring.id} now scores it")
                progress(1.0)
                execute(Order.of(scoring, carried.devices), store, still_working, after=step.id)
    except Exception as error:
        log.warning(without_secrets(f"the scoring is left to a Job of its own: {type(error).__name__}: {error}"))
    return manifest


@contextmanager
def _keeping_the_log(step: Step[Any], workspace: Workspace) -> Iterator[None]:
    """Stores what a step's programs printed if the step fails, and says where in the first line of the error."""
    try:
        yield
    except Exception as error:
        expected = isinstance(error, RunError | BadInputError)
        with suppress(RunError, BadInputError, OSError):  # The step's own error matters more than a full disk's.
            # On one device the built-in trainer is no other program, so its traceback is all the output that it has.
            if isinstance(step, TrainingStep) and not expected:
                with workspace.output(LOG).open("a", encoding="utf-8") as file:
                    file.write(without_secrets(traceback.format_exc()))
            if (path := workspace.outputs / LOG).exists() and path.stat().st_size:
                workspace.ship(LOG)
                if expected:
                    cause, newline, quoted = str(error).partition("\n")
                    uri = workspace.store.uri(f"{workspace.folder}/{LOG}")
                    error.args = (f"{cause.removesuffix(':')}; its output is in {uri}{newline}{quoted}",)
        raise
