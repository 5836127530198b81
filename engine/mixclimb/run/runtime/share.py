"""A running step's view of one share of a corpus, and of its translation."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from typing import NamedTuple

import numpy as np
import pyarrow.parquet as pq

from mixclimb.corpus.columns import NO_LABEL, as_label
from mixclimb.corpus.documents import Document
from mixclimb.corpus.reading import Reading
from mixclimb.corpus.rows import DataFile
from mixclimb.run.runtime.corpus import DOMAIN, GroupNumbers, documents_of, load_columns, open_shard
from mixclimb.run.runtime.disk import room_to_borrow
from mixclimb.run.runtime.workspace import Workspace
from mixclimb.steps.translate import Clusters, Share, TranslatedShare

ID = "id"

_ROWS_AT_ONCE = 256


class ShareDocument(NamedTuple):
    """A document of a share, and where it is."""

    number: int
    """The number of its file in the share."""
    position: int
    file: DataFile
    document: Document

    @property
    def id(self) -> str:
        """Returns the document's own id or, as in an export, its file and row."""
        own = self.document.row.get(ID)
        return (None if isinstance(own, list | dict) else as_label(own)) or f"{self.file.name}:{self.document.number}"


@dataclass(frozen=True)
class ShareReader:
    """Reads the documents of one share of a corpus."""

    workspace: Workspace
    share: Share
    reading: Reading

    @cached_property
    def positions(self) -> dict[int, range]:
        """Maps each file's number to the positions of its documents in the share, if it has any there."""
        positions, before = {}, 0
        for number, each in enumerate(self.share.shards):
            sizes = self.workspace.array(each.index)["size"].astype(np.int64)
            starts = before + np.cumsum(sizes) - sizes
            before += int(sizes.sum())
            if span := range(*np.searchsorted(starts, [self.share.start, self.share.end]).tolist()):
                positions[number] = span
        return positions

    def __len__(self) -> int:
        return sum(map(len, self.positions.values()))

    def documents(self, columns: Sequence[str] | None = (ID,)) -> Iterator[ShareDocument]:
        for number, span in self.positions.items():
            shard = self.share.shards[number].shard
            with open_shard(self.workspace, shard) as file:
                documents = islice(documents_of(file, shard, self.reading, columns), span.start, span.stop)
                yield from (
                    ShareDocument(number, position, file, each) for position, each in zip(span, documents, strict=True)
                )

    def clusters(self, clusters: Clusters) -> Iterator[str]:
        """Yields the name of each document's cluster or, where there are no clusters, its domain."""
        numbers = GroupNumbers(self.workspace, clusters.group_of_label, clusters.sources)
        for number, span in self.positions.items():
            if clusters.names is None:
                column = load_columns(self.workspace, clusters.files[number])[DOMAIN]
                yield from column[span.start : span.stop].fill_null(NO_LABEL).to_pylist()
            else:
                groups = numbers.of(self.share.shards[number], clusters.files[number])[span.start : span.stop]
                known = [*clusters.names, "(pruned)"]
                yield from (known[group] for group in groups)


def translations(
    workspace: Workspace,
    part: TranslatedShare,
    columns: Sequence[str] | None = (ID,),
    stretch: tuple[float, float] = (0, 1),
) -> Iterator[tuple[ShareDocument, str, float | None]]:
    """Yields each document, with its translation and the translator's confidence in it.

    Meanwhile, the step's progress moves from the start of `stretch` to its end.
    """
    corpus, (start, end) = ShareReader(workspace, part.share, part.reading), stretch
    with workspace.borrow(part.texts) as file:
        batches = pq.ParquetFile(file).iter_batches(_ROWS_AT_ONCE, use_threads=False)
        rows = (row for batch in batches for row in batch.to_pylist())
        for at, (found, row) in enumerate(zip(corpus.documents(columns), rows, strict=True)):
            if at % _ROWS_AT_ONCE == 0:
                workspace.progress(start + (end - start) * at / len(corpus))
            yield found, row["text"], row["log_probability"]


def room_to_read(workspace: Workspace, part: TranslatedShare) -> int:
    """Returns the bytes of scratch disk that `translations` takes: the translations, and one source file at a time."""
    sources = [each.shard for each in part.share.shards]
    return room_to_borrow(workspace, [part.texts]) + room_to_borrow(workspace, sources)
