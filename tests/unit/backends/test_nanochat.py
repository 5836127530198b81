"""Reading what nanochat prints and writes."""

import json
import pickle
import shutil
import subprocess

import pytest
import tiktoken
from tiktoken._educational import bpe_train

from mixclimb.backends import nanochat
from mixclimb.errors import BadInputError
from mixclimb.train.schedule import annealing
from tests.support.rounds import read_jsonl, write_jsonl
from tests.support.tools import ROOT

PATTERN = r" ?\p{L}++|\p{N}{1,2}| ?[^\s\p{L}\p{N}]++|\s+(?!\S)|\s+"
META = {"total_batch_size": 1024, "model_config": {"sequence_len": 128}}


@pytest.fixture(scope="module")
def encoding(corpus):
    text = "".join(row["text"] for row in read_jsonl(corpus / "pool" / "algebra.jsonl"))[:6000]
    ranks = bpe_train(text, 400, PATTERN, visualise=None)
    return tiktoken.Encoding("own", pat_str=PATTERN, mergeable_ranks=ranks, special_tokens={"<|bos|>": 400})


@pytest.fixture
def home(encoding, corpus, tmp_path, monkeypatch):
    """An installation: a checkout, its inputs, a base, and the tasks as mixclimb reads them."""
    home = tmp_path / "home"
    checkout = shutil.copytree(ROOT / "tests" / "support" / "nanochat", home / "checkout")
    for command in ("init -q", "add .", "-c user.name=test -c user.email=test@example.invalid commit -qm one"):
        subprocess.run(["git", *command.split()], cwd=checkout, check=True)
    task = (corpus / "tasks" / "algebra.jsonl").read_bytes()
    files = {
        "tokenizer/tokenizer.pkl": pickle.dumps(encoding),
        "eval_bundle/core.yaml": b"icl_tasks: []",
        "eval_stem/eval_data/arc_easy.jsonl": task,
        "eval_stem/eval_data/mmlu_stem.jsonl": task,
        "base/model_999.pt": b"not this one",
        "base/meta_999.json": b"{}",
        "base/model_1000.pt": b"{}",
        "base/meta_1000.json": json.dumps(META).encode(),
    }
    for name, content in files.items():
        (home / name).parent.mkdir(parents=True, exist_ok=True)
        (home / name).write_bytes(content)
    write_jsonl(
        home / "task.jsonl", [{"question": f"Solve x + {n}", "choices": list("abcd"), "answer": 0} for n in range(30)]
    )
    for name, value in {
        "MIXCLIMB_NANOCHAT": checkout,
        "NANOCHAT_BASE_DIR": home,
        "MIXCLIMB_DEVICE": "cpu",
        "STAND_IN_PID": home / "pid",
    }.items():
        monkeypatch.setenv(name, str(value))
    return home


def test_a_second_epoch_is_a_fault_unless_only_the_buffer_has_reached_it():
    schedule = annealing(100_000_000, 2048, 1 << 20, 1.0, 0.05)
    in_sight = nanochat.end_in_sight(schedule, 105_000_000, 105_000, ranks=8)
    line = "step {:05}/00095 (1.00%) | loss: 2.5 | lrm: 1.00 | epoch: 2 pq: 0 rg: 0"
    assert nanochat.read_progress(line.format(93), in_sight).loss == 2.5
    with pytest.raises(BadInputError, match="ran out of data at step 60 of 95"):
        nanochat.read_progress(line.format(60), in_sight)


def test_the_scores_are_read_from_nanochats_own_format():
    table = (
        "Task      , Accuracy  , Centered  , NLL       \r\n"
        "b         , 0.289000  , 0.052000  , nan       \n"
        "a         , 0.700000  , 0.600000  , 2.310000  \n"
        "STEM      ,           , 0.174194  , nan       \n"
    )
    assert [(each.loss, each.accuracy) for each in nanochat.read_scores(table, ["a", "b"])] == [
        (2.31, 0.7),
        (None, 0.289),
    ]
