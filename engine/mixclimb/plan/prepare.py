"""Plans all that comes before the first proxy run. Whatever can be refused is refused before any model trains."""

from dataclasses import dataclass

from mixclimb.api.resources import RoundSpec
from mixclimb.api.run_findings import Scores
from mixclimb.api.search import SearchSettings, focus_name
from mixclimb.mixture.limits import Limits
from mixclimb.plan.arms import ArmMixture, baseline_mixture
from mixclimb.plan.bases import BasePlan, CommonSettings, ModelPlanner
from mixclimb.plan.census import CountedGroups, plan_affinity, plan_census
from mixclimb.plan.cluster import KMeansPlanner, Partition, plan_domains, plan_labels
from mixclimb.plan.contents import contents_of
from mixclimb.plan.export import ExportPlanner
from mixclimb.plan.focus import Focused
from mixclimb.plan.inputs import ScannedInputs, plan_reading
from mixclimb.plan.keep import Keeper
from mixclimb.plan.limits import ProposalLimits, proposal_limits, supply_limits
from mixclimb.plan.plan import Plan, every
from mixclimb.plan.protocol import FOCUS, protocol_of
from mixclimb.plan.read import ScannedCorpus
from mixclimb.plan.repetition import repeating_as_the_largest_run
from mixclimb.plan.setup import Feed, Setup, arm_seeds
from mixclimb.plan.sources import plan_sources
from mixclimb.plan.train import plan_feed, plan_general_decks
from mixclimb.plan.warm_start import WarmStart, refuse_by_the_spec
from mixclimb.steps.export import Portion
from mixclimb.steps.kept import Keepable
from mixclimb.steps.resolve import Resolved
from mixclimb.steps.search import History


@dataclass(frozen=True)
class ClusteredPool:
    scanned: ScannedInputs
    partition: Partition
    models: list[tuple[ModelPlanner, BasePlan]]
    """The proxy, and then the target."""
    censuses: list[CountedGroups]
    """The clusters in each model's tokens. The search knows only the proxy's, so a new target repeats none of it."""
    exporter: ExportPlanner
    keeper: Keeper

    @property
    def clusters(self) -> CountedGroups:
        return self.censuses[0]


@dataclass(frozen=True)
class Prepared:
    """What the search, the arms and the export start from."""

    setups: dict[str, Setup]
    """The setups that are ready, by section. The search does not wait for the target's base."""
    anchors: dict[str, Scores]
    affinity: list[float]
    proposal_limits: ProposalLimits
    target_limits: Limits | None
    by_domain: list[tuple[Feed, ArmMixture]]
    history: History
    """What the proxy runs measure, with the runs of any warm start."""
    general_export: list[Portion]


def plan_clustered_pool(plan: Plan, spec: RoundSpec, inputs: Resolved) -> ClusteredPool | None:
    """Plans the reading and the clustering of the pool, and counts the clusters in each model's tokens."""
    refuse_by_the_spec(spec, inputs)
    if (scanned := plan_reading(plan, spec, inputs)) is None:
        return None
    keeper = Keeper(plan, inputs.kept or Keepable(), Keepable(editions=plan.editions, listings=inputs.listings))
    partition = _plan_partition(plan, spec, scanned.pool, inputs, keeper)
    common = CommonSettings(
        scanned,
        keeper,
        spec.objective,
        limit=spec.evaluation.limit if spec.evaluation else None,
        seed=spec.seed,
        vocabulary=spec.tokenizer.vocabulary,
        general_share=spec.general.share if spec.general else 0.0,
        max_epochs=spec.search.max_epochs if spec.search else 1.0,
    )
    planners = []
    # Every proxy run has the same seed, so that the runs differ only in their mixtures. No arm has that one.
    if spec.proxy:
        seeds = [spec.seed + 1]
        planners.append(ModelPlanner(plan, "spec.proxy", spec.proxy, inputs.models["proxy"], common, "search", seeds))
    if target := spec.target:
        seeds = arm_seeds(spec.seed + 2, target.most_seeds)
        planners.append(ModelPlanner(plan, "spec.target", target, inputs.models["target"], common, "verdict", seeds))
    bases = every(planner.plan_base() for planner in planners)
    tokenizers = [base.tokenizer for base in bases or []]
    if not planners and (trained := common.plan_pool_tokenizer(plan)):
        tokenizers = [trained]
    if partition is None or bases is None or not tokenizers:
        return None
    grouping, names, domains = partition.grouping, partition.names, scanned.pool.domains
    censuses = every(plan_census(plan, grouping, names, tokenizer, spec.seed, domains) for tokenizer in tokenizers)
    if censuses is None:
        return None
    exporter = ExportPlanner(plan, spec, inputs, scanned, censuses[-1], bases)
    return ClusteredPool(scanned, partition, list(zip(planners, bases, strict=True)), censuses, exporter, keeper)


