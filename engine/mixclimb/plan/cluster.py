"""Plans the way from a scanned corpus to clusters: by k-means, or from the pool's one label column."""

from dataclasses import dataclass, field
from itertools import islice

from mixclimb.api.corpus_findings import CentroidFit, KeptThing, MergeAudit, SourceAccount
from mixclimb.api.data import Clustering, PoolSource, Quality
from mixclimb.api.resources import RoundSpec
from mixclimb.cluster.sizes import SAMPLE_PER_CENTROID
from mixclimb.mixture.quotas import apportion
from mixclimb.plan.keep import Keeper, filed_under
from mixclimb.plan.plan import Plan, every
from mixclimb.plan.read import ScannedCorpus, ScannedShard, copies_of
from mixclimb.steps.base import Done, NoResults
from mixclimb.steps.cluster import (
    CENTROIDS,
    GROUPS,
    LABELS,
    TALLY,
    Assess,
    Assign,
    Copied,
    Fit,
    Label,
    Merge,
    VectorDraw,
)
from mixclimb.steps.embed import VECTOR_SAMPLE, VECTOR_SAMPLE_ONE_IN, VECTORS, Embed
from mixclimb.steps.kept import KeptCentroids
from mixclimb.steps.refs import Artifact, EmbedderRef, Grouping, shard_file

_DIGEST_DIGITS = 16
_ASSESSED_DOCUMENTS = 10_000

Embedded = list[tuple[ScannedShard, Done[NoResults]]]


@dataclass(frozen=True)
class Partition:
    grouping: Grouping
    names: list[str]
    audit: MergeAudit | None
    """None for named sources, which each have their own."""
    centroids: dict[str, Artifact] = field(default_factory=dict)
    embedder: EmbedderRef | None = None
    quantiles: dict[str, list[float | None]] = field(default_factory=dict)
    sources: list[SourceAccount] = field(default_factory=list)


def plan_labels(plan: Plan, pool: ScannedCorpus, quality: Quality | None) -> Partition | None:
    """Plans a cluster for each value of the pool's label column."""
    indexes = [shard.index for shard in pool.corpus.shards]
    step = Label(indexes=indexes, columns=pool.columns, copies=copies_of(pool.shards))
    if (done := plan.need(step, "cluster")) is None:
        return None
    merge = Merge(tallies=[done.file(TALLY)], quality=quality, method="labels", labels=done.results.names)
    if (merged := plan.need(merge, "cluster")) is None:
        return None
    labels, names = [done.file(shard_file(number, LABELS)) for number in range(len(indexes))], merged.results.names
    grouping = Grouping(corpus=pool.corpus, groups=len(names), labels=labels, group_of_label=merged.file(GROUPS))
    return Partition(grouping, names, merged.results.audit)


