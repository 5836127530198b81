"""What is recorded about every step: its manifest, and the ledger's entry for each attempt."""

from datetime import datetime
from typing import Any, Literal

from mixclimb.api.fields import Record

FORMAT = 1

Result = Literal["succeeded", "bad-input", "out-of-memory", "interrupted", "failed"]


class Stored(Record):
    """A document that stands alone in the store."""

    format: int = FORMAT


class StoredFile(Record):
    sha256: str
    size: int


class Manifest(Stored):
    """Written last. Without it, an attempt has no result."""

    step: str
    attempt: str
    files: dict[str, StoredFile]
    results: dict[str, Any]
    started: datetime
    seconds: float
    device: str
    engine: str
    """The version of mixclimb that ran the step."""

    @property
    def folder(self) -> str:
        return attempt_folder(self.step, self.attempt)


class Attempt(Stored):
    step: str
    id: str
    request: str
    """Who asked. Failures count only against the request that made them, so asking again starts afresh."""
    started: datetime
    finished: datetime
    result: Result
    message: str = ""


class Claim(Stored):
    """What one run of a resource refers to. It is written before any step starts, so that `gc` spares it."""

    kind: str
    name: str
    finished: bool
    paths: list[str]


def attempt_folder(step: str, attempt: str) -> str:
    return f"steps/{step}/{attempt}"