def _plan_partition(
    plan: Plan, spec: RoundSpec, pool: ScannedCorpus, inputs: Resolved, keeper: Keeper
) -> Partition | None:
    assert spec.clustering is not None
    if spec.pool.sources:
        return plan_sources(plan, spec, pool, inputs.embedder, keeper)
    if inputs.embedder is None:
        return plan_labels(plan, pool, spec.pool.quality)
    planner = KMeansPlanner(plan, spec, "spec.pool", spec.pool, pool, inputs.embedder, keeper)
    return planner.plan_partition(spec.clustering.clusters)


def plan_models(
    plan: Plan, spec: RoundSpec, inputs: Resolved, clustered: ClusteredPool, focused: Focused | None
) -> Prepared | None:
    """Plans each model as far as its setup, once the pool is known to supply every run and the export."""
    assert spec.clustering is not None
    search, models = spec.search or SearchSettings(), clustered.models
    feeds = [model.feed(base, census.supply) for (model, base), census in zip(models, clustered.censuses, strict=True)]
    feeds[0] = feeds[0].model_copy(update={"deck_rows": [feeds[0].pool_rows] * len(clustered.partition.names)})
    if focused:
        feeds = [focused.feed(feed, model) for model, feed in enumerate(feeds)]
    feeds = repeating_as_the_largest_run(feeds, spec)
    limits = proposal_limits(feeds[0], search)
    history = _history_so_far(spec, inputs, clustered, feeds[0])

    target_limits, target_supplied = None, True
    by_domain: list[tuple[Feed, ArmMixture]] | None = []
    if spec.target:
        target_limits = supply_limits(feeds[1], "spec.target.tokens", search)
        target_supplied = not feeds[1].general_rows or plan_general_decks(plan, feeds[1]) is not None
        named = sorted(spec.target.domain_mixtures.items())
        by_domain = every(_plan_domain_mixture(plan, spec, clustered, feeds[1].without_focus, *each) for each in named)

    tasks = clustered.scanned.tasks_for("search")
    affinity = plan_affinity(plan, spec.clustering.compute, clustered.partition, clustered.clusters, tasks)
    general_export = clustered.exporter.plan_supply() if spec.export else []
    proxy_decks = every(plan_feed(plan, feed, feed.deck_rows) for feed in (feeds[0], feeds[0].without_focus))
    if affinity is None or proxy_decks is None or by_domain is None or general_export is None or not target_supplied:
        return None

    planned = {
        section: model.plan_setup(base, feed)
        for section, (model, base), feed in zip(spec.models, models, feeds, strict=True)
    }
    # A base that was given is checked before the search spends anything.
    if spec.target and not spec.target.base.pretrain_tokens and planned["target"] is None:
        return None
    setups = {section: ready[0] for section, ready in planned.items() if ready}
    anchors = {section: ready[1] for section, ready in planned.items() if ready and ready[1]}
    return Prepared(setups, anchors, affinity, limits, target_limits, by_domain, history, general_export)


def plan_bases_meanwhile(plan: Plan, spec: RoundSpec, inputs: Resolved, clustered: ClusteredPool) -> None:
    """Plans the models while the documents are being chosen. Their bases serve the round whatever the choice is."""
    # A warm start can be checked only against the chosen documents, and may call for another base.
    if spec.search is None or inputs.histories:
        return
    group = focus_name(clustered.partition.names)
    bounds = {name: each for name, each in spec.search.bounds.items() if name != group}
    search = spec.search.model_copy(update={"bounds": bounds})
    plan_models(plan, spec.model_copy(update={"search": search}), inputs, clustered, None)


def _history_so_far(spec: RoundSpec, inputs: Resolved, clustered: ClusteredPool, feed: Feed) -> History:
    protocol, names, partition = protocol_of(spec, *clustered.models[0], feed), feed.stock.names, clustered.partition
    today = History(
        source="this round",
        protocol=protocol,
        clusters=names,
        contents=contents_of(names, clustered.clusters.digests, partition.cuts, protocol.get(FOCUS)),
        tasks=[task.name for task in clustered.scanned.tasks_for("search")],
        runs=[],
    )
    return WarmStart(today, partition.source_of).with_runs_of(inputs.histories)


def _plan_domain_mixture(
    plan: Plan, spec: RoundSpec, clustered: ClusteredPool, feed: Feed, name: str, weights: dict[str, float]
) -> tuple[Feed, ArmMixture] | None:
    domains = sorted(domain for domain, weight in weights.items() if weight)
    clusters, columns = clustered.partition.grouping, clustered.scanned.pool.domains or []
    if (grouping := plan_domains(plan, clusters, columns, domains)) is None:
        return None
    if (counted := plan_census(plan, grouping, domains, feed.tokenizer, spec.seed)) is None:
        return None
    by_domain = feed.model_copy(update={"stock": counted.supply, "deck_rows": [0] * len(domains)})
    supply_limits(by_domain, f"spec.target.domainMixtures.{name}")
    return by_domain, baseline_mixture(name, [weights[domain] for domain in domains], by_domain)
