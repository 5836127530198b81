"""The contract of nanochat-npu's branch dev-data-mix: what its scripts take, and what they leave."""

import csv
import json
import math
import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path

from mixclimb.errors import BadInputError, DivergedError, RunError
from mixclimb.evaluate.scores import Measurement
from mixclimb.train.schedule import Schedule

TAG = "mixclimb"
FLAGS_OF_THE_BRANCH = ("--loader", "--eval-benchmarks")
"""The flags that we pass, and that its other branches lack."""
# Its own evaluation costs hours, its sampling fragments memory, and any other run name starts wandb.
_QUIET = ["--run=dummy", f"--model-tag={TAG}", "--sample-every=-1", "--core-metric-every=-1", "--eval-every=-1"]
# Each rank buffers 2,000 documents, and reads 256 at a time. That is doubled, since the last ones may be long.
_BUFFERED_DOCUMENTS = 2 * (2000 + 256)
_STEP = re.compile(r"step (\d+)/(\d+).*\| loss: (\S+) ")
_SKIPPED = re.compile(r"NaN gradients detected at step (\d+)")
_EPOCH = re.compile(r"\| epoch: (\d+)")


def latest_files(names: Collection[str]) -> tuple[str, str]:
    """Returns the model file and the meta file of the highest step, which is the one that nanochat loads."""
    steps = [match[1] for name in names if (match := re.fullmatch(r"model_(\d+)\.pt", name))]
    step = max(steps, key=int, default=None)
    if step is None or f"meta_{step}.json" not in names:
        raise BadInputError("it is not a nanochat checkpoint, which has a model_<step>.pt and its meta_<step>.json")
    return f"model_{step}.pt", f"meta_{step}.json"


def batch_shape(meta: bytes) -> tuple[int, int]:
    """Returns the context, and the tokens in a batch. Without the second, nanochat would quietly take its own."""
    try:
        fields = json.loads(meta)
        return int(fields["model_config"]["sequence_len"]), int(fields["total_batch_size"])
    except (KeyError, TypeError, ValueError) as error:
        raise BadInputError("its meta file must have total_batch_size and model_config.sequence_len") from error


def environment(checkout: Path, home: Path, device: str, ranks: int, precision: str) -> dict[str, str]:
    """Returns the variables that its scripts read. `home` has their inputs, and gets their outputs."""
    variables = {
        "NANOCHAT_BASE_DIR": str(home),
        "PYTHONPATH": str(checkout),
        "WANDB_MODE": "offline",
        "NANOCHAT_DTYPE": precision,
        "OMP_NUM_THREADS": "1",
        "RANK_SIZE": str(ranks),
        "HCCL_CONNECT_TIMEOUT": "1200",
        "HCCL_EXEC_TIMEOUT": "1200",
    }
    # base_train fails without it, but only prints it: each rank takes the device of its LOCAL_RANK.
    return variables | ({"ASCEND_DEVICE_ID": "0"} if device == "npu" else {})


def base_train_flags(depth: int, schedule: Schedule, rows: int, data: str, device: str) -> list[str]:
    """Returns the flags that pretrain a base. It has no decay, which is left to the runs that anneal it."""
    batch_tokens = schedule.batch_rows * schedule.context
    shape = [f"--depth={depth}", f"--total-batch-size={batch_tokens}"]
    return [*shape, "--warmdown-ratio=0.0", *_training_flags(schedule, rows, data, device)]


def mid_train_flags(schedule: Schedule, rows: int, data: str, device: str) -> list[str]:
    """Returns the flags that anneal a base. The optimiser is fresh: a saved one fits only its own number of ranks."""
    rates = ["--lr-scale=1.0", "--warmup-ratio=0.0", "--warmdown-ratio=0.9"]
    rates.append(f"--final-lr-frac={schedule.final_rate_share}")
    return [*rates, "--load-optimizer=0", "--loader=flat", *_training_flags(schedule, rows, data, device)]


def base_eval_flags(tasks: Sequence[str], limit: int | None, device: str) -> list[str]:
    """Returns the flags that score a model. A base is put where annealed ones are, so that it is scored alike."""
    what = ["--eval=core", f"--eval-benchmarks={','.join(tasks)}", f"--max-per-task={limit or -1}"]
    sizes = ["--device-batch-size=16", "--core-eval-batch-size=8"]
    return [*what, *sizes, f"--model-tag={TAG}", "--model-type=mid", f"--device-type={device}"]


def _training_flags(schedule: Schedule, rows: int, data: str, device: str) -> list[str]:
    # mid_train would take the context from max_seq_len in the meta, which an annealed checkpoint lacks.
    sizes = [f"--num-iterations={schedule.steps}", f"--device-batch-size={rows}", f"--max-seq-len={schedule.context}"]
    return [f"--data-dir={data}", *sizes, f"--device-type={device}", *_QUIET]


@dataclass(frozen=True)
class LoggedStep:
    """A step of nanochat's log: the share of the run that is done, and the loss."""

    share: float
    loss: float


def second_epoch_from(schedule: Schedule, tokens: int, documents: int, ranks: int) -> float:
    """Returns the share of a run from which the flat loader, which fills a buffer far ahead, may log a second epoch.

    It takes documents in order, and the shards hold the whole budget, so what it then reads is never trained on.
    """
    return tokens * (1 - _BUFFERED_DOCUMENTS * ranks / documents) / schedule.tokens


def read_progress(line: str, second_epoch_from: float) -> LoggedStep | None:
    """Reads a training step from a line of the log. It raises if the data ran out early or the run diverged."""
    # nanochat goes on after this, and would leave a model that has not learnt from its budget.
    if skipped := _SKIPPED.search(line):
        raise DivergedError(f"nanochat skipped the update of step {int(skipped[1]) + 1}, whose gradients were NaN")
    # The ranks share one output, so another's words may come first.
    if not (found := _STEP.search(line)):
        return None
    # It counts from 0.
    step, steps = int(found[1]) + 1, int(found[2])
    if (epoch := _EPOCH.search(line)) and int(epoch[1]) > 1 and step / steps < second_epoch_from:
        raise BadInputError(f"nanochat ran out of data at step {step} of {steps}, and began it again")
    if not math.isfinite(loss := float(found[3])):
        raise DivergedError(f"training diverged at step {step} of {steps}, with a loss of {loss}")
    return LoggedStep(step / steps, loss)


def read_scores(table: str, tasks: Sequence[str]) -> list[Measurement]:
    """Reads each task's scores from nanochat's CSV, which silently omits a task without data. A nan NLL is routine."""
    header, *rows = ([cell.strip() for cell in row] for row in csv.reader(table.splitlines()) if row)
    found = {row[0]: dict(zip(header, row, strict=False)) for row in rows}
    if missing := [task for task in tasks if task not in found]:
        raise BadInputError(f"nanochat did not score {', '.join(missing)}; is the data in eval_stem or eval_bundle?")
    measurements = []
    for task in tasks:
        accuracy, loss = (float(found[task].get(column) or "nan") for column in ("Accuracy", "NLL"))
        if not 0 <= accuracy <= 1:
            raise RunError(f"nanochat gave {task} an accuracy of {accuracy}")
        measurements.append(Measurement(loss=loss if math.isfinite(loss) else None, accuracy=accuracy))
    return measurements
