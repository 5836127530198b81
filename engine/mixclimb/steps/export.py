"""The steps that stand for a whole export, list its pool, and fetch its tokenizer."""

from typing import Annotated

from mixclimb.api.data import ExportFormat
from mixclimb.api.export_findings import Taken, trainer_repeats
from mixclimb.api.fields import Record
from mixclimb.export.contents import Inventory
from mixclimb.steps.base import Step
from mixclimb.steps.keys import UNKEYED
from mixclimb.steps.picks import Span
from mixclimb.steps.refs import Artifact, Grouping, HubModel, ListedFile
from mixclimb.store import paths
from mixclimb.store.records import Copies

GROUP_COLUMN = "group"
"""In the export of a round with focus, the column that says which of the weights a document was taken for."""


class GroupSize(Record):
    """What the census says of a group."""

    documents: int
    tokens: int
    assured_tokens: int


class Portion(Record):
    """What the export takes from one corpus."""

    grouping: Grouping
    files: list[str]
    names: list[str]
    tokens: list[int]
    max_epochs: float
    sizes: list[GroupSize] = []
    focus_shares: list[float] | None = None
    """Each cluster's share of the chosen documents, if they are the last group."""
    uris: list[str] = []
    """Where the files are, for the format that points at them."""


class Shipped(Record):
    folder: str
    files: Copies
    taken: dict[str, Taken]
    contents: Inventory


class Export(Step[Shipped]):
    """Stands for a data set in the store. It makes a small one itself, and only records one that other steps made."""

    version = 3
    reports_progress = True

    portions: list[Portion]
    tokenizer: Artifact
    format: ExportFormat
    ranks: int | None
    seed: int
    part_tokens: int = 0
    """About how many tokens a step works on, and a file holds."""
    by_cluster: bool = False
    focused: bool = False
    """Whether the round has chosen documents, so that each row names its group as well as its cluster."""
    has_copies: bool = False
    end_token: int | None = None
    tokenizer_files: dict[str, Artifact] = {}
    """The tokenizer as `transformers` saves it, unless `tokenizer` is all there is of it."""
    remade: int = 0
    """How often it was found damaged in the store."""
    made: Annotated[Shipped | None, UNKEYED] = None
    """What the other steps made."""

    @property
    def trainer_repeats(self) -> bool:
        return trainer_repeats(self.format, self.by_cluster)

    @property
    def folder(self) -> str:
        return paths.EXPORT.format(key=self.changed(remade=0).id.partition("-")[2])


class Enrolled(Record):
    files: Copies
    documents: list[int]
    """For each group, the documents that may be trained on."""
    trainable_bytes: list[int]
    bytes: list[int]
    paths: list[list[str]]


class Enrol(Step[Enrolled]):
    """Writes a table of a span's documents, with the group of each or the reason why it is left out."""

    reports_progress = True

    span: Span
    shard_names: list[str]
    uris: list[str]
    names: list[str]
    folder: str
    name: str
    remade: int = 0


class Retrieved(Record):
    end_token: int


class Retrieve(Step[Retrieved]):
    """Copies a model's tokenizer into the store, and finds the token that ends a document."""

    model: HubModel | list[ListedFile] | dict[str, Artifact]


def may_hold_tokenizer(name: str) -> bool:
    """Tells whether a file of a model's folder may belong to its tokenizer, so that no weights are fetched."""
    return "/" not in name and name.endswith((".json", ".txt", ".model", ".jinja"))
