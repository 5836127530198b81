"""Plans the search for copies: the first of a text counts, and the pool comes before the general data."""

import math
from collections.abc import Iterator
from dataclasses import replace

from mixclimb.plan.plan import Plan, every
from mixclimb.plan.read import ScannedCorpus, ShardCopies, files_of
from mixclimb.steps.duplicates import COPIES, OCCURRENCES, Fingerprints, Mark, Match, Scatter
from mixclimb.steps.read import FINGERPRINTS, INDEX
from mixclimb.steps.refs import Artifact, shard_file

# A step holds about this many documents, at 25 bytes each, and fetches at most this many files of fingerprints.
_STEP_DOCUMENTS, _STEP_SHARDS = 4_000_000, 2000


def plan_duplicates(plan: Plan, corpora: list[ScannedCorpus], dropping: list[bool]) -> list[ScannedCorpus] | None:
    """Returns the corpora, of which the pool is the first. Those that are `dropping` have their copies marked."""
    # The pool is searched for the general data's sake too, even if it keeps its own copies.
    searched = [number for number, drops in enumerate(dropping) if drops or (number == 0 and any(dropping))]
    batches = [batch for number in searched for batch in _batches(number, corpora[number])]
    if not batches:
        return corpora
    if (found := _plan_matches(plan, batches, sum(corpora[at].account.documents for at in searched))) is None:
        return None
    marked = []
    for number, corpus in enumerate(corpora):
        own = [(batch, files) for batch, files in zip(batches, found, strict=True) if batch.corpus == number]
        marked.append(_plan_marks(plan, corpus, own) if dropping[number] else corpus)
    return every(marked)


def _plan_matches(plan: Plan, batches: list[Fingerprints], documents: int) -> list[list[Artifact]] | None:
    """Returns, for each batch, the files that list its copies."""
    if documents <= _STEP_DOCUMENTS and sum(len(batch.files) for batch in batches) <= _STEP_SHARDS:
        steps = [Match(batches=[*batches])]
    else:
        partitions = math.ceil(documents / _STEP_DOCUMENTS)
        scattered = every(plan.need(Scatter(batch=batch, partitions=partitions), "read") for batch in batches)
        if scattered is None:
            return None
        names = [shard_file(number, OCCURRENCES) for number in range(partitions)]
        steps = [Match(batches=[done.file(name) for done in scattered]) for name in names]
    if (matched := every(plan.need(step, "read") for step in steps)) is None:
        return None
    return [
        [done.file(shard_file(number, COPIES)) for done in matched if done.results.copies[number]]
        for number in range(len(batches))
    ]


def _plan_marks(
    plan: Plan, corpus: ScannedCorpus, batches: list[tuple[Fingerprints, list[Artifact]]]
) -> ScannedCorpus | None:
    indexes = [file for bundle in corpus.bundles for file in files_of(bundle, INDEX)]
    steps = [
        Mark(copies=files, first_shard=batch.first_shard, indexes=indexes[batch.first_shard :][: len(batch.files)])
        for batch, files in batches
        if files
    ]
    if (marked := every(plan.need(step, "read") for step in steps)) is None:
        return None
    copies = {}
    for step, done in zip(steps, marked, strict=True):
        counts = zip(done.results.documents, done.results.bytes, done.results.held_out, strict=True)
        for number, (documents, size, held_out) in enumerate(counts):
            if documents:
                file = done.file(shard_file(number, COPIES))
                copies[step.first_shard + number] = ShardCopies(file, documents, size, held_out)
    return replace(corpus, copies=copies)


def _batches(number: int, corpus: ScannedCorpus) -> Iterator[Fingerprints]:
    files, first, documents = list[Artifact](), 0, 0
    for bundle in corpus.bundles:
        for file, shard in zip(files_of(bundle, FINGERPRINTS), bundle.results.shards, strict=True):
            files.append(file)
            documents += shard.documents
            if documents >= _STEP_DOCUMENTS or len(files) == _STEP_SHARDS:
                yield Fingerprints(corpus=number, first_shard=first, files=files)
                files, first, documents = [], first + len(files), 0
    if files:
        yield Fingerprints(corpus=number, first_shard=first, files=files)
