"""Plans the target model's runs on one mixture, which are an arm."""

from dataclasses import dataclass, replace

import numpy as np

from mixclimb.api.fields import Mixture
from mixclimb.api.run_findings import Arm, MixtureOutcome
from mixclimb.plan.limits import supply_limits
from mixclimb.plan.plan import Child, ChildState, Plan, every
from mixclimb.plan.repetition import passes_over
from mixclimb.plan.setup import Feed, Setup
from mixclimb.plan.train import plan_as_child, plan_feed, quotas


@dataclass(frozen=True)
class ArmMixture:
    name: str
    weights: Mixture
    notes: tuple[str, ...] = ()

    def noting(self, notes: list[str]) -> "ArmMixture":
        return ArmMixture(self.name, self.weights, (*notes, *self.notes))


def baseline_mixture(name: str, weights: list[float], feed: Feed) -> ArmMixture:
    """Fits a baseline to the supply: a group that is too small gives all it has, and the others make up the rest."""
    wanted = dict(zip(feed.stock.names, (np.array(weights) / sum(weights)).tolist(), strict=True))
    fitted = within_supply(wanted, feed, "spec.target.tokens")
    short = [group for group, weight in wanted.items() if fitted[group] < weight]
    notes = (f"{', '.join(short)} cannot supply the full weight at this budget; the others make up the rest.",)
    return ArmMixture(name, fitted, notes if short else ())


def within_supply(weights: Mixture, feed: Feed, field: str) -> Mixture:
    fitted = supply_limits(feed, field).fit(np.array([weights[name] for name in feed.stock.names]))
    return dict(zip(feed.stock.names, fitted.tolist(), strict=True))


@dataclass(frozen=True)
class PlannedArm:
    """An arm at some number of seeds. The round adopts it only if that number is the latest."""

    child: Child
    plan: Plan
    arm: Arm | None


@dataclass(frozen=True)
class ReadyArm:
    """A mixture whose decks have been dealt, for all the seeds that it may get."""

    setup: Setup
    mixture: ArmMixture

    def at(self, plan: Plan, seeds: int) -> PlannedArm:
        setup, weights = self.setup.with_runs(seeds), self.mixture.weights
        child_plan, outcome = plan_as_child(plan, "TargetArm", setup, weights)
        state: ChildState = "finished" if outcome else "running"
        child = Child("TargetArm", self.mixture.name, setup, {"weights": weights}, state, tuple(child_plan.wanted))
        return PlannedArm(child, child_plan, arm_of(self.mixture, setup, outcome) if outcome else None)


def plan_arm_decks(plan: Plan, mixtures: list[tuple[Setup, ArmMixture]]) -> list[ReadyArm] | None:
    """Plans one set of decks for all the mixtures that draw on the same groups."""
    by_setup: dict[str, tuple[Setup, list[ArmMixture]]] = {}
    for setup, mixture in mixtures:
        serving, weights = setup.serving(mixture.weights)
        by_setup.setdefault(serving.digest, (serving, []))[1].append(replace(mixture, weights=weights))
    if (dealt := every(_plan_together(plan, *each) for each in by_setup.values())) is None:
        return None
    ready = {arm.mixture.name: arm for arms in dealt for arm in arms}
    return [ready[mixture.name] for _, mixture in mixtures]


def _plan_together(plan: Plan, setup: Setup, mixtures: list[ArmMixture]) -> list[ReadyArm] | None:
    own_rows = [quotas(setup.feed, each.weights) for each in mixtures]
    rows = [max(column) for column in zip(*own_rows, strict=True)]
    shared = setup.with_feed(setup.feed.model_copy(update={"deck_rows": rows}))
    if plan_feed(plan, shared.feed, rows) is None:
        return None
    arms = []
    for mixture, own in zip(mixtures, own_rows, strict=True):
        first = mixtures[own_rows.index(own)]
        notes = [] if first is mixture else [f"It comes to the same data as {first.name}, and shares its runs."]
        arms.append(ReadyArm(shared, mixture.noting(notes)))
    return arms


def arm_of(mixture: ArmMixture, setup: Setup, outcome: MixtureOutcome) -> Arm:
    feed = setup.serving(mixture.weights)[0].feed
    drawn = enumerate(zip(feed.stock.names, quotas(feed, mixture.weights), strict=True))
    passes = {name: passes_over(feed, group, rows) for group, (name, rows) in drawn if rows}
    repeats = [f"{name} is read up to {times:.2f} times." for name, times in passes.items() if times > 1]
    return Arm(
        name=mixture.name,
        weights=mixture.weights,
        loss=outcome.loss,
        runs=outcome.runs,
        protocol=outcome.protocol,
        passes=passes,
        notes=[*mixture.notes, *repeats],
    )
