"""The planner's edge: what an executor reads from the store before planning, and writes after."""

import re
from collections.abc import Callable
from typing import Any

from mixclimb.api.controls import Editions
from mixclimb.api.parts import models_of, whole_spec
from mixclimb.api.resources import ArmSpec, MixtureRound, ProxyExperiment, Resource, ShardSpec
from mixclimb.api.run_findings import MixtureOutcome
from mixclimb.driver.report import Publisher
from mixclimb.errors import BadInputError
from mixclimb.plan.board import Board
from mixclimb.plan.setup import (
    ArmRecord,
    EditionsRecord,
    Pinned,
    RoundRecord,
    Setup,
    ShardSetup,
    arm_path,
    editions_path,
    record_path,
    report_path,
    setup_path,
)
from mixclimb.plan.setups import arm_seeds
from mixclimb.steps.keys import key_of
from mixclimb.steps.resolve import Resolved
from mixclimb.store.records import Charge, Claim
from mixclimb.store.store import Store

_CLAIM_DIGITS = 16
_STEP_FOLDER = re.compile(r"(?:steps/[a-z]+-|translations/)[0-9a-f]{32}")

Loader = Callable[[str, Any], Any]


class NotReadyError(BadInputError):
    """On a cluster this is a reason to wait, since what it names may have been applied a moment ago."""


def load_setup(store: Store, resource: Resource, load: Loader | None = None) -> Setup | ShardSetup:
    """`load` reads a setup in place of the store, for a caller that keeps them."""
    assert not isinstance(resource, MixtureRound)
    spec, section = resource.spec, "proxy" if isinstance(resource, ProxyExperiment) else "target"
    digest = spec.setup
    if digest is None and not isinstance(spec, ShardSpec):
        record = store.load(record_path(str(spec.round)), RoundRecord) or RoundRecord()
        if (digest := record.proxy_setup if section == "proxy" else record.target_setup) is None:
            raise NotReadyError(
                f"spec.round: the store {store.root} has no round named {spec.round} with a {section} model; "
                "run it first"
            )
    kind: Any = ShardSetup if isinstance(spec, ShardSpec) else Setup
    setup: Setup | ShardSetup | None = (load or store.load)(setup_path(str(digest)), kind)
    if setup is None:
        raise BadInputError(f"spec.setup: the store {store.root} has no setup {digest}")
    if isinstance(spec, ArmSpec) and isinstance(setup, Setup) and spec.seeds:
        if setup.scratch and spec.seeds > len(setup.bases):
            raise BadInputError(
                f"spec.seeds: the round has random weights for {len(setup.bases)} seeds; raise its target.seeds"
            )
        return setup.with_feed(setup.feed.model_copy(update={"seeds": arm_seeds(setup.feed.seeds[0], spec.seeds)}))
    return setup


def arm_checkpoints(store: Store, name: str) -> list[str]:
    if (record := store.load(arm_path(name), ArmRecord)) is None:
        raise NotReadyError(f"the store {store.root} has no finished TargetArm named {name}; run it first")
    return [store.uri(path) for path in record.checkpoints]


def editions_of(store: Store, resource: Resource) -> Editions:
    """The spec's, and those that were asked for on the command line."""
    stored = store.load(editions_path(resource.kind, resource.metadata.name), EditionsRecord) or EditionsRecord()
    own = resource.spec.redo
    return {stage: own.get(stage, 0) + stored.editions.get(stage, 0) for stage in sorted(own | stored.editions)}


def abandoned_steps(store: Store, resource: Resource) -> dict[str, str]:
    record = (
        store.load(record_path(resource.metadata.name), RoundRecord) if isinstance(resource, MixtureRound) else None
    )
    return dict(record.abandoned) if record else {}


class Recorder:
    """Saves what a plan refers to, and a round's setups, record and report, whenever they change."""

    def __init__(
        self, store: Store, resource: Resource, seconds_between_reports: float, charges: Callable[[], list[Charge]]
    ) -> None:
        self._store, self._kind, self._name = store, resource.kind, resource.metadata.name
        self._claim_path = f"claims/{self._kind}/{self._name}/{key_of(resource.spec)[:_CLAIM_DIGITS]}.json"
        models = models_of(spec).values() if (spec := whole_spec(resource)) else []
        self._base_arms = [arm_path(model.base.arm) for model in models if model.base.arm]
        self._claim: Claim | None = None
        self._setups: set[str] = set()
        self._record: RoundRecord | None = None
        self._borrowed: list[str] | None = None
        self.publisher = (
            Publisher(store, resource, seconds_between_reports, charges) if isinstance(resource, MixtureRound) else None
        )

    def save(self, plan: Board, inputs: Resolved | Pinned | None) -> None:
        self._save_claim(plan, inputs)
        for setup in plan.setups:
            if setup.digest not in self._setups:
                self._store.save(setup_path(setup.digest), setup)
                self._setups.add(setup.digest)
        if plan.record is not None and plan.record != self._record:
            self._store.save(record_path(self._name), plan.record)
            self._record = plan.record
        if self.publisher and isinstance(inputs, Resolved):
            self.publisher.publish(plan, inputs)
        if self._kind == "TargetArm" and isinstance(plan.outcome, MixtureOutcome):
            paths = [run.checkpoint.removeprefix(f"{self._store.root}/") for run in plan.outcome.runs]
            self._store.save(arm_path(self._name), ArmRecord(checkpoints=paths))
        elif self._kind == "TargetArm":
            # While an edit trains, no other arm may start from the checkpoints of before.
            self._store.files.delete([self._store.uri(arm_path(self._name))], self._store.root)

    def _save_claim(self, plan: Board, inputs: Resolved | Pinned | None) -> None:
        paths = {f"steps/{step}" for step in (*plan.finished, *plan.wanted)} | plan.journals
        paths |= {setup_path(setup.digest) for setup in plan.setups}
        # Whatever it takes from the store without planning it: a setup, an arm's checkpoint, an export, a translation.
        if inputs and self._borrowed is None:
            self._borrowed = _STEP_FOLDER.findall(inputs.model_dump_json())
        paths.update(self._borrowed or [], self._base_arms)
        paths.update([setup_path(inputs.digest)] if isinstance(inputs, Pinned) else [])
        own = {"MixtureRound": [record_path(self._name), report_path(self._name)], "TargetArm": [arm_path(self._name)]}
        paths.update(own.get(self._kind, []))
        finished = plan.outcome is not None
        # A plan that is not finished has not yet come to all that it will reuse.
        if not finished and (earlier := self._claim or self._store.load(self._claim_path, Claim)):
            paths.update(earlier.paths)
        claim = Claim(kind=self._kind, name=self._name, finished=finished, paths=sorted(paths))
        if claim != self._claim:
            self._store.save(self._claim_path, claim)
            self._claim = claim
