"""The steps that bring an export's documents into their shuffled order, and write its files."""

from typing import Any

from mixclimb.api.data import ExportFormat
from mixclimb.api.fields import Record
from mixclimb.export.contents import Columns, ExportFile
from mixclimb.export.picks import Cut
from mixclimb.steps.base import Step
from mixclimb.steps.picks import Span
from mixclimb.steps.refs import Artifact
from mixclimb.store.records import Copies

PIECES, DIRECTORY = "pieces", "directory.json"


class Spreading(Record):
    """What all the spans of an export are spread by."""

    format: ExportFormat
    seed: int
    files: int
    """The number of training files. The validation file comes after them."""
    labels: list[str]
    """The columns that name a row's cluster and, with focus, its group."""
    tokenizer: Artifact
    end_token: int | None
    """Without one, a document ends with the token that otherwise starts one."""
    compares_texts: bool
    """Whether copies were kept. Each training file then has a second piece, with its share of the fingerprints."""


class Dispersed(Record):
    columns: Columns
    vocabulary: int = 0


class Spread(Step[Dispersed]):
    """Reads the documents that an export takes from a span, and sorts them into a piece for each of its files."""

    reports_progress = True

    spreading: Spreading
    span: Span
    corpus: int
    shard_names: list[str]
    names: list[str]
    first_group: int
    """The number of its corpus's first group among the groups of all."""
    candidates: Artifact
    cuts: list[Cut]
    targets: list[tuple[int, int]]
    """For each group, the first of its files and their number."""


class Directory(Record):
    paths: list[str]
    columns: Columns


class Listed(Record):
    columns_as_text: list[str]
    features: list[dict[str, Any]] | None


class Collate(Step[Listed]):
    """Lists the files of pieces in one place, so that no later step has to name them all, and unifies their columns."""

    format: ExportFormat
    paths: list[str]
    columns: list[Columns]


class Packed(Record):
    files: Copies
    written: list[ExportFile]
    distinct: dict[int, int] = {}
    """By group, the different texts among the fingerprints that fell to these files."""
    trained_on: list[str] = []
    """Those of the fingerprints that are in both the training and the validation part."""


class Pack(Step[Packed]):
    """Writes some files of an export into its folder in the store, each from its pieces."""

    reports_progress = True

    spreading: Spreading
    directory: Artifact
    folder: str
    files: dict[int, ExportFile]
    """The files by their numbers, with estimates of their tokens."""
    ranks: int | None
    vocabulary: int
    without: list[str] = []
    """The fingerprints of documents to leave out."""
    remade: int = 0
