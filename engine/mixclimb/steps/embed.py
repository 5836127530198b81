"""The steps that run the embedder."""

from mixclimb.corpus.reading import Reading
from mixclimb.steps.base import NoResults, Step
from mixclimb.steps.census import TaskShares
from mixclimb.steps.refs import Artifact, EmbedderRef, OnAccelerator, Shard

VECTORS = "vectors.npy"
VECTOR_SAMPLE = "sample.npy"
VECTOR_SAMPLE_ONE_IN = 64


class Embed(Step[NoResults]):
    """Embeds one shard, so that a shard that is added leaves the others' keys as they are."""

    shard: Shard
    reading: Reading
    embedder: EmbedderRef
    accelerator: OnAccelerator


class Affinity(Step[TaskShares]):
    """Embeds the tasks' examples, and finds the share of them that falls in each cluster."""

    embedder: EmbedderRef
    centroids: dict[str, Artifact]
    groups: Artifact
    examples: list[Artifact]
    accelerator: OnAccelerator
