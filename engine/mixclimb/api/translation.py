"""The sections that describe a translation."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from mixclimb.api.fields import OMITTED_IF_UNSET, Section, Text, Tokens, Uri, in_words
from mixclimb.api.options import RequestOptions
from mixclimb.api.training import Compute, refuse_devices

Language = Annotated[
    str, Field(max_length=16, pattern=r"^[a-z]{2,3}([-_][A-Za-z0-9]+)*$"), in_words("a code such as de or zh-Hant")
]
ShardCount = Annotated[int, Field(ge=1, le=10_000)]
# Without a user name or a query, which is where a key would be put.
Endpoint = Annotated[
    str,
    Field(max_length=1024, pattern=r"^https?://[^/@?# ]+(/[^?# ]*)?$"),
    in_words("a URL such as http://translator:8000/v1, with no user name or query"),
]
Length = Annotated[int, Field(ge=16, le=131_072)]
ContextLength = Annotated[int, Field(ge=0, le=8192)]
BucketName = Literal["short", "medium", "long", "overflow"]
OutputFormat = Literal["parquet", "jsonl"]


class Languages(Section):
    source: Language
    """The corpus's language, such as en."""
    target: Language
    """The language to translate into, such as de or zh-Hant."""

    @model_validator(mode="after")
    def _differ(self) -> Self:
        if self.source == self.target:
            raise ValueError("source and target are the same language")
        return self


class Served(Section):
    endpoint: Endpoint | None = None
    """An OpenAI-compatible server, such as http://translator:8000/v1. Its key comes from the environment."""
    concurrency: Annotated[int, Field(ge=1, le=4096)] = 64
    """Requests that each shard keeps in flight."""
    timeout_seconds: Annotated[float, Field(gt=0, le=86_400)] = 600.0
    """How long one request may take."""
    patience_seconds: Annotated[float, Field(ge=0, le=86_400)] = 300.0
    """How long a server that has been answering may be down or busy before the step fails."""

    def as_served(self) -> "Served":
        """Returns the settings of the server alone."""
        return Served.model_validate(self.model_dump(include=set(Served.model_fields)))


class Translator(Served):
    backend: Literal["openai", "ctranslate2"]
    """openai calls an OpenAI-compatible server. ctranslate2 runs in the process, one sentence at a time."""
    model: Uri
    """The name that the server knows or, for ctranslate2, a name on the Hugging Face hub or a folder."""
    revision: Text | None = None
    """For openai: change it when the server has other weights under the same name, to translate anew."""
    instructions: Annotated[str, Field(min_length=1, max_length=8192)] | None = None
    """For openai: more instructions for the model, such as a glossary."""
    options: Annotated[RequestOptions | None, OMITTED_IF_UNSET] = None
    """For openai: more fields for each request, such as chat_template_kwargs or reasoning_effort."""
    beams: Annotated[int, Field(ge=1, le=16)] = 1
    """For ctranslate2: the width of the beam search. 1 is greedy."""

    @model_validator(mode="after")
    def _suits_the_backend(self) -> Self:
        if (self.backend == "openai") != (self.endpoint is not None):
            raise ValueError("endpoint goes with the openai backend: give both or neither")
        if self.backend != "openai" and (self.revision or self.instructions):
            raise ValueError("revision and instructions go with the openai backend")
        if self.backend != "openai" and self.options is not None:
            raise ValueError("options goes with the openai backend")
        if self.backend == "openai" and self.beams != 1:
            raise ValueError("beams goes with the ctranslate2 backend")
        return self


class _Bucket(Section):
    max_output_tokens: Length = 4096
    """No reply may be longer: the Lmax of the output cap."""


class ShortBucket(_Bucket):
    up_to_tokens: Length = 512
    """The longest document in this bucket."""


class OverflowBucket(_Bucket):
    chunk_tokens: Length = 1024
    """Source tokens in one request."""
    context_tokens: ContextLength = 256
    """How much of the previous chunk's translation a request sees."""


class MediumBucket(OverflowBucket):
    up_to_tokens: Length = 2048
    """The longest document in this bucket."""


class LongBucket(OverflowBucket):
    up_to_tokens: Length = 8192
    """The longest document in this bucket."""


class Chunking(Section):
    short: ShortBucket = Field(default_factory=ShortBucket)
    """Documents that go in one request."""
    medium: MediumBucket = Field(default_factory=MediumBucket)
    """Longer ones, which go in chunks."""
    long: LongBucket = Field(default_factory=LongBucket)
    """Longer ones still."""
    overflow: OverflowBucket = Field(default_factory=OverflowBucket)
    """All the rest."""
    alpha: Annotated[float, Field(gt=0, le=32)] | None = None
    """A reply is capped at alpha times its source's tokens, plus beta. The default is measured on a pilot."""
    beta: Annotated[int, Field(ge=0, le=4096)] = 32
    """The tokens that every reply may have on top."""

    @model_validator(mode="after")
    def _buckets_rise(self) -> Self:
        if not self.short.up_to_tokens < self.medium.up_to_tokens < self.long.up_to_tokens:
            raise ValueError("upToTokens must rise from short to medium to long")
        return self


