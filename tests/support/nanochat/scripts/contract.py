"""A stand-in for nanochat-npu that is stricter than the real one. Its model counts tokens, and it reads every shard."""

import argparse
import json
import math
import os
import pickle
import time
from pathlib import Path

from scripts.loaders import documents_of_rank

HOME = Path(os.environ["NANOCHAT_BASE_DIR"])
RANK, RANKS = int(os.environ["RANK"]), int(os.environ["WORLD_SIZE"])
FAULT = os.environ.get("STAND_IN_FAULT")
ENCODING = pickle.loads((HOME / "tokenizer" / "tokenizer.pkl").read_bytes())

assert os.environ["WANDB_MODE"] == "offline"
assert int(os.environ["RANK_SIZE"]) == RANKS
assert Path(os.environ["PYTHONPATH"]) == Path.cwd()
assert RANK or not (HOME / "base_eval").exists(), "the base directory has been used before"
# In one write, since the ranks share their output.
print(f"rank {RANK} of {RANKS}\n", end="")


def flags(wanted, optional=()):
    """Each flag must be given, and no other. A type takes any value, and a string only itself."""
    parser = argparse.ArgumentParser(allow_abbrev=False)
    for name, kind in wanted.items():
        rule = {"choices": [kind]} if isinstance(kind, str) else {"type": kind}
        parser.add_argument(name, required=name not in optional, **rule)
    return parser.parse_args()


def training_flags(own):
    quiet = {"--run": "dummy", "--sample-every": "-1", "--core-metric-every": "-1", "--eval-every": "-1"}
    sizes = {"--num-iterations": int, "--device-batch-size": int, "--max-seq-len": int}
    places = {"--model-tag": str, "--data-dir": Path, "--device-type": "cpu"}
    return flags(quiet | sizes | places | own, optional=["--max-seq-len"])


def load(folder):
    step = max(int(path.stem.removeprefix("model_")) for path in folder.glob("model_*.pt"))
    (model,), (meta,) = (
        [path for path in folder.glob(f"{part}_*") if int(path.stem.split("_")[1]) == step]
        for part in ("model", "meta")
    )
    return json.loads(model.read_text()), json.loads(meta.read_text())


def train(counts, meta, context, arguments, loader, folder):
    """Trains, as the first rank, for all. Like the real one, it rounds the batch up and goes on after NaN gradients."""
    at_once, steps = arguments.device_batch_size * context * RANKS, arguments.num_iterations
    batch = math.ceil(meta["total_batch_size"] / at_once) * at_once
    *shards, validation = sorted(arguments.data_dir.glob("*.parquet"))
    assert next(documents_of_rank([validation], RANK, RANKS, ENCODING))
    if RANK:
        return
    if "STAND_IN_PID" in os.environ:
        Path(os.environ["STAND_IN_PID"]).write_text(str(os.getpid()))
    loaders = [loader(documents_of_rank(shards, rank, RANKS, ENCODING), context) for rank in range(RANKS)]
    for step in range(steps):
        rows = [next(each) for each in loaders for _ in range(batch // context // RANKS)]
        if FAULT == "skip":
            print(f"[WARNING] NaN gradients detected at step {step}, skipping optimizer.step()")
        else:
            counts.update(str(token) for row, _ in rows for token in row[:context])
        epoch = 2 if FAULT == "wrap" else max(epoch for _, epoch in rows)
        loss = math.nan if FAULT == "nan" else 1 / (step + 1)
        print(f"step {step:05}/{steps:05} (1.00%) | loss: {loss:.6f} | lrm: 1.00 | epoch: {epoch} pq: 0 rg: 0")
        time.sleep(600 if FAULT in ("wrap", "nan", "hang") else 0)
    folder.mkdir(parents=True)
    (folder / f"model_{steps:06}.pt").write_text(json.dumps(counts))
    (folder / f"meta_{steps:06}.json").write_text(json.dumps(meta | {"total_batch_size": batch}))
