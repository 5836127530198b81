"""The steps that train or score a model."""

import math
from collections import Counter
from collections.abc import Iterator
from dataclasses import asdict
from statistics import fmean

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from mixclimb.arrays import Integers
from mixclimb.corpus.tokenizer import Encoder
from mixclimb.errors import RunError
from mixclimb.evaluate.likelihood import score_examples
from mixclimb.evaluate.scores import Measurement
from mixclimb.mixture.batches import Batch, Prefix, mixed_batches
from mixclimb.plan.data_steps import TOKENIZER
from mixclimb.plan.model_steps import CHECKPOINT, OPTIMISER, Anneal, Evaluate, Measured, Pretrain, Trained
from mixclimb.run.handlers.reading import load_examples
from mixclimb.run.workspace import Workspace
from mixclimb.train.loop import Trainer
from mixclimb.train.models import load_model, new_model, save_model

_CURVE_POINTS = 50
_EXAMPLE_SCORES = "examples.parquet"


def pretrain(step: Pretrain, workspace: Workspace) -> Trained:
    tokenizer = workspace.fetch(step.tokenizer)
    model = new_model(step.architecture, step.schedule.context, Encoder(tokenizer), step.seed)
    trainer = Trainer(model)
    trained = _train(trainer, step, workspace)
    save_model(model, tokenizer, workspace.output(CHECKPOINT))
    trainer.save_optimiser(workspace.output(OPTIMISER))
    return trained


def anneal(step: Anneal, workspace: Workspace) -> Trained:
    base = workspace.fetch_folder(step.checkpoint)
    trainer = Trainer(model := load_model(base))
    trainer.load_optimiser(workspace.fetch(step.optimiser))
    trained = _train(trainer, step, workspace)
    save_model(model, base / TOKENIZER, workspace.output(CHECKPOINT))
    return trained


def evaluate(step: Evaluate, workspace: Workspace) -> Measured:
    folder = workspace.fetch_folder(step.checkpoint)
    model, encoder = load_model(folder), Encoder(folder / TOKENIZER)
    measurements, rows = [], []
    for task, examples in enumerate(step.examples):
        scores = score_examples(model, encoder, load_examples(workspace, examples), step.context)
        loss = math.fsum(score.bits for score in scores) / sum(score.bytes for score in scores)
        if not math.isfinite(loss):
            raise RunError(f"the model's loss on task {task} is {loss}")
        marks = [score.correct for score in scores if score.correct is not None]
        measurements.append(Measurement(loss=loss, accuracy=fmean(marks) if marks else None))
        rows += [{"task": task, **asdict(score)} for score in scores]
        workspace.progress((task + 1) / len(step.examples))
    pq.write_table(pa.Table.from_pylist(rows), workspace.output(_EXAMPLE_SCORES))
    return Measured(tasks=measurements)


def training_batches(step: Pretrain | Anneal, workspace: Workspace) -> Iterator[Batch]:
    prefixes = [
        Prefix(draw.stream, [np.load(workspace.fetch(block), mmap_mode="r") for block in draw.blocks], draw.rows)
        for draw in step.draws
    ]
    return mixed_batches(prefixes, step.schedule.context, step.schedule.batch_rows, step.seed)


def _train(trainer: Trainer, step: Pretrain | Anneal, workspace: Workspace) -> Trained:
    schedule, losses, rows = step.schedule, [], Counter[int]()

    def counted_batches() -> Iterator[Integers]:
        for batch in training_batches(step, workspace):
            rows.update(batch.streams)
            yield batch.tokens

    for loss in trainer.train(counted_batches(), schedule):
        losses.append(loss)
        workspace.progress(len(losses) / schedule.steps)
    return Trained(
        tokens=rows.total() * schedule.context,
        streams={stream: count * schedule.context for stream, count in sorted(rows.items())},
        curve=[float(stretch.mean()) for stretch in np.array_split(losses, min(_CURVE_POINTS, len(losses)))],
    )
