"""The steps that write the chosen mixture as a data set, and deliver it."""

from mixclimb.api.data import ExportFormat
from mixclimb.api.fields import Record
from mixclimb.steps.base import NoResults, Step
from mixclimb.steps.refs import (
    Artifact,
    Grouping,
)

DATA_SET = "data"


class Destination(Record):
    """The user's folder for the export."""

    uri: str
    round: str | None
    """Whose export is there."""
    holds: str | None
    """The export that was there, whole, when it was looked at."""


class Portion(Record):
    """What the export takes from one corpus."""

    grouping: Grouping
    files: list[str]
    names: list[str]
    tokens: list[int]
    max_epochs: float


class Export(Step[NoResults]):
    portions: list[Portion]
    weights: dict[str, float]
    general_share: float
    keywords: dict[str, list[str]]
    screened_words: int | None
    tokenizer: Artifact
    format: ExportFormat
    ranks: int | None
    seed: int


class Deliver(Step[NoResults]):
    """Copies the export out of the store."""

    files: dict[str, Artifact]
    digest: str
    destination: Destination
    looked: str
    """So that an export that was deleted is delivered again."""
    round: str
