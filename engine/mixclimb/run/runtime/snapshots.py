"""A run's state midway, kept in the store so that any later attempt can go on from it."""

import uuid
from dataclasses import dataclass
from pathlib import Path

from mixclimb.steps.refs import Artifact
from mixclimb.store import paths
from mixclimb.store.files import sha256_of
from mixclimb.store.records import Stored
from mixclimb.store.store import Store


class Snapshot(Stored):
    state: Artifact
    losses: list[float]
    """One for each step taken."""


@dataclass(frozen=True)
class Snapshots:
    """Saves and finds the snapshots of one training step."""

    store: Store
    step: str

    def latest(self) -> Snapshot | None:
        records = [path for path in self._paths() if path.endswith(".json")]
        return self.store.load(records[-1], Snapshot) if records else None

    def save(self, state: Path, losses: list[float]) -> None:
        """Uploads a snapshot, and deletes the earlier ones only once it is whole."""
        name = f"{self._folder}/{len(losses):012}-{uuid.uuid4().hex[:8]}"
        artifact = Artifact(path=f"{name}.safetensors", sha256=sha256_of(state))
        self.store.files.upload(state, self.store.uri(artifact.path))
        self.store.save(f"{name}.json", Snapshot(state=artifact, losses=losses))
        self._delete([path for path in self._paths() if path < f"{self._folder}/{len(losses):012}"])

    def clear(self) -> None:
        self._delete(self._paths())

    @property
    def _folder(self) -> str:
        return paths.SNAPSHOTS.format(step=self.step)

    def _paths(self) -> list[str]:
        entries = self.store.files.list(self.store.uri(self._folder))
        return [entry.uri.removeprefix(f"{self.store.root}/") for entry in entries]

    def _delete(self, paths: list[str]) -> None:
        records_first = sorted(paths, key=lambda path: not path.endswith(".json"))
        self.store.files.delete(list(map(self.store.uri, records_first)), self.store.root)
