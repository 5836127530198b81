"""What mixclimb needs from a place that holds files. Every method takes a whole URI."""

import hashlib
from collections.abc import Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO, Protocol


@dataclass(frozen=True)
class Entry:
    uri: str
    size: int
    etag: str
    """Changes whenever the content does."""
    modified: float
    touched: float = 0.0
    """When it was last written, moved or copied into place. Unlike `modified`, no tool can set it."""


class ReadableFiles(Protocol):
    """The operations that a folder, a bucket and the Hugging Face hub all offer."""

    def stat(self, uri: str) -> Entry | None:
        """Returns the file at exactly this URI, if there is one."""

    def list(self, folder: str, prefix: str = "", enough: int | None = None) -> list[Entry]:
        """Lists, by URI and at any depth, the files whose path starts with `prefix`. A leading dot hides a name.

        Once it has `enough` files, it may leave out the rest.
        """

    def open(self, uri: str) -> BinaryIO:
        """Opens a file, for reading a small part of a large one."""

    def fetch(self, uri: str, destination: Path) -> None:
        """Makes the file readable at `destination`, which must not be written to."""


class Files(ReadableFiles, Protocol):
    """The operations that both a folder and a bucket offer."""

    def read(self, uri: str) -> bytes: ...

    def write(self, uri: str, content: bytes) -> None:
        """Writes a file. Readers see all of it or none of it."""

    def upload(self, source: Path, uri: str) -> None:
        """Stores a local file, and may consume it."""

    def move(self, source: str, uri: str) -> None:
        """Moves a file within one disk or bucket. Readers see all of it or none of it."""

    def drafting(self, folder: str) -> AbstractContextManager[str]:
        """Yields a new place in `folder`, and removes it afterwards, as well as those that killed attempts left."""

    def remove_abandoned_drafts(self, folder: str) -> None:
        """Removes, at any depth, the hidden files that killed processes were writing."""

    def delete(self, uris: Sequence[str], root: str) -> None:
        """Deletes files, and the folders under `root` that this leaves empty."""


def sha256_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
