"""One training run of the built-in backend: in this process, or in each rank that torchrun starts."""

import json
import os
import secrets
import shutil
import sys
import time
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from datetime import timedelta
from pathlib import Path

import torch
import torch.distributed as dist

from mixclimb.api.fields import Record
from mixclimb.api.training import Compute, Precision
from mixclimb.devices import Device, only_these_devices, open_device
from mixclimb.environment import SNAPSHOT_SECONDS_VARIABLE
from mixclimb.errors import (
    BadInputError,
    DeviceError,
    DeviceMemoryError,
    DivergedError,
    RunError,
    StoppedError,
    UnavailableError,
)
from mixclimb.mixture.batches import Batch, Prefix, mixed_batches, open_blocks
from mixclimb.run.runtime.snapshots import Snapshots
from mixclimb.run.runtime.subprocesses import LOG, node_rank, nodes_of, noticing_sigterm, run_program, torchrun
from mixclimb.run.runtime.workspace import Progress
from mixclimb.steps.train import CHECKPOINT, OPTIMISER, Trained
from mixclimb.store.store import Store
from mixclimb.train.loop import Trainer
from mixclimb.train.models import save_model
from mixclimb.train.placing import place_for_training
from mixclimb.train.ranks import largest, own_rank, rank_count, summed
from mixclimb.train.schedule import Schedule, curve_of
from mixclimb.train.sharding import whole_model

_SNAPSHOT_SECONDS = 600
# The other ranks wait while the first reads or writes the whole model.
_COLLECTIVE_TIMEOUT = timedelta(hours=1)
_PROGRESS, _RESULT = "mixclimb: done ", "result.json"
# A rank leaves its error's message in a file that has the name of the error's class.
_RANK_ERRORS = (BadInputError, DeviceError, DeviceMemoryError, StoppedError, DivergedError, UnavailableError, RunError)


class LocalDraw(Record):
    stream: int
    blocks: list[Path]
    rows: int
    distinct_tokens: int | None = None


class TrainingJob(Record):
    """The settings of one training run, whose inputs are all on this node already."""

    base: Path
    state: Path | None
    """A folder with a snapshot or an optimiser's state. It is removed once it is loaded."""
    losses: list[float]
    """The losses of the steps that an earlier attempt took."""
    draws: list[LocalDraw]
    schedule: Schedule
    seed: int
    compute: Compute
    precision: Precision | None = None
    micro_batch_tokens: int | None = None
    balancing_weight: float | None = None
    keep_optimiser: bool
    scratch: Path
    outputs: Path
    store: str
    step: str


def batches_of(draws: list[LocalDraw], schedule: Schedule, seed: int) -> Iterator[Batch]:
    """Yields the run's batches, mixed from the token blocks on disk."""
    prefixes = [Prefix(draw.stream, open_blocks(draw.blocks, draw.distinct_tokens), draw.rows) for draw in draws]
    return mixed_batches(prefixes, schedule.context, schedule.batch_rows, seed)


def launch(run: TrainingJob, progress: Progress) -> Trained | None:
    """Trains in this process or, with several ranks, under torchrun. Only the first node returns a result."""
    if (run.compute.devices or 1) * nodes_of(run.compute) == 1:
        return _train(run, _device_of(run), progress)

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


def _device_of(run: TrainingJob, local_rank: int = 0) -> Device:
    return open_device(accelerator=bool(run.compute.devices), rank=local_rank, precision=run.precision)


