"""The steps that count and describe groups of documents, from a sample of each."""

from typing import Annotated

from mixclimb.api.corpus_findings import Cluster
from mixclimb.api.fields import Record
from mixclimb.cluster.sizes import SAMPLE_BYTES, SAMPLE_DOCUMENTS
from mixclimb.steps.base import Step
from mixclimb.steps.keys import UNKEYED
from mixclimb.steps.refs import Artifact, Grouping
from mixclimb.steps.samples import Sampled, Sampling

SAMPLES = "samples.json"
WORDS = "words.json"


class Counted(Record):
    groups: list[Cluster]
    assured_tokens: list[int]
    digests: list[str] | None = None
    """A hash of each group's documents, if they are of named sources."""


class Census(Step[Counted]):
    """Estimates each group's tokens, and describes the group, from a sample of its documents."""

    version = 2

    grouping: Grouping
    names: list[str]
    domains: list[Artifact | None] | None
    tokenizer: Artifact
    seed: int
    sampled: Annotated[Sampled | None, UNKEYED] = None
    """The sample that it would draw, if other steps have drawn it."""

    @property
    def sampling(self) -> Sampling:
        amounts = {"bytes": SAMPLE_BYTES, "documents": SAMPLE_DOCUMENTS}
        return Sampling(seed=self.seed, groups=len(self.names), by_size=True, **amounts)


class Contrasted(Record):
    keywords: list[list[str]]
    places: list[tuple[float, float]]


class Contrast(Step[Contrasted]):
    """Finds the words that tell each group from all the others, and joins the samples, of several sources' censuses."""

    words: list[Artifact]
    samples: list[Artifact]


class TaskShares(Record):
    shares: list[list[float]]
    """For each task, the share of its examples that fall in each cluster."""


class Kinship(Step[TaskShares]):
    """Measures affinity by words, for clusters that have no centroids."""

    version = 2

    samples: Artifact
    examples: list[Artifact]
