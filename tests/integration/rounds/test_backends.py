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

from mixclimb.backends import nanochat
from mixclimb.backends.shards import ShuffledDocuments, write_shard
from mixclimb.backends.tiktoken import convert_tokenizer
from mixclimb.corpus.tokenizer import Encoder
from mixclimb.errors import BadInputError, DivergedError, RunError, StoppedError
from mixclimb.run.execute import execute
from mixclimb.run.resolve.installations import NanochatInstallation
from mixclimb.steps.base import Order
from tests.support.corpora import write
from tests.support.rounds import merged, read_jsonl, tiny_arm, tiny_round, write_jsonl
from tests.support.servers import alive, eventually
from tests.support.stand_in import base_files, input_files, train_encoding
from tests.support.tools import ROOT

NO_PRESET = {"preset": None, "pretrainTokens": None, "scratch": None}


@pytest.fixture(scope="module")
def encoding(corpus):
    return train_encoding("".join(row["text"] for row in read_jsonl(corpus / "pool" / "algebra.jsonl")))


@pytest.fixture
def home(encoding, corpus, tmp_path, monkeypatch):
    """An installation: a checkout, its inputs, a base, and the tasks as mixclimb reads them."""
    home = tmp_path / "home"
    checkout = shutil.copytree(ROOT / "tests" / "support" / "nanochat", home / "checkout")
    for command in ("init -q", "add .", "-c user.name=test -c user.email=test@example.invalid commit -qm one"):
        subprocess.run(["git", *command.split()], cwd=checkout, check=True)
    task = (corpus / "tasks" / "algebra.jsonl").read_bytes()
    write(home, input_files(encoding, {"arc_easy": task, "mmlu_stem": task}))
    write(home / "base", base_files({}) | {"model_999.pt": "not this one", "meta_999.json": "{}"})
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


def test_nanochat_pretrains_a_base_on_documents_that_are_longer_than_its_context(empty, corpus, home, monkeypatch):
    monkeypatch.setenv("STAND_IN_BUFFER", "4")
    text = "".join(row["text"] for path in sorted((corpus / "pool").iterdir()) for row in read_jsonl(path))
    write_jsonl(home / "long" / "a.jsonl", [{"text": text[at : at + 900]} for at in range(0, len(text), 900)])
    base = {"checkpoint": None, "preset": "d20", "pretrainTokens": 4096, "scratch": False}
    changes = {"data": {"uri": str(home / "long")}, "base": base, "training": {"context": 128, "batchTokens": 512}}
    (run,) = empty.run(arm_of(corpus, home, **changes)).runs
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
        (
            lambda home: (home / "checkout" / "scripts" / "mid_train.py").write_text(""),
            "have no --loader; check out the branch dev-data-mix",
        ),
    ],
)
def test_nanochats_inputs_are_checked_before_any_training(empty, corpus, home, spoil, message):
    spoil(home)
    with pytest.raises(BadInputError, match=message):
        empty.run(arm_of(corpus, home), until="outsource")


def test_another_users_checkout_is_read_with_a_git_that_ignores_safe_directory(home, tmp_path, monkeypatch):
    commit = NanochatInstallation.here().identity().commit
    # Like git before 2.38, it takes no safe.directory from its command line.
    old = f'#!/bin/sh\n[ "$1" = -c ] && shift 2\nGIT_TEST_ASSUME_DIFFERENT_OWNER=1 exec {shutil.which("git")} "$@"\n'
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(BadInputError, match="git is needed to read the commit"):
        NanochatInstallation.here().identity()
    (write(tmp_path, {"git": old}) / "git").chmod(0o755)
    assert NanochatInstallation.here().identity().commit == commit


def test_a_checkout_that_needs_ascend_is_refused_elsewhere_before_any_step(empty, corpus, home, monkeypatch):
    (home / "checkout" / "nanochat").mkdir()
    (home / "checkout" / "nanochat" / "flash_attention.py").write_text("import torch\nimport torch_npu\n")
    with pytest.raises(BadInputError, match=r"only on Ascend; set compute\.devices"):
        empty.plan(arm_of(corpus, home))
    with pytest.raises(BadInputError, match="has no torch_npu"):
        empty.plan(arm_of(corpus, home, compute={"devices": 1}))
    (home / "torch_npu.py").write_text("raise ImportError('there is no driver')")
    monkeypatch.setenv("PYTHONPATH", str(home))
    assert empty.plan(arm_of(corpus, home, compute={"devices": 1})).wanted


def test_a_wrap_a_nan_a_skip_or_a_cancel_ends_every_process_and_leaves_no_result(empty, corpus, home, monkeypatch):
    step = empty.run(arm_of(corpus, home), until="outsource")

    def cancel(share, **gauges):
        os.kill(os.getpid(), signal.SIGTERM)

    for fault, error, message in [
        ("wrap", BadInputError, "ran out of data"),
        ("nan", RunError, "diverged"),
        ("skip", DivergedError, "skipped the update of step 1"),
        ("hang", StoppedError, "stop"),
    ]:
        monkeypatch.setenv("STAND_IN_FAULT", fault)
        # In so few documents, the real buffer reaches the end at once, and would excuse any wrap.
        monkeypatch.setattr(nanochat, "_BUFFERED_DOCUMENTS", 1 if fault == "wrap" else 2000)
        with pytest.raises(error, match=f"{message}.*; its output is in .*log.txt"):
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
def test_every_rank_gets_the_same_amount_from_every_shard(encoder, corpus, tmp_path, ranks):
    decks = [
        np.concatenate(list(encoder.documents(row["text"] for row in read_jsonl(path))))
        for path in sorted((corpus / "pool").iterdir())
    ]
    train = [(1, np.split(decks[0], [9000]), 30_000), (2, [decks[1][:6000]], 10_001)]
    documents, loads = ShuffledDocuments(train, encoder.start, 0), Counter()
    assert Counter(np.concatenate(list(documents.between(0, 40_001)))) == Counter(
        [*decks[0][:30_000], *decks[1][:6000], *decks[1][:4001]]
    )
    for number in range(3):
        write_shard(path := tmp_path / str(number), number, 3, documents, encoder, ranks, longest=None)
        file = pq.ParquetFile(path)
        assert file.num_row_groups == 2 * ranks
        for group in range(file.num_row_groups):
            loads[group % ranks] += sum(map(len, encoder.documents(file.read_row_group(group)["text"].to_pylist())))
    assert list(loads.values()) == pytest.approx([40_001 / ranks] * ranks, rel=0.02)
    with pytest.raises(BadInputError, match="row groups, but there are only 0 tokens"):
        write_shard(path, 0, 1, ShuffledDocuments([], encoder.start, 0), encoder, ranks, longest=None)


def test_a_runs_shards_are_the_same_however_many_steps_write_them(empty, corpus, home, monkeypatch):
    def shards(files_in_a_step):
        monkeypatch.setattr("mixclimb.plan.shards._FILE_TOKENS", 2100)
        monkeypatch.setattr("mixclimb.plan.shards._FILES_IN_A_STEP", files_in_a_step)
        step = empty.run(with_command(corpus, ROOT / "docs" / "examples" / "trainer.py"), until="outsource")
        return empty.ran["decode"], step.id, {name: file.sha256 for name, file in step.shards.items()}

    (one, *whole), (three, *divided) = shards(5), shards(2)
    assert (one, three, len(whole[1])) == (1, 3, 6)
    assert whole == divided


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
