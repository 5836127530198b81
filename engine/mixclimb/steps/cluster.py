"""The steps that group a pool's documents."""

from typing import Annotated, Literal

from mixclimb.api.corpus_findings import MergeAudit
from mixclimb.api.data import Quality
from mixclimb.api.fields import MAX_CLUSTERS, Record
from mixclimb.steps.base import NoResults, Step
from mixclimb.steps.keys import UNKEYED
from mixclimb.steps.refs import Artifact, Grouping

CENTROIDS = "centroids"
LABELS = "labels.npy"
TALLY = "tally.npy"
GROUPS = "groups.npy"
DOMAINS_NAMED = 20
TOO_MANY_LABELS = f"spec.clustering.labelColumn has more than {MAX_CLUSTERS} different values"


class Copied(Record):
    """The positions of the copies among a shard's documents."""

    positions: Artifact
    documents: int
    """The number of all the shard's documents."""


class VectorDraw(Record):
    file: Artifact
    whole: bool
    """Whether the file has all of a shard's vectors, or only their sample."""
    rows: int
    """How many rows are taken: the first in a seeded order, of which the copies are then left out."""
    copies: Copied | None = None


class Fitted(Record):
    """How near the sample's documents lie to their centroids. Version 0.1.0 did not measure it."""

    cosine: float | None = None
    low_cosine: float | None = None
    """One document in twenty has a lower one."""


class Fit(Step[Fitted]):
    """Fits k-means on a sample of the vectors."""

    draws: list[VectorDraw]
    centre: bool
    fine_clusters: int
    seed: int


class Assessed(Record):
    cosine: float
    far: float | None


class Assess(Step[Assessed]):
    """Measures how near a sample of vectors lies to centroids that were fitted on others."""

    draws: list[VectorDraw]
    centroids: dict[str, Artifact]
    low_cosine: float | None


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
    names: list[str] | None = None
    """All of the pool's values, if these shards lack some."""


class Merged(Record):
    names: list[str]
    audit: MergeAudit


class Merge(Step[Merged]):
    """Prunes fine clusters, and merges the rest."""

    tallies: list[Artifact]
    quality: Quality | None
    method: Literal["balanced", "distance", "labels"]
    labels: list[str] = []
    """The names of the fine clusters if they are labels, or else of the `earlier` clusters."""
    centroids: dict[str, Artifact] = {}
    clusters: int = 0
    distance: float = 0.0
    seed: int = 0
    earlier: Artifact | None = None
    """Each fine cluster's cluster in an earlier merge, which is to stand."""
    field: Annotated[str, UNKEYED] = "spec.pool"


class DomainsFound(Record):
    missing: list[str] = []
    """The names that none of the documents has."""
    commonest: dict[str, int] = {}


class Domains(Step[DomainsFound]):
    """Groups the documents that were not pruned by their domain label or, failing that, by their source's name."""

    clusters: Grouping
    columns: list[Artifact | None]
    names: list[str]
