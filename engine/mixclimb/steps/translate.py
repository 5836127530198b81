"""The steps that run a translator."""

from typing import Annotated

from mixclimb.api.fields import Record
from mixclimb.api.translation import Chunking, Languages, Served
from mixclimb.api.translation_findings import SideBySide
from mixclimb.corpus.reading import Reading
from mixclimb.steps.base import Step
from mixclimb.steps.keys import UNKEYED, key_of
from mixclimb.steps.refs import Artifact, HubModel, IndexedShard, PinnedFile, Shard
from mixclimb.translate.calibration import Calibration, Prompting

MODEL = "model"
ENTRIES = "entries.npy"
TEXTS = "texts.parquet"
QUARANTINE = "quarantine.jsonl"


class Quantise(Step[Prompting]):
    """Converts a model for CTranslate2."""

    model: HubModel | dict[str, PinnedFile]
    languages: Languages


class ChatRef(Record):
    name: str
    revision: str | None
    instructions: str | None
    server: Annotated[Served, UNKEYED]


class SentenceModelRef(Record):
    files: dict[str, Artifact]
    prompting: Prompting
    beams: int
    accelerator: Annotated[bool, UNKEYED]


class Method(Record):
    """All that decides what a document's translation is."""

    model: ChatRef | SentenceModelRef
    languages: Languages
    chunking: Chunking
    reading: Reading


class Calibrate(Step[Calibration]):
    method: Method
    shards: list[Shard]


class Share(Record):
    """The documents that begin between two bytes of some files' text."""

    shards: list[IndexedShard]
    start: int
    end: int


class Translated(Record):
    documents: int
    reasons: dict[str, int]
    samples: list[SideBySide]


class Translate(Step[Translated]):
    method: Method
    share: Share
    calibration: Annotated[Calibration, UNKEYED]
    """It steers the work, and a document that passed under another is no less translated."""
    max_quarantined_share: Annotated[float, UNKEYED]

    def journal_of(self, shard: Shard) -> str:
        """By file and not by step, so that more files, or another number of shards, translate nothing again."""
        return f"steps/journal-{key_of(self.method, shard.sha256, self.version, self.edition)[:32]}"


class Clusters(Record):
    """Where each document's cluster is found, for each file of a share."""

    files: list[Artifact]
    """A scan's columns or, with names, the labels of a clustering."""
    names: list[str] | None = None
    group_of_label: Artifact | None = None


class Part(Record):
    """A share that has been translated."""

    share: Share
    reading: Reading
    entries: Artifact
    texts: Artifact
