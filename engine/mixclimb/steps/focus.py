"""The steps that choose the documents which serve the search's tasks."""

from typing import Annotated

from mixclimb.api.fields import Record
from mixclimb.steps.base import NoResults, Step
from mixclimb.steps.keys import UNKEYED
from mixclimb.steps.refs import Artifact, Grouping
from mixclimb.steps.samples import Sampled, Sampling

TEXTS, SCORER, RATINGS = "texts.parquet", "scorer.npz", "ratings.npy"
POSITIONS = "positions.npy"
"""The documents that a step has kept of one shard. A shard with none has no such file."""
HELD_OUT = "examples.jsonl"
_HELD_OUT_DOCUMENTS = 64


class Candidates(Record):
    """The documents of some shards that are still in the running."""

    clusters: Grouping
    first_shard: int
    closed: list[int]
    """The clusters that no document is taken from."""
    examples: list[Artifact]
    """All of the tasks' examples. A document with one that is too short for the search for overlaps is not chosen."""
    overlap_words: int
    positions: list[Artifact | None] | None = None
    """For each shard, those that an earlier step has kept. Without them, all are."""


class Collect(Step[NoResults]):
    """Copies a sample of the candidates. It goes by a hash of the text, and not by where a document lies."""

    candidates: Candidates
    rate: float


class Kept(Record):
    documents: int
    bytes: list[int]
    """Their bytes, by cluster."""


class Covered(Record):
    kept: Kept
    bytes_per_token: float
    least_score: float | None
    """The score that `Cover.keep_bytes` of all candidates are expected to reach. None keeps them all."""


class Cover(Step[Covered]):
    """Chooses documents from a sample. Unless that is all the candidates, what counts is the scorer that it leaves."""

    samples: list[Artifact]
    rate: float
    clusters: int
    examples: list[Artifact]
    weights: list[float]
    earlier: Artifact | None
    """The scorer from the sample of the whole pool, if this is a sample of fewer."""
    tokens: int
    tokenizer: Artifact
    keep_bytes: int


class Rate(Step[Kept]):
    """Scores each candidate, and keeps those that score well."""

    candidates: Candidates
    scorer: Artifact
    least_score: float | None


class Cut(Step[Kept]):
    """Keeps the best of the rated documents up to a size, passing over near-copies."""

    ratings: list[Artifact]
    clusters: int
    bytes: int
    by_excerpts: bool
    """Whether a long document counts only with the part of it that is looked at."""


class HeldOutCounts(Record):
    examples: list[int]


class Withhold(Step[HeldOutCounts]):
    """Writes some of each cluster's held-out documents as examples, to show what a mixture has made worse."""

    clusters: Grouping
    seed: int
    sampled: Annotated[Sampled | None, UNKEYED] = None
    """The sample that it would draw, if other steps have drawn it."""

    @property
    def sampling(self) -> Sampling:
        count = max(2, _HELD_OUT_DOCUMENTS // self.clusters.groups)
        return Sampling(seed=self.seed, groups=self.clusters.groups, bytes=0, documents=count, held_out=True)
