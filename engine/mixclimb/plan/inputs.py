"""How a step names what it reads."""

from typing import Annotated, Literal

from mixclimb.api.fields import Record
from mixclimb.corpus.reading import Reading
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
    name: str
    """Its path from the root of its corpus."""
    size: int
    etag: str
    sha256: str | None = None
    """In place of the size and the ETag, for a file that an earlier step wrote."""


class PinnedFile(Record):
    """An outside file whose content is known."""

    uri: Label
    sha256: str


class Shard(PinnedFile):
    name: Label
    documents: int


class IndexedShard(Record):
    shard: Shard
    index: Artifact
    """Each document's size, and whether it is held out."""
    leaks: Artifact | None = None
    """The documents that overlap with a task, if there are any."""


class Corpus(Record):
    shards: list[IndexedShard]
    reading: Reading
    in_order: bool = False
    """Its shards are used up one after another, instead of being shuffled together."""


class Grouping(Record):
    """A corpus whose documents are in numbered groups, such as clusters. Group -1 is none."""

    corpus: Corpus
    groups: int
    labels: list[Artifact] | None = None
    """For each shard, a number for each document. Without them, all are in group 0."""
    group_of_label: Artifact | None = None
    """Without it, the labels are the groups."""


class HubModel(Record):
    name: str
    revision: str


class EmbedderRef(Record):
    model: HubModel | dict[str, PinnedFile]
    mode: Literal["full", "static"]
    max_tokens: int
    trust_remote_code: Annotated[bool, UNKEYED]


class NanochatRef(Record):
    commit: str
    tokenizer: str
    tasks: str | None = None
    """The digest of its evaluation data."""

    @property
    def for_training(self) -> "NanochatRef":
        return NanochatRef(commit=self.commit, tokenizer=self.tokenizer)


class Argument(Record):
    word: Label
    identity: str
    """The word, without the name of its file."""
    file: Annotated[str | None, UNKEYED]
    digest: str | None


class CommandRef(Record):
    arguments: list[Argument]
    folder: Label


class ModelInputs(Record):
    checkpoints: list[HubModel | list[ListedFile]]
    """None for a preset, and one for each seed of an arm."""
    backend: NanochatRef | CommandRef | None


class Observation(Record):
    """One proxy run: its weights by cluster, and its measurements by task."""

    name: Label
    weights: list[float]
    tasks: list[Measurement]


class History(Record):
    """Proxy runs, and what they were measured on."""

    source: str
    protocol: dict[str, str]
    clusters: list[str]
    tasks: list[str]
    runs: list[Observation]


class Destination(Record):
    """The user's folder for the export."""

    uri: str
    round: str | None
    """Whose export is there."""
    holds: str | None
    """The export that was there, whole, when it was looked at."""


class Outlet(Record):
    """The folder for a translation."""

    uri: str
    owners: list[str]
    """A part may be replaced by a resource that has one of these: the same name, or the same corpus and translator."""
    corpus: str
    """A digest of its files' names and sizes."""
    holds: dict[str, tuple[str, str]]
    """The parts that were there, whole, when it was looked at: each one's digest, and the step that wrote it."""
    stale: list[str]
    """The files of another number of shards, or of another state of the corpus."""


class TranslationInputs(Record):
    model: HubModel | dict[str, PinnedFile] | None
    """None for one that is served."""
    labels: list[ListedFile]
    outlet: Outlet


class Resolved(Record):
    """The identity of everything outside that a round reads."""

    looked: str
    """Differs at each resolve. It keys the steps that read what cannot be listed beforehand."""
    pool: list[ListedFile]
    general: list[ListedFile] = []
    tasks: dict[str, list[ListedFile]] = {}
    """By name."""
    harness: str | None = None
    """Its version, if a task uses it."""
    models: dict[str, ModelInputs] = {}
    embedder: EmbedderRef | None = None
    histories: list[History] = []
    destination: Destination | None = None
    translation: TranslationInputs | None = None
