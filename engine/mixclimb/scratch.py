"""Temporary folders that do not pile up when their processes are killed.

A folder's owner holds a lock on a file in it. The kernel drops the lock however the owner ends, so a folder whose lock
can be taken belongs to nobody.
"""

import fcntl
import shutil
import tempfile
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

LOCK = "lock"


@contextmanager
def scratch_folder() -> Iterator[Path]:
    """Yields an empty folder in TMPDIR and removes it afterwards. First removes those that dead processes left."""
    parent = Path(tempfile.gettempdir())
    for abandoned in parent.glob("mixclimb-" + "[0-9a-f]" * 32):
        with suppress(OSError), (abandoned / LOCK).open("r+b") as lock:  # Fails for a live process's or another user's.
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            _remove(abandoned)
    folder = Path(tempfile.mkdtemp(prefix="mixclimb-"))
    try:
        with (folder / LOCK).open("wb") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            # Others look at the folder only under this name, so they never find it before it is locked.
            folder = folder.rename(parent / f"mixclimb-{uuid.uuid4().hex}")
            (folder / "files").mkdir()
            yield folder / "files"
    finally:
        _remove(folder)


def _remove(folder: Path) -> None:
    # The lock file goes last, so that a removal which is itself killed is finished by the next.
    shutil.rmtree(folder / "files", ignore_errors=True)
    shutil.rmtree(folder, ignore_errors=True)
