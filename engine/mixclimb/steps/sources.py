"""The steps that cut a named source into clusters by its own columns."""

from typing import Annotated

from mixclimb.api.data import Quality
from mixclimb.api.fields import Record
from mixclimb.steps.base import Step
from mixclimb.steps.keys import UNKEYED
from mixclimb.steps.refs import Artifact

SCORE_SAMPLE = "scores.npy"

Edges = list[list[float | None]]
"""For each numeric column, the lowest score of each quantile after the first. None is one that no score reaches."""


class ShardColumns(Record):
    """What a scan noted of one shard's documents, and which of them are copies."""

    index: Artifact
    columns: Artifact | None
    copies: Artifact | None


class Ranked(Record):
    edges: Edges


class Quantiles(Step[Ranked]):
    """Finds the quantiles of numeric columns, from a sample of some shards, or from the samples of other such steps."""

    counts: list[int]
    """Into how many quantiles each column is cut."""
    shards: list[ShardColumns] = []
    quality: Quality | None = None
    """Only the shards' documents that pass it count."""
    samples: list[Artifact] = []


class Classified(Record):
    combinations: list[tuple[str, ...]]
    """The labels of each cluster."""
    bytes: list[int]
    pruned: int
    """The documents of too low a quality."""
    scored: list[bool]
    """For each column of quality, whether it has any score but 0."""


class Classify(Step[Classified]):
    """Gives each document of some shards the number of its combination of labels, or -1 if its quality is too low."""

    shards: list[ShardColumns]
    edges: Edges
    quality: Quality | None
    combinations: list[tuple[str, ...]] | None = None
    """All of the source's, if these shards lack some."""
    field: Annotated[str, UNKEYED] = "spec.pool"
