"""The sections that describe a translation."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from mixclimb.api.fields import Section, Text, Uri

Language = Annotated[str, Field(max_length=16, pattern=r"^[a-z]{2,3}([-_][A-Za-z0-9]+)*$")]
ShardCount = Annotated[int, Field(ge=1, le=10_000)]


class Languages(Section):
    source: Language
    """The corpus's language, such as en."""
    target: Language
    """The language to translate into, such as de."""


class Translator(Section):
    backend: Literal["openai", "ctranslate2"]
    """openai calls an OpenAI-compatible server. ctranslate2 runs in the process."""
    model: Text
    """The model's name."""
    endpoint: Text | None = None
    """The server's URL, for the openai backend."""

    @model_validator(mode="after")
    def _endpoint_for_a_server(self) -> Self:
        if (self.backend == "openai") != (self.endpoint is not None):
            raise ValueError("endpoint goes with the openai backend: give both or neither")
        return self


class Output(Section):
    uri: Uri | None = None
    """Where the translated documents are written. Without it, they stay in the store."""
    format: Literal["parquet", "jsonl"] = "parquet"
    """The format of the files."""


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
    output: Output = Field(default_factory=Output)
    """Where the result goes."""


class Translation(TranslationSettings):
    shards: ShardCount = 1
    """How many TranslationShards share the work."""
