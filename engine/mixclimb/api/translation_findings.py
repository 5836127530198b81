"""What became of the documents of a translation."""

from mixclimb.api.corpus_findings import CorpusAccount
from mixclimb.api.fields import Record


class DocumentCounts(Record):
    """The documents by what became of them. Those kept, filtered and quarantined add up to those read."""

    read: int
    kept: int
    filtered: int
    quarantined: int


class ClusterAccount(Record):
    name: str
    documents: DocumentCounts
    share_before: float
    """Its share of the source's characters."""
    share_after: float
    """Its share of the source's characters, among the documents that were kept."""


class SplitAccount(Record):
    threshold: float | None
    """The least score that is kept, or None without a filter."""
    documents: DocumentCounts
    tokens: int
    clusters: list[ClusterAccount]
    moved: float
    """The share of the mixture that went from some clusters to others."""
    output: str = ""


class BucketAccount(Record):
    name: str
    read: int
    quarantined: int
    ratios: list[float]
    """A translation's characters over its source's: the 5th, 50th and 95th percentile."""


class QualityFit(Record):
    """How well the quality model's scores correlate with labels that it had not seen."""

    labels: int
    pearson: float
    spearman: float
    length_pearson: float
    """The correlation of a model that knows only the length."""


class SideBySide(Record):
    id: str
    source: str
    translation: str
    reason: str | None
    """Why it was quarantined. The two texts are then the passage that failed, and the reply."""


class ShardOutcome(Record):
    """What one shard of a round did. The round filters it and writes it."""

    documents: DocumentCounts
    reasons: dict[str, int]
    """The quarantined documents, by cause."""
    quarantine: list[str]
    """The URIs of the files that hold them."""


class TranslationOutcome(ShardOutcome):
    output: str
    """The folder of the kept documents. With a filter, this and `documents` are the first split's."""
    source: CorpusAccount
    alpha: float
    splits: list[SplitAccount]
    buckets: list[BucketAccount]
    quality: QualityFit | None
    samples: list[SideBySide]
