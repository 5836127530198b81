"""The step that reads a corpus for the first time."""

from mixclimb.api.fields import Record
from mixclimb.api.hub import on_hub, without_revision
from mixclimb.corpus.reading import LeftOut, Reading
from mixclimb.steps.base import Done, Step
from mixclimb.steps.refs import ListedFile, Shard
from mixclimb.store.records import Manifest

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
    label_columns: list[str] = []
    quantile_columns: list[str] = []
    fingerprints: bool = False
    """Whether it also hashes each document, so that copies can be found."""

    def done(self, manifest: Manifest) -> Done[Scanned]:
        """Gives the shards on the hub at the commit that is listed now, since the one that was read may be gone."""
        done = super().done(manifest)
        if not (now := {without_revision(file.uri): file.uri for file in self.files if on_hub(file.uri)}):
            return done
        moved = ((each, now.get(without_revision(each.uri), each.uri)) for each in done.results.shards)
        shards = [each.model_copy(update={"uri": uri}) for each, uri in moved]
        return Done(done.results.model_copy(update={"shards": shards}), manifest)
