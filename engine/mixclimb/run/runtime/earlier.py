"""Reads back the documents of a finished translation, which outlive its journal."""

import json
from collections.abc import Iterator

import pyarrow.parquet as pq

from mixclimb.run.runtime.journal import Place
from mixclimb.run.runtime.share import ShareReader
from mixclimb.run.runtime.workspace import Workspace
from mixclimb.steps.base import Done
from mixclimb.steps.translate import ENTRIES, QUARANTINE, TEXTS, Translated
from mixclimb.translate.documents import TranslatedDocument
from mixclimb.translate.splits import BUCKETS


def finished_documents(
    done: Done[Translated], corpus: ShareReader, workspace: Workspace
) -> Iterator[tuple[Place, TranslatedDocument]]:
    places = ((number, position) for number, span in corpus.positions.items() for position in span)
    entries = workspace.array(done.file(ENTRIES))
    with workspace.borrow(done.file(TEXTS)) as texts, workspace.borrow(done.file(QUARANTINE)) as quarantine:
        batches = pq.ParquetFile(texts).iter_batches(256, use_threads=False)
        rows = (row for batch in batches for row in batch.to_pylist())
        for place, entry, row in zip(places, entries, rows, strict=True):
            bucket = BUCKETS[entry["bucket"]]
            if entry["quarantined"]:
                record = json.loads(next(quarantine))
                yield place, TranslatedDocument(bucket, record["reply"], record["reason"], failed_on=record["passage"])
            else:
                yield place, TranslatedDocument(bucket, row["text"], None, int(entry["tokens"]), row["log_probability"])
