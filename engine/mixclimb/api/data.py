"""The sections that describe text: where it is, and how it is clustered, tokenised and exported."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from mixclimb.api.fields import (
    MAX_CLUSTERS,
    OMITTED_IF_UNSET,
    ArmName,
    DataUri,
    ResourceName,
    Section,
    Text,
    Tokens,
    Uri,
    Weights,
    in_words,
)
from mixclimb.api.options import ConfigOptions
from mixclimb.api.training import Compute, refuse_devices

ExportFormat = Literal["parquet", "jsonl", "nanochat", "megatron", "datatrove", "olmo", "weights"]
TEXT_FORMATS = ["parquet", "jsonl", "nanochat"]


MAX_SOURCES = 100
SourceName = Annotated[
    str,
    Field(max_length=48, pattern=r"^[a-z0-9]([-_a-z0-9]*[a-z0-9])?$"),
    in_words("at most 48 small letters and digits, with hyphens or underscores between them"),
]


class Source(Section):
    uri: DataUri
    """Parquet, JSON Lines or text: s3://, obs://, hf://datasets/, or a file, folder or glob relative to this file."""
    text_column: Text = "text"
    """The column that holds each document's text. A dot reaches into a nested column."""
    skip_damaged: bool = False
    """Leaves out, and counts, the lines and the ends of files that cannot be read, instead of stopping."""


class TrainingData(Source):
    duplicates: Literal["drop", "keep"] | None = None
    """drop, the default, counts copies that differ only in spacing as one document. keep is for deliberate repeats."""

    @property
    def drops_copies(self) -> bool:
        return self.duplicates != "keep"


class Quality(Section):
    columns: Annotated[list[Text], Field(min_length=1, max_length=32)]
    """Columns of scores, where higher is better."""
    min_mean: float = 3.0
    """A fine cluster is dropped if the mean of its columns' means is lower."""
    min_each: float = 2.0
    """A fine cluster is dropped if any column's mean is lower."""


class PoolSource(TrainingData):
    domain_column: Text | None = None
    """A column of labels, such as each document's origin. It describes clusters and serves domainMixtures."""
    quality: Quality | None = None
    """Drops fine clusters of low quality. In a named source that is not embedded, it drops single documents."""


class NamedSource(PoolSource):
    name: SourceName
    """Names its clusters. Without clusters, labelColumns or quantiles, the source is one cluster of this name."""
    clusters: Annotated[int, Field(ge=2, le=MAX_CLUSTERS)] | None = None
    """Embeds the source, and splits it into this many clusters: NAME-c00, NAME-c01 and so on."""
    label_columns: Annotated[list[Text], Field(min_length=1, max_length=8)] | None = None
    """Makes a cluster of each combination of these columns' values, such as NAME-physics-en."""
    quantiles: Annotated[dict[str, Annotated[int, Field(ge=2, le=100)]], Field(min_length=1, max_length=4)] | None = (
        None
    )
    """Also cuts by numeric columns: {score: 3} gives thirds, from NAME-score-q1, the lowest, to NAME-score-q3."""

    @property
    def quantile_columns(self) -> dict[str, int]:
        """Returns the quantiles by the order of their columns' names, since an API server keeps no other."""
        return dict(sorted((self.quantiles or {}).items()))

    @model_validator(mode="after")
    def _is_cut_in_one_way(self) -> Self:
        labels = self.label_columns or []
        if self.clusters and (labels or self.quantiles):
            raise ValueError("clusters does not go with labelColumns or quantiles")
        if len({*labels, *self.quantile_columns}) < len(labels) + len(self.quantile_columns):
            raise ValueError("labelColumns and quantiles name one column twice")
        return self


class Pool(PoolSource):
    uri: DataUri | None = None  # type: ignore[assignment]  # `parts` gives the pool as a source only if it has one.
    """Parquet, JSON Lines or text: s3://, obs://, hf://datasets/, or a file, folder or glob relative to this file."""
    sources: Annotated[list[NamedSource], Field(min_length=1, max_length=MAX_SOURCES)] | None = None
    """In place of uri: corpora with names and columns of their own. A text that two hold counts in the first."""
    compute: Compute | None = None
    """The profile of the steps that read, count and tokenise the pool and the general data."""

    @property
    def profile(self) -> str | None:
        return self.compute.profile if self.compute else None

    @property
    def parts(self) -> dict[str, PoolSource]:
        """Returns the corpora that make up the pool, by their fields: the named sources, or else the pool itself."""
        if self.sources is None:
            return {"spec.pool": self}
        return {f"spec.pool.sources[{at}]": source for at, source in enumerate(self.sources)}

    @model_validator(mode="after")
    def _one_place_or_sources(self) -> Self:
        if (self.uri is None) == (self.sources is None):
            raise ValueError("give either uri or sources")
        refuse_devices(self.compute)
        names = [source.name for source in self.sources or []]
        if twice := [name for name in names if names.count(name) > 1]:
            raise ValueError(f"two sources have one name, {twice[0]}")
        for name, field in PoolSource.model_fields.items():
            if self.sources and name != "uri" and getattr(self, name) != field.default:
                raise ValueError(f"{field.alias} does not go with sources; give it to each source that needs it")
        return self


