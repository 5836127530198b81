"""Makes a resource ready for the local executor."""

from collections.abc import Callable
from pathlib import Path

from mixclimb.api.resources import Resource, TranslationShard, whole_spec
from mixclimb.api.support import refuse_unsupported
from mixclimb.plan.board import Board
from mixclimb.plan.records import Recorder, load_setup
from mixclimb.plan.resources import plan_resource
from mixclimb.plan.setup import Setup
from mixclimb.run.resolve import resolve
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
        recorder.save(board, inputs if isinstance(inputs, Setup) else None)

    return plan
