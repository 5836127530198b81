"""Plans the scoring of a checkpoint. Bases, proxies and arms all come through here, so their scores compare."""

import hashlib
import json
from statistics import fmean

from mixclimb.api.controls import Stage
from mixclimb.api.run_findings import ExampleScores, Scores, TaskScore
from mixclimb.api.search import Objective
from mixclimb.api.training import Base, Compute
from mixclimb.errors import BadInputError
from mixclimb.evaluate.scores import Measurement, run_loss
from mixclimb.plan.backends import PROTOCOL_DIGITS, backend_of
from mixclimb.plan.plan import Plan, every
from mixclimb.plan.precision import need_in_precision
from mixclimb.plan.setup import Setup, TaskPart
from mixclimb.steps.base import Done, Order
from mixclimb.steps.refs import Artifact
from mixclimb.steps.train import EXAMPLE_SCORES, Measured


def plan_scores(plan: Plan, stage: Stage, setup: Setup, checkpoint: dict[str, Artifact]) -> Scores | None:
    """Plans a checkpoint's scores. The extra tasks are a step of their own, so adding one scores nothing else again."""
    steps = every(_measure(plan, stage, setup, checkpoint, tasks) for tasks in (setup.tasks, setup.extra) if tasks)
    if steps is None:
        return None
    measured, extra = steps[0].results.tasks, steps[1].results.tasks if setup.extra else []
    for task, measurement in zip(setup.tasks, measured, strict=True):
        if setup.objective == "loss" and measurement.loss is None:
            raise BadInputError(f"spec.search.objective is loss, but the backend gives none for {task.name}; use blend")
    file = steps[0].file(EXAMPLE_SCORES) if EXAMPLE_SCORES in steps[0].manifest.files else None
    return Scores(
        loss=run_loss(setup.objective, measured, setup.scales),
        tasks=task_scores(setup.tasks, measured),
        extra=task_scores(setup.extra, extra),
        examples=ExampleScores(uri=plan.uri(file.path), sha256=file.sha256) if file else None,
    )


def scoring_to_carry(plan: Plan, stage: Stage, setup: Setup) -> list[Order]:
    """Lists the scoring steps, as yet without a checkpoint, that a run's Job is to go on to instead of ending.

    A proxy run takes them all, since the search waits for it. An arm's run does so only if no device would be idle.
    """
    empty = Plan(lambda step: None, plan.store_root, editions=plan.editions)
    plan_scores(empty, stage, setup, checkpoint={})
    devices = setup.compute.devices
    works = [work for work in empty.wanted.values() if stage == "search" or work.compute.devices == devices]
    return [Order.of(work.step, work.devices) for work in works] if setup.compute.nodes == 1 else []


def plan_anchor(plan: Plan, field: str, base: Base, setup: Setup) -> Scores | None:
    """Scores the untouched base. With one for each seed, the loss is their mean and the tasks are the first one's."""
    scores = every(plan_scores(plan, "bases", setup, files.checkpoint) for files in setup.bases)
    if scores is None:
        return None
    loss = fmean(each.loss for each in scores)
    if base.expected_loss is not None and abs(loss - base.expected_loss) > base.tolerance:
        raise BadInputError(
            f"{field}.base.expectedLoss is {base.expected_loss}, but the untouched base has {loss:.6f}; "
            "its checkpoint, the tasks or the evaluator is not what you expect"
        )
    return scores[0].model_copy(update={"loss": loss})


def scorer_of(task: TaskPart, objective: Objective) -> str:
    """Names the scorer's version in a protocol, if it changes the score that the objective uses."""
    only_accuracy_differs = task.scoring == 2 and objective == "loss"
    return "" if task.scoring is None or only_accuracy_differs else f".{task.scoring}"


def scoring_protocol(setup: Setup) -> str:
    """Returns a digest of how a setup's runs are scored. Losses compare only if their digests are equal."""
    tasks = [(task.examples.sha256 + scorer_of(task, setup.objective), task.scale.weight) for task in setup.tasks]
    evaluator = backend_of(setup.backend).evaluator_protocol(setup.limit)
    parts = [tasks, setup.objective, setup.feed.schedule.context, evaluator]
    if setup.precisions:
        parts += [setup.precisions.training, setup.precisions.scoring]
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:PROTOCOL_DIGITS]


def task_scores(tasks: list[TaskPart], measurements: list[Measurement]) -> list[TaskScore]:
    scores = []
    for task, measured in zip(tasks, measurements, strict=True):
        centred = None if measured.accuracy is None else task.scale.centred(measured.accuracy)
        scores.append(TaskScore(name=task.name, loss=measured.loss, accuracy=measured.accuracy, centred=centred))
    return scores


def _measure(
    plan: Plan, stage: Stage, setup: Setup, checkpoint: dict[str, Artifact], tasks: list[TaskPart]
) -> Done[Measured] | None:
    backend = backend_of(setup.backend)
    compute = Compute(profile=setup.compute.profile, devices=backend.scoring_devices(setup.compute.devices))
    return need_in_precision(plan, backend.scoring_step(setup, checkpoint, tasks), stage, compute, setup.precisions)
