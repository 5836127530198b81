"""Plans the target model's arms, and the verdicts between them."""

from dataclasses import dataclass, replace
from statistics import fmean

import numpy as np

from mixclimb.api.fields import Mixture
from mixclimb.api.run_findings import Arm, Verdict
from mixclimb.evaluate.scores import Measurement, task_loss
from mixclimb.mixture.quotas import rows_in
from mixclimb.plan.limits import supply_limits
from mixclimb.plan.plan import Child, ChildState, Plan
from mixclimb.plan.setup import Feed, Setup
from mixclimb.plan.train import plan_as_child, plan_feed, quotas
from mixclimb.steps.search import Judge


@dataclass(frozen=True)
class ArmMixture:
    name: str
    weights: Mixture
    notes: tuple[str, ...] = ()

    def noting(self, notes: list[str]) -> "ArmMixture":
        return ArmMixture(self.name, self.weights, (*notes, *self.notes))


def baseline_mixture(name: str, weights: list[float], feed: Feed) -> ArmMixture:
    """Fits a baseline to the supply: a group that is too small gives all it has, and the others make up the rest."""
    limits = supply_limits(feed, "spec.target.tokens")
    wanted = np.array(weights) / sum(weights)
    short = [feed.stock.names[group] for group in np.flatnonzero(wanted > limits.ceiling)]
    notes = (f"{', '.join(short)} cannot supply the full weight at this budget; the others make up the rest.",)
    fitted = dict(zip(feed.stock.names, limits.fit(wanted).tolist(), strict=True))
    return ArmMixture(name, fitted, notes if short else ())


def plan_arms(plan: Plan, setup: Setup, mixtures: list[ArmMixture]) -> list[Arm]:
    """Plans every arm, and returns the finished ones."""
    by_setup: dict[str, tuple[Setup, list[ArmMixture]]] = {}
    for mixture in mixtures:
        serving, weights = setup.serving(mixture.weights)
        by_setup.setdefault(serving.digest, (serving, []))[1].append(replace(mixture, weights=weights))
    arms = {arm.name: arm for each in by_setup.values() for arm in _plan_together(plan, *each)}
    return [arms[mixture.name] for mixture in mixtures if mixture.name in arms]


def _plan_together(plan: Plan, setup: Setup, mixtures: list[ArmMixture]) -> list[Arm]:
    """Plans arms on one shared set of decks."""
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
    """Plans the comparison of the finalists with the baselines."""
    if not baselines:
        return []
    arms = {arm.name: arm for arm in (*finalists, *baselines)}
    losses = [(name, [run.loss for run in arm.runs]) for name, arm in arms.items()]
    if (done := plan.need(Judge(losses=losses, baselines=[arm.name for arm in baselines]), "report")) is None:
        return None
    verdicts = []
    for verdict in done.results.verdicts:
        gains = _task_gains(setup, arms[verdict.arm], arms[verdict.baseline])
        verdicts.append(verdict.model_copy(update={"shares_examples": shares_examples, "tasks": gains}))
    return verdicts


def _plan_arm(plan: Plan, setup: Setup, mixture: ArmMixture) -> Arm | None:
    name, weights, feed = mixture.name, mixture.weights, setup.feed
    child_plan, outcome = plan_as_child(plan, "TargetArm", setup, weights)
    state: ChildState = "finished" if outcome else "running"
    plan.adopt(Child("TargetArm", name, setup, {"weights": weights}, state, tuple(child_plan.wanted)), child_plan)
    if outcome is None:
        return None
    groups = zip(feed.stock.names, quotas(feed, weights), feed.stock.assured_tokens, strict=True)
    passes = {group: rows / max(1, rows_in(tokens, feed.schedule.context)) for group, rows, tokens in groups if rows}
    notes = [
        *mixture.notes,
        *(f"{group} is read up to {each:.2f} times." for group, each in passes.items() if each > 1),
    ]
    seeds = {"loss": outcome.loss, "runs": outcome.runs, "protocol": outcome.protocol}
    return Arm(**seeds, name=name, weights=weights, passes=passes, notes=notes)


def _task_gains(setup: Setup, arm: Arm, baseline: Arm) -> dict[str, float]:
    def mean_loss(of: Arm, index: int) -> float:
        scores = [Measurement(loss=run.tasks[index].loss, accuracy=run.tasks[index].accuracy) for run in of.runs]
        return fmean(task_loss(setup.objective, score, setup.scales[index]) for score in scores)

    return {task.name: mean_loss(baseline, index) - mean_loss(arm, index) for index, task in enumerate(setup.tasks)}
