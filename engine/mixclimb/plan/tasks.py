"""Plans the reading of the tasks, and their split between the search and the verdicts."""

from dataclasses import dataclass

from mixclimb.api.corpus_findings import TaskSize
from mixclimb.api.evaluation import Task
from mixclimb.api.resources import RoundSpec
from mixclimb.corpus.reading import Reading
from mixclimb.errors import BadInputError
from mixclimb.evaluate.scores import TaskScale
from mixclimb.plan.board import Board, every
from mixclimb.plan.setup import TaskPart
from mixclimb.steps.refs import Artifact
from mixclimb.steps.resolve import Resolved
from mixclimb.steps.tasks import BARE_EXAMPLES, Split, examples_file


@dataclass(frozen=True)
class SplitTask:
    parts: list[TaskPart]
    size: TaskSize
    examples: list[Artifact]
    """All that training data must not overlap with."""


def plan_tasks(board: Board, spec: RoundSpec, inputs: Resolved) -> list[SplitTask] | None:
    if spec.evaluation is None:
        return []
    scored, reported = spec.evaluation.scored, spec.evaluation.reported
    if spec.clustering is None:
        # An arm by itself has no search to keep examples from.
        scored = {field: task.model_copy(update={"use": "verdict"}) for field, task in scored.items()}
    return every(
        _plan_task(board, spec, inputs, field, task, field in reported) for field, task in (scored | reported).items()
    )


def _plan_task(
    board: Board, spec: RoundSpec, inputs: Resolved, field: str, task: Task, extra: bool
) -> SplitTask | None:
    assert spec.evaluation is not None
    step = Split(
        files=inputs.tasks[task.name],
        type=task.type,
        reading=Reading(text_column=task.text_column, skip_damaged=task.skip_damaged),
        use=task.use,
        limit=spec.evaluation.limit,
        shots=task.shots,
        stop=task.stop if task.type == "generate" else [],
        max_new_tokens=task.max_new_tokens if task.type == "generate" or task.harness else 0,
        harness=(task.harness, str(inputs.harness)) if task.harness else None,
        looked=inputs.looked if task.harness and task.uri else None,
    )
    if (done := board.need(step, "read")) is None:
        return None
    counts, parts = done.results, []
    for part, examples in counts.examples.items():
        if task.serves(part):
            if not examples:
                raise BadInputError(f"{field}: {task.name} has too few examples to leave a {part} part")
            scale = TaskScale(weight=task.weight, examples=examples, chance=counts.chance[part])
            file, scoring = done.file(examples_file(part)), counts.scoring.get(part)
            parts.append(TaskPart(name=task.name, part=part, examples=file, scale=scale, scoring=scoring))
    if spec.objective != "loss" and not extra and not counts.has_accuracy:
        raise BadInputError(f"{field}: the objective is {spec.objective}, but {task.name} has no accuracy")
    size = TaskSize(
        name=task.name,
        weight=task.weight,
        search=counts.examples["search"],
        verdict=counts.examples["verdict"],
        left_out=counts.left_out,
        leaked=0,
        extra=extra,
    )
    bare = [done.file(BARE_EXAMPLES)] if BARE_EXAMPLES in done.manifest.files else []
    return SplitTask(parts, size, [part.examples for part in parts] + bare)
