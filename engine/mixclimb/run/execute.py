"""Runs one step and publishes its manifest. Local workers and Jobs both come through here."""

import os
import platform
import tempfile
import time
import uuid
from datetime import UTC, datetime
from importlib import import_module
from importlib.metadata import version
from pathlib import Path
from typing import Any

from mixclimb.plan import data_steps, model_steps, translation_steps
from mixclimb.plan.step import Order, Step
from mixclimb.run.workspace import Progress, Workspace
from mixclimb.store.records import Manifest, attempt_folder
from mixclimb.store.store import Store

# A step's handler has the name of its kind. It is imported on first use, since torch alone takes seconds.
_HANDLER_MODULES: dict[type[Step[Any]], str] = {
    data_steps.Resolve: "reading",
    data_steps.Scan: "reading",
    data_steps.Split: "reading",
    data_steps.Screen: "reading",
    data_steps.Embed: "embedding",
    data_steps.Affinity: "embedding",
    data_steps.Fit: "clustering",
    data_steps.Assign: "clustering",
    data_steps.Label: "clustering",
    data_steps.Merge: "clustering",
    data_steps.Domains: "clustering",
    data_steps.Census: "describing",
    data_steps.Kinship: "describing",
    data_steps.Tokenizer: "tokenising",
    data_steps.Decks: "tokenising",
    data_steps.Export: "exporting",
    data_steps.Deliver: "exporting",
    model_steps.Adopt: "models",
    model_steps.Initialise: "models",
    model_steps.Pretrain: "models",
    model_steps.Anneal: "models",
    model_steps.Evaluate: "models",
    model_steps.Convert: "backends",
    model_steps.Receive: "backends",
    model_steps.Outsource: "backends",
    model_steps.Benchmark: "backends",
    model_steps.Propose: "deciding",
    model_steps.Select: "deciding",
    model_steps.Judge: "deciding",
    model_steps.Tabulate: "deciding",
    translation_steps.Quantise: "translating",
    translation_steps.Calibrate: "translating",
    translation_steps.Translate: "translating",
    translation_steps.Shortlist: "filtering",
    translation_steps.Gather: "filtering",
    translation_steps.Grade: "filtering",
    translation_steps.Imitate: "filtering",
    translation_steps.Score: "filtering",
    translation_steps.Sieve: "filtering",
    translation_steps.Assemble: "assembling",
}


def execute(order: Order, store: Store, progress: Progress) -> Manifest | None:
    """Of the nodes that train together, only the first publishes."""
    os.environ["HF_HUB_DISABLE_PROGRESS_BARS"] = "1"
    step = order.step(list(_HANDLER_MODULES))
    handler = getattr(import_module(f"mixclimb.run.handlers.{_HANDLER_MODULES[type(step)]}"), step.kind)
    # Not the executor's name for the attempt: a Job may start its program twice, and the two must not share files.
    attempt = uuid.uuid4().hex[:12]
    started, clock = datetime.now(UTC), time.monotonic()
    with tempfile.TemporaryDirectory(prefix="mixclimb-") as scratch:
        workspace = Workspace(store, attempt_folder(step.id, attempt), Path(scratch), progress)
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
