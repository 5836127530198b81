"""A running step's view of a corpus. It holds one shard at a time."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import islice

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
from mixclimb.errors import BadInputError
from mixclimb.evaluate.examples import Example
from mixclimb.mixture.deal import Dealer
from mixclimb.run.runtime.workspace import Workspace
from mixclimb.steps.refs import Artifact, Grouping, Shard

# The columns that a scan keeps of each document.
DOMAIN, LABEL, SCORE = "domain", "label", "score"

INDEX_ROW = np.dtype([("size", "<u4"), ("held_out", "?")])


@contextmanager
def open_shard(workspace: Workspace, shard: Shard) -> Iterator[DataFile]:
    with workspace.borrow(shard) as stream:
        yield DataFile(stream, shard.uri, shard.name)


def documents_of(
    file: DataFile, shard: Shard, reading: Reading, columns: Sequence[str] | None = ()
) -> Iterator[Document]:
    """Yields exactly the documents that the scan found in a shard, and raises if there are fewer."""
    count = 0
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


@dataclass(frozen=True)
class GroupedCorpus:
    """Samples and reads the documents of a corpus by their groups."""

    workspace: Workspace
    grouping: Grouping

    def catalogue(self) -> Iterator[Documents]:
        """Yields, for each shard, the position, size, group and permitted use of its documents."""
        grouping, load, first = self.grouping, self.workspace.array, 0
        group_of_label = load(grouping.group_of_label) if grouping.group_of_label else None
        for number, shard in enumerate(grouping.corpus.shards):
            index = load(shard.index)
            documents = np.zeros(len(index), sampling.DOCUMENT)
            documents["position"], documents["shard"] = first + np.arange(len(index)), number
            documents["size"] = index["size"]
            documents["use"] = np.where(index["held_out"], sampling.HELD_OUT, sampling.TRAINABLE)
            if shard.leaks:
                documents["use"][load(shard.leaks)] = sampling.LEAKED
            if grouping.labels:
                labels = load(grouping.labels[number])
                documents["group"] = labels if group_of_label is None else group_of_label[labels]
            if grouping.chosen and (chosen := grouping.chosen[number]):
                documents["group"][load(chosen)] = grouping.groups - 1
            if shard.copies:
                documents["group"][load(shard.copies)] = -1
            yield documents
            first += len(index)

    def first_documents(self, requests: Sequence[SampleRequest]) -> list[Documents]:
        """Samples documents for each request, without leaked ones. Those held out of group g count as g + groups."""

        def usable(documents: Documents) -> Documents:
            kept: Documents = documents[(documents["group"] >= 0) & (documents["use"] != sampling.LEAKED)]
            kept["group"] += self.grouping.groups * (kept["use"] == sampling.HELD_OUT)
            return kept

        order = sampling.shard_after_shard if self.grouping.corpus.in_order else sampling.shuffled_together
        return sampling.first_documents(map(usable, self.catalogue()), requests, order)

    def documents_at(
        self, positions: Integers, columns: Sequence[str] | None = ()
    ) -> Iterator[tuple[int, DataFile, Document]]:
        """Yields the shard's number, the file and the document at each rising position. It opens no other shard."""
        corpus, first = self.grouping.corpus, 0
        for number, shard in enumerate(each.shard for each in corpus.shards):
            low, high = np.searchsorted(positions, [first, first + shard.documents])
            if high > low:
                wanted = np.zeros(positions[high - 1] - first + 1, bool)
                wanted[positions[low:high] - first] = True
                with open_shard(self.workspace, shard) as file:
                    documents = zip(wanted.tolist(), documents_of(file, shard, corpus.reading, columns), strict=False)
                    yield from ((number, file, document) for chosen, document in documents if chosen)
            first += shard.documents

    def clusters_at(self, positions: Integers) -> Integers:
        """Returns the group that each rising position is in, or was in before it was chosen."""
        found, whole = [], GroupedCorpus(self.workspace, self.grouping.model_copy(update={"chosen": None}))
        for documents in whole.catalogue():
            first = documents["position"][0]
            low, high = np.searchsorted(positions, [first, first + len(documents)])
            found.append(documents["group"][positions[low:high] - first])
        return np.concatenate(found)

    def texts_at(self, positions: Integers) -> Iterator[str]:
        return (document.text for _, _, document in self.documents_at(positions))

    def dealer(self, encoder: Encoder, *, keep_tokens: bool) -> Dealer:
        return Dealer(
            self.first_documents,
            lambda positions: encoder.documents(self.texts_at(positions)),
            encoder.vocabulary,
            self.workspace.temporary() if keep_tokens else None,
        )


def load_examples(workspace: Workspace, examples: Artifact) -> list[Example]:
    with workspace.borrow(examples) as file:
        return [Example.model_validate_json(line) for line in file]
