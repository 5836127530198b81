"""Makes a resource ready for the local executor."""

from collections.abc import Callable
from pathlib import Path

from mixclimb.api.resources import MixtureRound, ProxyExperiment, Resource, TargetArm
from mixclimb.api.support import refuse_unsupported
from mixclimb.plan.board import Board
from mixclimb.plan.records import Recorder, load_setup
from mixclimb.plan.round import plan_round
from mixclimb.plan.runs import plan_mixture
from mixclimb.run.resolve import resolve
from mixclimb.store.store import Store


def planner_of(resource: Resource, store: Store, folder: Path) -> Callable[[Board], None]:
    """Checks the resource's inputs. It writes nothing, so bad input leaves no trace in the store."""
    refuse_unsupported(resource)
    if isinstance(resource, MixtureRound):
        return _round_planner(resource, store, folder)
    assert isinstance(resource, ProxyExperiment | TargetArm)
    setup = load_setup(store, resource)

    def plan(board: Board) -> None:
        board.outcome = plan_mixture(board, resource.kind, setup, resource.spec.weights or {})

    return plan


def _round_planner(resource: MixtureRound, store: Store, folder: Path) -> Callable[[Board], None]:
    inputs, recorder = resolve(resource.spec, store, folder), Recorder(store, resource.metadata.name)

    def plan(board: Board) -> None:
        plan_round(board, resource.metadata.name, resource.spec, inputs)
        recorder.save(board)

    return plan
