"""The steps that draw a sample of a large corpus, part by part."""

from itertools import islice

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from mixclimb.cluster.totals import Totals
from mixclimb.corpus.sampling import DOCUMENT, Documents
from mixclimb.run.runtime.corpus import GroupedCorpus
from mixclimb.run.runtime.disk import check_disk, room_to_borrow
from mixclimb.run.runtime.samples import combine, draw, positions_of, texts_and_domains
from mixclimb.run.runtime.workspace import Workspace
from mixclimb.steps.base import NoResults
from mixclimb.steps.refs import shard_file
from mixclimb.steps.samples import DOCUMENTS, TEXTS, TOTALS, WANTED, Extract, Sample, Winnow

_TEXTS = pa.schema([("text", pa.large_string()), ("domain", pa.string())])
_TEXTS_AT_ONCE = 64


def sample(step: Sample, workspace: Workspace) -> NoResults:
    _save(workspace, *draw(GroupedCorpus.of_part(workspace, step.part), step.sampling, step.domains))
    return NoResults()


def winnow(step: Winnow, workspace: Workspace) -> NoResults:
    totals, groups = combine(workspace, step.sampling, step.documents, step.totals)
    _save(workspace, totals, groups)
    positions = positions_of(groups)
    for number, own in enumerate(np.split(positions, np.searchsorted(positions, step.first_positions[1:]))):
        if len(own):
            np.save(workspace.output(shard_file(number, WANTED)), own)
    return NoResults()


def extract(step: Extract, workspace: Workspace) -> NoResults:
    corpus, positions = GroupedCorpus.of_part(workspace, step.part), workspace.array(step.positions)
    shards = [each.shard for _, each, _ in corpus.shards_at(positions)]
    check_disk(workspace, room_to_borrow(workspace, shards), "reading a sample", "a file of the corpus")
    found = texts_and_domains(corpus, positions, step.domains)
    with pq.ParquetWriter(workspace.output(TEXTS), _TEXTS) as writer:
        for done in range(0, len(positions), _TEXTS_AT_ONCE):
            workspace.progress(done / len(positions))
            writer.write_table(pa.table(list(zip(*islice(found, _TEXTS_AT_ONCE), strict=True)), schema=_TEXTS))
    return NoResults()


def _save(workspace: Workspace, totals: Totals, groups: list[Documents]) -> None:
    # Packed, since the padding of aligned rows holds whatever was in memory.
    documents = np.concatenate(groups).astype([(name, DOCUMENT[name]) for name in DOCUMENT.names or ()])
    np.save(workspace.output(DOCUMENTS), documents)
    workspace.output(TOTALS).write_text(totals.as_json(), encoding="ascii")
