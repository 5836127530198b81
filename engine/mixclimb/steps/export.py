"""The steps that write the chosen mixture as a data set, and deliver it."""

import hashlib
import json

from mixclimb.api.data import ExportFormat
from mixclimb.api.fields import Record
from mixclimb.steps.base import NoResults, Step
from mixclimb.steps.refs import Artifact, Grouping

DATA_SET = "data"
GROUP_COLUMN = "group"
"""In the export of a round with focus, the column that says which of the weights a document was taken for."""


class ExportFolder(Record):
    """The user's folder for the export."""

    uri: str
    round: str | None
    """Whose export is there."""
    holds: str | None
    """The export that was there, whole, when the folder was listed."""
    only_copy: str | None = None
    """A file there that the store has lost."""


class Portion(Record):
    """What the export takes from one corpus."""

    grouping: Grouping
    files: list[str]
    names: list[str]
    tokens: list[int]
    max_epochs: float
    focus_shares: list[float] | None = None
    """Each cluster's share of the chosen documents, if they are the last group."""


class Shipped(Record):
    etags: dict[str, str]
    """The ETags of the data set's files in the store, just after they were written."""


class Export(Step[Shipped]):
    """Writes a mixture into the store as a data set."""

    version = 2

    portions: list[Portion]
    weights: dict[str, float]
    general_share: float
    keywords: dict[str, list[str]]
    screened_words: int | None
    tokenizer: Artifact
    format: ExportFormat
    ranks: int | None
    seed: int
    copies: int | None = None
    """How many copies of other documents were left out of the pool and the general data. None if they were kept."""
    remade: int = 0
    """How often it was found damaged in the store."""
    focused: bool = False
    """Whether the round has chosen documents, so that each row names its group as well as its cluster."""
    listed: Portion | None = None
    """For a format without text: the groups, of which the last one's documents are listed."""


class Verified(Record):
    whole: bool


class Verify(Step[Verified]):
    """Tells whether a stored export whose listing has changed still has its content."""

    export: str
    listing: str


class Deliver(Step[NoResults]):
    """Copies the export out of the store."""

    files: dict[str, Artifact]
    digest: str
    destination: ExportFolder
    looked: str
    """The id of the resolve, so that an export that was deleted is delivered again."""
    round: str


def listing_digest(etags: dict[str, str]) -> str:
    return hashlib.sha256(json.dumps(etags, sort_keys=True).encode()).hexdigest()
