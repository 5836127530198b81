"""A stand-in for nanochat-npu that is stricter than the real one. Its model counts tokens, and it reads every shard."""

import argparse
import json
import math
import os
import pickle
import time
from collections import Counter
from pathlib import Path

import pyarrow.parquet as pq

HOME = Path(os.environ["NANOCHAT_BASE_DIR"])
RANK, RANKS = int(os.environ["RANK"]), int(os.environ["WORLD_SIZE"])
FAULT = os.environ.get("STAND_IN_FAULT")
ENCODING = pickle.loads((HOME / "tokenizer" / "tokenizer.pkl").read_bytes())

assert os.environ["WANDB_MODE"] == "offline"
assert int(os.environ["RANK_SIZE"]) == RANKS
assert Path(os.environ["PYTHONPATH"]) == Path.cwd()
assert RANK or not (HOME / "base_eval").exists(), "the base directory has been used before"


def flags(**wanted):
    """Each flag must be given, and no other. A type takes any value, and a string only itself."""
    parser = argparse.ArgumentParser(allow_abbrev=False)
    for name, kind in wanted.items():
        rule = {"choices": [kind]} if isinstance(kind, str) else {"type": kind}
        parser.add_argument(f"--{name.replace('_', '-')}", required=True, **rule)
    return parser.parse_args()


def training_flags(**own):
    quiet = {"run": "dummy", "sample_every": "-1", "core_metric_every": "-1", "eval_every": "-1"}
    return flags(
        model_tag=str, data_dir=Path, num_iterations=int, device_batch_size=int, device_type="cpu", **quiet, **own
    )


def load(folder):
    step = max(int(path.stem.removeprefix("model_")) for path in folder.glob("model_*.pt"))
    (model,), (meta,) = (
        [path for path in folder.glob(f"{part}_*") if int(path.stem.split("_")[1]) == step]
        for part in ("model", "meta")
    )
    return Counter(json.loads(model.read_text())), json.loads(meta.read_text())


def tokens_of_rank(paths, rank):
    """Both loaders deal out the same row groups only if every file has as many for each rank."""
    for file in map(pq.ParquetFile, paths):
        assert file.num_row_groups >= 2 * RANKS
        assert file.num_row_groups % RANKS == 0
        for group in range(rank, file.num_row_groups, RANKS):
            for text in file.read_row_group(group)["text"].to_pylist():
                yield from [ENCODING.encode_single_token("<|bos|>"), *ENCODING.encode_ordinary(text)]


def train(counts, meta, arguments, folder, kept=1.0, ahead=1000):
    """The loader keeps only a share of what it reads, and is some documents ahead."""
    batch, steps = meta["total_batch_size"], arguments.num_iterations
    assert batch % (arguments.device_batch_size * meta["model_config"]["sequence_len"] * RANKS) == 0
    *shards, validation = sorted(arguments.data_dir.glob("*.parquet"))
    assert list(tokens_of_rank([validation], RANK))
    if RANK:
        return
    Path(os.environ["STAND_IN_PID"]).write_text(str(os.getpid()))
    streams, share = [list(tokens_of_rank(shards, rank)) for rank in range(RANKS)], batch // RANKS
    for step in range(1, steps + 1):
        counts.update(str(token) for stream in streams for token in stream[(step - 1) * share : step * share])
        unread = [stream[round(step * share / kept) :] for stream in streams]
        epoch = 1 + (FAULT == "wrap" or any(not rest or rest.count(streams[0][0]) < ahead for rest in unread))
        loss = math.nan if FAULT == "nan" else 1 / step
        print(f"step {step:05}/{steps:05} (1.00%) | loss: {loss:.6f} | lrm: 1.00 | epoch: {epoch} pq: 0 rg: 0")
        time.sleep(600 if FAULT else 0)
    assert all(len(stream) * kept >= steps * share for stream in streams)
    folder.mkdir(parents=True)
    (folder / f"model_{steps:06}.pt").write_text(json.dumps(counts))
    (folder / f"meta_{steps:06}.json").write_text(json.dumps(meta))
