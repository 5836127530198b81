"""The steps that run another trainer: nanochat, or the user's own command."""

import json
import math
import shutil
import time
from collections.abc import Callable
from pathlib import Path
from typing import assert_never

import pyarrow.parquet as pq

from mixclimb.api.training import Compute, Precision
from mixclimb.backends import nanochat
from mixclimb.backends.tiktoken import convert_tokenizer
from mixclimb.devices import device_kind, only_these_devices, require_devices
from mixclimb.errors import BadInputError, RunError, blaming
from mixclimb.run.resolve.command import digest_of_code
from mixclimb.run.resolve.installations import NANOCHAT_INPUTS, NanochatInstallation
from mixclimb.run.resolve.precision import on_accelerators
from mixclimb.run.runtime.subprocesses import LOG, node_rank, nodes_of, run_program, torchrun
from mixclimb.run.runtime.workspace import Workspace
from mixclimb.steps.base import NoResults
from mixclimb.steps.decks import TOKENIZER
from mixclimb.steps.external import Benchmark, CommandResult, Convert, Outsource, Receive, Received
from mixclimb.steps.refs import CommandRef, NanochatRef
from mixclimb.steps.train import CHECKPOINT, Measured, Trained
from mixclimb.store.files import sha256_of
from mixclimb.train.schedule import curve_of


def convert(step: Convert, workspace: Workspace) -> NoResults:
    installation = NanochatInstallation.here()
    if installation.identity().tokenizer != step.tokenizer:
        raise _changed("nanochat's tokenizer")
    convert_tokenizer(installation.inputs / "tokenizer" / "tokenizer.pkl", workspace.output(TOKENIZER))
    return NoResults()


def receive(step: Receive, workspace: Workspace) -> Received:
    with blaming("base.checkpoint"):
        model, meta = nanochat.latest_files([file.name for file in step.files])
        folder = workspace.fetch_listed([file for file in step.files if file.name in (model, meta)])
        context, batch_tokens = nanochat.batch_shape((folder / meta).read_bytes())
    shutil.copytree(folder, workspace.output(CHECKPOINT), copy_function=shutil.copyfile)
    return Received(context=context, batch_tokens=batch_tokens)


def outsource(step: Outsource, workspace: Workspace) -> Trained | None:
    if not step.shards:
        raise BadInputError(f"step {step.id} was planned by another version of mixclimb; use images of one version")
    if step.compute.devices:
        require_devices(step.compute.devices)
    shards = sorted(workspace.fetch_folder(step.shards).iterdir())
    match step.backend:
        case CommandRef():
            return _with_command(step, step.backend, shards, workspace)
        case NanochatRef():
            return _with_nanochat(step, step.backend, shards, workspace)
    assert_never(step.backend)


def benchmark(step: Benchmark, workspace: Workspace) -> Measured:
    if step.compute.devices:
        require_devices(step.compute.devices)
    home = workspace.temporary()
    (home / "mid_checkpoints").mkdir(parents=True)
    workspace.fetch_folder(step.checkpoint).rename(home / "mid_checkpoints" / nanochat.TAG)
    flags = nanochat.base_eval_flags(step.tasks, step.limit, _device(step.compute))
    _run_nanochat("base_eval", flags, step.backend, step, home, workspace, lambda line: None)
    if len(tables := list(home.glob("base_eval/*.csv"))) != 1:
        raise RunError(f"nanochat's base_eval left {len(tables)} tables of scores, instead of one")
    shutil.copyfile(tables[0], workspace.output("scores.csv"))
    return Measured(tasks=nanochat.read_scores(tables[0].read_text(encoding="utf-8"), step.tasks))


