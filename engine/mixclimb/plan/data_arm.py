"""Plans a TargetArm on a data set of its own, as a round with one cluster and no search."""

from mixclimb.api.parts import in_the_words_of
from mixclimb.api.resources import ArmSpec
from mixclimb.plan.board import Board
from mixclimb.plan.inventory import plan_census
from mixclimb.plan.reading import plan_reading
from mixclimb.plan.runs import plan_mixture
from mixclimb.plan.setups import Trainee
from mixclimb.plan.supply import supply_limits
from mixclimb.steps.refs import ungrouped
from mixclimb.steps.resolve import Resolved

_DATA = "data"


def plan_data_arm(board: Board, arm: ArmSpec, inputs: Resolved) -> None:
    spec = arm.as_round()
    with in_the_words_of(arm):
        if (material := plan_reading(board, spec, inputs)) is None:
            return
        if (trainee := Trainee.plan(board, spec, "target", inputs, material)) is None:
            return
        data = plan_census(board, ungrouped(material.pool.corpus), [_DATA], trainee.footing.tokenizer, spec.seed)
        if data is None:
            return
        supply_limits(feed := trainee.feed(data.stock), "spec.target.tokens")
        if (ready := trainee.plan_setup(board, feed)) is None:
            return
        if outcome := plan_mixture(board, "TargetArm", ready[0], {_DATA: 1.0}):
            about = {"base": ready[1], "data": material.pool.account, "tasks": material.task_sizes}
            board.outcome = outcome.model_copy(update=about)
