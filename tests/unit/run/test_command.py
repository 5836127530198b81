"""A trainer counts by its code, however the command starts it."""

import os
import shutil
import sys
import time

import pytest

from mixclimb.run.resolve.command import pin_command
from mixclimb.run.resolve.first_code import dated_by_content, record_first_code
from mixclimb.steps.keys import key_of
from mixclimb.steps.resolve import ModelInputs, Resolved
from mixclimb.store.store import Store

FILES = {
    "trainer.py": "import json, numpy\nimport layers\n",
    "layers.py": "def build():\n    from package.inner import WIDTH\n",
    "package/__init__.py": "raise SystemExit('it must not be run')\n",
    "package/__main__.py": "",
    "package/inner.py": "WIDTH = 1\n",
    "bin/start.sh": f'#!/bin/sh\nexec {sys.executable} "$(dirname "$0")/../trainer.py" "$@"\n',
    "bin/away.sh": f"# Not notes.py\ncd bin\nPYTHONPATH=$PWD/..:$PYTHONPATH {sys.executable} -m \\\n trainer\n",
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
    ["sh", "bin/away.sh"],
    [sys.executable, "-um", "trainer"],
    [sys.executable, "-c", "from trainer import main; main()"],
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


@pytest.mark.parametrize(
    ("line", "script", "file", "counts"),
    [
        ("cd lib && python -m model", "", "lib/model.py", True),
        ("cd lib; python model.py", "", "lib/model.py", True),
        ("env PYTHONPATH=lib python -m model", "", "lib/model.py", True),
        ("python lib", "", "lib/__main__.py", True),
        ("python run.py", "import sys; sys.path.insert(0, 'lib'); import model", "lib/model.py", True),
        ("python run.py", "import importlib; importlib.import_module('model')", "model.py", True),
        ("python run.py settings=small.yaml", "", "small.yaml", True),
        ("echo a > 'made.yaml'; python run.py made.yaml", "", "made.yaml", False),
        ("python run.py", "import lib", "lib/.ipynb_checkpoints/model.py", False),
        ("PYTHONPATH=site-packages python run.py", "import library", "site-packages/library.py", False),
        ("python run.py", "", "ast.py", False),
    ],
)
def test_what_a_shell_line_leads_to(tmp_path, line, script, file, counts):
    def key(content):
        (tmp_path / file).write_text(content)
        return key_of(pin_command(["sh", "-c", line], tmp_path))

    (tmp_path / file).parent.mkdir(parents=True, exist_ok=True)
    (tmp_path / "run.py").write_text(script)
    assert (key("A = 1") != key("A = 2")) == counts


def test_an_editors_lock_in_a_package_is_passed_over(folder):
    command = [sys.executable, "-m", "package"]
    before = key_of(pin_command(command, folder))
    (folder / "package" / ".#inner.py").symlink_to("someone@somewhere")
    assert key_of(pin_command(command, folder)) == before


def test_once_a_store_has_seen_the_code_its_dates_no_longer_matter(folder, tmp_path):
    store, command, file = Store(str(tmp_path / "store")), [sys.executable, "-m", "trainer"], folder / "layers.py"
    first = pin_command(command, folder)
    models = {"proxy": ModelInputs(checkpoints=[], backend=first)}
    record_first_code(Resolved.model_construct(models=models), store)
    os.utime(file, (0, first.code.changed + 60))
    assert dated_by_content(pin_command(command, folder), store) == first
    file.write_text("WIDTH = 3\n")
    os.utime(file, (0, 0))
    assert dated_by_content(pin_command(command, folder), store).code.changed > time.time()


def test_a_script_that_imports_only_libraries_has_no_other_code(folder):
    assert pin_command([sys.executable, "alone.py"], folder).code is None


def test_an_installed_program_counts_by_its_package(folder):
    files = pin_command([sys.executable.replace("bin/python", "bin/pytest").rstrip("0123456789.")], folder).code.files
    assert any("/_pytest/" in file for file in files)


def test_a_file_behind_an_option_counts_by_its_content(tmp_path):
    def key(content):
        (tmp_path / "settings.txt").write_text(content)
        return key_of(pin_command(["sh", "--config=settings.txt"], tmp_path))

    assert key("a") == key("a") != key("b")
