"""Plans the target model's arms, and the verdicts between them."""

from dataclasses import dataclass
from statistics import fmean

import numpy as np

from mixclimb.api.fields import Mixture
from mixclimb.api.run_findings import Arm, Verdict
from mixclimb.evaluate.scores import Measurement, task_loss
from mixclimb.mixture.quotas import rows_in
from mixclimb.plan.limits import supply_limits
from mixclimb.plan.plan import Child, ChildState, Plan
from mixclimb.plan.setup import Feed, Setup
from mixclimb.plan.train import plan_apart, plan_feed, quotas
from mixclimb.steps.search import Judge


@dataclass(frozen=True)
class ArmMixture:
    name: str
    weights: Mixture
    notes: tuple[str, ...] = ()

    def noting(self, notes: list[str]) -> "ArmMixture":
        return ArmMixture(self.name, self.weights, (*notes, *self.notes))


def finalist_mixtures(finalists: list[Mixture]) -> list[ArmMixture]:
    return [ArmMixture("found" if rank == 1 else f"found-{rank}", weights) for rank, weights in enumerate(finalists, 1)]


def baseline_mixture(name: str, weights: list[float], feed: Feed) -> ArmMixture:
    """A group that is too small for its weight gives all that it has, and the others make up the rest."""
    limits, wanted = supply_limits(feed, "spec.target.tokens"), np.array(weights) / sum(weights)
    short = [feed.stock.names[group] for group in np.flatnonzero(wanted > limits.ceiling)]
    notes = (f"{', '.join(short)} cannot supply the full weight at this budget; the others make up the rest.",)
    return ArmMixture(
        name, dict(zip(feed.stock.names, limits.fit(wanted).tolist(), strict=True)), notes if short else ()
    )


def plan_arms(plan: Plan, setup: Setup, mixtures: list[ArmMixture]) -> list[Arm]:
    """Those that are finished."""
    own_rows = [quotas(setup.feed, each.weights) for each in mixtures]
    rows = [max(column) for column in zip(*own_rows, strict=True)]
    shared = setup.with_feed(setup.feed.model_copy(update={"deck_rows": rows}))
    if plan_feed(plan, shared.feed, rows) is None:
        return []
    plan.setups.append(shared)
    arms = []
    for mixture, own in zip(mixtures, own_rows, strict=True):
        first = mixtures[own_rows.index(own)]
        notes = [] if first is mixture else [f"It comes to the same data as {first.name}, and shares its runs."]
        if arm := _plan_arm(plan, shared, mixture.noting(notes)):
            arms.append(arm)
    return arms


def plan_verdicts(
    plan: Plan, setup: Setup, finalists: list[Arm], baselines: list[Arm], *, shares_examples: bool
) -> list[Verdict] | None:
    if not baselines:
        return []
    arms = {arm.name: arm for arm in (*finalists, *baselines)}
    losses = [(name, [run.loss for run in arm.runs]) for name, arm in arms.items()]
    if (done := plan.need(Judge(losses=losses, baselines=[arm.name for arm in baselines]), "report")) is None:
        return None
    return [
        verdict.model_copy(
            update={
                "shares_examples": shares_examples,
                "tasks": _task_gains(setup, arms[verdict.arm], arms[verdict.baseline]),
            }
        )
        for verdict in done.results.verdicts
    ]


def _plan_arm(plan: Plan, setup: Setup, mixture: ArmMixture) -> Arm | None:
    child_plan, outcome = plan_apart(plan, "TargetArm", setup, mixture.weights)
    state: ChildState = "finished" if outcome else "running"
    plan.adopt(
        Child("TargetArm", mixture.name, setup, {"weights": mixture.weights}, state, (*child_plan.wanted,)), child_plan
    )
    if outcome is None:
        return None
    notes = [*mixture.notes, *_repetition_notes(setup.feed, mixture.weights)]
    return Arm(
        name=mixture.name,
        weights=mixture.weights,
        loss=outcome.loss,
        runs=outcome.runs,
        protocol=outcome.protocol,
        notes=notes,
    )


def _repetition_notes(feed: Feed, weights: Mixture) -> list[str]:
    supplies = [rows_in(tokens, feed.schedule.context) for tokens in feed.stock.assured_tokens]
    return [
        f"{name} is read up to {rows / supply:.2f} times."
        for name, rows, supply in zip(feed.stock.names, quotas(feed, weights), supplies, strict=True)
        if rows > supply
    ]


def _task_gains(setup: Setup, arm: Arm, baseline: Arm) -> dict[str, float]:
    def mean_loss(of: Arm, index: int) -> float:
        scores = [Measurement(loss=run.tasks[index].loss, accuracy=run.tasks[index].accuracy) for run in of.runs]
        return fmean(task_loss(setup.objective, score, setup.scales[index]) for score in scores)

    return {task.name: mean_loss(baseline, index) - mean_loss(arm, index) for index, task in enumerate(setup.tasks)}
