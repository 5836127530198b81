"""Reads the arms' scores, down to each example's, for the verdicts."""

import numpy as np
import pyarrow.parquet as pq

from mixclimb.arrays import Floats
from mixclimb.evaluate.scores import task_loss
from mixclimb.run.runtime.workspace import Workspace
from mixclimb.search.intervals import ArmLosses, TaskLosses, pulls_of
from mixclimb.steps.refs import Artifact
from mixclimb.steps.search import Judge


def arm_losses(step: Judge, workspace: Workspace) -> ArmLosses:
    runs = {(arm, seed): run for arm, (_, runs) in enumerate(step.arms) for seed, run in enumerate(runs)}
    pulls = {place: _pulls(step, run.examples, workspace) for place, run in runs.items() if run.examples}
    shape, tasks = (len(step.arms), max(len(runs) for _, runs in step.arms)), []
    for at, (_, scale) in enumerate(step.tasks):
        table = np.full(shape, np.nan)
        for place, run in runs.items():
            table[place] = task_loss(step.objective, run.tasks[at], scale)
        if not pulls:
            tasks.append(TaskLosses(table, scale.examples, chance=None if step.objective == "loss" else scale.chance))
            continue
        by_example = np.zeros((*shape, len(pulls[0, 0][at])))
        for place, by_task in pulls.items():
            by_example[place] = by_task[at]
        tasks.append(TaskLosses(table, by_example.shape[2], by_example))
    return ArmLosses(tasks, [scale.weight for _, scale in step.tasks])


def _pulls(step: Judge, file: Artifact, workspace: Workspace) -> list[Floats]:
    """Returns for each task how far each of its examples pulls one run's loss."""
    with workspace.borrow(file) as opened:
        table = pq.read_table(opened, columns=["task", "bits", "bytes", "correct"])
    task, bits, sizes, correct = (np.array(column.to_pylist(), dtype=float) for column in table.columns)
    if step.objective == "loss":
        return [pulls_of(bits[task == at], sizes[task == at]) for at in range(len(step.tasks))]
    marks = (correct[(task == at) & ~np.isnan(correct)] for at in range(len(step.tasks)))
    scales = (scale for _, scale in step.tasks)
    return [pulls_of(-each / (1 - scale.chance), np.ones_like(each)) for each, scale in zip(marks, scales, strict=True)]