class Labels(Served):
    method: Literal["cometkiwi", "judge", "file"]
    """Who scores the pilot, from 0 to 1: COMETKiwi, a model behind endpoint, or you."""
    model: Text | None = None
    """The judge's name on its server, or another COMET model than Unbabel/wmt22-cometkiwi-da."""
    uri: Uri | None = None
    """For file: JSON Lines, parquet or CSV, with id and score. Without it, the run stops once the pilot is drawn."""
    options: Annotated[RequestOptions | None, OMITTED_IF_UNSET] = None
    """For judge: more fields for each request, such as chat_template_kwargs or reasoning_effort."""
    compute: Compute = Field(default_factory=Compute)
    """Where the pilot is labelled. COMETKiwi needs a profile with its image."""

    @model_validator(mode="after")
    def _suits_the_method(self) -> Self:
        if (self.method == "judge") != (self.endpoint is not None) or (self.method == "judge" and not self.model):
            raise ValueError("a judge needs endpoint and model, and endpoint goes with no other method")
        if (self.uri and self.method != "file") or (self.model and self.method == "file"):
            raise ValueError("uri goes with method: file, and model with the others")
        if self.method != "judge" and self.options is not None:
            raise ValueError("options goes with method: judge")
        _refuse_several_devices(self.compute)
        return self


class QualitySplit(Section):
    threshold: Annotated[float, Field(ge=0, le=1)]
    """The least score that is kept."""
    tokens: Tokens | None = None
    """Keeps a seeded sample of this many tokens of those, as the translator counts them. The default is all."""


class Filter(Section):
    labels: Labels
    """What the quality model learns from."""
    pilot: Annotated[int, Field(ge=20, le=100_000)] = 2000
    """Documents to label, drawn evenly over clusters and length buckets."""
    features: Literal["target", "both"] = "target"
    """target looks at the translation alone. both adds the source, and the translator's confidence if it gives one."""
    splits: Annotated[list[QualitySplit], Field(min_length=1, max_length=16)]
    """Each becomes a data set. The first is the one that the headline figures are about."""

    @model_validator(mode="after")
    def _distinct_splits(self) -> Self:
        if len({split.threshold for split in self.splits}) < len(self.splits):
            raise ValueError("two splits have one threshold")
        return self


class Output(Section):
    uri: Uri | None = None
    """Where the translated documents are written. Without it, they stay in the store."""
    format: OutputFormat = "parquet"
    """The format of the files."""
    compute: Annotated[Compute | None, OMITTED_IF_UNSET] = None
    """Where the translated documents are scored, sieved and written. It takes only a profile."""

    @model_validator(mode="after")
    def _no_devices(self) -> Self:
        refuse_devices(self.compute)
        return self


class ShardOf(Section):
    index: Annotated[int, Field(ge=0)] = 0
    """Which share this is, from 0."""
    count: ShardCount = 1
    """How many shares the corpus is cut into."""

    @model_validator(mode="after")
    def _index_in_range(self) -> Self:
        if self.index >= self.count:
            raise ValueError(f"index is {self.index}, but must be less than count, {self.count}")
        return self


class TranslationSettings(Section):
    languages: Languages
    """The language pair."""
    translator: Translator
    """What translates."""
    chunking: Chunking = Field(default_factory=Chunking)
    """How documents are routed by their length, and how long a reply may be."""
    max_quarantined_share: Annotated[float, Field(ge=0, le=1)] = 0.2
    """A shard stops if more of its documents than this, and more than three, fail their checks."""
    filter: Filter | None = None
    """Scores every translation, and keeps those above a threshold."""
    output: Output = Field(default_factory=Output)
    """Where the result goes."""
    compute: Compute = Field(default_factory=Compute)
    """Where a shard runs. Only ctranslate2 can use a device, and only one of CUDA."""

    @model_validator(mode="after")
    def _one_device_at_most(self) -> Self:
        _refuse_several_devices(self.compute)
        if self.compute.devices and self.translator.backend == "openai":
            raise ValueError("compute.devices does not go with the openai backend, whose server has the devices")
        return self


class Translation(TranslationSettings):
    shards: ShardCount = 1
    """How many TranslationShards share the work."""
    parallelism: Annotated[int, Field(ge=1)] = 16
    """At most this many shards at once."""


def _refuse_several_devices(compute: Compute) -> None:
    if compute.ranks > 1:
        raise ValueError("compute takes one device and one node")
