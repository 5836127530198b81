"""A round, as a pure function from its spec and its finished steps to the steps wanted now."""

from dataclasses import dataclass, field
from typing import Any

from mixclimb.api.outcome import Findings, RoundOutcome, Selection
from mixclimb.api.resources import RoundSpec
from mixclimb.api.training import Target
from mixclimb.errors import BadInputError
from mixclimb.plan.arms import baseline_entrant, finalist_entrants, plan_arms, plan_verdicts
from mixclimb.plan.board import Board, every
from mixclimb.plan.inputs import History, Resolved
from mixclimb.plan.model_steps import REPORT_PAGE, RUNS_TABLE, Report
from mixclimb.plan.preparing import Groundwork, Prepared, plan_groundwork, plan_models
from mixclimb.plan.searching import SearchPlanner
from mixclimb.plan.setup import RoundRecord, Setup


def plan_round(board: Board, name: str, spec: RoundSpec, inputs: Resolved) -> None:
    if (groundwork := plan_groundwork(board, spec, inputs)) is not None:
        _RoundPlanner(board, spec, inputs, groundwork, name).plan()
    # Under another name, the same export may stay where it is. A round that has to train will make another.
    taken = inputs.destination if inputs.destination and inputs.destination.round not in (None, name) else None
    if taken and any(work.stage in ("base models", "search") for work in board.wanted.values()):
        raise BadInputError(f"spec.export.uri: {taken.uri} holds the export of the round {taken.round}; choose another")


@dataclass
class _RoundPlanner:
    board: Board
    spec: RoundSpec
    inputs: Resolved
    groundwork: Groundwork
    name: str
    findings: dict[str, Any] = field(default_factory=dict)
    history: History | None = None
    export: str | None = None

    def plan(self) -> None:
        """A round runs as far as its sections reach, and then reports."""
        if self.spec.proxy and not self._plan_experiments():
            return
        material = self.groundwork.material
        findings = Findings(
            pool=material.pool.account,
            general=material.general.account if material.general else None,
            merge=self.groundwork.partition.audit,
            clusters=self.groundwork.clusters.groups,
            tasks=material.task_sizes,
            **self.findings,
        )
        done = self.board.need(Report(title=self.name, findings=findings, history=self.history), "report")
        if done and (self.export or not self.spec.export):
            page, table = (self.board.uri(f"{done.manifest.folder}/{file}") for file in (REPORT_PAGE, RUNS_TABLE))
            self.board.outcome = RoundOutcome(
                **dict(findings), report=page, table=table if self.history else None, export=self.export
            )
            self._record(outcome=self.board.outcome)

    def _plan_experiments(self) -> bool:
        prepared = plan_models(self.board, self.spec, self.inputs, self.groundwork)
        if prepared is None or (proxy := prepared.setups.get("proxy")) is None:
            return False
        target = prepared.setups.get("target")
        self.board.setups += prepared.setups.values()
        self._record(proxy_setup=proxy.digest, target_setup=target and target.digest)
        self.findings |= {"objective": proxy.objective, "bases": prepared.anchors}
        if self.spec.search is None:
            return True
        if (selection := self._plan_search(prepared, proxy)) is None:
            return False
        if self.spec.export:
            exporter, general = self.groundwork.exporter, prepared.general_export
            self.export = exporter.plan(self.name, selection.weights, general, self.inputs)
        if self.spec.target is None:
            return True
        return target is not None and self._plan_arms(self.spec.target, prepared, target, selection)

    def _plan_search(self, prepared: Prepared, setup: Setup) -> Selection | None:
        assert self.spec.search is not None
        shares = self.groundwork.clusters.shares
        search = SearchPlanner(self.board, self.spec.search, setup, shares, prepared.affinity, prepared.proposal_limits)
        for run in prepared.earlier_runs:
            search.learn(run, iteration=0)
        finished = search.plan_iterations()
        self.history = History(
            source="this round",
            protocol=prepared.protocol,
            clusters=setup.feed.stock.names,
            tasks=[task.name for task in setup.tasks],
            runs=search.runs,
        )
        self._record(history=self.history)
        self.board.best_loss = min((trial.loss for trial in search.trials), default=None)
        if not finished:
            return None
        selection = search.plan_selection(prepared.target_limits, self.spec.target.top_k if self.spec.target else 1)
        self.findings |= {"trials": search.trials, "selection": selection}
        return selection

    def _plan_arms(self, target: Target, prepared: Prepared, setup: Setup, selection: Selection) -> bool:
        shares = self.groundwork.inventories[-1].shares
        weights = {"uniform": [1.0] * len(shares), "natural": shares, "affinity": prepared.affinity}
        finalists = finalist_entrants(selection.finalists[: target.top_k])
        baselines = [baseline_entrant(name, weights[name], setup.feed) for name in target.baselines]
        self.board.foreseen["arms"] = 2 * target.seeds * (len(finalists) + len(baselines) + len(prepared.by_domain))
        groups = [plan_arms(self.board, setup, finalists + baselines)]
        groups += [plan_arms(self.board, setup.with_feed(feed), [entrant]) for feed, entrant in prepared.by_domain]
        if (finished := every(groups)) is None:
            return False
        arms = [arm for group in finished for arm in group]
        unsplit = not all(model.scores_each_example for model in self.spec.models.values())
        shared = unsplit and any(task.search and task.verdict for task in self.groundwork.material.task_sizes)
        verdicts = plan_verdicts(
            self.board, setup, arms[: len(finalists)], arms[len(finalists) :], shares_examples=shared
        )
        self.findings |= {"arms": arms, "verdicts": verdicts}
        return verdicts is not None

    def _record(self, **fields: object) -> None:
        self.board.record = (self.board.record or RoundRecord()).model_copy(update=fields)
