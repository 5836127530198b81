"""Makes a resource ready for the local executor."""

from collections.abc import Hashable, Mapping
from pathlib import Path
from typing import Any

from mixclimb.api.controls import Redoable, raised
from mixclimb.api.parts import WholeSpec, models_of, whole_spec
from mixclimb.api.resources import MixtureRound, Resource
from mixclimb.driver.records import Recorder, editions_of
from mixclimb.errors import BadInputError, RunError
from mixclimb.plan.board import Board
from mixclimb.plan.resources import plan_resource
from mixclimb.plan.setup import EditionsRecord, editions_path
from mixclimb.run.resolve.inputs import inputs_of
from mixclimb.run.worker import accelerators_here
from mixclimb.store.records import Charge
from mixclimb.store.store import Manifests, Store


class LocalPlanner:
    def __init__(self, resource: Resource, store: Store, folder: Path, redo: list[Redoable] | None = None) -> None:
        """Checks the resource's inputs, and only then the store, so that bad input leaves no trace in it."""
        if resource.spec.suspend:
            raise BadInputError("spec.suspend is true, so nothing may run")
        self._resource, self._spec, name = resource, whole_spec(resource), resource.metadata.name
        self._inputs = inputs_of(resource, store, folder)
        store.check()
        if redo:
            before = store.load(path := editions_path(resource.kind, name), EditionsRecord) or EditionsRecord()
            store.save(path, EditionsRecord(editions=raised(before.editions, redo)))
        self.store, self.manifests, self._account = store, Manifests(store), f"{resource.kind}/{name}"
        self.charges, self._editions = store.charges(self._account), editions_of(store, resource)
        self._recorder = Recorder(store, resource, seconds_between_reports=0, charges=lambda: self.charges)
        self._memo: dict[Hashable, tuple[Board, Any]] = {}
        budget = resource.spec.budget if isinstance(resource, MixtureRound) else None
        self.device_hours = budget.device_hours if budget else None

    def charge(self, charge: Charge) -> None:
        self.store.charge(self._account, charge)
        self.charges.append(charge._replace(seconds=round(charge.seconds, 3)))

    def report_problem(self, problem: str) -> None:
        if self._recorder.publisher:
            self._recorder.publisher.publish_problem(problem)

    def plan(self, failures: Mapping[str, str] | None = None) -> Board:
        failures = self._recorder.abandoned | dict(failures or {})
        board = Board(self.manifests.get, self.store.root, failures, self._memo, self._editions)
        plan_resource(board, self._resource, self._inputs)
        self._recorder.save(board, self._inputs)
        if self._spec and any(
            work.stage in ("cluster", "decks", "bases", "search", "arms") for work in board.wanted.values()
        ):
            _refuse_too_few_devices(self._spec)
        return board


def _refuse_too_few_devices(spec: WholeSpec) -> None:
    """The target's would otherwise be missed only after the whole search."""
    for field, model in models_of(spec).items():
        if (wanted := model.compute.devices) and wanted > accelerators_here():
            raise RunError(
                f"{field}.compute.devices is {wanted}, but this machine shows {accelerators_here()}; "
                "check the driver and this user's permissions on the device nodes, or run mixclimb doctor"
            )
