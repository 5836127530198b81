"""The steps that count and describe groups of documents, from a sample of each."""

from mixclimb.api.corpus_findings import Cluster
from mixclimb.api.fields import Record
from mixclimb.steps.base import Step
from mixclimb.steps.refs import Artifact, Grouping

SAMPLES = "samples.json"


class Counted(Record):
    groups: list[Cluster]
    assured_tokens: list[int]


class Census(Step[Counted]):
    """Estimates each group's tokens, and describes the group, from a sample of its documents."""

    version = 2

    grouping: Grouping
    names: list[str]
    domains: list[Artifact] | None
    tokenizer: Artifact
    seed: int


class TaskShares(Record):
    shares: list[list[float]]
    """For each task, the share of its examples that fall in each cluster."""


class Kinship(Step[TaskShares]):
    """Measures affinity by words, for clusters that have no centroids."""

    version = 2

    samples: Artifact
    examples: list[Artifact]
