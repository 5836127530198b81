"""One training run of the built-in backend: in this process, or in each rank that torchrun starts."""

import json
import os
import sys
import time
from collections import Counter
from collections.abc import Iterator
from datetime import timedelta
from pathlib import Path

import numpy as np
import torch.distributed as dist

from mixclimb.api.fields import Record
from mixclimb.api.training import Compute, Precision
from mixclimb.devices import only_these_devices, open_device
from mixclimb.environment import SNAPSHOT_SECONDS_VARIABLE
from mixclimb.errors import DivergedError, RunError, StoppedError, UnavailableError
from mixclimb.mixture.batches import Batch, Prefix, mixed_batches
from mixclimb.run.runtime.snapshots import Snapshots
from mixclimb.run.runtime.subprocesses import LOG, node_rank, nodes_of, noticing_sigterm, run_program, torchrun
from mixclimb.run.runtime.workspace import Progress
from mixclimb.steps.train import CHECKPOINT, OPTIMISER, Trained
from mixclimb.store.store import Store
from mixclimb.train.loop import Trainer
from mixclimb.train.models import load_model, save_model
from mixclimb.train.schedule import Schedule, curve_of

_SNAPSHOT_SECONDS = 600
# The other ranks wait while the first uploads a snapshot.
_COLLECTIVE_TIMEOUT = timedelta(hours=1)
_PROGRESS, _RESULT = "mixclimb: done ", "result.json"
# A rank leaves its error's message in a file that has the name of the error's class.
_RANK_ERRORS = (StoppedError, DivergedError, UnavailableError, RunError)


class LocalDraw(Record):
    stream: int
    blocks: list[Path]
    rows: int


class TrainingJob(Record):
    """The settings of one training run, whose inputs are all on this node already."""

    base: Path
    state: Path | None
    losses: list[float]
    """The losses of the steps that an earlier attempt took."""
    draws: list[LocalDraw]
    schedule: Schedule
    seed: int
    compute: Compute
    precision: Precision | None = None
    micro_batch_rows: int
    keep_optimiser: bool
    scratch: Path
    outputs: Path
    store: str
    step: str


def batches_of(draws: list[LocalDraw], schedule: Schedule, seed: int) -> Iterator[Batch]:
    """Yields the run's batches, mixed from the token blocks on disk."""
    prefixes = [
        Prefix(draw.stream, [np.load(block, mmap_mode="r") for block in draw.blocks], draw.rows) for draw in draws
    ]
    return mixed_batches(prefixes, schedule.context, schedule.batch_rows, seed)


def launch(run: TrainingJob, progress: Progress) -> Trained | None:
    """Trains in this process or, with several ranks, under torchrun. Only the first node returns a result."""
    if (run.compute.devices or 1) * nodes_of(run.compute) == 1:
        return _train(run, progress)

    def read(line: str) -> None:
        if line.startswith(_PROGRESS):
            progress(**json.loads(line.removeprefix(_PROGRESS)))

    path = run.scratch / "run.json"
    path.write_text(run.model_dump_json())
    command = [*torchrun(run.compute, "mixclimb.run.runtime.training"), str(path)]
    devices = only_these_devices(run.compute.devices) if run.compute.devices else {}
    try:
        run_program("torchrun", command, run.scratch, devices, run.outputs / LOG, read)
    except RunError:
        for kind in _RANK_ERRORS:
            if (path := run.scratch / kind.__name__).exists():
                raise kind(path.read_text()) from None
        raise
    return None if node_rank() else Trained.model_validate_json((run.scratch / _RESULT).read_bytes())


def _train(run: TrainingJob, progress: Progress, rank: int = 0, local_rank: int = 0) -> Trained | None:
    schedule, losses, rows = run.schedule, list(run.losses), Counter[int]()
    device = open_device(accelerator=bool(run.compute.devices), rank=local_rank, precision=run.precision)
    model = load_model(run.base)
    trainer = Trainer(model, device, schedule, run.micro_batch_rows)
    snapshots = Snapshots(Store(run.store), run.step)
    if run.state:
        trainer.load_state(run.state)
    steps_of_first_rank = trainer.summed(len(losses) if rank == 0 else 0)
    if trainer.summed(len(losses) != steps_of_first_rank):
        raise RunError("the nodes found different snapshots, since another attempt was still writing them")

    interval, saved = float(os.environ.get(SNAPSHOT_SECONDS_VARIABLE, _SNAPSHOT_SECONDS)), time.monotonic()
    with noticing_sigterm() as told:
        for number, batch in zip(range(schedule.steps), batches_of(run.draws, schedule, run.seed), strict=True):
            rows.update(batch.streams)
            if number < len(losses):
                continue
            began = time.monotonic()
            losses.append(trainer.step(number, batch.tokens))
            speed = schedule.batch_rows * schedule.context / (time.monotonic() - began)
            progress(len(losses) / schedule.steps, loss=losses[-1], tokens_per_second=speed)
            stopping = trainer.summed(told.is_set()) > 0
            if rank == 0 and (stopping or time.monotonic() - saved > interval):
                trainer.save_state(state := run.scratch / "snapshot.safetensors", weights=True)
                snapshots.save(state, losses)
                saved = time.monotonic()
            if stopping:
                # A rank that ended first would have torchrun kill the one that is saving.
                trainer.summed(0)
                raise StoppedError(f"it was told to stop, and will go on from step {len(losses)} of {schedule.steps}")
    if rank:
        return None
    save_model(model, run.base, run.outputs / CHECKPOINT)
    if run.keep_optimiser:
        trainer.save_state(run.outputs / OPTIMISER, weights=False)
    return Trained(
        tokens=rows.total() * schedule.context,
        streams={stream: count * schedule.context for stream, count in sorted(rows.items())},
        curve=curve_of(losses),
    )


def _run_rank(run: TrainingJob) -> None:
    rank, local_rank = int(os.environ["RANK"]), int(os.environ["LOCAL_RANK"])
    device = open_device(accelerator=bool(run.compute.devices), rank=local_rank)
    dist.init_process_group(device.collectives, timeout=_COLLECTIVE_TIMEOUT)

    def progress(share: float, **gauges: float) -> None:
        if local_rank == 0:
            sys.stdout.write(f"{_PROGRESS}{json.dumps({'share': share} | gauges)}\n")

    try:
        if trained := _train(run, progress, rank, local_rank):
            (run.scratch / _RESULT).write_text(trained.model_dump_json())
    except RunError as error:
        (run.scratch / type(error).__name__).write_text(str(error))
        sys.exit(1)
    dist.barrier()
    dist.destroy_process_group()


if __name__ == "__main__":
    _run_rank(TrainingJob.model_validate_json(Path(sys.argv[-1]).read_bytes()))
