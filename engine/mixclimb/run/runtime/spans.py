"""A running step's view of a span of a corpus: its documents with their ranks, and their tokens."""

import io
import logging
import uuid
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from mixclimb.arrays import Integers
from mixclimb.corpus.reading import Reading
from mixclimb.corpus.sampling import shuffled_together
from mixclimb.corpus.whole_encoder import WholeEncoder
from mixclimb.export.picks import CANDIDATE, Rows, ranks_of
from mixclimb.run.runtime.corpus import GroupedCorpus, encoder_of
from mixclimb.run.runtime.disk import check_disk, room_to_borrow
from mixclimb.run.runtime.workspace import Workspace
from mixclimb.steps.keys import key_of
from mixclimb.steps.picks import Span, tokens_folder
from mixclimb.steps.refs import Artifact

log = logging.getLogger(__name__)

_BATCH_TOKENS, _KEY_DIGITS = 4_000_000, 32
_DAMAGED = (FileNotFoundError, zipfile.BadZipFile, EOFError, KeyError, ValueError)


def ranked(span: Span, seed: int, workspace: Workspace) -> Iterator[Rows]:
    """Yields, for each of a span's shards, the documents that may be exported, with their groups and ranks."""
    corpus, first = GroupedCorpus(workspace, span.grouping, first_position=span.before), span.before
    for shard, usable in zip(span.grouping.corpus.shards, corpus.usable(), strict=True):
        rows = np.zeros(len(usable), CANDIDATE)
        for name in ("shard", "size", "group"):
            rows[name] = usable[name]
        rows["position"], rows["rank"] = usable["position"] - span.before, ranks_of(shuffled_together(usable, seed))
        if span.grouping.corpus.in_order:
            rows["rank"] = (first + rows["rank"] * shard.shard.documents) / span.total
        first += shard.shard.documents
        yield rows[(rows["position"] >= span.start) & (rows["position"] < span.end)]


def reading_of(span: Span, shard: int) -> Reading:
    return span.grouping.corpus.shards[shard].shard.reading or span.grouping.corpus.reading


def check_room(span: Span, workspace: Workspace, written: float) -> None:
    """Checks the scratch disk for a step that reads a span's shards, one at a time, and writes so many bytes."""
    shards = [each.shard for each in span.grouping.corpus.shards]
    check_disk(workspace, room_to_borrow(workspace, shards) + written, "a part of the export", "its documents")


class Batch(NamedTuple):
    """The tokens of some documents, without the token that starts or ends each."""

    positions: Integers
    lengths: Integers
    ids: Integers | None


@dataclass
class StoredTokens:
    """Gives the tokens of a span's documents. It tokenises only those that no export has, and stores them.

    They are filed by tokenizer and shard, so they serve any weights, size and format. Losing them costs only time.
    """

    workspace: Workspace
    span: Span
    tokenizer: Artifact

    @property
    def encoder(self) -> WholeEncoder:
        return encoder_of(self.tokenizer, self.workspace)

    def of(self, documents: Rows, *, with_ids: bool) -> Iterator[Batch]:
        """Yields the tokens of documents whose positions rise, in any order."""
        corpus = self.span.grouping.corpus
        firsts = np.cumsum([0, *(each.shard.documents for each in corpus.shards)])
        positions = np.ascontiguousarray(documents["position"])
        for number, own in enumerate(np.split(positions, np.searchsorted(positions, firsts[1:-1]))):
            key = key_of(reading_of(self.span, number), corpus.shards[number].shard.sha256)[:_KEY_DIGITS]
            folder = self.workspace.store.uri(f"{tokens_folder(self.tokenizer)}/{key}")
            missing, first = own - firsts[number], firsts[number]
            for entry in self.workspace.store.files.list(folder) if len(missing) else []:
                if batch := self._load(entry.uri, missing, with_ids):
                    missing = np.setdiff1d(missing, batch.positions, assume_unique=True)
                    yield batch._replace(positions=batch.positions + first)
            for batch in self._tokenise(missing + first):
                self._save(folder, batch._replace(positions=batch.positions - first))
                yield batch

    def _tokenise(self, positions: Integers) -> Iterator[Batch]:
        if not len(positions):
            return
        kind = np.dtype("<u2" if self.encoder.vocabulary <= 1 << 16 else "<u4")
        texts = GroupedCorpus(self.workspace, self.span.grouping).texts_at(positions)
        done, lengths, ids = 0, list[Integers](), list[Integers]()
        for own_lengths, own_ids in self.encoder.encode_in_batches(texts):
            lengths.append(own_lengths)
            ids.append(own_ids.astype(kind))
            end = done + sum(map(len, lengths))
            if sum(map(len, ids)) >= _BATCH_TOKENS or end == len(positions):
                yield Batch(positions[done:end], np.concatenate(lengths), np.concatenate(ids))
                done, lengths, ids = end, [], []

    def _save(self, folder: str, batch: Batch) -> None:
        with (path := self.workspace.temporary()).open("wb") as file:
            np.savez(file, **batch._asdict())
        name = f"{batch.positions[0]}-{batch.positions[-1]}-{uuid.uuid4().hex}.npz"
        self.workspace.store.files.upload(path, f"{folder}/{name}")
        path.unlink(missing_ok=True)

    def _load(self, uri: str, wanted: Integers, with_ids: bool) -> Batch | None:
        """Returns what a file has of the wanted documents. A damaged file is deleted."""
        files, (low, high, _) = self.workspace.store.files, uri.rpartition("/")[2].split("-")
        if np.searchsorted(wanted, int(low)) == np.searchsorted(wanted, int(high), side="right"):
            return None
        try:
            with io.BytesIO(files.read(uri)) if with_ids else files.open(uri) as file, np.load(file) as stored:
                whole = Batch(stored["positions"], stored["lengths"], stored["ids"] if with_ids else None)
        except _DAMAGED as error:
            log.warning(f"{uri} cannot be read, so its documents are tokenised again: {error}")
            files.delete([uri], self.workspace.store.root)
            return None
        kept = np.isin(whole.positions, wanted)
        ids = None if whole.ids is None else whole.ids[np.repeat(kept, whole.lengths)]
        return Batch(whole.positions[kept], whole.lengths[kept], ids)
