"""The steps that draw a sample of a large corpus, part by part. It is the sample that one pass would draw."""

from mixclimb.api.fields import Record
from mixclimb.steps.base import NoResults, Step
from mixclimb.steps.refs import Artifact, Part

DOCUMENTS = "documents.npy"
TOTALS = "totals.json"
WANTED = "wanted.npy"
TEXTS = "texts.parquet"


class Sampling(Record):
    """How each group is sampled: in a seeded order, until the sample has both the bytes and the documents."""

    seed: int
    groups: int
    bytes: int
    documents: int = 0
    by_size: bool = False
    """Whether all documents are drawn from, and large ones sooner, or those that may be trained on, all alike."""
    held_out: bool = False
    """Whether the held-out documents take the place of those that may be trained on."""


class Sample(Step[NoResults]):
    """Adds up the groups of one part, and lists its documents that may be in the sample. It reads no text."""

    part: Part
    sampling: Sampling
    domains: list[Artifact | None] | None


class Winnow(Step[NoResults]):
    """Finds the sample among all the parts' lists, and adds up their totals."""

    documents: list[Artifact]
    totals: list[Artifact]
    sampling: Sampling
    first_positions: list[int]
    """Where each part starts. One with documents in the sample gets a file of their positions."""


class Extract(Step[NoResults]):
    """Reads the sampled documents of one part."""

    reports_progress = True

    part: Part
    positions: Artifact
    domains: list[Artifact | None] | None


class Sampled(Record):
    """A sample that has been drawn and read."""

    documents: Artifact
    totals: Artifact
    texts: list[Artifact]
    """The texts with their domains, in the order of their positions."""
