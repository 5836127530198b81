"""Files on this machine."""

import errno
import fnmatch
import os
import shutil
import uuid
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from mixclimb.scratch import HEX_NAME, hold, is_abandoned, scratch_folder
from mixclimb.store.files import Entry


class LocalFiles:
    def stat(self, uri: str) -> Entry | None:
        return _entry(Path(uri)) if Path(uri).is_file() else None

    def list(self, folder: str, prefix: str = "", enough: int | None = None) -> list[Entry]:
        if not Path(folder).is_dir():
            return []
        return sorted(_walk(Path(folder), prefix), key=lambda entry: entry.uri)

    def read(self, uri: str) -> bytes:
        return Path(uri).read_bytes()

    def open(self, uri: str) -> BinaryIO:
        return Path(uri).open("rb")

    def fetch(self, uri: str, destination: Path) -> None:
        destination.symlink_to(Path(uri).resolve(strict=True))

    def write(self, uri: str, content: bytes) -> None:
        with _draft_of(uri) as draft:
            draft.write(content)

    def upload(self, source: Path, uri: str) -> None:
        try:
            self.move(str(source), uri)
        except OSError as error:
            if error.errno != errno.EXDEV:
                raise
            with source.open("rb") as file, _draft_of(uri) as draft:
                shutil.copyfileobj(file, draft)

    def move(self, source: str, uri: str) -> None:
        Path(uri).parent.mkdir(parents=True, exist_ok=True)
        # After a power cut, a manifest must not outlive the files that it lists.
        with Path(source).open("rb") as file:
            os.fsync(file.fileno())
        Path(source).replace(uri)

    @contextmanager
    def drafting(self, folder: str) -> Iterator[str]:
        Path(folder).mkdir(parents=True, exist_ok=True)
        try:
            with scratch_folder(Path(folder)) as own:
                yield str(own)
        finally:
            with suppress(OSError):  # Another attempt is at work in it.
                Path(folder).rmdir()

    def remove_abandoned_drafts(self, folder: str) -> None:
        for parent, _, names in os.walk(folder):
            for draft in (Path(parent, name) for name in fnmatch.filter(names, f".{HEX_NAME}")):
                if is_abandoned(draft):
                    draft.unlink(missing_ok=True)

    def delete(self, uris: Sequence[str], root: str) -> None:
        for path in map(Path, uris):
            path.unlink(missing_ok=True)
            with suppress(OSError):  # The folder is not empty.
                for folder in path.relative_to(root).parents[:-1]:
                    (root / folder).rmdir()


def _walk(folder: Path, prefix: str = "") -> Iterator[Entry]:
    # Unlike os.walk, this raises for a folder that it may not read, instead of leaving its files out.
    for path in folder.iterdir():
        if path.name.startswith(prefix) and not path.name.startswith("."):
            try:
                yield from _walk(path) if path.is_dir() else [_entry(path)]
            except FileNotFoundError:
                # What another process has just deleted is left out, but a link that leads nowhere is an error.
                if os.path.lexists(path):
                    raise


def _entry(path: Path) -> Entry:
    status = path.stat()
    # Copying tools can preserve mtime, but not ctime.
    etag = f"{status.st_mtime_ns}-{status.st_ctime_ns}"
    return Entry(str(path), status.st_size, etag, status.st_mtime, status.st_ctime)


@contextmanager
def _draft_of(uri: str) -> Iterator[BinaryIO]:
    """Yields a hidden file, which takes the name `uri` once it is whole."""
    Path(uri).parent.mkdir(parents=True, exist_ok=True)
    draft = Path(uri).with_name(f".{uuid.uuid4().hex}")
    try:
        with draft.open("wb") as file:
            hold(file)
            yield file
            file.flush()
            os.fsync(file.fileno())
            draft.replace(uri)
    finally:
        draft.unlink(missing_ok=True)
