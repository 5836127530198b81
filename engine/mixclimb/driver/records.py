"""The records that an executor reads from the store before planning, and writes after."""

from collections.abc import Callable
from typing import Any

from mixclimb.api.controls import Editions
from mixclimb.api.report import OwnArm
from mixclimb.api.resources import ArmSpec, MixtureRound, ProxyExperiment, Resource, ShardSpec
from mixclimb.api.run_findings import MixtureOutcome
from mixclimb.driver.claims import ClaimWriter
from mixclimb.driver.report import Publisher, publish_own_arm
from mixclimb.errors import BadInputError
from mixclimb.plan.arms import ArmMixture, arm_of
from mixclimb.plan.plan import Plan
from mixclimb.plan.setup import Pinned, RoundRecord, Setup, ShardSetup, arm_seeds
from mixclimb.steps.resolve import Resolved
from mixclimb.store import paths
from mixclimb.store.records import Charge, Stored
from mixclimb.store.store import Store
from mixclimb.store.traffic import FILES_WORTH_A_REQUEST, in_parallel

Loader = Callable[[str, Any], Any]


class NotReadyError(BadInputError):
    """A round or arm that a spec names is not in the store. A cluster waits, as it may have been applied just now."""


def load_setup(store: Store, resource: Resource, load: Loader | None = None) -> Setup | ShardSetup:
    """Loads the setup that a resource names. A caller that caches setups passes `load`, which replaces the store's."""
    assert not isinstance(resource, MixtureRound)
    spec = resource.spec
    section = "proxy" if isinstance(resource, ProxyExperiment) else "target"
    digest = spec.setup
    if digest is None and not isinstance(spec, ShardSpec):
        record = store.load(paths.ROUND.format(name=str(spec.round)), RoundRecord) or RoundRecord()
        digest = record.proxy_setup if section == "proxy" else record.target_setup
        if digest is None:
            missing = f"no round named {spec.round} with a {section} model"
            raise NotReadyError(f"spec.round: the store {store.root} has {missing}; run it first")
    kind: Any = ShardSetup if isinstance(spec, ShardSpec) else Setup
    setup: Setup | ShardSetup | None = (load or store.load)(paths.SETUP.format(digest=str(digest)), kind)
    if setup is None:
        raise BadInputError(f"spec.setup: the store {store.root} has no setup {digest}")
    if isinstance(spec, ArmSpec) and isinstance(setup, Setup) and spec.seeds:
        if setup.scratch and spec.seeds > len(setup.bases):
            raise BadInputError(
                f"spec.seeds: the round has random weights for {len(setup.bases)} seeds; raise its seeds or maxSeeds"
            )
        seeds = arm_seeds(setup.feed.seeds[0], max(spec.seeds, len(setup.feed.seeds)))
        return setup.with_feed(setup.feed.model_copy(update={"seeds": seeds})).with_runs(spec.seeds)
    return setup


def arm_checkpoints(store: Store, name: str) -> list[str]:
    if (record := store.load(paths.ARM.format(name=name), ArmRecord)) is None:
        raise NotReadyError(f"the store {store.root} has no finished TargetArm named {name}; run it first")
    return [store.uri(path) for path in record.checkpoints]


def editions_of(store: Store, resource: Resource) -> Editions:
    """Adds up the spec's editions and those that were asked for on the command line."""
    path = paths.EDITIONS.format(kind=resource.kind, name=resource.metadata.name)
    stored = store.load(path, EditionsRecord) or EditionsRecord()
    own = resource.spec.redo
    return {stage: own.get(stage, 0) + stored.editions.get(stage, 0) for stage in sorted(own | stored.editions)}


def abandoned_steps(store: Store, resource: Resource) -> dict[str, str]:
    if not isinstance(resource, MixtureRound):
        return {}
    record = store.load(paths.ROUND.format(name=resource.metadata.name), RoundRecord)
    return dict(record.abandoned) if record else {}


class Recorder:
    """Saves what a plan refers to, and a round's setups, record and report, whenever they change."""

    def __init__(
        self,
        store: Store,
        resource: Resource,
        seconds_between_reports: float,
        charges: Callable[[], list[Charge]],
        setups: set[str] | None = None,
    ) -> None:
        """`setups` has the digests of the setups that are known to be in the store. It adds those that it saves."""
        self._store, self._kind, self._name = store, resource.kind, resource.metadata.name
        self._resource = resource
        self.claims = ClaimWriter(store, resource)
        self._setups = set[str]() if setups is None else setups
        self._record: RoundRecord | None = None
        self.publisher = (
            Publisher(store, resource, seconds_between_reports, charges) if isinstance(resource, MixtureRound) else None
        )

    def save(self, plan: Plan, inputs: Resolved | Pinned | None) -> None:
        """Saves the plan's records. Call it once the plan has been claimed."""
        self._save_setups(plan.setups)
        if plan.record is not None and plan.record != self._record:
            self._store.save(paths.ROUND.format(name=self._name), plan.record)
            self._record = plan.record
        if self.publisher and isinstance(inputs, Resolved):
            self.publisher.publish(plan, inputs)
        if self._kind == "TargetArm" and isinstance(plan.outcome, MixtureOutcome):
            checkpoints = [run.checkpoint.removeprefix(f"{self._store.root}/") for run in plan.outcome.runs]
            self._store.save(paths.ARM.format(name=self._name), ArmRecord(checkpoints=checkpoints))
            if isinstance(spec := self._resource.spec, ArmSpec) and isinstance(inputs, Setup) and not spec.setup:
                arm = arm_of(ArmMixture(self._name, spec.weights or {}), inputs, plan.outcome)
                publish_own_arm(self._store, str(spec.round), OwnArm(arm=arm, target=inputs.conditions))
        elif self._kind == "TargetArm" and plan.problem is None:
            # While an edit trains, no other arm may start from the checkpoints of before.
            self._store.files.delete([self._store.uri(paths.ARM.format(name=self._name))], self._store.root)

    def _save_setups(self, setups: list[Pinned]) -> None:
        new = [setup for setup in setups if setup.digest not in self._setups]
        if len(new) > FILES_WORTH_A_REQUEST:
            entries = self._store.files.list(self._store.uri(paths.SETUPS), "", FILES_WORTH_A_REQUEST * len(new))
            stored = {entry.uri.rpartition("/")[2].removesuffix(".json") for entry in entries}
            self._setups.update(setup.digest for setup in new if setup.digest in stored)
        in_parallel(self._save_setup, [setup for setup in new if setup.digest not in self._setups])

    def _save_setup(self, setup: Pinned) -> None:
        self._store.save(paths.SETUP.format(digest=setup.digest), setup)
        self._setups.add(setup.digest)


class EditionsRecord(Stored):
    """The stages that a name has been told to do again, on the command line."""

    editions: Editions = {}


class ArmRecord(Stored):
    """What a finished TargetArm's name stands for."""

    checkpoints: list[str]
    """Paths in the store."""