def _train(run: TrainingJob, device: Device, progress: Progress, local_rank: int = 0) -> Trained | None:
    model, layout = place_for_training(run.base, device, run.schedule, run.micro_batch_tokens, run.compute.devices or 1)
    if device.memory and local_rank == 0:
        sys.stderr.write(f"mixclimb: {layout}, and layers are {'compiled' if device.compiles else 'not compiled'}\n")
    trainer = Trainer(model, device, run.schedule, layout.micro_batch_rows, run.balancing_weight)
    if run.state:
        trainer.state.load(run.state)
    if summed(len(run.losses) != largest(len(run.losses), device), device):
        raise RunError("the nodes found different snapshots, since another attempt was still writing them")
    if run.state and local_rank == 0:
        shutil.rmtree(run.state)
    with ThreadPoolExecutor(1) as uploader:
        try:
            trained = _take_steps(run, trainer, device, uploader, progress)
        except torch.OutOfMemoryError as error:
            advice = "lower training.microBatchTokens" if layout.micro_batch_rows > 1 else "use more devices"
            raise DeviceMemoryError(f"the device ran out of memory, though {layout}; {advice}") from error
        if whole := whole_model(model, run.base):
            save_model(whole, run.base, run.outputs / CHECKPOINT)
        if run.keep_optimiser:
            trainer.state.save_optimiser(run.outputs / OPTIMISER)
    return trained if own_rank() == 0 else None


def _take_steps(
    run: TrainingJob, trainer: Trainer, device: Device, uploader: ThreadPoolExecutor, progress: Progress
) -> Trained:
    """Trains to the end of the schedule. A snapshot holds it up only while each rank writes its part to its disk."""
    schedule, losses, rows = run.schedule, list(run.losses), Counter[int]()
    snapshots, attempt = Snapshots(Store(run.store), run.step), largest(secrets.randbits(24), device)

    def snapshot() -> Future[None]:
        trainer.state.save_part(folder := run.scratch / f"snapshot-{own_rank()}")
        return uploader.submit(snapshots.save, folder, list(losses), attempt, own_rank(), rank_count())

    interval, saved = float(os.environ.get(SNAPSHOT_SECONDS_VARIABLE, _SNAPSHOT_SECONDS)), time.monotonic()
    upload: Future[None] | None = None
    with noticing_sigterm() as told:
        for number, batch in zip(range(schedule.steps), batches_of(run.draws, schedule, run.seed), strict=True):
            rows.update(batch.streams)
            if number < len(losses):
                continue
            began = time.monotonic()
            losses.append(trainer.step(number, batch.tokens))
            speed = schedule.batch_rows * schedule.context / (time.monotonic() - began)
            progress(len(losses) / schedule.steps, loss=losses[-1], tokens_per_second=speed)
            stopping = summed(told.is_set(), device) > 0
            if upload and (stopping or upload.done()):
                upload.result()
                upload = None
            if stopping:
                snapshot().result()
                # A rank that ended first would have torchrun kill those that are still uploading.
                summed(0, device)
                raise StoppedError(f"it was told to stop, and will go on from step {len(losses)} of {schedule.steps}")
            is_due = upload is None and time.monotonic() - saved > interval and len(losses) < schedule.steps
            if summed(is_due, device) == rank_count():
                upload, saved = snapshot(), time.monotonic()
    return Trained(
        tokens=rows.total() * schedule.context,
        streams={stream: count * schedule.context for stream, count in sorted(rows.items())},
        curve=curve_of(losses),
    )


def _run_rank(run: TrainingJob) -> None:
    local_rank = int(os.environ["LOCAL_RANK"])

    def progress(share: float, **gauges: float) -> None:
        if local_rank == 0:
            sys.stdout.write(f"{_PROGRESS}{json.dumps({'share': share} | gauges)}\n")

    try:
        device = _device_of(run, local_rank)
        dist.init_process_group(device.collectives, timeout=_COLLECTIVE_TIMEOUT)
        if trained := _train(run, device, progress, local_rank):
            (run.scratch / _RESULT).write_text(trained.model_dump_json())
    except _RANK_ERRORS as error:
        (run.scratch / type(error).__name__).write_text(str(error))
        sys.exit(1)
    dist.barrier()
    dist.destroy_process_group()


if __name__ == "__main__":
    _run_rank(TrainingJob.model_validate_json(Path(sys.argv[-1]).read_bytes()))
