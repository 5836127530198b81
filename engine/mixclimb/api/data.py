"""The sections that describe text: where it is, and how it is clustered, tokenised and exported."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from mixclimb.api.fields import MAX_CLUSTERS, Section, Text, Tokens, Uri
from mixclimb.api.training import Compute


class Source(Section):
    uri: Uri
    """Parquet or JSON Lines: s3:// or obs://, or on one machine a file, folder or glob relative to this file."""
    text_column: Text = "text"
    """The column that holds each document's text."""


class Quality(Section):
    columns: Annotated[list[Text], Field(min_length=1, max_length=32)]
    """Columns of scores, where higher is better."""
    min_mean: float = 3.0
    """A fine cluster is dropped if the mean of its columns' means is lower."""
    min_each: float = 2.0
    """A fine cluster is dropped if any column's mean is lower."""


class Pool(Source):
    domain_column: Text | None = None
    """A column of labels, such as each document's source. It describes clusters and serves domainMixtures."""
    quality: Quality | None = None
    """Drops fine clusters of low quality."""


class General(Source):
    share: Annotated[float, Field(ge=0, lt=1)] = 0.3
    """The share of every run's tokens that comes from here."""
    from_end: bool = False
    """Takes files from the end of the listing."""


class Embedder(Section):
    model: Uri = "sentence-transformers/all-MiniLM-L6-v2"
    """A sentence-transformers model: its name on the Hugging Face hub, or a folder in a bucket or on this machine."""
    mode: Literal["full", "static"] = "full"
    """full runs the network. static takes the mean of its token vectors, which is far cheaper."""
    max_tokens: Annotated[int, Field(ge=8, le=32768)] = 256
    """How much of the start of each document is embedded."""
    trust_remote_code: bool = False
    """Lets the model's repository run its own Python code."""


class Clustering(Section):
    embedder: Embedder = Field(default_factory=Embedder)
    """Turns documents into vectors."""
    fine_clusters: Annotated[int, Field(ge=2, le=100_000)] = 1000
    """The number of k-means centroids."""
    clusters: Annotated[int, Field(ge=2, le=MAX_CLUSTERS)] = 15
    """The number of clusters that mixtures weigh."""
    merge: Literal["balanced"] = "balanced"
    """How fine clusters are merged. balanced gives clusters of similar size."""
    compute: Compute = Field(default_factory=Compute)
    """Where embedding runs."""

    @model_validator(mode="after")
    def _enough_fine_clusters(self) -> Self:
        if self.clusters > self.fine_clusters:
            raise ValueError(f"clusters is {self.clusters}, which is more than fineClusters, {self.fine_clusters}")
        return self


class Tokenizer(Section):
    vocabulary: Annotated[int, Field(ge=260, le=262_144)] = 8192
    """The size of the byte-level BPE tokenizer that is trained on the pool, for preset models."""


class Export(Section):
    uri: Uri | None = None
    """Where the chosen mixture is written. Without it, the data set stays in the store."""
    tokens: Tokens
    """The size of the data set."""
