"""What is recorded about every step: its manifest, and the ledger's entry for each attempt."""

from datetime import datetime
from typing import Annotated, Any, Literal, NamedTuple

from mixclimb.api.fields import OMITTED_IF_UNSET, Record
from mixclimb.store import paths

FORMAT = 1

Result = Literal[
    "succeeded",
    "bad-input",
    "diverged",
    "out-of-memory",
    "interrupted",
    "infrastructure",
    "faulty-device",
    "hung",
    "failed",
]
"""An attempt is interrupted when it is told to stop. Infrastructure is a node or a bucket that failed it."""


class Stored(Record):
    """A document that stands alone in the store."""

    format: int = FORMAT


class StoredFile(Record):
    sha256: str
    size: int


class Copy(Record):
    """A file as mixclimb wrote it."""

    sha256: str
    size: int
    etag: str | None = None
    """Its tag in a listing. While a listing shows this, the file need not be read to know that it is unchanged."""


Copies = dict[str, Copy]


class Manifest(Stored):
    """The record of the files and results of an attempt. It is written last: without it, there is no result."""

    step: str
    attempt: str
    files: dict[str, StoredFile]
    results: dict[str, Any]
    started: datetime
    seconds: float
    device: str
    devices: int = 0
    """The accelerators that it held."""
    engine: str
    """The version of mixclimb that ran the step."""
    after: Annotated[str | None, OMITTED_IF_UNSET] = None
    """The step whose Job ran this one too, and was charged for both."""

    @property
    def folder(self) -> str:
        return paths.ATTEMPT.format(step=self.step, attempt=self.attempt)


class Attempt(Stored):
    step: str
    id: str
    request: str
    """Who asked. Failures count only against the request that made them, so asking again starts afresh."""
    started: datetime
    finished: datetime
    result: Result
    message: str = ""
    nodes: list[str] = []
    """The nodes that may be to blame for its failure."""

    @property
    def explanation(self) -> str:
        return f"{self.message} (on {', '.join(self.nodes)})" if self.nodes else self.message


class Charge(NamedTuple):
    """An attempt, on the account of the resource that asked. It is all in a file's name, so a listing reads it."""

    step: str
    attempt: str
    result: str
    stage: str
    tokens: int
    devices: int
    seconds: float

    @property
    def file_name(self) -> str:
        return "_".join(map(str, self._replace(seconds=round(self.seconds, 3))))


class Claim(Stored):
    """What one run of a resource refers to. It is written before any step starts, so that `gc` spares it."""

    kind: str
    name: str
    finished: bool
    reading: bool = False
    """Whether it is still reading its inputs, and so cannot yet tell which results of other resources it will reuse."""
    paths: list[str]
