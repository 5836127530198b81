"""The steps that group a pool's documents."""

from typing import Literal

from mixclimb.api.corpus_findings import MergeAudit
from mixclimb.api.data import Quality
from mixclimb.api.fields import Record
from mixclimb.steps.base import NoResults, Step
from mixclimb.steps.refs import Artifact, Grouping

CENTROIDS = "centroids"
LABELS = "labels.npy"
TALLY = "tally.npy"
GROUPS = "groups.npy"


class Copied(Record):
    """The positions of the copies among a shard's documents."""

    positions: Artifact
    documents: int
    """All of the shard's."""


class VectorDraw(Record):
    file: Artifact
    whole: bool
    """Whether the file has all of a shard's vectors, or only their sample."""
    rows: int
    """It takes the first of them in a seeded order, and then leaves out the copies."""
    copies: Copied | None = None


class Fit(Step[NoResults]):
    """K-means, on a sample."""

    draws: list[VectorDraw]
    centre: bool
    fine_clusters: int
    seed: int


class Assign(Step[NoResults]):
    """Gives each document of some shards its fine cluster, and tallies the clusters."""

    vectors: list[Artifact]
    indexes: list[Artifact]
    scores: list[Artifact] | None
    centroids: dict[str, Artifact]
    copies: list[Artifact | None] | None = None
    """For each shard, the documents that are left out of the tally."""


class Labelled(Record):
    names: list[str]


class Label(Step[Labelled]):
    """Makes a fine cluster of each value of the label column."""

    indexes: list[Artifact]
    columns: list[Artifact]
    copies: list[Artifact | None] | None = None


class Merged(Record):
    names: list[str]
    audit: MergeAudit


class Merge(Step[Merged]):
    """Prunes fine clusters, and merges the rest."""

    tallies: list[Artifact]
    quality: Quality | None
    method: Literal["balanced", "distance", "labels"]
    labels: list[str] = []
    centroids: dict[str, Artifact] = {}
    clusters: int = 0
    distance: float = 0.0
    seed: int = 0


class Domains(Step[NoResults]):
    """Groups by their domain label the documents that were not pruned."""

    clusters: Grouping
    columns: list[Artifact]
    names: list[str]
