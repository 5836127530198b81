"""Makes a resource ready for the local executor."""

from collections.abc import Callable
from pathlib import Path

from mixclimb.api.resources import MixtureRound, Resource, TranslationShard
from mixclimb.api.support import refuse_unsupported
from mixclimb.plan.board import Board
from mixclimb.plan.inputs import Resolved
from mixclimb.plan.records import Recorder, load_setup
from mixclimb.plan.round import plan_round
from mixclimb.plan.runs import plan_mixture
from mixclimb.plan.setup import Setup
from mixclimb.run.resolve import resolve
from mixclimb.store.store import Store


def planner_of(resource: Resource, store: Store, folder: Path) -> Callable[[Board], None]:
    """Checks the resource's inputs, and only then the store, so that bad input leaves no trace in it."""
    refuse_unsupported(resource)
    assert not isinstance(resource, TranslationShard)
    inputs = (
        resolve(resource.spec, store, folder) if isinstance(resource, MixtureRound) else load_setup(store, resource)
    )
    store.check()
    recorder = Recorder(store, resource)

    def plan(board: Board) -> None:
        if isinstance(resource, MixtureRound):
            assert isinstance(inputs, Resolved)
            plan_round(board, resource.metadata.name, resource.spec, inputs)
            recorder.save(board)
        else:
            assert isinstance(inputs, Setup)
            board.outcome = plan_mixture(board, resource.kind, inputs, resource.spec.weights or {})
            recorder.save(board, inputs)

    return plan
