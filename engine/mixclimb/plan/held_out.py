"""Plans the scoring of arms on the pool's held-out documents, which shows what a focus on the tasks has cost."""

from statistics import fmean

from mixclimb.evaluate.scores import TaskScale
from mixclimb.plan.plan import Child, Plan
from mixclimb.plan.samples import need_with_sample
from mixclimb.plan.setup import GroupSupply, Setup, TaskPart
from mixclimb.plan.train import plan_mixture
from mixclimb.steps.focus import HELD_OUT, Withhold
from mixclimb.steps.refs import shard_file


def plan_held_out_losses(
    plan: Plan, clusters: GroupSupply, seed: int, arms: list[Child]
) -> dict[str, dict[str, float]] | None:
    """Returns each arm's bits per byte on each cluster that has held-out documents. The arms have finished training."""
    step = Withhold(clusters=clusters.grouping, seed=seed)
    if (done := need_with_sample(plan, step, "report", step.clusters, step.sampling)) is None:
        return None
    parts = [
        TaskPart(
            name=name,
            part="verdict",
            examples=done.file(shard_file(number, HELD_OUT)),
            scale=TaskScale(weight=1, examples=count, chance=0),
        )
        for number, (name, count) in enumerate(zip(clusters.names, done.results.examples, strict=True))
        if count
    ]
    if not parts:
        return {}
    losses = {}
    for arm in arms:
        assert isinstance(arm.setup, Setup)
        if outcome := plan_mixture(plan, arm.kind, arm.setup.with_extra(parts), arm.spec["weights"]):
            by_run = [[score.loss or 0 for score in run.extra] for run in outcome.runs]
            losses[arm.role] = {part.name: fmean(each) for part, *each in zip(parts, *by_run, strict=True)}
    return losses if len(losses) == len(arms) else None
