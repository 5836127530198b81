"""Plans the clusters of a pool of named sources. Each source is cut by itself, whatever the others are."""

import hashlib
import json
from collections import Counter
from collections.abc import Sequence

from mixclimb.api.corpus_findings import KeptThing, MergeAudit, SourceAccount
from mixclimb.api.data import NamedSource
from mixclimb.api.fields import MAX_CLUSTERS, listed
from mixclimb.api.resources import RoundSpec
from mixclimb.errors import BadInputError
from mixclimb.plan.cluster import KMeansPlanner, Partition, labels_of
from mixclimb.plan.keep import Keeper, filed_under
from mixclimb.plan.parts import part_spans
from mixclimb.plan.plan import Plan, every
from mixclimb.plan.read import ScannedCorpus
from mixclimb.steps.refs import EmbedderRef, Grouping, SourceGroups
from mixclimb.steps.sources import SCORE_SAMPLE, Classify, Edges, Quantiles, ShardColumns


def plan_sources(
    plan: Plan, spec: RoundSpec, pool: ScannedCorpus, embedder: EmbedderRef | None, keeper: Keeper
) -> Partition | None:
    assert spec.pool.sources is not None

    def plan_source(field: str, source: NamedSource, scanned: ScannedCorpus) -> Partition | None:
        if source.clusters is None:
            return _plan_by_columns(plan, field, source, scanned, keeper)
        assert embedder is not None
        return KMeansPlanner(plan, spec, field, source, scanned, embedder, keeper).plan_partition(source.clusters)

    partitions = every(
        plan_source(*each) for each in zip(spec.pool.parts, spec.pool.sources, pool.by_source, strict=True)
    )
    if partitions is None:
        return None
    whole = _joined(pool, partitions)
    if spec.search and len(whole.names) == 1:
        raise BadInputError(f"spec.pool.sources come to one cluster, {whole.names[0]}, so there is no mixture to find")
    return whole


def cluster_names_of(source: NamedSource, combinations: Sequence[Sequence[str]]) -> list[str]:
    """Names each combination of labels and quantiles. Those that would come to one name get a hash after it."""
    prefixes = [""] * len(source.label_columns or ()) + [f"{column}-" for column in source.quantile_columns]
    names = ["-".join([source.name, *map(str.__add__, prefixes, values)]) for values in combinations]
    counts = Counter(names)
    return [
        name if counts[name] == 1 else f"{name}-{hashlib.sha256(json.dumps(values).encode()).hexdigest()[:6]}"
        for name, values in zip(names, combinations, strict=True)
    ]


def _plan_by_columns(
    plan: Plan, field: str, source: NamedSource, scanned: ScannedCorpus, keeper: Keeper
) -> Partition | None:
    corpus = scanned.corpus
    shards = [
        ShardColumns(index=each.indexed.index, columns=each.columns, copies=each.indexed.copies)
        for each in scanned.shards
    ]
    parts = [shards[span] for span in part_spans(corpus.shards)]
    if (edges := _plan_edges(plan, source, scanned, parts, keeper)) is None:
        return None
    steps = [Classify(shards=part, edges=edges, quality=source.quality, field=field) for part in parts]
    if (tried := every(plan.need(step, "cluster", corpus.compute) for step in steps)) is None:
        return None
    sizes = Counter[tuple[str, ...]]()
    for done in tried:
        sizes.update(dict(zip(done.results.combinations, done.results.bytes, strict=True)))
    for at, column in enumerate(source.quality.columns if source.quality else ()):
        if not any(done.results.scored[at] for done in tried):
            raise BadInputError(f"{field}.quality.columns: {column} holds no score, or only zeros")
    if not sizes:
        raise BadInputError(f"{field}.quality: no document of {source.name} passes; lower minMean or minEach")
    if len(combinations := sorted(sizes)) > MAX_CLUSTERS:
        raise BadInputError(f"{field}: its columns have more than {MAX_CLUSTERS} combinations of values")
    # A part that lacks a combination has numbered the others in its own way.
    steps = [
        step if done.results.combinations == combinations else step.changed(combinations=combinations)
        for step, done in zip(steps, tried, strict=True)
    ]
    if (classified := every(plan.need(step, "cluster", corpus.compute) for step in steps)) is None:
        return None
    audit = MergeAudit(
        method="labels",
        fine_clusters=len(combinations),
        pruned_fine_clusters=0,
        pruned_documents=sum(done.results.pruned for done in tried),
        shares=[sizes[each] / sizes.total() for each in combinations],
    )
    grouping = Grouping(corpus=corpus, groups=len(combinations), labels=labels_of(classified))
    quantiles = dict(zip(source.quantile_columns, edges, strict=True))
    return Partition(grouping, cluster_names_of(source, combinations), audit, quantiles=quantiles)


def _plan_edges(
    plan: Plan, source: NamedSource, scanned: ScannedCorpus, parts: list[list[ShardColumns]], keeper: Keeper
) -> Edges | None:
    if not source.quantiles:
        return []
    name, counts = filed_under(source.name, source.quantile_columns), list(source.quantile_columns.values())
    edges, compute = keeper.offered("cluster").quantiles.get(name), scanned.corpus.compute
    keeper.note(KeptThing(name=f"the quantiles of {source.name}", kept=edges is not None))
    if edges is None:
        steps = (Quantiles(counts=counts, shards=part, quality=source.quality) for part in parts)
        ranked = every(plan.need(step, "cluster", compute) for step in steps)
        if ranked and len(ranked) > 1:
            step = Quantiles(counts=counts, samples=[done.file(SCORE_SAMPLE) for done in ranked])
            ranked = every([plan.need(step, "cluster", compute)])
        if ranked is None:
            return None
        edges = ranked[0].results.edges
    keeper.left.quantiles[name] = edges
    return edges


def _joined(pool: ScannedCorpus, partitions: list[Partition]) -> Partition:
    """Numbers the sources' clusters one after another."""
    owners, sources, accounts = dict[str, str](), {}, []
    for scanned, own in zip(pool.by_source, partitions, strict=True):
        source = scanned.name
        assert source is not None
        sources[source] = SourceGroups(
            first=len(owners), groups=len(own.names), group_of_label=own.grouping.group_of_label
        )
        for name in own.names:
            if owners.setdefault(name, source) != source:
                raise BadInputError(
                    f"spec.pool.sources: {owners[name]} and {source} both have a cluster {name}; rename one"
                )
        accounts.append(
            SourceAccount(
                name=source, account=scanned.account, clusters=own.names, merge=own.audit, quantiles=own.quantiles
            )
        )
    if len(owners) > MAX_CLUSTERS:
        counts = listed([f"{name} {each.groups}" for name, each in sources.items() if each.groups > 1])
        raise BadInputError(f"spec.pool.sources come to {len(owners)} clusters ({counts}); the limit is {MAX_CLUSTERS}")
    labels = [file for own in partitions for file in own.grouping.labels or []]
    grouping = Grouping(corpus=pool.corpus, groups=len(owners), labels=labels, sources=sources)
    cuts = {name: cut for own in partitions for name, cut in own.cuts.items()}
    return Partition(grouping, list(owners), None, sources=accounts, cuts=cuts)
