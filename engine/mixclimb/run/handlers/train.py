"""The steps of the built-in backend: they make, train and score a model."""

import math
from dataclasses import asdict
from pathlib import Path
from statistics import fmean

import pyarrow as pa
import pyarrow.parquet as pq

from mixclimb.corpus.tokenizer import Encoder
from mixclimb.devices import device_kind, open_device, release_devices, require_devices
from mixclimb.errors import DivergedError
from mixclimb.evaluate.scores import Measurement
from mixclimb.evaluate.scoring import Scorer
from mixclimb.run.resolve.precision import cpu_precision, on_accelerators
from mixclimb.run.runtime.corpus import load_examples
from mixclimb.run.runtime.disk import check_disk
from mixclimb.run.runtime.snapshots import Snapshots
from mixclimb.run.runtime.subprocesses import nodes_of
from mixclimb.run.runtime.training import LocalDraw, TrainingJob, launch
from mixclimb.run.runtime.workspace import Workspace
from mixclimb.steps.base import NoResults
from mixclimb.steps.decks import TOKENIZER, Draw
from mixclimb.steps.refs import Artifact, HubModel
from mixclimb.steps.train import (
    CHECKPOINT,
    CONFIG,
    EXAMPLE_SCORES,
    Adopt,
    Adopted,
    Anneal,
    Evaluate,
    Initialise,
    Inspect,
    Inspected,
    Measured,
    Pretrain,
    Trained,
)
from mixclimb.train.models import (
    adopt_model,
    balancing_weight_of,
    empty_model,
    parameters_in,
    size_of,
    write_preset,
    write_untrained,
)
from mixclimb.train.placing import place_for_scoring

# For each parameter, in float32. The nodes share the snapshot.
_WEIGHT_BYTES, _OPTIMISER_BYTES, _SNAPSHOT_BYTES = 4, 8, 12


def adopt(step: Adopt, workspace: Workspace) -> Adopted:
    model = step.model
    name, revision = (
        (model.name, model.revision) if isinstance(model, HubModel) else (str(workspace.fetch_listed(model)), None)
    )
    context, opens_prompts = adopt_model(name, revision, workspace.output(CHECKPOINT), workspace.output(TOKENIZER))
    return Adopted(context=context, opens_prompts=opens_prompts)


def inspect(step: Inspect, workspace: Workspace) -> Inspected:
    model = empty_model(workspace.fetch_folder({CONFIG: step.config}))
    return Inspected(size=size_of(model), balancing_weight=balancing_weight_of(model))


def initialise(step: Initialise, workspace: Workspace) -> NoResults:
    if isinstance(step.like, dict):
        write_untrained(workspace.fetch_folder(step.like), step.seed, workspace.output(CHECKPOINT))
    else:
        write_preset(step.like, step.context, workspace.fetch(step.tokenizer), step.seed, workspace.output(CHECKPOINT))
    return NoResults()


def pretrain(step: Pretrain, workspace: Workspace) -> Trained | None:
    base = workspace.temporary()
    write_preset(step.architecture, step.schedule.context, workspace.fetch(step.tokenizer), step.seed, base)
    return _train(step, base, None, workspace)


def anneal(step: Anneal, workspace: Workspace) -> Trained | None:
    return _train(step, workspace.fetch_folder(step.checkpoint), step.optimiser, workspace)


def evaluate(step: Evaluate, workspace: Workspace) -> Measured:
    usual = "bfloat16" if on_accelerators(step.accelerator) else "float32"
    device = open_device(accelerator=step.accelerator, precision=step.precision or usual)
    model = place_for_scoring(workspace.fetch_folder(step.checkpoint), device)
    workspace.device = device.name
    scorer = Scorer(model, Encoder(workspace.fetch(step.tokenizer)), step.context, step.opens_prompts)
    measurements, rows = [], []
    for task, examples in enumerate(step.examples):
        with device.in_bfloat16():
            scores = scorer.score(load_examples(workspace, examples))
        loss = math.fsum(score.bits for score in scores) / sum(score.bytes for score in scores)
        if not math.isfinite(loss):
            raise DivergedError(f"the model's loss on task {task} is {loss}")
        marks = [score.correct for score in scores if score.correct is not None]
        measurements.append(Measurement(loss=loss, accuracy=fmean(marks) if marks else None))
        rows += [{"task": task, **asdict(score)} for score in scores]
        workspace.progress((task + 1) / len(step.examples))
    pq.write_table(pa.Table.from_pylist(rows), workspace.output(EXAMPLE_SCORES))
    del model, scorer
    release_devices()
    return Measured(tasks=measurements)


def fetch_draws(draws: list[Draw], workspace: Workspace) -> list[LocalDraw]:
    return [LocalDraw(**dict(draw) | {"blocks": list(map(workspace.fetch, draw.blocks))}) for draw in draws]


def _train(step: Pretrain | Anneal, base: Path, optimiser: Artifact | None, workspace: Workspace) -> Trained | None:
    if step.compute.devices:
        require_devices(step.compute.devices)
    snapshots = Snapshots(workspace.store, step.id)
    snapshot = snapshots.latest()
    state = snapshot.files if snapshot else [optimiser] if optimiser else []
    accelerated = on_accelerators(step.compute.devices)
    run = TrainingJob(
        base=base,
        state=workspace.fetch_folder({Path(file.path).name: file for file in state}) if state else None,
        losses=snapshot.losses if snapshot else [],
        draws=fetch_draws(step.draws, workspace),
        schedule=step.schedule,
        seed=step.seed,
        compute=step.compute,
        precision=step.precision or ("bfloat16" if accelerated else cpu_precision(workspace.store)),
        micro_batch_tokens=step.micro_batch_tokens,
        balancing_weight=step.balancing_weight if isinstance(step, Anneal) else None,
        keep_optimiser=isinstance(step, Pretrain),
        scratch=workspace.scratch,
        outputs=workspace.outputs,
        store=workspace.store.root,
        step=step.id,
    )
    outputs = _WEIGHT_BYTES + (_OPTIMISER_BYTES if run.keep_optimiser else 0)
    needed = parameters_in(base) * (outputs + _SNAPSHOT_BYTES / nodes_of(step.compute))
    check_disk(workspace, needed, "training", "its checkpoints")
    workspace.device = f"{step.compute.devices} x {device_kind()}" if step.compute.devices else "cpu"
    workspace.when_published(snapshots.clear)
    try:
        return launch(run, workspace.progress)
    finally:
        release_devices()
