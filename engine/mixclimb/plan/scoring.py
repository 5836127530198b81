"""Plans the scoring of a checkpoint. Bases, proxies and arms all come through here, so their scores compare."""

import hashlib
import json
from statistics import fmean

from mixclimb.api.controls import Stage
from mixclimb.api.run_findings import Scores, TaskScore
from mixclimb.api.training import Base
from mixclimb.errors import BadInputError
from mixclimb.evaluate.scores import Measurement, run_loss
from mixclimb.plan.board import Board, every
from mixclimb.plan.setup import Setup, TaskPart
from mixclimb.steps.external import Benchmark
from mixclimb.steps.keys import key_of
from mixclimb.steps.refs import Artifact, CommandRef, NanochatRef
from mixclimb.steps.train import Evaluate

_DIGITS = 12


def plan_scores(board: Board, stage: Stage, setup: Setup, checkpoint: dict[str, Artifact]) -> Scores | None:
    """The extra tasks are a step of their own, so that adding one scores nothing else again."""
    measured = every(_measure(board, stage, setup, checkpoint, tasks) for tasks in (setup.tasks, setup.extra))
    if measured is None:
        return None
    if setup.objective == "loss" and (
        lacking := [t.name for t, m in zip(setup.tasks, measured[0], strict=True) if m.loss is None]
    ):
        raise BadInputError(f"spec.search.objective is loss, but the backend gives none for {lacking[0]}; use blend")
    loss = run_loss(setup.objective, measured[0], setup.scales)
    return Scores(loss=loss, tasks=task_scores(setup.tasks, measured[0]), extra=task_scores(setup.extra, measured[1]))


def plan_anchor(board: Board, section: str, base: Base, setup: Setup) -> Scores | None:
    """The untouched base. Of several, one for each seed, the loss is their mean and the tasks are the first one's."""
    scores = every(plan_scores(board, "bases", setup, files.checkpoint) for files in setup.bases)
    if scores is None:
        return None
    loss = fmean(each.loss for each in scores)
    if base.expected_loss is not None and abs(loss - base.expected_loss) > base.tolerance:
        raise BadInputError(
            f"spec.{section}.base.expectedLoss is {base.expected_loss}, but the untouched base has {loss:.6f}; "
            "its checkpoint, the tasks or the evaluator is not what you expect"
        )
    return scores[0].model_copy(update={"loss": loss})


def evaluator_of(backend: NanochatRef | CommandRef | None, limit: int | None) -> str:
    if isinstance(backend, NanochatRef):
        return f"nanochat {backend.commit[:12]} {key_of(backend, limit)[:_DIGITS]}"
    return f"evaluator {Evaluate.version}"


def scoring_protocol(setup: Setup) -> str:
    tasks = [(task.examples.sha256, task.scale.weight) for task in setup.tasks]
    parts = tasks, setup.objective, setup.feed.schedule.context, evaluator_of(setup.backend, setup.limit)
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:_DIGITS]


def task_scores(tasks: list[TaskPart], measurements: list[Measurement]) -> list[TaskScore]:
    return [
        TaskScore(
            name=task.name,
            loss=measured.loss,
            accuracy=measured.accuracy,
            centred=None if measured.accuracy is None else task.scale.centred(measured.accuracy),
        )
        for task, measured in zip(tasks, measurements, strict=True)
    ]


def _measure(
    board: Board, stage: Stage, setup: Setup, checkpoint: dict[str, Artifact], tasks: list[TaskPart]
) -> list[Measurement] | None:
    if not tasks:
        return []
    if isinstance(setup.backend, NanochatRef):
        compute, names = setup.compute.model_copy(update={"nodes": 1}), [task.name for task in tasks]
        benchmark = Benchmark(
            backend=setup.backend, checkpoint=checkpoint, tasks=names, limit=setup.limit, compute=compute
        )
        done = board.need(benchmark, stage, compute)
    else:
        compute = setup.compute.model_copy(update={"nodes": 1, "devices": setup.compute.devices and 1})
        evaluate = Evaluate(
            checkpoint=checkpoint,
            tokenizer=setup.feed.tokenizer,
            opens_prompts=setup.opens_prompts,
            examples=[task.examples for task in tasks],
            context=setup.feed.schedule.context,
            accelerator=bool(compute.devices),
        )
        done = board.need(evaluate, stage, compute)
    return done.results.tasks if done else None
