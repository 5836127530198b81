"""nanochat, through a strict stand-in, and the user's own trainer."""

import json
import os
import pickle
import shutil
import signal
import subprocess
import sys
from collections import Counter
from pathlib import Path

import numpy as np
import psutil
import pyarrow.parquet as pq
import pytest
import tiktoken
from tiktoken._educational import bpe_train

from mixclimb.backends import nanochat
from mixclimb.backends.shards import write_shards
from mixclimb.backends.tiktoken import convert_tokenizer
from mixclimb.corpus.tokenizer import Encoder
from mixclimb.errors import BadInputError, RunError, StoppedError
from mixclimb.run.execute import execute
from mixclimb.steps.base import Order
from tests.support.rounds import merged, read_jsonl, tiny_arm, tiny_round, write_jsonl
from tests.support.servers import alive, eventually
from tests.support.tools import ROOT

PATTERN = r" ?\p{L}++|\p{N}{1,2}| ?[^\s\p{L}\p{N}]++|\s+(?!\S)|\s+"
META = {"total_batch_size": 1024, "model_config": {"sequence_len": 128}}
NO_PRESET = {"preset": None, "pretrainTokens": None, "scratch": None}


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


def model_of(home):
    return {"backend": "nanochat", "base": NO_PRESET | {"checkpoint": str(home / "base")}}


def evaluation_of(home, names=("arc_easy", "mmlu_stem")):
    return {"tasks": [{"name": name, "type": "choice", "uri": str(home / "task.jsonl")} for name in names]}


def arm_of(corpus, home, **changes):
    return tiny_arm(corpus, **merged(model_of(home) | {"evaluation": evaluation_of(home)}, changes))


def test_a_round_on_nanochat_says_that_its_verdicts_share_their_examples(empty, corpus, home):
    target = model_of(home) | {"seeds": 1, "compute": {"devices": 2}}
    clustering = {"labelColumn": "source", "embedder": None, "fineClusters": None, "clusters": None}
    search = {"iterations": [2], "bounds": {"algebra": {"floor": 0.8}}}
    found = empty.run(
        tiny_round(
            corpus,
            proxy=model_of(home),
            target=target,
            evaluation=evaluation_of(home),
            clustering=clustering,
            search=search,
        )
    )
    assert found.objective == "blend"
    assert [task.loss is None for task in found.trials[0].tasks] == [False, True]
    assert found.arms[0].loss < found.arms[1].loss < found.bases["target"].loss
    assert found.verdicts[0].shares_examples
    assert "The search saw the same examples" in Path(found.report).read_text()
    for run in (arm.runs[0] for arm in found.arms):
        assert sum(json.loads(Path(run.checkpoint, "model_000012.pt").read_text()).values()) == run.tokens == 12288


def test_nanochat_pretrains_a_base_that_is_not_given(empty, corpus, home):
    base = {"checkpoint": None, "preset": "d20", "pretrainTokens": 4096, "scratch": False}
    (run,) = empty.run(arm_of(corpus, home, base=base, training={"context": 128, "batchTokens": 512})).runs
    assert sum(json.loads(Path(run.checkpoint, "model_000016.pt").read_text()).values()) == 4096 + 8192


def test_a_new_commit_trains_again_and_new_task_data_only_scores_again(empty, corpus, home):
    def keys():
        return empty.run(arm_of(corpus, home), until="benchmark").id, empty.run(
            arm_of(corpus, home), until="outsource"
        ).id

    before = keys()
    (home / "eval_stem" / "eval_data" / "arc_easy.jsonl").write_text("other questions")
    scored = keys()
    with (home / "checkout" / "scripts" / "mid_train.py").open("a") as file:
        file.write("# changed\n")
    changed = empty.run(arm_of(corpus, home), until="benchmark")
    assert scored[1] == before[1]
    assert len({before[0], scored[0], changed.id}) == 3
    assert "+" in changed.backend.for_training.commit


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (
            lambda home: (home / "base" / "meta_1000.json").write_text('{"model_config": {"sequence_len": 8}}'),
            "total_batch_size",
        ),
        (lambda home: (home / "base" / "meta_1000.json").unlink(), "not a nanochat checkpoint"),
        (
            lambda home: (home / "eval_bundle" / "core.yaml").write_text(""),
            "eval_bundle is missing or has an empty file",
        ),
        (lambda home: (home / "eval_stem" / "eval_data" / "arc_easy.jsonl").unlink(), "did not score arc_easy"),
        (
            lambda home: (home / "tokenizer" / "tokenizer.pkl").write_bytes(pickle.dumps(Counter())),
            "must hold a tiktoken",
        ),
        (lambda home: shutil.rmtree(home / "checkout" / "scripts"), "MIXCLIMB_NANOCHAT must name a checkout"),
    ],
)
def test_nanochats_inputs_are_checked_before_any_training(empty, corpus, home, spoil, message):
    spoil(home)
    with pytest.raises(BadInputError, match=message):
        empty.run(arm_of(corpus, home), until="outsource")


