"""Temporary folders that do not pile up when their processes are killed.

A folder's owner holds a lock on a file in it. The kernel drops the lock however the owner ends, so a folder whose lock
can be taken belongs to nobody.
"""

import fcntl
import shutil
import tempfile
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

LOCK = "lock"
HEX_NAME = "[0-9a-f]" * 32
"""The glob pattern of a UUID."""
_SECONDS_TO_LOCK = 60


@contextmanager
def scratch_folder(parent: Path | None = None) -> Iterator[Path]:
    """Yields an empty folder in `parent` or TMPDIR, and removes it afterwards. It first removes abandoned ones."""
    parent = parent or Path(tempfile.gettempdir())
    for other in parent.glob(f"mixclimb-{HEX_NAME}"):
        if is_abandoned(other / LOCK):
            _remove(other)
        with suppress(OSError):  # Only one whose process died before it had a lock file is empty.
            if _is_old(other):
                other.rmdir()
    folder = parent / f"mixclimb-{uuid.uuid4().hex}"
    folder.mkdir(mode=0o700)
    try:
        with (folder / LOCK).open("wb", buffering=0) as lock:
            hold(lock)
            lock.write(b"locked")
            (folder / "files").mkdir()
            yield folder / "files"
    finally:
        _remove(folder)


def hold(file: BinaryIO) -> None:
    """Marks a file as in use until it is closed."""
    with suppress(OSError):  # Where a file system has no locks, nothing counts as abandoned either.
        fcntl.flock(file, fcntl.LOCK_EX)


def is_abandoned(path: Path) -> bool:
    """Tells whether a file of this user's is held by no process. Its owner holds it before writing the first byte."""
    with suppress(OSError), path.open("r+b") as file:
        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        return bool(file.read(1)) or _is_old(path)
    return False


def _is_old(path: Path) -> bool:
    return time.time() - path.stat().st_mtime > _SECONDS_TO_LOCK


def _remove(folder: Path) -> None:
    # The lock file goes last, so that a removal which is itself killed is finished by the next.
    shutil.rmtree(folder / "files", ignore_errors=True)
    shutil.rmtree(folder, ignore_errors=True)
