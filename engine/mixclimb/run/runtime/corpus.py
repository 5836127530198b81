"""A running step's view of a corpus. It holds one shard at a time."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from itertools import islice
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from mixclimb.arrays import Integers
from mixclimb.corpus import sampling
from mixclimb.corpus.documents import Document, read_documents
from mixclimb.corpus.reading import Reading
from mixclimb.corpus.rows import DataFile
from mixclimb.corpus.sampling import Documents, SampleRequest
from mixclimb.corpus.tokenizer import Encoder
from mixclimb.corpus.whole_encoder import WholeEncoder
from mixclimb.errors import BadInputError
from mixclimb.evaluate.examples import Example
from mixclimb.mixture.deal import Dealer
from mixclimb.run.runtime.workspace import Workspace
from mixclimb.steps.refs import Artifact, Grouping, IndexedShard, Part, Shard, SourceGroups

# The columns that a scan keeps of each document.
DOMAIN, LABEL, SCORE, QUANTILE = "domain", "label", "score", "quantile"

INDEX_ROW = np.dtype([("size", "<u4"), ("held_out", "?")])

_last_encoder: dict[str, WholeEncoder] = {}


@contextmanager
def open_shard(workspace: Workspace, shard: Shard) -> Iterator[DataFile]:
    with workspace.borrow(shard) as stream:
        yield DataFile(stream, shard.uri, shard.name)


def documents_of(
    file: DataFile, shard: Shard, reading: Reading, columns: Sequence[str] | None = ()
) -> Iterator[Document]:
    """Yields exactly the documents that the scan found in a shard, and raises if there are fewer."""
    count, reading = 0, shard.reading or reading
    for count, document in enumerate(islice(read_documents(file, reading, columns), shard.documents), 1):  # noqa: B007
        yield document
    if count < shard.documents:
        raise BadInputError(f"{shard.uri} is damaged in a column beside the text; mend the file or leave it out")


def texts_of(workspace: Workspace, shard: Shard, reading: Reading) -> Iterator[str]:
    with open_shard(workspace, shard) as file:
        yield from (document.text for document in documents_of(file, shard, reading))


def load_columns(workspace: Workspace, columns: Artifact) -> pa.Table:
    with workspace.borrow(columns) as file:
        return pq.read_table(file, use_threads=False)


def domains_of(workspace: Workspace, shard: IndexedShard, columns: Artifact | None) -> pa.ChunkedArray:
    """Returns each document's domain. Without a column of them, it is the name of the shard's source."""
    if columns:
        return load_columns(workspace, columns)[DOMAIN]
    assert shard.origin is not None
    return pa.chunked_array([pa.repeat(shard.origin.source, shard.shard.documents)])


@dataclass
class GroupNumbers:
    """Turns a shard's labels into the numbers of their groups, where -1 is none."""

    workspace: Workspace
    group_of_label: Artifact | None
    sources: dict[str, SourceGroups] | None
    _loaded: dict[str, Integers] = field(default_factory=dict)

    def of(self, shard: IndexedShard, labels: Artifact) -> Integers:
        source = self.sources[shard.origin.source] if self.sources and shard.origin else None
        groups: Integers = self.workspace.array(labels)
        if table := source.group_of_label if source else self.group_of_label:
            if table.sha256 not in self._loaded:
                self._loaded[table.sha256] = self.workspace.array(table)
            groups = self._loaded[table.sha256][groups]
        return np.where(groups < 0, -1, groups + source.first) if source else groups


