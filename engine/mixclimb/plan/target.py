"""Plans the test of the chosen mixture: which arms there are, how the proxy ranks them, and their runs."""

import math
from dataclasses import dataclass, replace
from typing import Any

from mixclimb.api.fields import listed
from mixclimb.api.resources import RoundSpec
from mixclimb.api.run_findings import Selection
from mixclimb.api.training import FREE_BASELINES, Target
from mixclimb.errors import BadInputError
from mixclimb.plan.arms import ArmMixture, PlannedArm, baseline_mixture, plan_arm_decks, within_supply
from mixclimb.plan.census import plan_census
from mixclimb.plan.held_out import plan_held_out_losses
from mixclimb.plan.plan import Plan
from mixclimb.plan.prepare import ClusteredPool, Prepared
from mixclimb.plan.search import ProxyBatch
from mixclimb.plan.setup import Setup
from mixclimb.plan.waves import WavePlanner, first_wave

ON_PROXY = "proxy-of-"
"""Opens the role of the child that runs an arm's mixture on the proxy."""
Entry = tuple[Setup, ArmMixture]
"""A mixture, and the setup whose groups it weighs."""


@dataclass(frozen=True)
class TargetPlanner:
    plan: Plan
    spec: RoundSpec
    clustered: ClusteredPool
    prepared: Prepared
    findings: dict[str, Any]
    """The round's, which it adds to."""

    def plan_arms(self, selection: Selection) -> None:
        setup, target, names = self.prepared.setups["target"], self._target, self.spec.baselines
        ranked = enumerate(selection.finalists[: target.top_k], 1)
        finalists = [(setup, ArmMixture("found" if at == 1 else f"found-{at}", weights)) for at, weights in ranked]
        by_domain = [(setup.with_feed(feed), mixture) for feed, mixture in self.prepared.by_domain]
        free, on_proxy = self._free_baselines(), None
        if "strongest" in names:
            if (on_proxy := self._plan_on_proxy([*finalists, *free.values(), *by_domain])) is None:
                return
            free["strongest"] = _strongest(free, on_proxy)
        entries = [*finalists, *(free[name] for name in names), *by_domain]
        if (arms := plan_arm_decks(self.plan, entries)) is None:
            return
        # Where the store has every run that the arms could get, all are judged and nothing more is bought.
        seeds = [target.most_seeds] * len(arms)
        paid = all(arm.at(self.plan, target.most_seeds).arm for arm in arms)
        start = not paid or bool(self.plan.edition("search"))
        if on_proxy is None and (on_proxy := self._plan_on_proxy(entries, start=start)) is None:
            return
        losses = [on_proxy.get(mixture.name, math.inf) for _, mixture in entries[len(finalists) :]]
        if losses and not (target.seeds or paid):
            seeds = first_wave(len(finalists), len(losses), losses.index(min(losses)), target.most_seeds)
        assert self.spec.evaluation is not None
        guards, max_seeds = self.spec.evaluation.guards, None if target.seeds else target.most_seeds
        planned, verdicts = WavePlanner(self.plan, arms, len(finalists), guards, max_seeds).plan_waves(seeds)
        self.findings["arms"] = [each.arm for each in planned if each.arm]
        if verdicts:
            unsplit = not all(model.scores_each_example for model in self.spec.models.values())
            shared = unsplit and any(task.search and task.verdict for task in self.clustered.scanned.task_sizes)
            self.findings["verdicts"] = [each.model_copy(update={"shares_examples": shared}) for each in verdicts]
            self._plan_held_out(planned)

    @property
    def _target(self) -> Target:
        assert self.spec.target is not None
        return self.spec.target

    def _free_baselines(self) -> dict[str, Entry]:
        setup, shares = self.prepared.setups["target"], self.clustered.censuses[-1].shares
        weights = {"uniform": [1.0] * len(shares), "natural": shares, "affinity": self.prepared.affinity}
        mixtures = [baseline_mixture(name, weights[name], setup.feed.without_focus) for name in FREE_BASELINES]
        limits = self.prepared.proposal_limits
        return {each.name: (setup, each.noting(limits.passed_by(each.weights))) for each in mixtures}

    def _plan_on_proxy(self, entries: list[Entry], *, start: bool = True) -> dict[str, float] | None:
        """Returns the proxy's loss on each mixture, once none is left to run. One whose run has failed has none."""
        assert self.spec.search is not None
        assert self.plan.record is not None
        batch, losses, counted = ProxyBatch(self.plan, self.spec.search.parallelism), dict[str, float](), True
        self.findings["on_proxy"] = losses
        for of_target, mixture in entries:
            if (setup := self._on_the_groups_of(of_target)) is None:
                counted = False
                continue
            serving, weights = setup.serving(mixture.weights)
            weights = within_supply(weights, serving.feed, "spec.proxy.tokens")
            if outcome := batch.plan_run(ON_PROXY + mixture.name, setup, weights, start=start):
                losses[mixture.name] = outcome.loss
        if batch.unfinished or not counted:
            self.plan.expected_steps["search"] += 2 * len(entries)
            return None
        self.findings["failed_trials"] = [*self.findings["failed_trials"], *batch.failed]
        abandoned = self.plan.record.abandoned | batch.failed_steps
        self.plan.record = self.plan.record.model_copy(update={"abandoned": abandoned})
        return losses

    def _on_the_groups_of(self, of_target: Setup) -> Setup | None:
        """Returns the proxy's setup, on domains in place of clusters if the target's is."""
        proxy, groups = self.prepared.setups["proxy"], of_target.feed.stock
        if of_target is self.prepared.setups["target"]:
            return proxy
        feed = proxy.feed.without_focus
        if (counted := plan_census(self.plan, groups.grouping, groups.names, feed.tokenizer, self.spec.seed)) is None:
            return None
        setup = proxy.with_feed(feed.model_copy(update={"stock": counted.supply, "deck_rows": [0] * len(groups.names)}))
        self.plan.setups.append(setup)
        return setup

    def _plan_held_out(self, planned: list[PlannedArm]) -> None:
        focus, arms = self.prepared.setups["target"].feed.focus, {each.child.role: each.child for each in planned}
        # The nearer a baseline is to the pool as it is, the better it shows what was given up.
        names = [name for name in ("natural", "uniform", "affinity", "strongest") if name in self.spec.baselines]
        if focus and names and self._target.scores_each_example:
            losses = plan_held_out_losses(self.plan, focus.clusters, self.spec.seed, [arms["found"], arms[names[0]]])
            self.findings["focus"] = self.findings["focus"].model_copy(update={"held_out": losses or {}})


def _strongest(free: dict[str, Entry], on_proxy: dict[str, float]) -> Entry:
    """Picks the free baseline with the lowest loss on the proxy, and enters that loss under the name strongest too."""
    if not (ranked := sorted(free.keys() & on_proxy.keys(), key=lambda name: (on_proxy[name], name))):
        raise BadInputError("spec.target.baselines: every free baseline failed on the proxy, so none is the strongest")
    setup, best = free[ranked[0]]
    on_proxy["strongest"] = on_proxy[best.name]
    note = f"It is {best.name}, which the proxy ranks best of {listed(ranked)}."
    return setup, replace(best, name="strongest").noting([note])
