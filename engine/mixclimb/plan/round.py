"""A round, as a pure function from its spec and its finished steps to the steps wanted now."""

from dataclasses import dataclass, field, replace
from typing import Any

from mixclimb.api.corpus_findings import KeptThings
from mixclimb.api.outcome import Findings, RoundOutcome
from mixclimb.api.resources import RoundSpec
from mixclimb.api.run_findings import Selection
from mixclimb.corpus.reading import Reading
from mixclimb.plan.census import refuse_a_dominant_cluster
from mixclimb.plan.focus import plan_focus
from mixclimb.plan.plan import Plan
from mixclimb.plan.prepare import ClusteredPool, Prepared, plan_bases_meanwhile, plan_clustered_pool, plan_models
from mixclimb.plan.read import ScannedCorpus
from mixclimb.plan.search import SearchPlanner, starting_points
from mixclimb.plan.setup import RoundRecord, Setup
from mixclimb.plan.target import TargetPlanner
from mixclimb.plan.translate import CLUSTER_COLUMN, TranslationPlanner, plan_source, plan_translator
from mixclimb.steps.export import GROUP_COLUMN
from mixclimb.steps.resolve import Resolved
from mixclimb.steps.search import RUNS_TABLE, Tabulate
from mixclimb.steps.translate import Clusters
from mixclimb.store import paths


def plan_round(plan: Plan, name: str, spec: RoundSpec, inputs: Resolved) -> None:
    planner = _RoundPlanner(plan, spec, inputs, name)
    try:
        planner.plan_sections()
    finally:  # A refusal keeps what was found before it.
        plan.findings = Findings(**planner.findings)
    if not plan.wanted and not plan.problem:
        report = plan.uri(f"{paths.REPORT.format(name=name)}/{paths.REPORT_PAGE}")
        plan.outcome = RoundOutcome(**dict(plan.findings), report=report)


