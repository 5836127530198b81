"""Runs one step and publishes its manifest. Local workers and Jobs both come through here."""

import os
import platform
import time
import uuid
from datetime import UTC, datetime
from importlib import import_module
from importlib.metadata import version
from typing import Any

from mixclimb.run.runtime.workspace import Progress, Workspace
from mixclimb.scratch import scratch_folder
from mixclimb.steps.base import Order, Step
from mixclimb.steps.kinds import KINDS
from mixclimb.store import paths
from mixclimb.store.records import Manifest
from mixclimb.store.store import Store


def handler_of(kind: type[Step[Any]]) -> Any:
    """Finds the function that runs a kind of step. It is imported on first use, since torch alone takes seconds."""
    subject = kind.__module__.rpartition(".")[2]
    return getattr(import_module(f"mixclimb.run.handlers.{subject}"), kind.__name__.lower())


def execute(order: Order, store: Store, progress: Progress) -> Manifest | None:
    """Runs a step, uploads its outputs and publishes its manifest. Of several nodes, all but the first return None."""
    os.environ["HF_HUB_DISABLE_PROGRESS_BARS"] = "1"
    step = order.step(KINDS)
    handler = handler_of(type(step))
    # Not the executor's name for the attempt: a Job may start its program twice, and the two must not share files.
    attempt = uuid.uuid4().hex[:12]
    started, clock = datetime.now(UTC), time.monotonic()
    with scratch_folder() as scratch:
        workspace = Workspace(store, paths.ATTEMPT.format(step=step.id, attempt=attempt), scratch, progress)
        if (results := handler(step, workspace)) is None:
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
    )
    store.publish(manifest)
    for tidy in workspace.tidying:
        tidy()
    return manifest
