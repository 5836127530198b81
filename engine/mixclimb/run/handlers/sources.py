"""The steps that cut a named source into clusters by its own columns."""

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from mixclimb.api.data import Quality
from mixclimb.api.fields import MAX_CLUSTERS
from mixclimb.arrays import Floats, Integers
from mixclimb.cluster.labels import Combination, combinations_of, quantile_edges, quantile_labels
from mixclimb.cluster.tally import passes
from mixclimb.corpus.order import priorities
from mixclimb.errors import BadInputError
from mixclimb.run.runtime.corpus import LABEL, QUANTILE, SCORE, load_columns
from mixclimb.run.runtime.workspace import Workspace
from mixclimb.steps.cluster import LABELS
from mixclimb.steps.refs import shard_file
from mixclimb.steps.sources import SCORE_SAMPLE, Classified, Classify, Quantiles, Ranked, ShardColumns

# With so many, a quantile's share of the documents is within about 0.3% of what it should be.
_SAMPLE_DOCUMENTS = 100_000


class _Shard(NamedTuple):
    table: pa.Table
    sizes: Integers
    originals: np.typing.NDArray[np.bool_]

    def columns(self, role: str) -> list[pa.Array]:
        return [self.table[name].combine_chunks() for name in self.table.column_names if name.startswith(role)]

    def numbers(self, role: str) -> Floats:
        """Returns a row for each document."""
        columns = [column.to_numpy() for column in self.columns(role)]
        return np.reshape(columns, (len(columns), len(self.sizes))).T

    def passing(self, quality: Quality | None) -> np.typing.NDArray[np.bool_]:
        scores = self.numbers(SCORE)
        return passes(np.nan_to_num(scores), ~np.isnan(scores), quality) if quality else np.ones(len(scores), bool)


def quantiles(step: Quantiles, workspace: Workspace) -> Ranked:
    def lots_and_scores() -> Iterator[Floats]:
        yield from map(workspace.array, step.samples)
        for each in step.shards:
            shard = _load(each, workspace)
            # Seeded by the shard's content, so that the sample is the same in however many parts it is drawn.
            lots = priorities(np.arange(len(shard.sizes)), int(each.index.sha256[:15], 16)) / 2.0**64
            yield np.column_stack([lots, shard.numbers(QUANTILE)])[shard.originals & shard.passing(step.quality)]

    sample = np.empty((0, 1 + len(step.counts)))
    for rows in lots_and_scores():
        sample = np.concatenate([sample, rows[~np.isnan(rows[:, 1:]).all(axis=1)]])
        sample = sample[np.argsort(sample[:, 0], kind="stable")[:_SAMPLE_DOCUMENTS]]
    np.save(workspace.output(SCORE_SAMPLE), sample)
    return Ranked(edges=[quantile_edges(*each) for each in zip(sample.T[1:], step.counts, strict=True)])


def classify(step: Classify, workspace: Workspace) -> Classified:
    sizes, pruned, found = Counter[Combination](), 0, []
    scored = np.zeros(len(step.quality.columns) if step.quality else 0, bool)
    for each in step.shards:
        shard = _load(each, workspace)
        ranked = [quantile_labels(*pair) for pair in zip(shard.numbers(QUANTILE).T, step.edges, strict=True)]
        combinations, numbers = combinations_of([*shard.columns(LABEL), *ranked], len(shard.sizes))
        numbers[~shard.passing(step.quality)] = -1
        scored |= np.nan_to_num(shard.numbers(SCORE)).any(axis=0)
        counted = shard.originals & (numbers >= 0)
        amounts = np.bincount(numbers[counted], shard.sizes[counted], len(combinations)).astype(np.int64).tolist()
        sizes.update({combination: size for combination, size in zip(combinations, amounts, strict=True) if size})
        if len(sizes) > MAX_CLUSTERS:
            raise BadInputError(f"{step.field}: its columns have more than {MAX_CLUSTERS} combinations of values")
        pruned += int((shard.originals & ~counted).sum())
        found.append((combinations, numbers))
    clusters = {combination: number for number, combination in enumerate(step.combinations or sorted(sizes))}
    for number, (combinations, numbers) in enumerate(found):
        cluster_of = np.array([*(clusters.get(each, -1) for each in combinations), -1], "<i4")
        np.save(workspace.output(shard_file(number, LABELS)), cluster_of[numbers])
    amounts = [sizes[combination] for combination in clusters]
    return Classified(combinations=list(clusters), bytes=amounts, pruned=pruned, scored=scored.tolist())


def _load(shard: ShardColumns, workspace: Workspace) -> _Shard:
    sizes = workspace.array(shard.index)["size"]
    originals = np.ones(len(sizes), bool)
    if shard.copies:
        originals[workspace.array(shard.copies)] = False
    return _Shard(load_columns(workspace, shard.columns) if shard.columns else pa.table({}), sizes, originals)
