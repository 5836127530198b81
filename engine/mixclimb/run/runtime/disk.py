"""Checks a step's scratch disk before the step begins to fill it."""

import shutil
from collections.abc import Collection

from mixclimb.errors import RunError
from mixclimb.run.runtime.workspace import Workspace
from mixclimb.steps.refs import Artifact, PinnedFile
from mixclimb.store.folder import LocalFiles
from mixclimb.store.locate import files_at
from mixclimb.store.traffic import in_parallel


def check_disk(workspace: Workspace, needed: float, work: str, purpose: str) -> None:
    """Raises if the scratch disk has fewer bytes free than `work` needs for `purpose`."""
    if (free := shutil.disk_usage(workspace.scratch).free) < needed:
        raise RunError(
            f"{work} needs {needed / 1e9:.2f} GB of scratch disk for {purpose}, but {workspace.scratch.parent} "
            f"has {free / 1e9:.2f} GB free; make room there, or set TMPDIR"
        )


def room_to_borrow(workspace: Workspace, files: Collection[Artifact | PinnedFile]) -> int:
    """Returns the bytes of scratch disk that it takes to fetch some files, one at a time. Local ones take none."""

    def size_of(file: Artifact | PinnedFile) -> int:
        uri = workspace.store.uri(file.path) if isinstance(file, Artifact) else file.uri
        entry = None if isinstance(place := files_at(uri), LocalFiles) else place.stat(uri)
        return entry.size if entry else 0

    return max(in_parallel(size_of, files), default=0)
