"""How a step names what it reads."""

from typing import Annotated, Any, Literal, Self

from pydantic import SerializationInfo, SerializerFunctionWrapHandler, model_serializer

from mixclimb.api.fields import OMITTED_IF_UNSET, Record
from mixclimb.api.options import Options
from mixclimb.api.training import Compute, Precision
from mixclimb.corpus.reading import Reading
from mixclimb.steps.keys import REVISION_UNKEYED, UNKEYED, is_keying

UnkeyedText = Annotated[str, UNKEYED]
OnAccelerator = Annotated[bool, UNKEYED]


class Artifact(Record):
    """A file that an earlier step wrote."""

    path: UnkeyedText
    sha256: str


class ListedFile(Record):
    """An outside file that has not been read yet, so only its listing identifies it."""

    uri: Annotated[str, REVISION_UNKEYED]
    name: str
    """Its path from the root of its corpus."""
    size: int
    etag: str
    sha256: str | None = None
    """In place of the size and the ETag, for a file that an earlier step wrote."""


class PinnedFile(Record):
    """An outside file whose content is known."""

    uri: UnkeyedText
    sha256: str


class Shard(PinnedFile):
    name: UnkeyedText
    documents: int
    reading: Annotated[Reading | None, OMITTED_IF_UNSET] = None
    """How it is read, in a corpus of several sources. It goes before the reading that a step or a corpus gives."""


class Origin(Record):
    """The named source that a shard is from."""

    source: str
    fingerprints: Artifact
    """A hash of each document. It gives the document its place in a deck, which thus depends on no other file."""
    repeats: bool = False
    """Whether the source keeps its copies. They would lie together, so its documents are ordered by position."""


class IndexedShard(Record):
    shard: Shard
    index: Artifact
    """Each document's size, and whether it is held out."""
    leaks: Artifact | None = None
    """The documents that overlap with a task, if there are any."""
    copies: Annotated[Artifact | None, OMITTED_IF_UNSET] = None
    """The documents that are copies of an earlier one, if there are any."""
    origin: Annotated[Origin | None, OMITTED_IF_UNSET] = None


class Corpus(Record):
    shards: list[IndexedShard]
    reading: Reading
    in_order: bool = False
    """Whether its shards are used up one after another, instead of being shuffled together."""
    profile: Annotated[str | None, OMITTED_IF_UNSET] = None
    """The compute profile of the steps that read it. No key has this field, not even its name."""

    @property
    def compute(self) -> Compute:
        return Compute(profile=self.profile)

    @model_serializer(mode="wrap")
    def _unkeyed_profile(self, serialise: SerializerFunctionWrapHandler, info: SerializationInfo) -> Any:
        return serialise(self.model_copy(update={"profile": None}) if is_keying(info) else self)


class SourceGroups(Record):
    """The groups of one named source, which are numbered from `first` on."""

    first: int
    groups: int
    group_of_label: Artifact | None = None
    """Each label's group within the source. Without it, the labels are those groups."""


class Grouping(Record):
    """A corpus whose documents are in numbered groups, such as clusters. Group -1 is none."""

    corpus: Corpus
    groups: int
    labels: list[Artifact] | None = None
    """For each shard, a number for each document. Without them, all are in group 0."""
    group_of_label: Artifact | None = None
    """Each label's group. Without it, the labels are the groups."""
    chosen: Annotated[list[Artifact | None] | None, OMITTED_IF_UNSET] = None
    """For each shard, the documents that are in the last group instead of their own, if there are any."""
    sources: Annotated[dict[str, SourceGroups] | None, OMITTED_IF_UNSET] = None
    """In place of `group_of_label`, if each named source has groups of its own."""

    def of_shards(self, span: slice) -> Self:
        """Returns the same groups in some of the shards, whose documents are then numbered from 0."""
        corpus = self.corpus.model_copy(update={"shards": self.corpus.shards[span]})
        labels, chosen = (None if each is None else each[span] for each in (self.labels, self.chosen))
        return self.model_copy(update={"corpus": corpus, "labels": labels, "chosen": chosen})


class Part(Record):
    """Some consecutive shards of a corpus, whose documents keep the positions that they have in the whole."""

    grouping: Grouping
    first_shard: int
    first_position: int

    @property
    def shards(self) -> slice:
        return slice(self.first_shard, self.first_shard + len(self.grouping.corpus.shards))


class HubModel(Record):
    name: str
    revision: str


class EmbedderRef(Record):
    model: HubModel | dict[str, PinnedFile]
    mode: Literal["full", "static"]
    max_tokens: int
    trust_remote_code: Annotated[bool, UNKEYED]
    options: Options | None = None


class NanochatRef(Record):
    commit: str
    tokenizer: str
    tasks: str | None = None
    """The digest of its evaluation data."""

    @property
    def for_training(self) -> "NanochatRef":
        return NanochatRef(commit=self.commit, tokenizer=self.tokenizer)


class Argument(Record):
    word: UnkeyedText
    identity: str
    """The word, without the name of its file."""
    file: Annotated[str | None, UNKEYED]
    digest: str | None


class TrainerCode(Record):
    """The files that a command runs or imports, beside those that its arguments name."""

    digest: str
    files: Annotated[list[str], UNKEYED]
    changed: Annotated[float, UNKEYED]
    """When the newest of them was written."""


class CommandRef(Record):
    arguments: list[Argument]
    folder: UnkeyedText
    code: Annotated[TrainerCode | None, OMITTED_IF_UNSET] = None


BackendRef = NanochatRef | CommandRef
"""What identifies a trainer other than the built-in one."""


def ungrouped(corpus: Corpus) -> Grouping:
    return Grouping(corpus=corpus, groups=1)


def shard_file(number: int, name: str) -> str:
    """Names a step's file for one shard. Each has its own, so that no other step depends on how they were bundled."""
    return f"{number}/{name}"


class Precisions(Record):
    """What one model's steps compute in, wherever they run."""

    training: Precision
    scoring: Precision
    on_cpus: Precision
    """The default on CPUs in this store, for every trainer but nanochat."""
