"""The planner of each kind, as both executors call it."""

from mixclimb.api.resources import MixtureRound, Resource, TargetArm, TranslationShard
from mixclimb.plan.data_arm import plan_data_arm
from mixclimb.plan.delivery import refuse_to_work_for_a_full_folder
from mixclimb.plan.plan import Plan
from mixclimb.plan.round import plan_round
from mixclimb.plan.setup import Setup, ShardSetup
from mixclimb.plan.train import plan_mixture
from mixclimb.plan.translate import plan_pinned_shard, plan_shard
from mixclimb.steps.resolve import Resolved


def plan_resource(plan: Plan, resource: Resource, inputs: Resolved | Setup | ShardSetup) -> None:
    """Plans a resource of any kind. One that names a round is given a setup of that round's as its inputs."""
    if isinstance(inputs, ShardSetup):
        plan_pinned_shard(plan, inputs)
    elif isinstance(inputs, Setup):
        assert not isinstance(resource, MixtureRound | TranslationShard)
        own = plan.editions
        plan.editions = {stage: own.get(stage, 0) + inputs.editions.get(stage, 0) for stage in own | inputs.editions}
        plan.outcome = plan_mixture(plan, resource.kind, inputs, resource.spec.weights or {})
    elif isinstance(resource, MixtureRound):
        plan_round(plan, resource.metadata.name, resource.spec, inputs)
    elif isinstance(resource, TranslationShard):
        plan_shard(plan, resource.spec, inputs)
    else:
        assert isinstance(resource, TargetArm)
        plan_data_arm(plan, resource.spec, inputs)
    if isinstance(inputs, Resolved):
        refuse_to_work_for_a_full_folder(plan, resource.metadata.name, inputs)
