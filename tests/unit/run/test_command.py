"""A trainer counts by its code, however the command starts it."""

import json
import pickle
import shutil
import subprocess
import sys

import pytest
import tiktoken
from tiktoken._educational import bpe_train

from mixclimb.run.resolve.command import pin_command
from mixclimb.steps.keys import key_of
from tests.support.rounds import read_jsonl, write_jsonl
from tests.support.tools import ROOT

FILES = {
    "trainer.py": "import json, numpy\nimport layers\n",
    "layers.py": "def build():\n    from package.inner import WIDTH\n",
    "package/__init__.py": "raise SystemExit('it must not be run')\n",
    "package/__main__.py": "",
    "package/inner.py": "WIDTH = 1\n",
    "bin/start.sh": f'#!/bin/sh\nexec {sys.executable} "$(dirname "$0")/../trainer.py" "$@"\n',
    "alone.py": "import json, numpy\n",
    "notes.py": "",
}
COMMANDS = [
    [sys.executable, "-m", "trainer"],
    [sys.executable, "-u", "-mtrainer"],
    [sys.executable, "-m", "package"],
    [sys.executable, "-m", "package.inner"],
    [sys.executable, "trainer.py"],
    [sys.executable, "-m", "torch.distributed.run", "--module", "trainer"],
    ["sh", "-c", f"{sys.executable} -m trainer $0"],
    ["sh", "bin/start.sh"],
]


@pytest.fixture
def folder(tmp_path):
    for name, text in FILES.items():
        (path := tmp_path / "code" / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
    return tmp_path / "code"


@pytest.mark.parametrize("command", COMMANDS, ids=lambda command: " ".join(command[1:]))
def test_a_change_in_imported_code_changes_the_key_and_nothing_else_does(folder, command):
    before = key_of(pin_command(command, folder))
    (folder / "notes.py").write_text("UNUSED = 1\n")
    assert key_of(pin_command(command, shutil.copytree(folder, folder.with_name("moved")))) == before
    (folder / "package" / "inner.py").write_text("WIDTH = 2\n")
    assert key_of(pin_command(command, folder)) != before


def test_a_script_that_imports_only_libraries_has_no_other_code(folder):
    assert pin_command([sys.executable, "alone.py"], folder).code is None


def test_an_installed_program_counts_by_its_package(folder):
    files = pin_command([sys.executable.replace("bin/python", "bin/pytest").rstrip("0123456789.")], folder).code.files
    assert any("/_pytest/" in file for file in files)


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


def test_a_file_behind_an_option_counts_by_its_content(tmp_path):
    def key(content):
        (tmp_path / "settings.txt").write_text(content)
        return key_of(pin_command(["sh", "--config=settings.txt"], tmp_path))

    assert key("a") == key("a") != key("b")
