"""The steps that run a translator."""

import hashlib
import json
from typing import Annotated, Self

from mixclimb.api.fields import OMITTED_IF_UNSET, Record
from mixclimb.api.options import Options
from mixclimb.api.translation import Chunking, Languages, Served, Translator
from mixclimb.api.translation_findings import SideBySide
from mixclimb.corpus.reading import Reading
from mixclimb.environment import TRANSLATOR_KEY_VARIABLE
from mixclimb.steps.base import NoResults, Step
from mixclimb.steps.keys import UNKEYED, key_of
from mixclimb.steps.refs import Artifact, HubModel, IndexedShard, OnAccelerator, PinnedFile, Shard, SourceGroups
from mixclimb.store import paths
from mixclimb.translate.calibration import Calibration, Prompting

MODEL = "model"
ENTRIES = "entries.npy"
TEXTS = "texts.parquet"
QUARANTINE = "quarantine.jsonl"

_JOURNAL_VERSION = 1


class Quantise(Step[Prompting]):
    """Converts a model for CTranslate2."""

    model: HubModel | dict[str, PinnedFile]
    languages: Languages


class ChatRef(Record):
    name: str
    revision: str | None
    instructions: str | None
    server: Annotated[Served, UNKEYED]
    weights: Annotated[str | None, OMITTED_IF_UNSET] = None
    """What the server says it serves, unless that is the first that the store has seen under this name."""
    options: Annotated[Options | None, OMITTED_IF_UNSET] = None

    @classmethod
    def of(cls, translator: Translator, weights: str | None = None) -> Self:
        return cls(
            name=translator.model,
            revision=translator.revision,
            instructions=translator.instructions,
            server=translator.as_served(),
            weights=weights,
            options=translator.options or None,
        )

    def use(self, languages: Languages) -> str:
        """Names the store's record of the weights that have done this work."""
        return key_of(languages, "translator", self.name, self.revision, self.instructions)[:32]


class ObservedWeights(Record):
    """The weights that a server has named, which are not those that it named last."""

    use: str
    endpoint: str
    weights: str
    in_keys: str | None
    looked: str
    """The id of the resolve, since a server may go back to weights that it had."""


class Remember(Step[NoResults]):
    """Records a sighting in the store, which resolving only reads."""

    sighting: ObservedWeights


class SentenceModelRef(Record):
    files: dict[str, Artifact]
    prompting: Prompting
    beams: int
    accelerator: OnAccelerator


class Method(Record):
    """All that decides what a document's translation is."""

    model: ChatRef | SentenceModelRef
    languages: Languages
    chunking: Chunking
    reading: Reading


class Calibrate(Step[Calibration]):
    """Translates a small sample, to learn how long translations are and to show that the translator works."""

    secrets = (TRANSLATOR_KEY_VARIABLE,)

    method: Method
    shards: list[Shard]


class Share(Record):
    """The documents that begin between two bytes of some files' text."""

    shards: list[IndexedShard]
    start: int
    end: int

    @property
    def names(self) -> str:
        """A digest of the files' names. They are in no key, but a document without an id is known by its file's."""
        return hashlib.sha256(json.dumps([each.shard.name for each in self.shards]).encode()).hexdigest()[:32]


class Translated(Record):
    documents: int
    reasons: dict[str, int]
    samples: list[SideBySide]
    names: str | None = None
    """`Share.names`, as the samples and the quarantine have them."""


class Translate(Step[Translated]):
    """Translates a share. Of what version 1 translated, it keeps each document that passes today's checks."""

    version = 2
    resumes = True
    reports_progress = True
    secrets = (TRANSLATOR_KEY_VARIABLE,)

    method: Method
    share: Share
    calibration: Annotated[Calibration, UNKEYED]
    """The pilot's result. It only steers the work: a document that passed under another is no less translated."""
    max_quarantined_share: Annotated[float, UNKEYED]
    names: Annotated[str | None, OMITTED_IF_UNSET] = None
    """Set where files were renamed after the step had finished. It then only writes that result under the new names."""

    @property
    def earlier(self) -> str:
        """The id of the step whose documents this one starts from, if that has finished."""
        return self.changed(names=None).id if self.names else f"{self.kind}-{key_of(self, self.kind, 1)[:32]}"

    def journal_of(self, shard: Shard) -> str:
        """Names the journal of a file, not of a step, so that more files or other shards translate nothing again."""
        # Two named sources may take different columns of one file.
        method = self.method.model_copy(update={"reading": shard.reading or self.method.reading})
        return paths.JOURNAL.format(key=key_of(method, shard.sha256, _JOURNAL_VERSION, self.edition)[:32])


class Clusters(Record):
    """Where each document's cluster is found, for each file of a share."""

    files: list[Artifact]
    """A scan's columns or, with names, the labels of a clustering."""
    names: list[str] | None = None
    group_of_label: Artifact | None = None
    sources: dict[str, SourceGroups] | None = None


class TranslatedShare(Record):
    """A share that has been translated."""

    share: Share
    reading: Reading
    entries: Artifact
    texts: Artifact
    partitions: list[list[str]] = []
    """For each file, its folders such as lang=en. They become columns of the output, so there they are keyed."""

    def with_partitions(self) -> Self:
        folders = [[part for part in each.shard.name.split("/")[:-1] if "=" in part] for each in self.share.shards]
        return self.model_copy(update={"partitions": folders if any(folders) else []})
