"""A running step's sample of a corpus, which it either draws itself or is given."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
import pyarrow.parquet as pq

from mixclimb.arrays import Integers
from mixclimb.cluster.totals import Totals
from mixclimb.corpus import sampling
from mixclimb.corpus.sampling import Documents
from mixclimb.run.runtime.corpus import GroupedCorpus, domains_of
from mixclimb.run.runtime.workspace import Workspace
from mixclimb.steps.refs import Artifact
from mixclimb.steps.samples import Sampled, Sampling

Domains = list[Artifact | None] | None


class DrawnSample(NamedTuple):
    totals: Totals
    groups: list[Documents]
    """Each group's sample."""
    texts: Iterator[tuple[str, str | None]]
    """Each document's text and domain, by rising position."""


def sample_of(corpus: GroupedCorpus, wanted: Sampling, domains: Domains, given: Sampled | None) -> DrawnSample:
    if given is None:
        totals, groups = draw(corpus, wanted, domains)
        return DrawnSample(totals, groups, texts_and_domains(corpus, positions_of(groups), domains))
    totals, groups = combine(corpus.workspace, wanted, [given.documents], [given.totals])
    return DrawnSample(totals, groups, _stored_texts(corpus.workspace, given.texts))


def draw(corpus: GroupedCorpus, wanted: Sampling, domains: Domains) -> tuple[Totals, list[Documents]]:
    """Adds up the groups and samples each, in one pass that reads no text."""
    totals, shards = Totals(wanted.groups), corpus.grouping.corpus.shards
    use = sampling.HELD_OUT if wanted.held_out else sampling.TRAINABLE

    def counted_shards() -> Iterator[Documents]:
        for number, documents in enumerate(corpus.catalogue()):
            totals.add(documents, domains_of(corpus.workspace, shards[number], domains[number]) if domains else None)
            yield documents if wanted.by_size else documents[documents["use"] == use]

    return totals, _first(counted_shards(), wanted)


def combine(
    workspace: Workspace, wanted: Sampling, documents: list[Artifact], totals: list[Artifact]
) -> tuple[Totals, list[Documents]]:
    """Returns the totals and the sample of a corpus, from those of its parts."""
    whole = Totals(wanted.groups)
    for file in totals:
        with workspace.borrow(file) as opened:
            whole.add_json(opened.read())
    return whole, _first(map(workspace.array, documents), wanted)


def positions_of(groups: list[Documents]) -> Integers:
    return np.sort(np.concatenate([sample["position"] for sample in groups]))


def texts_and_domains(corpus: GroupedCorpus, positions: Integers, domains: Domains) -> Iterator[tuple[str, str | None]]:
    found: list[str | None] = [] if domains else [None] * len(positions)
    for number, shard, own in corpus.shards_at(positions) if domains else ():
        assert domains is not None
        found += domains_of(corpus.workspace, shard, domains[number]).take(own).to_pylist()
    return zip(corpus.texts_at(positions), found, strict=True)


def _first(shards: Iterable[Documents], wanted: Sampling) -> list[Documents]:
    requests = [sampling.SampleRequest(wanted.seed, at, wanted.bytes, wanted.documents) for at in range(wanted.groups)]
    order = sampling.large_ones_sooner if wanted.by_size else sampling.shuffled_together
    return sampling.first_documents(shards, requests, order)


def _stored_texts(workspace: Workspace, files: list[Artifact]) -> Iterator[tuple[str, str | None]]:
    for file in files:
        with workspace.borrow(file) as opened:
            for batch in pq.ParquetFile(opened).iter_batches(16, use_threads=False):
                yield from zip(*batch.to_pydict().values(), strict=True)
