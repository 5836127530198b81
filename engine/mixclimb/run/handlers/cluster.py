"""The steps that group a pool's documents."""

from collections import Counter

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from mixclimb.api.fields import MAX_CLUSTERS, cluster_names
from mixclimb.arrays import Floats, Integers, Vectors
from mixclimb.cluster.kmeans import Centroids, fit_centroids
from mixclimb.cluster.partition import KeptClusters
from mixclimb.cluster.tally import tally
from mixclimb.cluster.vectors import read_vectors, sample_positions, sample_vectors
from mixclimb.corpus.columns import NO_LABEL
from mixclimb.errors import BadInputError
from mixclimb.run.runtime.corpus import LABEL, SCORE, GroupedCorpus, domains_of, load_columns
from mixclimb.run.runtime.workspace import Workspace
from mixclimb.steps import cluster as steps
from mixclimb.steps.base import NoResults
from mixclimb.steps.cluster import (
    Assess,
    Assessed,
    Assign,
    Domains,
    Fit,
    Fitted,
    Label,
    Labelled,
    Merge,
    Merged,
    VectorDraw,
)
from mixclimb.steps.refs import Artifact, shard_file

_ORIGIN, _VECTORS = "origin.npy", "vectors.npy"
_FAR_SHARE = 0.05


def fit(step: Fit, workspace: Workspace) -> Fitted:
    if len(sample := _drawn(step.draws, workspace)) < step.fine_clusters:
        raise BadInputError(
            f"spec.clustering.fineClusters: only {len(sample):,} distinct documents were drawn; lower it"
        )
    centroids = fit_centroids(sample, step.fine_clusters, step.seed, centre=step.centre)
    np.save(workspace.output(f"{steps.CENTROIDS}/{_ORIGIN}"), centroids.origin)
    np.save(workspace.output(f"{steps.CENTROIDS}/{_VECTORS}"), centroids.vectors)
    cosines = centroids.held_out_cosines(sample)
    return Fitted(cosine=float(cosines.mean()), low_cosine=float(np.quantile(cosines, _FAR_SHARE)))


def assess(step: Assess, workspace: Workspace) -> Assessed:
    cosines = load_centroids(workspace, step.centroids).cosines(_drawn(step.draws, workspace))
    far = None if step.low_cosine is None else float((cosines < step.low_cosine).mean())
    return Assessed(cosine=float(cosines.mean()), far=far)


def _drawn(draws: list[VectorDraw], workspace: Workspace) -> Vectors:
    sample, filled = None, 0
    for draw in draws:
        with workspace.borrow(draw.file) as file:
            vectors = sample_vectors(file, draw.rows) if draw.whole else np.load(file)[: draw.rows]
        if draw.copies:
            positions = sample_positions(draw.copies.documents, draw.rows)
            vectors = vectors[~np.isin(positions, workspace.array(draw.copies.positions))]
        if sample is None:
            sample = np.empty((sum(each.rows for each in draws), vectors.shape[1]), np.float32)
        sample[filled : filled + len(vectors)] = vectors
        filled += len(vectors)
    assert sample is not None
    return sample[:filled]


def load_centroids(workspace: Workspace, files: dict[str, Artifact]) -> Centroids:
    return Centroids(workspace.array(files[_ORIGIN]), workspace.array(files[_VECTORS]))


def assign(step: Assign, workspace: Workspace) -> NoResults:
    centroids, tallies = load_centroids(workspace, step.centroids), []
    for number, vectors in enumerate(step.vectors):
        with workspace.borrow(vectors) as file:
            labels = np.concatenate([centroids.nearest(chunk) for chunk in read_vectors(file)[1]])
        columns = load_columns(workspace, step.scores[number]) if step.scores else None
        tallies.append(_save_labels(step, workspace, number, labels, len(centroids.vectors), columns))
    np.save(workspace.output(steps.TALLY), np.sum(tallies, axis=0))
    return NoResults()