class Keep(Section):
    round: ResourceName
    """A round in the same store. With this round's own name, each run keeps what the one before it had."""
    clusters: bool | None = None
    """false keeps only the tokenizer and the bases, and finds the centroids and the quantiles anew."""


class General(TrainingData):
    share: Annotated[float, Field(ge=0, lt=1)] = 0.3
    """The share of every run's tokens that comes from here."""
    from_end: bool = False
    """Takes files from the end of the listing, one after another, and reads no more of them than are needed."""


class Embedder(Section):
    model: Uri = "sentence-transformers/all-MiniLM-L6-v2"
    """A sentence-transformers model: its name on the Hugging Face hub, or a folder in a bucket or on this machine."""
    mode: Literal["full", "static"] = "full"
    """full runs the network. static takes the mean of its token vectors, which is far cheaper."""
    max_tokens: Annotated[int, Field(ge=8, le=32768)] = 256
    """How much of the start of each document is embedded."""
    trust_remote_code: bool = False
    """Lets the model's repository run its own Python code."""
    options: Annotated[ConfigOptions | None, OMITTED_IF_UNSET] = None
    """Values that replace those in the model's config.json."""


class Clustering(Section):
    label_column: Text | None = None
    """Makes each value of this column a cluster, with no embedding."""
    embedder: Embedder = Field(default_factory=Embedder)
    """Turns documents into vectors."""
    fine_clusters: Annotated[int, Field(ge=2, le=100_000)] = 1000
    """The number of k-means centroids, in the pool or in each source that is embedded."""
    clusters: Annotated[int, Field(ge=2, le=MAX_CLUSTERS)] = 15
    """The number of clusters that mixtures weigh. The distance merge may give fewer."""
    merge: Literal["balanced", "distance"] = "balanced"
    """How fine clusters are merged. balanced gives clusters of similar size. distance is the CLIMB paper's way."""
    merge_distance: Annotated[float, Field(gt=0, le=2)] = 0.9
    """The distance merge fuses centroids that are closer than this."""
    max_share: Annotated[float, Field(gt=0, le=1)] | None = None
    """The round stops if a cluster holds more of the pool. Default: 0.5, 0.75 for two; 1 for labels or sources."""
    compute: Compute = Field(default_factory=Compute)
    """Where embedding runs. Each shard is a step of its own, on at most one device."""

    @property
    def changed_fields(self) -> set[str]:
        # The API server fills in defaults, so only another value shows that a field was set.
        return {field for field, value in self.model_dump().items() if value != _UNSET_CLUSTERING[field]}

    @model_validator(mode="after")
    def _settings_agree(self) -> Self:
        if self.compute.ranks > 1:
            raise ValueError("compute takes one device and one node: shards are embedded side by side, one to a device")
        changed = self.changed_fields
        if self.label_column and (idle := sorted(changed & {"embedder", "fineClusters", "clusters", "merge"})):
            raise ValueError(f"{idle[0]} does not go with labelColumn, whose values are the clusters")
        if "mergeDistance" in changed and self.merge != "distance":
            raise ValueError("mergeDistance goes with merge: distance")
        return self


_UNSET_CLUSTERING = Clustering.model_construct().model_dump()


class TokenizerSettings(Section):
    vocabulary: Annotated[int, Field(ge=260, le=262_144)] = 8192
    """The size of the byte-level BPE tokenizer that is trained on the pool, for preset models."""


class ExportSettings(Section):
    uri: Uri | None = None
    """A folder of its own, to which the data set is copied. Without it, the data set stays in the store."""
    tokens: Tokens
    """The size of the data set, general data included."""
    format: ExportFormat = "parquet"
    """parquet, jsonl and nanochat hold text; megatron, datatrove and olmo, tokens. weights lists the pool by group."""
    by_cluster: Annotated[bool | None, OMITTED_IF_UNSET] = None
    """Gives each group files of its own, beside a blend for the trainer, instead of one shuffled stream."""
    tokenizer: Annotated[Uri | None, OMITTED_IF_UNSET] = None
    """A tokenizer's name on the Hugging Face hub, or its folder. The default is the target's, or else the proxy's."""
    arm: Annotated[ArmName | None, OMITTED_IF_UNSET] = None
    """The arm whose mixture is exported, such as found-2 or natural. The default is found."""
    weights: Annotated[Weights | None, OMITTED_IF_UNSET] = None
    """A mixture of your own, in place of an arm's. A cluster that is left out gets none."""
    general: bool = True
    """Includes the general data at its share, as every run of the round did."""
    max_epochs: Annotated[float, Field(ge=1, le=100)] | None = None
    """How many times the data set may hold a cluster. The default is search.maxEpochs."""
    ranks: Annotated[int, Field(ge=1, le=4096)] = 8
    """For nanochat: the number of ranks that will read the shards, or a multiple of it."""
    compute: Annotated[Compute | None, OMITTED_IF_UNSET] = None
    """Where the export's steps run. It takes only a profile, such as one with more scratch disk."""

    @model_validator(mode="after")
    def _settings_agree(self) -> Self:
        if self.arm and self.weights:
            raise ValueError("give arm or weights, and not both")
        if self.by_cluster and self.format in ("nanochat", "weights"):
            raise ValueError("byCluster does not go with the formats nanochat and weights")
        refuse_devices(self.compute)
        return self
