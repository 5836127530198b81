"""The planner of each kind, as both executors call it."""

from mixclimb.api.resources import MixtureRound, ProxyExperiment, TargetArm
from mixclimb.plan.board import Board
from mixclimb.plan.data_arm import plan_data_arm
from mixclimb.plan.inputs import Resolved
from mixclimb.plan.round import plan_round
from mixclimb.plan.runs import plan_mixture
from mixclimb.plan.setup import Setup

Runnable = MixtureRound | ProxyExperiment | TargetArm


def plan_resource(board: Board, resource: Runnable, inputs: Resolved | Setup) -> None:
    """A resource that names a round is given that round's setup, and any other what it resolved itself."""
    if isinstance(inputs, Setup):
        assert not isinstance(resource, MixtureRound)
        board.outcome = plan_mixture(board, resource.kind, inputs, resource.spec.weights or {})
    elif isinstance(resource, MixtureRound):
        plan_round(board, resource.metadata.name, resource.spec, inputs)
    else:
        assert isinstance(resource, TargetArm)
        plan_data_arm(board, resource.spec, inputs)
