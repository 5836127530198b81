"""The steps that find copies of documents. They shuffle fingerprints, so that none of them sees a whole large pool."""

from mixclimb.api.fields import Record
from mixclimb.steps.base import NoResults, Step
from mixclimb.steps.refs import Artifact

OCCURRENCES = "occurrences.npy"
COPIES = "copies.npy"


class Fingerprints(Record):
    """The fingerprints of consecutive shards of one corpus."""

    corpus: int
    first_shard: int
    files: list[Artifact]


class Scatter(Step[NoResults]):
    """Divides the fingerprints of a batch of shards into partitions, by their value."""

    batch: Fingerprints
    partitions: int


class Matched(Record):
    copies: list[int]
    """How many were found in each batch."""


class Match(Step[Matched]):
    """Finds the copies within one partition, and writes them apart for each batch."""

    batches: list[Artifact | Fingerprints]
    """Each batch's part of the partition or, if there is only one partition, the batch itself."""


class Marked(Record):
    documents: list[int]
    """How many copies each shard has."""
    bytes: list[int]
    held_out: list[int]


class Mark(Step[Marked]):
    """Collects a batch's copies from all partitions, and writes their positions for each shard."""

    copies: list[Artifact]
    first_shard: int
    indexes: list[Artifact]
