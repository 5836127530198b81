"""A running step's view of the world: its inputs, checked against their digests, and a folder for its outputs."""

import uuid
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

import numpy as np

from mixclimb.arrays import Integers
from mixclimb.corpus.documents import read_texts
from mixclimb.errors import BadInputError
from mixclimb.plan.inputs import Artifact, Corpus, Grouping, ListedFile, PinnedFile
from mixclimb.store.files import sha256_of
from mixclimb.store.locate import files_at
from mixclimb.store.store import Store

Progress = Callable[[float], None]


@dataclass(frozen=True)
class Workspace:
    store: Store
    scratch: Path
    progress: Progress

    @property
    def outputs(self) -> Path:
        return self.scratch / "outputs"

    def output(self, name: str) -> Path:
        path = self.outputs / name
        path.parent.mkdir(parents=True, exist_ok=True)
        return path

    def temporary(self) -> Path:
        return self.scratch / uuid.uuid4().hex

    def fetch(self, file: Artifact | PinnedFile, destination: Path | None = None) -> Path:
        uri, path = (
            self.store.uri(file.path) if isinstance(file, Artifact) else file.uri,
            destination or self.temporary(),
        )
        if _fetched(uri, path) and sha256_of(path) == file.sha256:
            return path
        if isinstance(file, PinnedFile):
            raise _changed(uri)
        step = self.store.uri("/".join(file.path.split("/")[:2]))
        raise BadInputError(f"{uri} is missing or damaged; delete {step} to have it made again")

    def fetch_folder(self, files: Mapping[str, Artifact | PinnedFile]) -> Path:
        folder = self.temporary()
        for name, file in files.items():
            if ".." in Path(name).parts or Path(name).is_absolute():
                raise BadInputError(f"the file name {name!r} leads out of its folder")
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            self.fetch(file, folder / name)
        return folder

    @contextmanager
    def borrow(self, file: Artifact | PinnedFile) -> Iterator[BinaryIO]:
        """For inputs that together would not fit on the disk."""
        path = self.fetch(file)
        with path.open("rb") as opened:
            yield opened
        path.unlink()

    @contextmanager
    def borrow_listed(self, file: ListedFile) -> Iterator[Path]:
        path = self.temporary()
        if not _fetched(file.uri, path):
            raise _changed(file.uri)
        yield path
        path.unlink()
        now = files_at(file.uri).stat(file.uri)
        if now is None or (now.size, now.etag) != (file.size, file.etag):
            raise _changed(file.uri)

    def joined(self, arrays: list[Artifact]) -> Integers:
        return np.concatenate([np.load(self.fetch(array)) for array in arrays])

    def members(self, grouping: Grouping) -> list[Integers]:
        """The positions of each group's documents."""
        if grouping.labels is None:
            return [np.arange(sum(shard.documents for shard in grouping.corpus.shards))]
        labels = self.joined([grouping.labels])
        return [np.flatnonzero(labels == group) for group in range(grouping.groups)]

    def texts_at(self, corpus: Corpus, positions: Integers) -> Iterator[str]:
        """The texts at the positions, which are in rising order. A shard that has none of them is not read."""
        first = 0
        for shard in corpus.shards:
            low, high = np.searchsorted(positions, [first, first + shard.documents])
            if wanted := set((positions[low:high] - first).tolist()):
                with self.borrow(shard) as file:
                    texts = read_texts(file, shard.uri, corpus.text_column)
                    yield from (
                        text for index, text in zip(range(max(wanted) + 1), texts, strict=False) if index in wanted
                    )
            first += shard.documents


def _fetched(uri: str, destination: Path) -> bool:
    try:
        files_at(uri).fetch(uri, destination)
    except FileNotFoundError:
        return False
    return True


def _changed(uri: str) -> BadInputError:
    return BadInputError(f"{uri} changed or vanished after the round had started; start it again to use the new data")
