"""Plans all that comes before the first proxy run. Whatever can be refused is refused before any model trains."""

from dataclasses import dataclass

from mixclimb.api.resources import RoundSpec
from mixclimb.api.run_findings import Scores
from mixclimb.api.search import SearchSettings
from mixclimb.mixture.limits import Limits
from mixclimb.plan.arms import Entrant, baseline_entrant
from mixclimb.plan.board import Board, every
from mixclimb.plan.clustering import Partition, plan_partition
from mixclimb.plan.exporting import ExportPlanner
from mixclimb.plan.history import protocol_of
from mixclimb.plan.inventory import Inventory, plan_affinity, plan_census, plan_domains
from mixclimb.plan.reading import Material, plan_reading
from mixclimb.plan.runs import plan_feed, plan_general_decks
from mixclimb.plan.setup import Feed, Setup
from mixclimb.plan.setups import Trainee, pool_tokenizer
from mixclimb.plan.supply import ProposalLimits, proposal_limits, supply_limits
from mixclimb.plan.warm_start import earlier_runs
from mixclimb.steps.decks import TOKENIZER
from mixclimb.steps.export import Portion
from mixclimb.steps.resolve import Resolved
from mixclimb.steps.search import Observation


@dataclass(frozen=True)
class Groundwork:
    material: Material
    partition: Partition
    trainees: list[Trainee]
    """The proxy, and then the target."""
    inventories: list[Inventory]
    """The clusters in the tokens of each. The search knows only the proxy's, so a new target repeats none of it."""
    exporter: ExportPlanner

    @property
    def clusters(self) -> Inventory:
        return self.inventories[0]


@dataclass(frozen=True)
class Prepared:
    setups: dict[str, Setup]
    """By section. The search does not wait for the target's base."""
    anchors: dict[str, Scores]
    affinity: list[float]
    proposal_limits: ProposalLimits
    target_limits: Limits | None
    by_domain: list[tuple[Feed, Entrant]]
    protocol: dict[str, str]
    earlier_runs: list[Observation]
    general_export: list[Portion]


def plan_groundwork(board: Board, spec: RoundSpec, inputs: Resolved) -> Groundwork | None:
    assert spec.clustering is not None
    if (material := plan_reading(board, spec, inputs)) is None:
        return None
    partition = plan_partition(board, spec.clustering, material.pool, spec.pool.quality, inputs.embedder, spec.seed)
    trainees = every(Trainee.plan(board, spec, section, inputs, material) for section in spec.models)
    tokenizers = [trainee.footing.tokenizer for trainee in trainees or []]
    if not spec.models and (trained := board.need(pool_tokenizer(spec, material), "cluster")):
        tokenizers = [trained.file(TOKENIZER)]
    if partition is None or trainees is None or not tokenizers:
        return None
    domains = material.pool.columns if spec.pool.domain_column else None
    inventories = every(
        plan_census(board, partition.grouping, partition.names, each, spec.seed, domains) for each in tokenizers
    )
    if inventories is None:
        return None
    exporter = ExportPlanner(board, spec, material, inventories[-1], tokenizers[-1])
    return Groundwork(material, partition, trainees, inventories, exporter)


def plan_models(board: Board, spec: RoundSpec, inputs: Resolved, groundwork: Groundwork) -> Prepared | None:
    assert spec.clustering is not None
    search, proxy = spec.search or SearchSettings(), groundwork.trainees[0]
    feeds = [each.feed(of.stock) for each, of in zip(groundwork.trainees, groundwork.inventories, strict=True)]
    feeds[0] = feeds[0].model_copy(update={"deck_rows": [feeds[0].pool_rows] * len(groundwork.partition.names)})
    limits, protocol = proposal_limits(feeds[0], search), protocol_of(proxy, feeds[0])
    earlier = earlier_runs(inputs.histories, protocol, groundwork.partition.names)

    target_limits, target_supplied = None, True
    by_domain: list[tuple[Feed, Entrant]] | None = []
    if spec.target:
        target_limits = supply_limits(feeds[1], "spec.target.tokens", search)
        target_supplied = not feeds[1].general_rows or plan_general_decks(board, feeds[1]) is not None
        mixtures = sorted(spec.target.domain_mixtures.items())
        by_domain = every(_plan_domain_mixture(board, spec, groundwork, feeds[1], *mixture) for mixture in mixtures)

    tasks = groundwork.material.tasks_for("search")
    affinity = plan_affinity(board, spec.clustering, groundwork.partition, groundwork.clusters, inputs.embedder, tasks)
    general_export = groundwork.exporter.plan_supply() if spec.export else []
    proxy_decks = plan_feed(board, feeds[0], feeds[0].deck_rows)
    if affinity is None or proxy_decks is None or by_domain is None or general_export is None or not target_supplied:
        return None

    planned = {
        each.section: each.plan_setup(board, feed) for each, feed in zip(groundwork.trainees, feeds, strict=True)
    }
    # A base that was given is checked before the search spends anything.
    if spec.target and not spec.target.base.pretrain_tokens and planned["target"] is None:
        return None
    setups = {section: ready[0] for section, ready in planned.items() if ready}
    anchors = {section: ready[1] for section, ready in planned.items() if ready and ready[1]}
    return Prepared(setups, anchors, affinity, limits, target_limits, by_domain, protocol, earlier, general_export)


def _plan_domain_mixture(
    board: Board, spec: RoundSpec, groundwork: Groundwork, feed: Feed, name: str, weights: dict[str, float]
) -> tuple[Feed, Entrant] | None:
    domains = sorted(domain for domain, weight in weights.items() if weight)
    clusters, columns = groundwork.partition.grouping, groundwork.material.pool.columns
    if (stock := plan_domains(board, clusters, columns, domains, feed.tokenizer, spec.seed)) is None:
        return None
    by_domain = feed.model_copy(update={"stock": stock, "deck_rows": [0] * len(domains)})
    supply_limits(by_domain, f"spec.target.domainMixtures.{name}")
    return by_domain, baseline_entrant(name, [weights[domain] for domain in domains], by_domain)
