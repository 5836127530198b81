"""A running step's view of the world: its inputs, checked against their digests, and a folder for its outputs."""

import os
import shutil
import uuid
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, BinaryIO, Protocol

import numpy as np

from mixclimb.api.hub import on_hub
from mixclimb.errors import BadInputError
from mixclimb.steps.refs import Artifact, ListedFile, PinnedFile
from mixclimb.store.files import sha256_of
from mixclimb.store.locate import files_at
from mixclimb.store.records import StoredFile
from mixclimb.store.store import Store


class Progress(Protocol):
    def __call__(self, share: float, **gauges: float) -> None:
        """Reports the share of the step that is done. The gauges are fields of a Heartbeat."""


@dataclass
class Workspace:
    """Fetches an attempt's inputs to its scratch folder, and moves its outputs to the store."""

    store: Store
    folder: str
    """The attempt's own folder in the store."""
    scratch: Path
    progress: Progress
    device: str = "cpu"
    shipped: dict[str, StoredFile] = field(default_factory=dict)
    tidying: list[Callable[[], None]] = field(default_factory=list)

    @property
    def outputs(self) -> Path:
        return self.scratch / "outputs"

    def output(self, name: str) -> Path:
        path = self.outputs / name
        path.parent.mkdir(parents=True, exist_ok=True)
        return path

    def ship(self, name: str) -> None:
        """Moves a finished output to the store. Those that are left go when the step ends."""
        path = self.outputs / name
        if path.is_symlink():
            shutil.copyfile(path, copy := self.temporary())
            copy.replace(path)
        self.shipped[name] = StoredFile(sha256=sha256_of(path), size=path.stat().st_size)
        self.store.files.upload(path, self.store.uri(f"{self.folder}/{name}"))
        path.unlink(missing_ok=True)

    def temporary(self) -> Path:
        return self.scratch / uuid.uuid4().hex

    def fetch(self, file: Artifact | PinnedFile, destination: Path | None = None) -> Path:
        """Copies a file to this node's disk, checks its digest, and returns its path."""
        uri = self.store.uri(file.path) if isinstance(file, Artifact) else file.uri
        path = destination or self.temporary()
        if _fetched(uri, path) and sha256_of(path) == file.sha256:
            return path
        if isinstance(file, PinnedFile):
            raise _changed(uri)
        step = self.store.uri("/".join(file.path.split("/")[:2]))
        raise BadInputError(f"{uri} is missing or damaged; delete {step} to have it made again")

    def fetch_folder(self, files: Mapping[str, Artifact | PinnedFile]) -> Path:
        folder = self.temporary()
        for name, file in files.items():
            self.fetch(file, _inside(folder, name))
        return folder

    @contextmanager
    def borrow(self, file: Artifact | PinnedFile) -> Iterator[BinaryIO]:
        """Fetches and opens a file, and removes it afterwards, for inputs that together would not fit on the disk."""
        path = self.fetch(file)
        with path.open("rb") as opened:
            # The disk gets its room back when the file is closed, however that comes about.
            path.unlink()
            yield opened

    @contextmanager
    def borrow_listed(self, file: ListedFile) -> Iterator[Path]:
        """Fetches a file for the length of the block, and raises if it has changed since it was listed."""
        path = self.temporary()
        if not _fetched(file.uri, path):
            raise _changed(file.uri)
        if file.sha256 and sha256_of(path) != file.sha256:
            raise BadInputError(f"{file.uri} is damaged; have its stage done again, with --redo or spec.redo")
        yield path
        path.unlink()
        # A commit on the hub cannot change.
        if file.sha256 or on_hub(file.uri):
            return
        now = files_at(file.uri).stat(file.uri)
        if now is None or (now.size, now.etag) != (file.size, file.etag):
            raise _changed(file.uri)

    def fetch_listed(self, files: list[ListedFile]) -> Path:
        """Fetches files into a new folder, under their own names, and returns it."""
        folder = self.temporary()
        for file in files:
            with self.borrow_listed(file) as path:
                os.link(path, _inside(folder, file.name), follow_symlinks=False)
        return folder

    def when_published(self, tidy: Callable[[], None]) -> None:
        self.tidying.append(tidy)

    def array(self, file: Artifact) -> Any:
        with self.borrow(file) as opened:
            return np.load(opened)


def _inside(folder: Path, name: str) -> Path:
    if ".." in Path(name).parts or Path(name).is_absolute():
        raise BadInputError(f"the file name {name!r} leads out of its folder")
    (folder / name).parent.mkdir(parents=True, exist_ok=True)
    return folder / name


def _fetched(uri: str, destination: Path) -> bool:
    try:
        files_at(uri).fetch(uri, destination)
    except FileNotFoundError:
        return False
    return True


def _changed(uri: str) -> BadInputError:
    return BadInputError(f"{uri} changed or vanished after the round had started; start it again to use the new data")
