"""The planner's edge: what an executor reads from the store before planning, and writes after."""

from mixclimb.api.resources import ArmSpec, ProxyExperiment, TargetArm
from mixclimb.errors import BadInputError
from mixclimb.plan.board import Board
from mixclimb.plan.preparing import arm_seeds
from mixclimb.plan.setup import RoundRecord, Setup, record_path, setup_path
from mixclimb.store.store import Store


class RoundNotReadyError(BadInputError):
    """On a cluster this is a reason to wait, since the round may have been applied a moment ago."""


def load_setup(store: Store, resource: ProxyExperiment | TargetArm) -> Setup:
    spec, section = resource.spec, "proxy" if isinstance(resource, ProxyExperiment) else "target"
    digest = spec.setup
    if digest is None:
        record = store.load(record_path(str(spec.round)), RoundRecord) or RoundRecord()
        digest = record.proxy_setup if section == "proxy" else record.target_setup
    if digest is None:
        raise RoundNotReadyError(
            f"spec.round: the store {store.root} has no round named {spec.round} with a {section} model; run it first"
        )
    if (setup := store.load(setup_path(digest), Setup)) is None:
        raise BadInputError(f"spec.setup: the store {store.root} has no setup {digest}")
    if isinstance(spec, ArmSpec) and spec.seeds:
        return setup.with_feed(setup.feed.model_copy(update={"seeds": arm_seeds(setup.feed.seeds[0], spec.seeds)}))
    return setup


class Recorder:
    """Saves a round's setups and its record when they change."""

    def __init__(self, store: Store, round_name: str) -> None:
        self._store, self._path = store, record_path(round_name)
        self._setups: set[str] = set()
        self._record: RoundRecord | None = None

    def save(self, plan: Board) -> None:
        for setup in plan.setups:
            if setup.digest not in self._setups:
                self._store.save(setup_path(setup.digest), setup)
                self._setups.add(setup.digest)
        if plan.record is not None and plan.record != self._record:
            self._store.save(self._path, plan.record)
            self._record = plan.record
