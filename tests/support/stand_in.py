"""What the stand-in for nanochat reads besides its checkout: a tokenizer, the data of its tasks, and a base."""

import json
import pickle

import tiktoken
from tiktoken._educational import bpe_train

PATTERN = r" ?\p{L}++|\p{N}{1,2}| ?[^\s\p{L}\p{N}]++|\s+(?!\S)|\s+"


def train_encoding(text):
    ranks = bpe_train(text[:6000], 400, PATTERN, visualise=None)
    return tiktoken.Encoding("own", pat_str=PATTERN, mergeable_ranks=ranks, special_tokens={"<|bos|>": 400})


def input_files(encoding, tasks):
    """The files of NANOCHAT_BASE_DIR, by their paths. `tasks` has the content of each task's file."""
    files = {"tokenizer/tokenizer.pkl": pickle.dumps(encoding), "eval_bundle/core.yaml": b"icl_tasks: []"}
    return files | {f"eval_stem/eval_data/{name}.jsonl": content for name, content in tasks.items()}


def base_files(counts):
    """The files of a checkpoint. The stand-in's model is a count of each token that it has trained on."""
    meta = {"total_batch_size": 1024, "model_config": {"sequence_len": 128}}
    return {"model_1000.pt": json.dumps(counts).encode(), "meta_1000.json": json.dumps(meta).encode()}