@dataclass(frozen=True)
class KMeansPlanner:
    """Plans the embedding of the pool or of one named source, its fine clusters, and their merging."""

    plan: Plan
    spec: RoundSpec
    field: str
    source: PoolSource
    scanned: ScannedCorpus
    embedder: EmbedderRef
    keeper: Keeper

    def plan_partition(self, clusters: int) -> Partition | None:
        if (embedded := self._plan_vectors()) is None:
            return None
        clustering, seed, owner = self._clustering, self.spec.seed, self.scanned.name
        settings = clustering.fine_clusters, clusters, clustering.merge, clustering.merge_distance, seed
        name = filed_under(owner, self.embedder, *settings)
        if kept := self.keeper.offered("cluster").centroids.get(name):
            self.keeper.use(kept.groups, "cluster")
            centroids, fitted = kept.centroids, kept.fitted
        else:
            draws = _vector_draws(embedded, SAMPLE_PER_CENTROID * clustering.fine_clusters)
            fit = Fit(
                draws=draws, centre=self.embedder.mode == "static", fine_clusters=clustering.fine_clusters, seed=seed
            )
            if (done := self.plan.need(fit, "cluster")) is None:
                return None
            centroids, fitted = done.files_under(CENTROIDS), done.results
        is_assessed = self._plan_assessment(kept, embedded)
        if (assigned := self._plan_assignment(embedded, centroids)) is None:
            return None
        labels, tallies = assigned
        merge = Merge(
            tallies=tallies,
            quality=self.source.quality,
            method=clustering.merge,
            centroids=centroids,
            clusters=clusters,
            distance=clustering.merge_distance,
            seed=seed,
            field=self.field,
        )
        if kept and kept.merge != merge.id:
            merge = merge.changed(earlier=kept.groups, labels=kept.names)
        if (merged := self.plan.need(merge, "cluster")) is None or not is_assessed:
            return None
        names, groups = merged.results.names, merged.file(GROUPS)
        shards = [_short_digest(shard) for shard, _ in embedded]
        self.keeper.left.centroids[name] = kept or KeptCentroids(
            centroids=centroids, fitted=fitted, shards=shards, merge=merge.id, groups=groups, names=names
        )
        grouping = Grouping(corpus=self.scanned.corpus, groups=len(names), labels=labels, group_of_label=groups)
        names = [f"{owner}-{each}" for each in names] if owner else names
        return Partition(grouping, names, merged.results.audit, centroids, self.embedder)

    @property
    def _clustering(self) -> Clustering:
        assert self.spec.clustering is not None
        return self.spec.clustering

    def _plan_vectors(self) -> Embedded | None:
        shards, compute = self.scanned.shards, self._clustering.compute
        how = {"reading": self.scanned.reading, "embedder": self.embedder, "accelerator": bool(compute.devices)}
        embedded = every(self.plan.need(Embed(shard=each.indexed.shard, **how), "cluster", compute) for each in shards)
        return None if embedded is None else list(zip(shards, embedded, strict=True))

    def _plan_assignment(
        self, embedded: Embedded, centroids: dict[str, Artifact]
    ) -> tuple[list[Artifact], list[Artifact]] | None:
        """Returns each shard's fine clusters, and the tallies of them."""
        vectors = (done.file(VECTORS) for _, done in embedded)
        steps = [
            Assign(
                vectors=list(islice(vectors, len(bundle))),
                indexes=[shard.indexed.index for shard in bundle],
                scores=[shard.columns for shard in bundle if shard.columns] if self.source.quality else None,
                centroids=centroids,
                copies=copies_of(bundle),
            )
            for bundle in self.scanned.shard_bundles
        ]
        if (assigned := every(self.plan.need(step, "cluster") for step in steps)) is None:
            return None
        labels = []
        for step, done in zip(steps, assigned, strict=True):
            labels += [done.file(shard_file(number, LABELS)) for number in range(len(step.vectors))]
        return labels, [done.file(TALLY) for done in assigned]

    def _plan_assessment(self, kept: KeptCentroids | None, embedded: Embedded) -> bool:
        """Plans the measuring of how well kept centroids fit the shards that have come since. Tells if that is done."""
        known, fit = set(kept.shards if kept else ()), None
        if kept and (new := [each for each in embedded if _short_digest(each[0]) not in known]):
            draws, before = _vector_draws(new, _ASSESSED_DOCUMENTS), kept.fitted
            step = Assess(draws=draws, centroids=kept.centroids, low_cosine=before.low_cosine)
            if (done := self.plan.need(step, "cluster")) is None:
                return False
            documents = sum(shard.originals for shard, _ in new)
            fit = CentroidFit(files=len(new), documents=documents, cosine_before=before.cosine, **dict(done.results))
        name = f"the centroids of {self.scanned.name or 'the pool'}"
        self.keeper.note(KeptThing(name=name, kept=kept is not None, fit=fit))
        return True


def _short_digest(shard: ScannedShard) -> str:
    return shard.indexed.shard.sha256[:_DIGEST_DIGITS]


def _vector_draws(embedded: Embedded, most: int) -> list[VectorDraw]:
    """Spreads a sample over the shards, in proportion to their documents that are no copies."""
    originals = [shard.originals for shard, _ in embedded]
    draws = []
    for (shard, done), wanted in zip(embedded, apportion(originals, min(sum(originals), most)), strict=True):
        documents, positions = shard.indexed.shard.documents, shard.indexed.copies
        if wanted:
            rows = wanted * documents // shard.originals
            whole = rows > documents // VECTOR_SAMPLE_ONE_IN
            copies = Copied(positions=positions, documents=documents) if positions else None
            file = done.file(VECTORS if whole else VECTOR_SAMPLE)
            draws.append(VectorDraw(file=file, whole=whole, rows=rows, copies=copies))
    return draws
