"""The records from which a data set's card, its weights file and its blend are written."""

from typing import Any

from mixclimb.api.export_findings import DataSet
from mixclimb.api.fields import Record
from mixclimb.export.formats import Split

WEIGHTS_FILE, CARD_FILE = "weights.json", "README.md"


class Columns(Record):
    """The columns of exported rows."""

    arrow: str
    """Their schema, as Arrow serialises it, in base64."""
    as_text: list[str]
    """Those whose values fit no one type, and are written as text."""
    rigid: list[str] = []
    """Those whose values a wider type could change."""


class ExportFile(Record):
    name: str
    split: Split
    group: str | None = None
    """The group whose documents it holds, unless it holds those of all."""
    tokens: int


class Inventory(Record):
    """What an export's files hold."""

    files: list[ExportFile] = []
    features: list[dict[str, Any]] | None = None
    """The types of JSON files' columns, which readers would guess from the first lines. Parquet has its own."""
    columns_as_text: list[str] = []
    sources: dict[str, list[str]] = {}
    """In the format weights, the user's files that hold each group's documents."""
    vocabulary: int = 0
    end_token: int = 0


class Card(Record):
    """All that a data set says about itself. None of it changes the files of documents."""

    data_set: DataSet
    contents: Inventory
    keywords: dict[str, list[str]]
    seed: int
    copies: int | None = None
    """How many copies of other documents were left out of the pool and the general data. None if they were kept."""
    screened_words: int | None = None
    focus: str | None = None
    """The group of the chosen documents, if the round has one."""
    hub_tokenizer: str | None = None
