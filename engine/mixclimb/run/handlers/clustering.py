"""The steps that group a pool's documents, and describe the groups."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pyarrow.parquet as pq

from mixclimb.api.outcome import Cluster
from mixclimb.arrays import Integers, Vectors
from mixclimb.cluster.census import SAMPLE_BYTES, SAMPLE_DOCUMENTS, count_tokens, keywords, passages
from mixclimb.cluster.kmeans import SAMPLE_PER_CENTROID, Centroids, fit_centroids
from mixclimb.cluster.merge import balanced_merge
from mixclimb.corpus.documents import prefix_holding
from mixclimb.corpus.order import shuffled
from mixclimb.corpus.tokenizer import Encoder
from mixclimb.errors import BadInputError
from mixclimb.plan.data_steps import CLUSTER_MODEL, LABELS, Census, Counted, Domains, MergeAudit, Partition
from mixclimb.plan.inputs import Artifact
from mixclimb.plan.step import NoResults
from mixclimb.run.workspace import Workspace

_DOMAINS_SHOWN = 5
_MODEL_PARTS = ("origin", "centroids", "groups")


def partition(step: Partition, workspace: Workspace) -> MergeAudit:
    sizes = workspace.joined(step.sizes)
    sampled = np.zeros(len(sizes), bool)
    sampled[shuffled(np.arange(len(sizes)), step.seed)[: SAMPLE_PER_CENTROID * step.fine_clusters]] = True
    sample = np.concatenate([vectors[sampled[span]] for span, vectors in _vector_blocks(step, workspace)])
    centroids = fit_centroids(sample, step.fine_clusters, step.seed, centre=step.centre)
    fine = np.concatenate([centroids.nearest(vectors) for _, vectors in _vector_blocks(step, workspace)])

    # Bytes stand in for tokens, so that a new tokenizer does not change the clusters.
    fine_sizes = np.bincount(fine, weights=sizes, minlength=step.fine_clusters).astype(np.float64)
    merge = balanced_merge(centroids.vectors.astype(np.float64), fine_sizes, step.clusters, step.seed)
    np.save(workspace.output(LABELS), merge.groups[fine].astype("<i2"))
    for name, array in zip(_MODEL_PARTS, (centroids.origin, centroids.vectors, merge.groups), strict=True):
        np.save(workspace.output(f"{CLUSTER_MODEL}/{name}.npy"), array)
    return MergeAudit(overflows=merge.overflows, cosine=merge.cosine)


def load_cluster_model(folder: Path) -> tuple[Centroids, Integers]:
    origin, vectors, groups = (np.load(folder / f"{name}.npy") for name in _MODEL_PARTS)
    return Centroids(origin, vectors), groups


def domains(step: Domains, workspace: Workspace) -> NoResults:
    group_of = {name: group for group, name in enumerate(step.names)}
    seen, labels = Counter[str | None](), []
    for names in _domain_blocks(step.domains, workspace):
        seen.update(names)
        labels.append(np.array([group_of.get(name or "", -1) for name in names], "<i2"))
    if missing := [name for name in step.names if not name or name not in seen]:
        commonest = ", ".join(name for name, _ in seen.most_common(20) if name)
        raise BadInputError(
            f"spec.target.domainMixtures: no document has the domain {missing[0]!r}; the commonest are {commonest}"
        )
    np.save(workspace.output(LABELS), np.concatenate(labels))
    return NoResults()


def census(step: Census, workspace: Workspace) -> Counted:
    corpus, members = step.grouping.corpus, workspace.members(step.grouping)
    sizes, encoder = workspace.joined(corpus.sizes), Encoder(workspace.fetch(step.tokenizer))
    orders = [shuffled(positions, step.seed) for positions in members]
    samples = [order[: max(SAMPLE_DOCUMENTS, len(prefix_holding(order, sizes, SAMPLE_BYTES)))] for order in orders]
    positions = np.sort(np.concatenate(samples))
    text_at = dict(zip(positions.tolist(), workspace.texts_at(corpus, positions), strict=True))
    texts = [[text_at[position] for position in sample] for sample in samples]

    words, shares = keywords(texts), _domain_shares(step.domains, members, workspace)
    groups, assured = [], []
    for group, name in enumerate(step.names):
        tokens = np.array([len(document) for document in encoder.documents(texts[group])])
        count = count_tokens(tokens, sizes[samples[group]], int(sizes[members[group]].sum()))
        assured.append(count.assured)
        groups.append(
            Cluster(
                name=name,
                documents=len(members[group]),
                tokens=count.estimate,
                keywords=words[group],
                domains=shares[group],
                samples=passages(texts[group]),
            )
        )
    return Counted(groups=groups, assured_tokens=assured)


def _vector_blocks(step: Partition, workspace: Workspace) -> Iterator[tuple[slice, Vectors]]:
    start = 0
    for artifact in step.vectors:
        with workspace.borrow(artifact) as file:
            vectors = np.load(file)
        yield slice(start, start + len(vectors)), vectors
        start += len(vectors)


def _domain_blocks(artifacts: list[Artifact], workspace: Workspace) -> Iterator[list[str | None]]:
    for artifact in artifacts:
        with workspace.borrow(artifact) as file:
            yield pq.read_table(file).column("domain").to_pylist()


def _domain_shares(artifacts: list[Artifact], members: list[Integers], workspace: Workspace) -> list[dict[str, float]]:
    counts, start = [Counter[str | None]() for _ in members], 0
    for names in _domain_blocks(artifacts, workspace):
        for count, positions in zip(counts, members, strict=True):
            low, high = np.searchsorted(positions, [start, start + len(names)])
            count.update(names[position - start] for position in positions[low:high].tolist())
        start += len(names)
    return [
        {name: documents / len(positions) for name, documents in count.most_common(_DOMAINS_SHOWN) if name}
        for count, positions in zip(counts, members, strict=True)
    ]
