"""The steps that find copies of documents."""

import numpy as np

from mixclimb.corpus.duplicates import FINGERPRINT, OCCURRENCE, Occurrences, copies_among, partition_of
from mixclimb.run.runtime.workspace import Workspace
from mixclimb.steps.base import NoResults
from mixclimb.steps.duplicates import COPIES, OCCURRENCES, Fingerprints, Mark, Marked, Match, Matched, Scatter
from mixclimb.steps.refs import Artifact, shard_file


def scatter(step: Scatter, workspace: Workspace) -> NoResults:
    occurrences = _load(step.batch, workspace)
    partitions = partition_of(occurrences, step.partitions)
    for number in range(step.partitions):
        np.save(workspace.output(shard_file(number, OCCURRENCES)), occurrences[partitions == number])
    return NoResults()


def match(step: Match, workspace: Workspace) -> Matched:
    batches = [_load(batch, workspace) for batch in step.batches]
    copies, counts = copies_among(np.concatenate(batches)), []
    for number, batch in enumerate(batches):
        own = copies[:0]
        if len(batch):
            in_range = (copies["shard"] >= batch["shard"][0]) & (copies["shard"] <= batch["shard"][-1])
            own = copies[in_range & (copies["corpus"] == batch["corpus"][0])]
        if len(own):
            np.save(workspace.output(shard_file(number, COPIES)), own)
        counts.append(len(own))
    return Matched(copies=counts)


def mark(step: Mark, workspace: Workspace) -> Marked:
    copies = np.concatenate([workspace.array(file) for file in step.copies])
    counts, sizes, held_out = [], [0] * len(step.indexes), [0] * len(step.indexes)
    for number, index in enumerate(step.indexes):
        positions = np.sort(copies["position"][copies["shard"] == step.first_shard + number])
        counts.append(len(positions))
        if len(positions):
            np.save(workspace.output(shard_file(number, COPIES)), positions)
            rows = workspace.array(index)[positions]
            sizes[number] = int(rows["size"].sum(dtype=np.int64))
            held_out[number] = int(rows["held_out"].sum())
    return Marked(documents=counts, bytes=sizes, held_out=held_out)


def _load(batch: Artifact | Fingerprints, workspace: Workspace) -> Occurrences:
    """Returns a batch's documents, in the order of their shards."""
    if isinstance(batch, Artifact):
        return np.asarray(workspace.array(batch))
    shards = []
    for number, file in enumerate(batch.files, batch.first_shard):
        fingerprints = workspace.array(file)
        rows = np.zeros(len(fingerprints), OCCURRENCE)
        rows[list(FINGERPRINT.names or ())] = fingerprints
        rows["corpus"], rows["shard"], rows["position"] = batch.corpus, number, np.arange(len(rows))
        shards.append(rows)
    return np.concatenate(shards)