def label(step: Label, workspace: Workspace) -> Labelled:
    values = set[str]()
    for columns in step.columns:
        values.update(load_columns(workspace, columns)[LABEL].fill_null(NO_LABEL).unique().to_pylist())
        if len(values) > MAX_CLUSTERS:
            raise BadInputError(steps.TOO_MANY_LABELS)
    names, tallies = step.names or sorted(values), []
    for number, file in enumerate(step.columns):
        table = load_columns(workspace, file)
        labels = _numbered(table[LABEL].fill_null(NO_LABEL), names)
        tallies.append(_save_labels(step, workspace, number, labels, len(names), table))
    np.save(workspace.output(steps.TALLY), np.sum(tallies, axis=0))
    return Labelled(names=names)


def merge(step: Merge, workspace: Workspace) -> Merged:
    totals = sum(map(workspace.array, step.tallies[1:]), workspace.array(step.tallies[0]))
    fewest = 1 if step.earlier else step.clusters if step.method == "balanced" else 2
    kept_clusters = KeptClusters.of(totals, step.quality, fewest, step.field)
    named = kept_clusters.kept
    if step.method == "labels":
        groups, audit = kept_clusters.unmerged()
    else:
        centroids = load_centroids(workspace, step.centroids).vectors.astype(np.float64)
        if step.earlier:
            (groups, audit), named = kept_clusters.as_before(centroids, workspace.array(step.earlier))
        elif step.method == "balanced":
            groups, audit = kept_clusters.balanced(centroids, step.clusters, step.seed)
        else:
            groups, audit = kept_clusters.by_distance(centroids, step.clusters, step.distance)
    np.save(workspace.output(steps.GROUPS), groups)
    names = [step.labels[number] for number in named] if step.labels else cluster_names(len(audit.shares))
    return Merged(names=names, audit=audit)


def domains(step: Domains, workspace: Workspace) -> steps.DomainsFound:
    found, commonest = np.zeros(len(step.names), bool), Counter[str]()
    catalogue = GroupedCorpus(workspace, step.clusters).catalogue()
    shards = zip(step.clusters.corpus.shards, catalogue, step.columns, strict=True)
    for number, (shard, documents, columns) in enumerate(shards):
        names, kept = domains_of(workspace, shard, columns), documents["group"] >= 0
        labels = _numbered(names, step.names)
        if shard.origin and shard.origin.source in step.names:
            labels = np.where(labels < 0, step.names.index(shard.origin.source), labels)
        labels = np.where(kept, labels, -1).astype("<i4")
        np.save(workspace.output(shard_file(number, steps.LABELS)), labels)
        found[labels[labels >= 0]] = True
        commonest.update(dict(Counter(names.filter(kept).drop_null().to_pylist()).most_common(steps.DOMAINS_NAMED)))
    missing = [name for name, is_found in zip(step.names, found, strict=True) if not is_found]
    return steps.DomainsFound(missing=missing, commonest=dict(commonest.most_common(steps.DOMAINS_NAMED)))


def _numbered(values: pa.ChunkedArray, names: list[str]) -> Integers:
    return np.asarray(pc.index_in(values, pa.array(names)).fill_null(-1).to_numpy())


def _save_labels(
    step: Assign | Label, workspace: Workspace, number: int, labels: Integers, count: int, columns: pa.Table | None
) -> Floats:
    """Writes one shard's labels, and returns the tally of its documents that are no copies."""
    np.save(workspace.output(shard_file(number, steps.LABELS)), labels.astype("<i4"))
    scores = [columns[name].to_numpy() for name in columns.column_names if name.startswith(SCORE)] if columns else []
    counted = np.ones(len(labels), bool)
    if step.copies and (copies := step.copies[number]):
        counted[workspace.array(copies)] = False
    sizes = workspace.array(step.indexes[number])["size"]
    return tally(labels[counted], count, sizes[counted], np.reshape(scores, (len(scores), len(labels))).T[counted])
