"""Plans the way from a scanned pool to clusters."""

from dataclasses import dataclass
from itertools import islice

from mixclimb.api.corpus_findings import MergeAudit
from mixclimb.api.data import Quality
from mixclimb.api.resources import RoundSpec
from mixclimb.cluster.sizes import SAMPLE_PER_CENTROID
from mixclimb.mixture.quotas import apportion
from mixclimb.plan.plan import Plan, every
from mixclimb.plan.read import ScannedCorpus, copies_of
from mixclimb.steps.base import Done, NoResults
from mixclimb.steps.cluster import CENTROIDS, GROUPS, LABELS, TALLY, Assign, Copied, Fit, Label, Merge, VectorDraw
from mixclimb.steps.embed import VECTOR_SAMPLE, VECTOR_SAMPLE_ONE_IN, VECTORS, Embed
from mixclimb.steps.refs import Artifact, EmbedderRef, Grouping, shard_file


@dataclass(frozen=True)
class Partition:
    grouping: Grouping
    names: list[str]
    centroids: dict[str, Artifact]
    embedder: EmbedderRef | None
    audit: MergeAudit


def plan_partition(plan: Plan, spec: RoundSpec, pool: ScannedCorpus, embedder: EmbedderRef | None) -> Partition | None:
    """Plans the fine clusters, by k-means or from the label column, and then their merging."""
    fine = _plan_k_means(plan, spec, pool, embedder) if embedder else _plan_labels(plan, pool, spec.pool.quality)
    if fine is None:
        return None
    labels, merge = fine
    if (done := plan.need(merge, "cluster")) is None:
        return None
    names = done.results.names
    grouping = Grouping(corpus=pool.corpus, groups=len(names), labels=labels, group_of_label=done.file(GROUPS))
    return Partition(grouping, names, merge.centroids, embedder, done.results.audit)


def _plan_labels(plan: Plan, pool: ScannedCorpus, quality: Quality | None) -> tuple[list[Artifact], Merge] | None:
    indexes = [shard.index for shard in pool.corpus.shards]
    copies = copies_of([shard for bundle in pool.shard_bundles for shard in bundle])
    if (done := plan.need(Label(indexes=indexes, columns=pool.columns, copies=copies), "cluster")) is None:
        return None
    merge = Merge(tallies=[done.file(TALLY)], quality=quality, method="labels", labels=done.results.names)
    return [done.file(shard_file(number, LABELS)) for number in range(len(indexes))], merge


def _plan_k_means(
    plan: Plan, spec: RoundSpec, pool: ScannedCorpus, embedder: EmbedderRef
) -> tuple[list[Artifact], Merge] | None:
    assert spec.clustering is not None
    clustering, quality, seed = spec.clustering, spec.pool.quality, spec.seed
    shards, accelerator = [each.shard for each in pool.corpus.shards], bool(clustering.compute.devices)
    embeds = (Embed(shard=each, reading=pool.reading, embedder=embedder, accelerator=accelerator) for each in shards)
    if (embedded := every(plan.need(step, "cluster", clustering.compute) for step in embeds)) is None:
        return None

    draws = _vector_draws(pool, embedded, SAMPLE_PER_CENTROID * clustering.fine_clusters)
    fit = Fit(draws=draws, centre=embedder.mode == "static", fine_clusters=clustering.fine_clusters, seed=seed)
    if (fitted := plan.need(fit, "cluster")) is None:
        return None

    centroids = fitted.files_under(CENTROIDS)
    vectors = (done.file(VECTORS) for done in embedded)
    assigns = [
        Assign(
            vectors=list(islice(vectors, len(bundle))),
            indexes=[shard.indexed.index for shard in bundle],
            scores=[shard.columns for shard in bundle if shard.columns] if quality else None,
            centroids=centroids,
            copies=copies_of(bundle),
        )
        for bundle in pool.shard_bundles
    ]
    if (assigned := every(plan.need(step, "cluster") for step in assigns)) is None:
        return None
    labels = []
    for step, done in zip(assigns, assigned, strict=True):
        labels += [done.file(shard_file(number, LABELS)) for number in range(len(step.vectors))]
    return labels, Merge(
        tallies=[done.file(TALLY) for done in assigned],
        quality=quality,
        method=clustering.merge,
        centroids=centroids,
        clusters=clustering.clusters,
        distance=clustering.merge_distance,
        seed=seed,
    )


def _vector_draws(pool: ScannedCorpus, embedded: list[Done[NoResults]], most: int) -> list[VectorDraw]:
    """Spreads the sample for k-means over the shards, in proportion to their documents that are no copies."""
    shards = [shard for bundle in pool.shard_bundles for shard in bundle]
    originals = [shard.originals for shard in shards]
    draws = []
    for shard, done, wanted in zip(shards, embedded, apportion(originals, min(sum(originals), most)), strict=True):
        documents, positions = shard.indexed.shard.documents, shard.indexed.copies
        if wanted:
            rows = wanted * documents // shard.originals
            whole = rows > documents // VECTOR_SAMPLE_ONE_IN
            copies = Copied(positions=positions, documents=documents) if positions else None
            file = done.file(VECTORS if whole else VECTOR_SAMPLE)
            draws.append(VectorDraw(file=file, whole=whole, rows=rows, copies=copies))
    return draws
