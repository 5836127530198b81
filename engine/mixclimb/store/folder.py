"""Files on this machine."""

import os
import shutil
import uuid
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

from mixclimb.store.files import Entry


class LocalFiles:
    def stat(self, uri: str) -> Entry | None:
        return _entry(Path(uri)) if Path(uri).is_file() else None

    def list(self, folder: str) -> list[Entry]:
        if not Path(folder).is_dir():
            return []
        return sorted(map(_entry, _walk(Path(folder))), key=lambda entry: entry.uri)

    def read(self, uri: str) -> bytes:
        return Path(uri).read_bytes()

    def open(self, uri: str) -> BinaryIO:
        return Path(uri).open("rb")

    def fetch(self, uri: str, destination: Path) -> None:
        destination.symlink_to(Path(uri).resolve(strict=True))

    def write(self, uri: str, content: bytes) -> None:
        draft = _draft_of(uri)
        draft.write_bytes(content)
        _publish(draft, uri)

    def upload(self, source: Path, uri: str) -> None:
        draft = _draft_of(uri)
        shutil.move(source, draft)
        _publish(draft, uri)

    def make_folder(self, uri: str) -> None:
        Path(uri).mkdir(parents=True, exist_ok=True)

    def delete(self, uris: Sequence[str], root: str) -> None:
        for path in map(Path, uris):
            path.unlink(missing_ok=True)
            with suppress(OSError):  # The folder is not empty.
                for folder in path.relative_to(root).parents[:-1]:
                    (root / folder).rmdir()


def _walk(folder: Path) -> Iterator[Path]:
    # Unlike os.walk, this raises for a folder that it may not read, instead of leaving its files out.
    for path in folder.iterdir():
        if not path.name.startswith("."):
            yield from _walk(path) if path.is_dir() else [path]


def _entry(path: Path) -> Entry:
    status = path.stat()
    # Copying tools can preserve mtime, but not ctime.
    return Entry(str(path), status.st_size, f"{status.st_mtime_ns}-{status.st_ctime_ns}", status.st_mtime)


def _draft_of(uri: str) -> Path:
    Path(uri).parent.mkdir(parents=True, exist_ok=True)
    return Path(uri).with_name(f".{uuid.uuid4().hex}")


def _publish(draft: Path, uri: str) -> None:
    # After a power cut, a manifest must not outlive the files that it lists.
    with draft.open("rb") as file:
        os.fsync(file.fileno())
    draft.replace(uri)
