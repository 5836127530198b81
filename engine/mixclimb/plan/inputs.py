"""How a step names what it reads."""

from typing import Annotated, Literal

from mixclimb.api.fields import Record
from mixclimb.evaluate.scores import Measurement
from mixclimb.plan.keys import UNKEYED

Label = Annotated[str, UNKEYED]


class Artifact(Record):
    """A file that an earlier step wrote."""

    path: Label
    sha256: str


class ListedFile(Record):
    """An outside file that has not been read yet, so only its listing identifies it."""

    uri: str
    size: int
    etag: str


class PinnedFile(Record):
    """An outside file whose content is known."""

    uri: Label
    sha256: str


class Shard(PinnedFile):
    documents: int


class Corpus(Record):
    shards: list[Shard]
    text_column: str
    sizes: list[Artifact]
    """Joined, these give the bytes of each document."""


class Grouping(Record):
    """A corpus whose documents are in numbered groups: clusters, or domains."""

    corpus: Corpus
    labels: Artifact | None
    """Each document's group, or -1 for none. Without labels, all are in group 0."""
    groups: int


class HubModel(Record):
    name: str
    revision: str


class EmbedderRef(Record):
    model: HubModel | dict[str, PinnedFile]
    mode: Literal["full", "static"]
    max_tokens: int
    trust_remote_code: Annotated[bool, UNKEYED]


class Observation(Record):
    """One proxy run: its weights by cluster, and its measurements by task."""

    name: Label
    weights: list[float]
    tasks: list[Measurement]


class History(Record):
    """Proxy runs, and what they were measured on."""

    source: str
    protocol: dict[str, str]
    tasks: list[str]
    runs: list[Observation]


class Resolved(Record):
    """The identity of everything outside that a round reads."""

    pool: list[ListedFile]
    general: list[ListedFile]
    tasks: list[list[ListedFile]]
    embedder: EmbedderRef
    histories: list[History]
