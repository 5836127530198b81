"""Makes a resource ready for the local executor."""

from collections.abc import Callable
from pathlib import Path

from mixclimb.api.resources import ArmSpec, Resource, RoundSpec, TranslationShard, whole_spec
from mixclimb.api.support import refuse_unsupported
from mixclimb.errors import RunError
from mixclimb.plan.board import Board
from mixclimb.plan.records import Recorder, load_setup
from mixclimb.plan.resources import plan_resource
from mixclimb.run.resolve import resolve
from mixclimb.run.worker import accelerators_here
from mixclimb.store.store import Store


def planner_of(resource: Resource, store: Store, folder: Path) -> Callable[[Board], None]:
    """Checks the resource's inputs, and only then the store, so that bad input leaves no trace in it."""
    refuse_unsupported(resource)
    assert not isinstance(resource, TranslationShard)
    spec = whole_spec(resource)
    inputs = resolve(spec, store, folder) if spec else load_setup(store, resource)
    store.check()
    recorder = Recorder(store, resource)

    def plan(board: Board) -> None:
        plan_resource(board, resource, inputs)
        recorder.save(board, inputs)
        if spec and any(work.stage not in ("read", "export", "report") for work in board.wanted.values()):
            _refuse_too_few_devices(spec)

    return plan


def _refuse_too_few_devices(spec: RoundSpec | ArmSpec) -> None:
    """The target's would otherwise be missed only after the whole search."""
    sections = (
        {"spec": spec} if isinstance(spec, ArmSpec) else {f"spec.{name}": each for name, each in spec.models.items()}
    )
    for field, section in sections.items():
        if (wanted := section.compute and section.compute.devices) and wanted > accelerators_here():
            raise RunError(
                f"{field}.compute.devices is {wanted}, but this machine shows {accelerators_here()}; "
                "check the driver and this user's permissions on the device nodes, or run mixclimb doctor"
            )