def _with_nanochat(step: Outsource, backend: NanochatRef, shards: list[Path], workspace: Workspace) -> Trained | None:
    schedule, home, losses = step.schedule, workspace.temporary(), list[float]()
    micro_batch_rows = max(1, (step.micro_batch_tokens or 0) // schedule.context)
    settings = (schedule, micro_batch_rows, str(shards[0].parent), _device(step.compute))
    (home / "base_checkpoints").mkdir(parents=True)
    if step.depth:
        script, flags, made = "base_train", nanochat.base_train_flags(step.depth, *settings), "base_checkpoints"
    else:
        workspace.fetch_folder(step.checkpoint).rename(home / "base_checkpoints" / nanochat.TAG)
        script, flags, made = "mid_train", nanochat.mid_train_flags(*settings), "mid_checkpoints"

    tokens = sum(draw.rows for draw in step.draws) * schedule.context
    documents = sum(pq.read_metadata(path).num_rows for path in shards[:-1])
    # base_train's loader picks from its buffer, so there any second epoch is trained on.
    in_sight = math.inf if step.depth else nanochat.second_epoch_from(schedule, tokens, documents, _ranks(step.compute))
    times = list[float]()

    def read(line: str) -> None:
        if progress := nanochat.read_progress(line, in_sight):
            losses.append(progress.loss)
            if not times:
                times.append(time.monotonic() - 1e-3)
            speed = (len(losses) - 1) * schedule.batch_rows * schedule.context / (time.monotonic() - times[0])
            workspace.progress(progress.share, loss=progress.loss, tokens_per_second=speed)

    _run_nanochat(script, flags, backend, step, home, workspace, read)
    if node_rank():
        return None
    folder = home / made / nanochat.TAG
    names = [f"model_{schedule.steps:06}.pt", f"meta_{schedule.steps:06}.json"]
    if not losses or not all((folder / name).is_file() for name in names):
        raise RunError(f"nanochat's {script} ended well, but logged no step or left no {' and '.join(names)}")
    _, batch = nanochat.batch_shape((folder / names[1]).read_bytes())
    if batch != schedule.batch_rows * schedule.context:
        raise BadInputError(f"nanochat changed the batch to {batch:,} tokens, and so did not keep to the budget")
    for name in names:
        (folder / name).rename(workspace.output(f"{CHECKPOINT}/{name}"))
    return Trained(tokens=schedule.tokens, streams=None, curve=curve_of(losses))


def _run_nanochat(
    script: str,
    flags: list[str],
    backend: NanochatRef,
    step: Outsource | Benchmark,
    home: Path,
    workspace: Workspace,
    read: Callable[[str], None],
) -> None:
    """Runs a script of nanochat's. Each attempt has its own `home`, since tables of scores are not named by run."""
    installation, compute = NanochatInstallation.here(), step.compute
    workspace.device = _device(compute)
    found = installation.identity()
    same_tasks = backend.tasks in (None, found.tasks)
    if found.commit != backend.commit or found.tokenizer != backend.tokenizer or not same_tasks:
        raise _changed("nanochat's commit or inputs")
    for name in NANOCHAT_INPUTS:
        (home / name).symlink_to(installation.inputs / name)
    environment = nanochat.environment(installation.checkout, home, _device(compute), _ranks(compute), _precision(step))
    environment |= _devices(compute)
    command = [*torchrun(compute, f"scripts.{script}", installation.python), *flags]
    run_program(f"nanochat's {script}", command, installation.checkout, environment, workspace.output(LOG), read)


def _with_command(step: Outsource, backend: CommandRef, shards: list[Path], workspace: Workspace) -> Trained | None:
    for path, digest in ((Path(each.file), each.digest) for each in backend.arguments if each.file):
        if not path.is_file() or sha256_of(path) != digest:
            raise _changed(str(path))
    if backend.code and digest_of_code(backend.code.files) != backend.code.digest:
        raise _changed("the code that the command imports")
    schedule, checkpoint, result = step.schedule, workspace.output(CHECKPOINT), workspace.temporary()
    description = {
        "base": str(workspace.fetch_folder(step.checkpoint)),
        "data": str(shards[0].parent),
        "train": list(map(str, shards[:-1])),
        "validation": str(shards[-1]),
        "tokens": schedule.tokens,
        **schedule.model_dump(),
        "seed": step.seed,
        "device": _device(step.compute),
        "precision": _precision(step),
        "devices": step.compute.devices or 1,
        "nodes": nodes_of(step.compute),
        "nodeRank": node_rank(),
        "checkpoint": str(checkpoint),
        "result": str(result),
    }
    path = workspace.scratch / "run.json"
    path.write_text(json.dumps(description))
    workspace.device = _device(step.compute)
    command, devices = [*(argument.word for argument in backend.arguments), str(path)], _devices(step.compute)
    run_program("the command", command, Path(backend.folder), devices, workspace.output(LOG), lambda line: None)
    if node_rank():
        return None
    try:
        answer = CommandResult.model_validate_json(result.read_bytes())
    except (OSError, ValueError) as error:
        raise BadInputError(f"the command ended well, but its result is missing or wrong: {error}") from error
    if answer.tokens != schedule.tokens:
        raise BadInputError(f"the command trained on {answer.tokens:,} tokens instead of {schedule.tokens:,}")
    if not (checkpoint / "config.json").is_file() or not any(checkpoint.glob("*.safetensors")):
        raise BadInputError("the command ended well, but left no config.json and safetensors in its checkpoint folder")
    return Trained(tokens=answer.tokens, streams=None, curve=curve_of(answer.losses))


def _precision(step: Outsource | Benchmark) -> Precision:
    return step.precision or ("bfloat16" if on_accelerators(step.compute.devices) else "float32")


def _ranks(compute: Compute) -> int:
    return (compute.devices or 1) * nodes_of(compute)


def _device(compute: Compute) -> str:
    return device_kind() if compute.devices else "cpu"


def _devices(compute: Compute) -> dict[str, str]:
    return only_these_devices(compute.devices) if compute.devices else {}


def _changed(what: str) -> BadInputError:
    return BadInputError(f"{what} differs from what the round found at its start; start it again to use the new one")
