"""The steps that translate a corpus, score it, and write what is kept."""

from typing import Annotated

from mixclimb.api.fields import Record
from mixclimb.api.translation import Chunking, Languages, OutputFormat, QualitySplit, Served, ShardOf
from mixclimb.api.translation_findings import BucketAccount, QualityFit, SideBySide, SplitAccount
from mixclimb.corpus.reading import Reading
from mixclimb.plan.inputs import Artifact, HubModel, IndexedShard, ListedFile, Outlet, PinnedFile, Shard
from mixclimb.plan.keys import UNKEYED, key_of
from mixclimb.plan.step import NoResults, Step
from mixclimb.translate.calibration import Calibration, Prompting

MODEL = "model"
ENTRIES = "entries.npy"
TEXTS = "texts.parquet"
QUARANTINE = "quarantine.jsonl"
PILOT = "pilot.jsonl"
QUALITY_MODEL = "quality.txt"
SCORES = "scores.npy"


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


class Shortlist(Step[NoResults]):
    """Draws one part's documents for the quality pilot."""

    part: Part
    clusters: Clusters
    count: int
    labelled: list[ListedFile]
    """If there are any, it draws among the documents that these files label."""


class Gather(Step[NoResults]):
    """Puts the pilot in one file, for a user to label."""

    pilots: list[Artifact]


class JudgeRef(Record):
    name: str
    server: Annotated[Served, UNKEYED]


class Grade(Step[NoResults]):
    """Labels the pilot, with a judge or with the COMET model of this name."""

    pilots: list[Artifact]
    labeller: JudgeRef | str
    languages: Languages
    accelerator: Annotated[bool, UNKEYED]


class Imitate(Step[QualityFit]):
    """Fits the quality model."""

    pilots: list[Artifact]
    language: str
    with_source: bool
    seed: int


class Score(Step[NoResults]):
    part: Part
    model: Artifact
    language: str
    with_source: bool


class Sieved(Record):
    splits: list[SplitAccount]
    last_lots: list[int | None]
    buckets: list[BucketAccount]


class Sieve(Step[Sieved]):
    """Settles which documents each split keeps, and counts them."""

    parts: list[Part]
    clusters: list[Clusters]
    scores: list[Artifact] | None
    splits: list[QualitySplit]


class Sink(Record):
    folder: str
    threshold: float | None
    last_lot: int | None


class Contents(Record):
    """What one part puts in the output."""

    part: Part
    scores: Artifact | None
    sinks: list[Sink]
    format: OutputFormat
    of: ShardOf


class Assemble(Step[NoResults]):
    """Writes one part's kept documents to the output."""

    contents: Contents
    digest: str
    outlet: Outlet
    looked: str
    """So that an output that was deleted is written again."""
