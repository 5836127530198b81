"""The store's record of the weights that servers have had behind a name, and what stands for them in keys.

The first weights that are seen have no mark in any key, so results from a time when nothing was known of the weights
count as theirs, and as no others'. `gc` never removes these records.
"""

import hashlib
from dataclasses import dataclass

from mixclimb.errors import RunError
from mixclimb.store import paths
from mixclimb.store.records import Stored
from mixclimb.store.store import Store

_UNKNOWN = "unknown"
_DIGITS = 32


class OtherWeightsError(RunError):
    """A server has other weights than a step was planned for."""


class _Weights(Stored):
    weights: str


@dataclass(frozen=True)
class WeightsRecord:
    store: Store
    use: str
    """The digest of a model's name and of what it is asked to do."""
    endpoint: str

    @property
    def last(self) -> str | None:
        """Returns the weights that this endpoint named last. They are empty if it has replied and never named any."""
        return self._load(self._endpoint_record)

    def in_keys(self, weights: str | None) -> str | None:
        """Returns what marks these weights in a key. A server that names none is taken to have what it had."""
        seen = self._seen()
        weights = weights or self.last
        if not weights:
            return _UNKNOWN if len(seen) > 1 else None
        first = self._load("first")
        is_first = weights == first if first else seen <= {_digest(weights)}
        return None if is_first else weights

    def confirm(self, weights: str | None, planned: str | None) -> None:
        """Records what a server names now, and raises unless a step was planned for that."""
        if weights is None:
            if self.last is None:
                self._save(self._endpoint_record, "")
            return
        if weights != self.last or self._load("first") is None:
            self._record(weights)
        if self.in_keys(weights) != planned:
            raise OtherWeightsError(
                f"the server {self.endpoint} now serves {weights}, which are not the weights that this run began with. "
                "Nothing that they wrote was kept; put the others back, or start the run again to use these"
            )

    @property
    def _endpoint_record(self) -> str:
        return f"endpoints/{_digest(self.endpoint)}"

    def _record(self, weights: str) -> None:
        # There are no locks. Each writes before it reads, so of two different weights at most one finds itself alone.
        self._save(f"seen/{_digest(weights)}", weights)
        if self._seen() == {_digest(weights)}:
            self._save("first", weights)
        self._save(self._endpoint_record, weights)

    def _seen(self) -> set[str]:
        entries = self.store.files.list(self.store.uri(f"{paths.SERVER.format(use=self.use)}/seen"))
        return {entry.uri.rpartition("/")[2].removesuffix(".json") for entry in entries}

    def _load(self, name: str) -> str | None:
        found = self.store.load(f"{paths.SERVER.format(use=self.use)}/{name}.json", _Weights)
        return found.weights if found else None

    def _save(self, name: str, weights: str) -> None:
        self.store.save(f"{paths.SERVER.format(use=self.use)}/{name}.json", _Weights(weights=weights))


def _digest(text: str) -> str:
    return hashlib.sha256(text.rstrip("/").encode()).hexdigest()[:_DIGITS]