@dataclass
class _RoundPlanner:
    plan: Plan
    spec: RoundSpec
    inputs: Resolved
    name: str
    findings: dict[str, Any] = field(default_factory=dict)

    def plan_sections(self) -> None:
        """Plans the round as far as its spec has sections."""
        # A translator that cannot serve is found out before any model trains.
        translation, about = self.spec.translation, self.inputs.translation
        translatable = not translation or not about or plan_translator(self.plan, translation, about)
        if self.spec.clustering is None:
            column = self.spec.pool.domain_column or CLUSTER_COLUMN
            if pool := plan_source(self.plan, self.inputs.pool, Reading.of(self.spec.pool), column):
                self.findings |= {"pool": pool.account}
                self._plan_translation(pool, self._pool_place)
        elif (clustered := plan_clustered_pool(self.plan, self.spec, self.inputs)) and translatable:
            self._plan_with_clusters(clustered)

    @property
    def _pool_place(self) -> str:
        # Only a shard without a setup reads from its own source, so the first of several will do.
        return next(iter(self.spec.pool.parts.values())).uri

    def _plan_with_clusters(self, clustered: ClusteredPool) -> None:
        scanned, partition = clustered.scanned, clustered.partition
        self.findings |= {
            "pool": scanned.pool.account,
            "general": scanned.general.account if scanned.general else None,
            "merge": partition.audit,
            "sources": partition.sources,
            "clusters": clustered.clusters.groups,
            "tasks": scanned.task_sizes,
        }
        if self.spec.keep and self.inputs.kept:
            things = list(clustered.keeper.things.values())
            self.findings |= {"kept": KeptThings(round=self.spec.keep.round, things=things)}
        assert self.spec.clustering is not None
        refuse_a_dominant_cluster(self.spec.clustering, clustered.clusters)
        focused = None
        if self.spec.focus:
            tokenizers = [base.tokenizer for _, base in clustered.models]
            if (focused := plan_focus(self.plan, self.spec, scanned, clustered.censuses, tokenizers)) is None:
                plan_bases_meanwhile(self.plan, self.spec, self.inputs, clustered)
                return
            self.findings |= {"focus": focused.found}
            clustered = replace(clustered, exporter=replace(clustered.exporter, focused=focused))
        if self.spec.proxy and (prepared := plan_models(self.plan, self.spec, self.inputs, clustered, focused)):
            self._plan_experiments(clustered, prepared)
        if self.spec.search is None:
            grouping = partition.grouping
            numbering = {"group_of_label": grouping.group_of_label, "sources": grouping.sources}
            clusters = Clusters(files=grouping.labels or [], names=partition.names, **numbering)
            self._plan_translation(replace(scanned.pool, copies=None), self._pool_place, clusters)

    def _plan_experiments(self, clustered: ClusteredPool, prepared: Prepared) -> None:
        if (proxy := prepared.setups.get("proxy")) is None:
            return
        target = prepared.setups.get("target")
        self.plan.setups += prepared.setups.values()
        self.plan.record = RoundRecord(
            proxy_setup=proxy.digest, target_setup=target.digest if target else None, keepable=clustered.keeper.left
        )
        self.findings |= {"objective": proxy.objective, "bases": prepared.anchors}
        if self.spec.search is None or (selection := self._plan_search(clustered, prepared, proxy)) is None:
            return
        if target:
            TargetPlanner(self.plan, self.spec, clustered, prepared, self.findings).plan_arms(selection)
        exporter, general = clustered.exporter, prepared.general_export
        tested = self.findings.get("arms", []), self.findings.get("verdicts", [])
        if self.spec.export and (exported := exporter.plan_export(self.name, selection.weights, general, *tested)):
            self.findings |= {"export": exported.uri, "data_set": exported.data_set}
            reading = Reading(text_column="text")
            column = GROUP_COLUMN if self.spec.focus else CLUSTER_COLUMN
            if self.spec.translation and (source := plan_source(self.plan, exported.training, reading, column)):
                self._plan_translation(source, exported.stored)

    def _plan_search(self, clustered: ClusteredPool, prepared: Prepared, setup: Setup) -> Selection | None:
        assert self.spec.search is not None
        shares, starts = starting_points(clustered.clusters.shares, prepared.affinity, focused=bool(self.spec.focus))
        natural = clustered.clusters.shares + ([0.0] if self.spec.focus else [])
        limits, guards = prepared.proposal_limits, self.spec.evaluation.guards if self.spec.evaluation else {}
        search = SearchPlanner(self.plan, self.spec.search, setup, shares, starts, limits, guards, natural)
        search.recall(prepared.history, clustered.partition.cuts | clustered.partition.source_of)
        try:
            finished = search.plan_iterations()
        finally:  # A refusal keeps the runs that were finished.
            history = prepared.history.model_copy(update={"runs": search.runs})
            assert self.plan.record is not None
            self.plan.record = self.plan.record.model_copy(update={"history": history, "abandoned": search.abandoned})
            self.findings |= {"trials": search.trials, "failed_trials": search.failed, "earlier_pools": search.pools}
        if not finished:
            return None
        self.plan.record = self.plan.record.model_copy(update={"search": search.state()})
        if table := self.plan.need(Tabulate(history=history), "report"):
            self.findings |= {"table": self.plan.uri(table.file(RUNS_TABLE).path)}
        selection = search.plan_selection(prepared.target_limits, self.spec.target.top_k if self.spec.target else 1)
        self.findings |= {"selection": selection, "earlier_pools": search.pools}
        return selection

    def _plan_translation(self, source: ScannedCorpus, uri: str, clusters: Clusters | None = None) -> None:
        if (translation := self.spec.translation) and (about := self.inputs.translation):
            planner = TranslationPlanner(
                self.plan, "spec.translation", translation, about, self.inputs.looked, source, self.spec.seed, clusters
            )
            self.findings |= {"translation": planner.plan_children(translation, uri)}