@dataclass(frozen=True)
class GroupedCorpus:
    """Samples and reads the documents of a corpus by their groups."""

    workspace: Workspace
    grouping: Grouping
    first_shard: int = 0
    first_position: int = 0

    @classmethod
    def of_part(cls, workspace: Workspace, part: Part) -> Self:
        return cls(workspace, part.grouping, part.first_shard, part.first_position)

    def catalogue(self) -> Iterator[Documents]:
        """Yields, for each shard, the position, size, group and permitted use of its documents."""
        grouping, load, first = self.grouping, self.workspace.array, self.first_position
        numbers = GroupNumbers(self.workspace, grouping.group_of_label, grouping.sources)
        for number, shard in enumerate(grouping.corpus.shards):
            index = load(shard.index)
            documents = np.zeros(len(index), sampling.DOCUMENT)
            documents["position"], documents["shard"] = first + np.arange(len(index)), self.first_shard + number
            documents["size"] = index["size"]
            documents["use"] = np.where(index["held_out"], sampling.HELD_OUT, sampling.TRAINABLE)
            if origin := shard.origin:
                documents["fingerprint"], documents["by_text"] = load(origin.fingerprints)["high"], not origin.repeats
            if shard.leaks:
                documents["use"][load(shard.leaks)] = sampling.LEAKED
            if grouping.labels:
                documents["group"] = numbers.of(shard, grouping.labels[number])
            if grouping.chosen and (chosen := grouping.chosen[number]):
                documents["group"][load(chosen)] = grouping.groups - 1
            if shard.copies:
                documents["group"][load(shard.copies)] = -1
            yield documents
            first += len(index)

    def usable(self) -> Iterator[Documents]:
        """Yields each shard's documents that a deck may hold. Those held out of group g count as g + groups."""
        for documents in self.catalogue():
            kept: Documents = documents[(documents["group"] >= 0) & (documents["use"] != sampling.LEAKED)]
            kept["group"] += self.grouping.groups * (kept["use"] == sampling.HELD_OUT)
            yield kept

    def order(self, documents: Documents, seed: int) -> Integers:
        """Returns the documents' ranks. A deck has its documents by rising rank."""
        order = sampling.shard_after_shard if self.grouping.corpus.in_order else sampling.shuffled_together
        return order(documents, seed)

    def first_documents(self, requests: Sequence[SampleRequest]) -> list[Documents]:
        """Samples the usable documents for each request."""
        return sampling.first_documents(self.usable(), requests, self.order)

    def shards_at(self, positions: Integers) -> Iterator[tuple[int, IndexedShard, Integers]]:
        """Yields each shard that has some of these rising positions: its number, itself, and their places in it."""
        first = self.first_position
        for number, each in enumerate(self.grouping.corpus.shards):
            low, high = np.searchsorted(positions, [first, first + each.shard.documents])
            if high > low:
                yield number, each, positions[low:high] - first
            first += each.shard.documents

    def documents_at(
        self, positions: Integers, columns: Sequence[str] | None = ()
    ) -> Iterator[tuple[int, DataFile, Document]]:
        """Yields the shard's number, the file and the document at each rising position. It opens no other shard."""
        for number, each, own in self.shards_at(positions):
            wanted = np.zeros(own[-1] + 1, bool)
            wanted[own] = True
            with open_shard(self.workspace, each.shard) as file:
                documents = documents_of(file, each.shard, self.grouping.corpus.reading, columns)
                marked = zip(wanted.tolist(), documents, strict=False)
                yield from ((number, file, document) for chosen, document in marked if chosen)

    def clusters_at(self, positions: Integers) -> Integers:
        """Returns the group that each rising position is in, or was in before it was chosen."""
        found, whole = [], replace(self, grouping=self.grouping.model_copy(update={"chosen": None}))
        for documents in whole.catalogue():
            first = documents["position"][0]
            low, high = np.searchsorted(positions, [first, first + len(documents)])
            found.append(documents["group"][positions[low:high] - first])
        return np.concatenate(found)

    def texts_at(self, positions: Integers) -> Iterator[str]:
        return (document.text for _, _, document in self.documents_at(positions))

    def dealer(self, encoder: Encoder) -> Dealer:
        return Dealer(
            self.first_documents,
            lambda positions: encoder.documents(self.texts_at(positions)),
            encoder.vocabulary,
            self.workspace.temporary(),
        )


def encoder_of(tokenizer: Artifact, workspace: Workspace) -> WholeEncoder:
    """Loads a tokenizer. A worker keeps the last one from step to step, and with it the words that it has met."""
    if tokenizer.sha256 not in _last_encoder:
        _last_encoder.clear()
        _last_encoder[tokenizer.sha256] = WholeEncoder(workspace.fetch(tokenizer))
    return _last_encoder[tokenizer.sha256]


def load_examples(workspace: Workspace, examples: Artifact) -> list[Example]:
    with workspace.borrow(examples) as file:
        return [Example.model_validate_json(line) for line in file]
