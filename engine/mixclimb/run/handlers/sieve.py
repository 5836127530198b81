"""The steps that settle which translated documents each split keeps. They hold a block of documents at a time."""

import json
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain, repeat, zip_longest
from typing import Any

import numpy as np

from mixclimb.errors import blaming
from mixclimb.run.runtime.disk import check_disk, room_to_borrow
from mixclimb.run.runtime.share import ShareReader
from mixclimb.run.runtime.workspace import Workspace
from mixclimb.steps import sieve as steps
from mixclimb.steps.base import NoResults
from mixclimb.steps.refs import Artifact
from mixclimb.steps.sieve import Histogram, Narrow, ScoredPart, Settle, Sieve, Sieved, Sift
from mixclimb.translate import sieve as sieving
from mixclimb.translate.brackets import Brackets
from mixclimb.translate.sieve import Counts, Histograms, Scored, Thresholds

_BLOCK_DOCUMENTS = 1 << 18


def sieve(step: Sieve, workspace: Workspace) -> Sieved:
    each = zip_longest(step.parts, step.clusters, step.scores or [])
    parts = [ScoredPart(part=part, clusters=clusters, scores=scores) for part, clusters, scores in each]
    thresholds = sieving.thresholds_of([split.threshold for split in step.splits])
    _check_disk(parts, workspace)
    histograms = _first_pass(_reporting(parts, workspace, end=0.5), thresholds, workspace)
    with blaming("filter.splits"):
        brackets = sieving.brackets_of([histograms], _cluster_names(parts, workspace), step.splits)
    counts = _second_pass(_reporting(parts, workspace, start=0.5), thresholds, brackets, workspace)
    return _sieved(counts, thresholds, brackets)


def histogram(step: Histogram, workspace: Workspace) -> NoResults:
    _check_disk(step.parts, workspace)
    thresholds = sieving.thresholds_of(step.thresholds)
    histograms = _first_pass(_reporting(step.parts, workspace, end=0.5), thresholds, workspace)
    np.savez_compressed(workspace.output(steps.HISTOGRAMS), *histograms)
    names = sieving.first_names(_cluster_names(_reporting(step.parts, workspace, start=0.5), workspace))
    workspace.output(steps.NAMES).write_text(json.dumps(names))
    return NoResults()


def narrow(step: Narrow, workspace: Workspace) -> Brackets:
    def names() -> Iterator[str]:
        for artifact in step.names:
            with workspace.borrow(artifact) as file:
                yield from json.load(file)

    histograms = (Histograms(*arrays) for arrays in _archives(step.histograms, workspace))
    with blaming("filter.splits"):
        return sieving.brackets_of(histograms, names(), step.splits)


def sift(step: Sift, workspace: Workspace) -> NoResults:
    _check_disk(step.parts, workspace)
    thresholds = sieving.thresholds_of(step.thresholds)
    counts = _second_pass(_reporting(step.parts, workspace), thresholds, step.brackets, workspace)
    np.savez_compressed(workspace.output(steps.COUNTS), *counts)
    return NoResults()


def settle(step: Settle, workspace: Workspace) -> Sieved:
    thresholds = sieving.thresholds_of(step.thresholds)
    counts = (Counts(*arrays) for arrays in _archives(step.counts, workspace))
    return _sieved(sieving.total_of(counts, thresholds, step.brackets), thresholds, step.brackets)


def _first_pass(parts: Iterable[ScoredPart], thresholds: Thresholds, workspace: Workspace) -> Histograms:
    return sieving.histograms_of(chain.from_iterable(_scored(each, workspace) for each in parts), thresholds)


def _second_pass(
    parts: Iterable[ScoredPart], thresholds: Thresholds, brackets: Brackets, workspace: Workspace
) -> Counts:
    numbers, last = {name: at for at, name in enumerate(brackets.clusters)}, len(brackets.clusters) - 1

    def counts() -> Iterator[Counts]:
        for each in parts:
            numbered = map(numbers.get, _clusters(each, workspace), repeat(last))
            for entries, scores in _scored(each, workspace):
                clusters = np.fromiter(numbered, np.int64, len(entries))
                yield sieving.counts_of(entries, scores, clusters, thresholds, brackets)

    return sieving.total_of(counts(), thresholds, brackets)


def _sieved(total: Counts, thresholds: Thresholds, brackets: Brackets) -> Sieved:
    accounts, lots = zip(*sieving.settled_splits(total, thresholds, brackets), strict=True)
    return Sieved(splits=list(accounts), last_lots=list(lots), buckets=list(sieving.bucket_accounts(total, brackets)))


def _cluster_names(parts: Iterable[ScoredPart], workspace: Workspace) -> Iterator[str]:
    """Yields each part's clusters, from its largest down."""
    for each in parts:
        yield from (name for name, _ in Counter(_clusters(each, workspace)).most_common())


def _clusters(each: ScoredPart, workspace: Workspace) -> Iterator[str]:
    return ShareReader(workspace, each.part.share, each.part.reading).clusters(each.clusters)


def _scored(each: ScoredPart, workspace: Workspace) -> Iterator[Scored]:
    return zip_longest(_blocks(each.part.entries, workspace), _blocks(each.scores, workspace) if each.scores else [])


def _blocks(array: Artifact, workspace: Workspace) -> Iterator[Any]:
    with workspace.borrow(array) as file:
        np.lib.format.read_magic(file)
        _, _, kind = np.lib.format.read_array_header_1_0(file)
        while block := file.read(_BLOCK_DOCUMENTS * kind.itemsize):
            yield np.frombuffer(block, kind)


def _archives(archives: list[Artifact], workspace: Workspace) -> Iterator[list[Any]]:
    for at, archive in enumerate(archives, 1):
        with workspace.borrow(archive) as file:
            yield list(np.load(file).values())
        workspace.progress(at / len(archives))


def _reporting(parts: list[ScoredPart], workspace: Workspace, start: float = 0, end: float = 1) -> Iterator[ScoredPart]:
    """Yields the parts, and moves the step's progress from `start` to `end` as they are done with."""
    for at, part in enumerate(parts, 1):
        yield part
        workspace.progress(start + (end - start) * at / len(parts))


def _check_disk(parts: list[ScoredPart], workspace: Workspace) -> None:
    entries, scores = [each.part.entries for each in parts], [each.scores for each in parts if each.scores]
    needed = room_to_borrow(workspace, entries) + room_to_borrow(workspace, scores)
    check_disk(workspace, needed, "sieving", "one shard's lengths and scores")
