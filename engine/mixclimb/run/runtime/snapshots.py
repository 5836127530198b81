"""A run's state midway, kept in the store so that any later attempt can go on from it."""

import shutil
import uuid
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path

from mixclimb.steps.refs import Artifact
from mixclimb.store import paths
from mixclimb.store.files import sha256_of
from mixclimb.store.records import Stored
from mixclimb.store.store import Store


class Snapshot(Stored):
    """A snapshot, or one rank's part of one."""

    state: Artifact | list[Artifact]
    losses: list[float]
    """One for each step taken."""

    @property
    def files(self) -> list[Artifact]:
        return self.state if isinstance(self.state, list) else [self.state]


@dataclass(frozen=True)
class Snapshots:
    """Saves and finds the snapshots of one training step.

    Each rank uploads its own files, and then a record named `<steps>-<attempt>.<rank>.<ranks>.json`. So a listing shows
    which snapshots are whole. A record named `<steps>-<attempt>.json` is a whole one, as version 0.1.0 wrote them.
    """

    store: Store
    step: str

    def latest(self) -> Snapshot | None:
        """Returns the last snapshot that has every rank's part."""
        records = self._latest()
        parts = [part for path in records if (part := self.store.load(path, Snapshot))]
        if not parts or len(parts) < len(records):
            return None
        return Snapshot(state=[file for part in parts for file in part.files], losses=parts[0].losses)

    def save(self, folder: Path, losses: list[float], attempt: int, rank: int, ranks: int) -> None:
        """Moves a rank's part from a folder to the store, and deletes the snapshots before the last whole one."""
        name, files = f"{self._folder}/{len(losses):012}-{attempt:08x}.{rank}.{ranks}", []
        for path in sorted(folder.glob("*.safetensors")):
            files.append(Artifact(path=f"{name}.{uuid.uuid4().hex[:8]}.safetensors", sha256=sha256_of(path)))
            self.store.files.upload(path, self.store.uri(files[-1].path))
        shutil.rmtree(folder)
        self.store.save(f"{name}.json", Snapshot(state=files, losses=losses))
        if whole := self._latest():
            steps = whole[0].rpartition("-")[0]
            self._delete([path for path in self._paths() if path < steps])

    def clear(self) -> None:
        self._delete(self._paths())

    @property
    def _folder(self) -> str:
        return paths.SNAPSHOTS.format(step=self.step)

    def _latest(self) -> list[str]:
        """Returns the records of the last whole snapshot."""
        whole: list[str] = []
        records = [path for path in self._paths() if path.endswith(".json")]
        for _, group in groupby(records, lambda path: Path(path).name.partition(".")[0]):
            parts = list(group)
            ranks = Path(parts[0]).stem.split(".")[2:] or ["1"]
            if len(parts) == int(ranks[0]):
                whole = parts
        return whole

    def _paths(self) -> list[str]:
        entries = self.store.files.list(self.store.uri(self._folder))
        return [entry.uri.removeprefix(f"{self.store.root}/") for entry in entries]

    def _delete(self, paths: list[str]) -> None:
        records_first = sorted(paths, key=lambda path: not path.endswith(".json"))
        self.store.files.delete(list(map(self.store.uri, records_first)), self.store.root)
