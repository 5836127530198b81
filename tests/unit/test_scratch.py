import subprocess
import sys
import tempfile

import pytest

from mixclimb.scratch import scratch_folder

HOLDER = """
from mixclimb.scratch import scratch_folder
with scratch_folder() as folder:
    (folder / "weights").write_text("large")
    print(folder, flush=True)
    input()
"""


@pytest.fixture
def temporary(tmp_path, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    return tmp_path


def test_a_scratch_folder_is_removed_once_its_process_is_dead_and_not_before(temporary):
    (temporary / "mixclimb-notes").mkdir()
    with subprocess.Popen([sys.executable, "-c", HOLDER], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        theirs = temporary / holder.stdout.readline().decode().strip()
        with scratch_folder() as outer, scratch_folder():
            assert (theirs / "weights").exists()
            assert outer.exists()
        holder.kill()
    with scratch_folder():
        assert not theirs.exists()
    assert [path.name for path in temporary.iterdir()] == ["mixclimb-notes"]


def test_a_scratch_folder_is_removed_when_the_work_fails(temporary):
    with pytest.raises(ZeroDivisionError), scratch_folder() as folder:
        (folder / "half").write_text(str(1 / 0))
    assert not list(temporary.iterdir())
