"""Plans the way from a scanned corpus to groups: by k-means, from the pool's one label column, or by domain."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import Any

from mixclimb.api.corpus_findings import CentroidFit, KeptThing, MergeAudit, SourceAccount
from mixclimb.api.data import Clustering, PoolSource, Quality
from mixclimb.api.fields import MAX_CLUSTERS, listed
from mixclimb.api.resources import RoundSpec
from mixclimb.cluster.sizes import SAMPLE_PER_CENTROID
from mixclimb.errors import BadInputError
from mixclimb.mixture.quotas import apportion
from mixclimb.plan.keep import Keeper, filed_under
from mixclimb.plan.parts import by_source, part_spans
from mixclimb.plan.plan import Plan, every
from mixclimb.plan.read import ScannedCorpus, ScannedShard, copies_of
from mixclimb.steps.base import Done, NoResults
from mixclimb.steps.cluster import (
    CENTROIDS,
    DOMAINS_NAMED,
    GROUPS,
    LABELS,
    TALLY,
    TOO_MANY_LABELS,
    Assess,
    Assign,
    Copied,
    Domains,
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
    cuts: dict[str, str] = field(default_factory=dict)
    """For each cluster that centroids cut, a digest of those and of how they were first merged."""

    @property
    def source_of(self) -> dict[str, str]:
        return {name: source.name for source in self.sources for name in source.clusters}


def labels_of(steps: Sequence[Done[Any]]) -> list[Artifact]:
    """Lists the files of labels that steps on consecutive shards have written, one for each shard."""
    counts = (sum(name.endswith(f"/{LABELS}") for name in done.manifest.files) for done in steps)
    return [done.file(shard_file(at, LABELS)) for done, count in zip(steps, counts, strict=True) for at in range(count)]


def plan_domains(plan: Plan, clusters: Grouping, columns: list[Artifact | None], names: list[str]) -> Grouping | None:
    """Plans the grouping by domain of the documents that are in some cluster."""
    steps = [
        Domains(clusters=own.of_shards(span), columns=columns[shards][span], names=names)
        for own, shards, _ in by_source(clusters)
        for span in part_spans(own.corpus.shards)
    ]
    if (grouped := every(plan.need(step, "cluster", clusters.corpus.compute) for step in steps)) is None:
        return None
    if missing := [name for name in names if all(name in done.results.missing for done in grouped)]:
        commonest = sum((Counter(done.results.commonest) for done in grouped), Counter[str]())
        raise BadInputError(
            f"spec.target.domainMixtures: no document in the clusters has the domain {missing[0]!r}; "
            f"the commonest are {listed([name for name, _ in commonest.most_common(DOMAINS_NAMED)])}"
        )
    return Grouping(corpus=clusters.corpus, groups=len(names), labels=labels_of(grouped))


def plan_labels(plan: Plan, pool: ScannedCorpus, quality: Quality | None) -> Partition | None:
    """Plans a cluster for each value of the pool's label column."""
    shards, compute = pool.shards, pool.corpus.compute
    steps = [
        Label(
            indexes=[each.indexed.index for each in shards[span]],
            columns=pool.columns[span],
            copies=copies_of(shards[span]),
        )
        for span in part_spans(pool.corpus.shards)
    ]
    if (tried := every(plan.need(step, "cluster", compute) for step in steps)) is None:
        return None
    if len(values := sorted({name for done in tried for name in done.results.names})) > MAX_CLUSTERS:
        raise BadInputError(TOO_MANY_LABELS)
    # A part that lacks a value has numbered the others in its own way.
    steps = [
        step if done.results.names == values else step.changed(names=values)
        for step, done in zip(steps, tried, strict=True)
    ]
    if (labelled := every(plan.need(step, "cluster", compute) for step in steps)) is None:
        return None
    merge = Merge(tallies=[done.file(TALLY) for done in labelled], quality=quality, method="labels", labels=values)
    if (merged := plan.need(merge, "cluster")) is None:
        return None
    labels, names = labels_of(labelled), merged.results.names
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
        merge = Merge(
            tallies=[done.file(TALLY) for done in assigned],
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
        grouping = Grouping(
            corpus=self.scanned.corpus, groups=len(names), labels=labels_of(assigned), group_of_label=groups
        )
        names = [f"{owner}-{each}" for each in names] if owner else names
        files = [*centroids.values(), kept.groups if kept else groups]
        cuts = dict.fromkeys(names, filed_under(sorted(file.sha256 for file in files)))
        return Partition(grouping, names, merged.results.audit, centroids, self.embedder, cuts=cuts)

    @property
    def _clustering(self) -> Clustering:
        assert self.spec.clustering is not None
        return self.spec.clustering

    def _plan_vectors(self) -> Embedded | None:
        shards, compute = self.scanned.shards, self._clustering.compute
        how = {"reading": self.scanned.reading, "embedder": self.embedder, "accelerator": bool(compute.devices)}
        embedded = every(self.plan.need(Embed(shard=each.indexed.shard, **how), "cluster", compute) for each in shards)
        return None if embedded is None else list(zip(shards, embedded, strict=True))

    def _plan_assignment(self, embedded: Embedded, centroids: dict[str, Artifact]) -> list[Done[NoResults]] | None:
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
        return every(self.plan.need(step, "cluster") for step in steps)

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
