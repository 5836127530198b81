"""A trainer counts by its code, however the command starts it."""

import shutil
import sys

import pytest

from mixclimb.run.resolve.command import pin_command
from mixclimb.steps.keys import key_of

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