def test_a_wrap_a_nan_or_a_cancel_ends_every_process_and_leaves_no_result(empty, corpus, home, monkeypatch):
    step = empty.run(arm_of(corpus, home), until="outsource")

    def cancel(share, **gauges):
        os.kill(os.getpid(), signal.SIGTERM)

    for fault, error, message in [
        ("wrap", BadInputError, "ran out of data"),
        ("nan", RunError, "diverged"),
        ("hang", StoppedError, "stop"),
    ]:
        monkeypatch.setenv("STAND_IN_FAULT", fault)
        # In so few documents, the real buffer reaches the end at once, and would excuse any wrap.
        monkeypatch.setattr(nanochat, "_BUFFERED_DOCUMENTS", 1 if fault == "wrap" else 2000)
        with pytest.raises(error, match=message):
            execute(Order.of(step), empty.store, cancel)
        assert not psutil.pid_exists(int((home / "pid").read_text()))
        assert empty.store.manifest(step.id) is None


def test_a_program_does_not_outlive_a_worker_that_is_killed(tmp_path):
    program = "import os, time; print(os.getpid(), flush=True); time.sleep(600)"
    worker = (
        "import pathlib, sys; from mixclimb.run.runtime.subprocesses import run_program; "
        f"run_program('it', [sys.executable, '-c', {program!r}], pathlib.Path(), {{}}, pathlib.Path('log'), print)"
    )
    with subprocess.Popen([sys.executable, "-u", "-c", worker], cwd=tmp_path, stdout=subprocess.PIPE) as process:
        orphan = psutil.Process(int(process.stdout.readline()))
        process.kill()
    eventually(lambda: not alive(orphan), seconds=20)


@pytest.fixture
def encoder(home):
    convert_tokenizer(home / "tokenizer" / "tokenizer.pkl", home / "tokenizer.json")
    return Encoder(home / "tokenizer.json")


def test_quotas_count_nanochats_own_tokens(encoder, encoding, corpus):
    texts = [row["text"] for row in read_jsonl(corpus / "pool" / "algebra.jsonl")] + ["Grüße 世界 <|bos|> 12345"]
    assert list(encoder.documents(texts)) == [[400, *encoding.encode_ordinary(text)] for text in texts]


@pytest.mark.parametrize("ranks", [1, 8, 64])
def test_every_rank_gets_the_same_amount_from_every_shard(encoder, corpus, tmp_path, monkeypatch, ranks):
    monkeypatch.setattr("mixclimb.backends.shards._FILE_TOKENS", 20_000)
    decks = [
        np.concatenate(list(encoder.documents(row["text"] for row in read_jsonl(path))))
        for path in sorted((corpus / "pool").iterdir())
    ]
    train = [(1, np.split(decks[0], [9000]), 30_000), (2, [decks[1][:6000]], 10_001)]
    paths = write_shards(train, [(3, [decks[2]], 700)], encoder, ranks, 0, tmp_path / "data")
    assert [path.name for path in paths] == [f"shard_0000{number}.parquet" for number in range(4)]
    loads = Counter()
    for file in map(pq.ParquetFile, paths):
        assert file.num_row_groups == 2 * ranks
    for file in map(pq.ParquetFile, paths[:-1]):
        for group in range(file.num_row_groups):
            loads[group % ranks] += sum(map(len, encoder.documents(file.read_row_group(group)["text"].to_pylist())))
    assert list(loads.values()) == pytest.approx([40_001 / ranks] * ranks, rel=0.02)
    with pytest.raises(BadInputError, match="row groups of validation data"):
        write_shards(train, [], encoder, ranks, 0, tmp_path / "none")


def with_command(corpus, script):
    base = {"pretrainTokens": 4096, "scratch": None}
    return tiny_arm(corpus, backend="command", command=[sys.executable, str(script)], base=base)


def test_the_example_trainer_works_and_is_keyed_on_its_content(empty, corpus, tmp_path):
    found = empty.run(with_command(corpus, ROOT / "docs" / "examples" / "trainer.py"))
    assert found.loss < found.base.loss
    assert (found.runs[0].tokens, len(found.runs[0].curve)) == (8192, 8)
    assert found.runs[0].account["data"].wanted == 8192 < found.runs[0].account["data"].selected
    moved = Path(shutil.copy(ROOT / "docs" / "examples" / "trainer.py", tmp_path))
    assert empty.run(with_command(corpus, moved), until="outsource") == found

    result = "import json, sys\nopen(json.load(open(sys.argv[1]))['result'], 'w').write('{}')"
    for script, error, message in [
        ("raise ValueError('no luck')", RunError, r"(?s)exit status 1.*no luck"),
        ("", BadInputError, "result is missing or wrong"),
        (result.format('{"tokens": 8192, "losses": [NaN]}'), BadInputError, "finite number"),
        (result.format('{"tokens": 100}'), BadInputError, "100 tokens instead of 8,192"),
        (result.format('{"tokens": 8192}'), BadInputError, "left no config.json"),
    ]:
        moved.write_text(script)
        with pytest.raises(error, match=message):
            empty.run(with_command(corpus, moved))
