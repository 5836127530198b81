"""The step that reads a corpus for the first time."""

from mixclimb.api.fields import Record
from mixclimb.corpus.reading import LeftOut, Reading
from mixclimb.steps.base import Step
from mixclimb.steps.refs import ListedFile, Shard

INDEX = "index.npy"
COLUMNS = "columns.parquet"
FINGERPRINTS = "fingerprints.npy"


class Scanned(Record):
    shards: list[Shard]
    """The files that have documents."""
    bytes: int
    held_out: int
    left_out: dict[LeftOut, int]


class Scan(Step[Scanned]):
    """Reads files once, so that later steps can be keyed on their content."""

    files: list[ListedFile]
    reading: Reading
    domain_column: str | None = None
    label_column: str | None = None
    score_columns: list[str] = []
    fingerprints: bool = False
    """Whether it also hashes each document, so that copies can be found."""
