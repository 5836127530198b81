"""Plans all that comes before the first proxy run. Whatever can be refused is refused before any model trains."""

from dataclasses import dataclass

from mixclimb.api.evaluation import Part
from mixclimb.api.resources import RoundSpec
from mixclimb.api.search import SearchSettings
from mixclimb.api.training import Model
from mixclimb.mixture.limits import Limits
from mixclimb.plan.arms import Entrant, baseline_entrant
from mixclimb.plan.bases import feed_of, plan_base, pretraining_step
from mixclimb.plan.board import Board, every
from mixclimb.plan.clustering import Partition, plan_partition
from mixclimb.plan.data_steps import TOKENIZER, Portion, Tokenizer
from mixclimb.plan.exporting import ExportPlanner
from mixclimb.plan.history import earlier_runs, protocol_of
from mixclimb.plan.inputs import Artifact, Observation, Resolved
from mixclimb.plan.inventory import Inventory, plan_affinity, plan_census, plan_domains, refuse_a_dominant_cluster
from mixclimb.plan.model_steps import Pretrain
from mixclimb.plan.reading import Material, plan_reading
from mixclimb.plan.runs import plan_feed, plan_general_decks
from mixclimb.plan.setup import Feed, Setup
from mixclimb.plan.supply import proposal_limits, supply_limits


@dataclass(frozen=True)
class Groundwork:
    material: Material
    tokenizer: Artifact
    partition: Partition
    clusters: Inventory
    pretraining: dict[str, Pretrain]
    """By section."""
    exporter: ExportPlanner


@dataclass(frozen=True)
class Prepared:
    proxy: Setup | None
    target: Setup | None
    """The search does not wait for the target's base."""
    affinity: list[float]
    proposal_limits: Limits
    target_limits: Limits | None
    by_domain: list[tuple[Feed, Entrant]]
    protocol: dict[str, str]
    earlier_runs: list[Observation]
    general_export: list[Portion]


def proxy_seed(spec: RoundSpec) -> int:
    """Every proxy run has the same one, so that the runs differ only in their mixtures."""
    return spec.seed + 1


def arm_seeds(first: int, count: int) -> list[int]:
    return list(range(first, first + count))


def plan_groundwork(board: Board, spec: RoundSpec, inputs: Resolved) -> Groundwork | None:
    assert spec.clustering is not None
    if (material := plan_reading(board, spec, inputs)) is None:
        return None
    partition = plan_partition(board, spec.clustering, material.pool, spec.pool.quality, inputs.embedder, spec.seed)
    step = Tokenizer(corpus=material.unscreened_pool, vocabulary=spec.tokenizer.vocabulary, seed=spec.seed)
    if (trained := board.need(step, "cluster")) is None:
        return None
    tokenizer, domains = trained.file(TOKENIZER), material.pool.columns if spec.pool.domain_column else None
    clusters = (
        plan_census(board, partition.grouping, partition.names, tokenizer, spec.seed, domains) if partition else None
    )
    models = {section: model for section, model in (("proxy", spec.proxy), ("target", spec.target)) if model}
    steps = every(pretraining_step(board, *each, material, tokenizer, spec.seed) for each in models.items())
    if partition is None or clusters is None or steps is None:
        return None
    refuse_a_dominant_cluster(spec.clustering, clusters)
    exporter = ExportPlanner(board, spec, material, clusters, tokenizer)
    return Groundwork(material, tokenizer, partition, clusters, dict(zip(models, steps, strict=True)), exporter)


def plan_models(board: Board, spec: RoundSpec, inputs: Resolved, groundwork: Groundwork) -> Prepared | None:
    assert spec.clustering is not None
    assert spec.proxy is not None
    material, stock, search = groundwork.material, groundwork.clusters.stock, spec.search or SearchSettings()
    tasks = material.tasks_for("search")

    proxy_feed = feed_of(spec, spec.proxy, material, stock, groundwork.tokenizer, [proxy_seed(spec)])
    proxy_feed = proxy_feed.model_copy(update={"deck_rows": [proxy_feed.pool_rows] * len(stock.names)})
    limits = proposal_limits(proxy_feed, search)
    protocol = protocol_of(spec, proxy_feed, groundwork.pretraining["proxy"], tasks)
    earlier = earlier_runs(inputs.histories, protocol, stock.names)

    target_feed, target_limits, target_supplied = None, None, True
    by_domain: list[tuple[Feed, Entrant]] | None = []
    if spec.target:
        seeds = arm_seeds(proxy_seed(spec) + 1, spec.target.seeds)
        target_feed = feed_of(spec, spec.target, material, stock, groundwork.tokenizer, seeds)
        target_limits = supply_limits(target_feed, "spec.target.tokens", search)
        target_supplied = not target_feed.general_rows or plan_general_decks(board, target_feed) is not None
        by_domain = every(
            _plan_domain_mixture(board, spec, groundwork, target_feed, *mixture)
            for mixture in sorted(spec.target.domain_mixtures.items())
        )

    affinity = plan_affinity(board, spec.clustering, groundwork.partition, groundwork.clusters, inputs.embedder, tasks)
    general_export = groundwork.exporter.plan_supply() if spec.export else []
    proxy_decks = plan_feed(board, proxy_feed, proxy_feed.deck_rows)
    if affinity is None or proxy_decks is None or by_domain is None or general_export is None or not target_supplied:
        return None

    def plan_setup(section: str, model: Model, feed: Feed, part: Part) -> Setup | None:
        if (base := plan_base(board, groundwork.pretraining[section], model)) is None:
            return None
        parts = material.tasks_for(part)
        return Setup(feed=feed, base=base, tasks=parts, objective=search.objective, compute=model.compute)

    proxy = plan_setup("proxy", spec.proxy, proxy_feed, "search")
    target = plan_setup("target", spec.target, target_feed, "verdict") if spec.target and target_feed else None
    return Prepared(proxy, target, affinity, limits, target_limits, by_domain, protocol, earlier, general_export)


def _plan_domain_mixture(
    board: Board, spec: RoundSpec, groundwork: Groundwork, feed: Feed, name: str, weights: dict[str, float]
) -> tuple[Feed, Entrant] | None:
    domains = sorted(domain for domain, weight in weights.items() if weight)
    clusters, columns = groundwork.partition.grouping, groundwork.material.pool.columns
    if (stock := plan_domains(board, clusters, columns, domains, groundwork.tokenizer, spec.seed)) is None:
        return None
    by_domain = feed.model_copy(update={"stock": stock, "deck_rows": [0] * len(domains)})
    supply_limits(by_domain, f"spec.target.domainMixtures.{name}")
    return by_domain, baseline_entrant(name, [weights[domain] for domain in domains], by_domain)
