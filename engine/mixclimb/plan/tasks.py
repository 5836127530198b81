"""Plans the reading of the tasks, their split between the search and the verdicts, and the search for overlaps."""

from dataclasses import dataclass, replace

from mixclimb.api.corpus_findings import TaskSize
from mixclimb.api.evaluation import Evaluation, Task
from mixclimb.api.search import Objective
from mixclimb.corpus.reading import Reading
from mixclimb.errors import BadInputError
from mixclimb.evaluate.scores import TaskScale
from mixclimb.plan.plan import Plan, every
from mixclimb.plan.read import ScannedCorpus, copies_of
from mixclimb.plan.setup import TaskPart
from mixclimb.steps.refs import Artifact, NanochatRef
from mixclimb.steps.resolve import Resolved
from mixclimb.steps.tasks import BARE_EXAMPLES, Screen, Split, examples_file


@dataclass(frozen=True)
class SplitTask:
    parts: list[TaskPart]
    size: TaskSize
    examples: list[Artifact]
    """All that training data must not overlap with."""


def plan_tasks(
    plan: Plan, evaluation: Evaluation, objective: Objective, inputs: Resolved, *, searches: bool
) -> list[SplitTask] | None:
    """Plans the split of every task. Without a search to keep examples from, all of them serve the verdicts."""
    scored, reported = evaluation.scored, evaluation.reported
    if not searches:
        scored = {field: task.model_copy(update={"use": "verdict"}) for field, task in scored.items()}
    tasks = scored | reported
    return every(_plan_task(plan, evaluation, objective, inputs, field, task) for field, task in tasks.items())


def _plan_task(
    plan: Plan, evaluation: Evaluation, objective: Objective, inputs: Resolved, field: str, task: Task
) -> SplitTask | None:
    extra, member = field in evaluation.reported, evaluation.members.get(task.name)
    drops_examples = bool(evaluation.limit or (task.shots and not task.harness))
    by_nanochat = any(isinstance(model.backend, NanochatRef) for model in inputs.models.values())
    step = Split(
        files=inputs.tasks[task.name],
        type=task.type,
        reading=Reading(text_column=task.text_column, skip_damaged=task.skip_damaged),
        use=task.use,
        limit=evaluation.limit,
        shots=task.shots,
        stop=task.stop if task.type == "generate" else [],
        max_new_tokens=task.max_new_tokens if task.type == "generate" or task.harness else 0,
        harness=(task.harness, str(inputs.harness)) if task.harness else None,
        looked=inputs.looked if task.harness and task.uri else None,
        harness_changes=member.changes if member and task.harness else None,
        screens_all=by_nanochat and drops_examples,
    )
    if (done := plan.need(step, "read")) is None:
        return None
    counts, parts = done.results, []
    for part, examples in counts.examples.items():
        if task.serves(part):
            if not examples:
                raise BadInputError(f"{field}: {task.name} has too few examples to leave a {part} part")
            scale = TaskScale(weight=task.weight, examples=examples, chance=counts.chance[part])
            file, scoring = done.file(examples_file(part)), counts.scoring.get(part)
            parts.append(TaskPart(name=task.name, part=part, examples=file, scale=scale, scoring=scoring))
    if objective != "loss" and not extra and not counts.has_accuracy:
        raise BadInputError(f"{field}: the objective is {objective}, but {task.name} has no accuracy")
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


def plan_screens(plan: Plan, scanned: ScannedCorpus, tasks: list[list[Artifact]], words: int) -> ScannedCorpus | None:
    """Plans the search for a corpus's documents that overlap with the tasks."""
    steps = []
    for bundle in scanned.shard_bundles:
        shards = [each.indexed.shard for each in bundle]
        steps.append(Screen(shards=shards, reading=scanned.reading, tasks=tasks, words=words, copies=copies_of(bundle)))
    screens = every(plan.need(step, "read", scanned.corpus.compute) for step in steps)
    return None if screens is None else replace(scanned, screens=screens)
