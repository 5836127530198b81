"""Brings a search back from what a step says of it."""

import numpy as np

from mixclimb.api.search import Objective
from mixclimb.arrays import Floats
from mixclimb.search import Search
from mixclimb.search.objectives import task_losses
from mixclimb.steps.search import SearchState


def restored(state: SearchState) -> Search:
    objectives, weights, guards = [state.objective], [task.weight for task in state.tasks], state.guards
    if guards and state.objective == "blend":
        # A blend has no unit, so the guards are on further columns, of accuracy.
        objectives.append("accuracy")
        weights, guards = [*weights, *(0.0 for _ in weights)], [*(None for _ in guards), *guards]
    search = Search(
        state.shares,
        strategy=state.strategy,
        seed=state.seed,
        floor=state.floor,
        ceiling=state.ceiling,
        task_weights=weights,
        start=state.start,
        guards=guards,
        natural=state.natural,
        passes=state.passes,
    )
    if state.runs:
        search.tell([run.weights for run in state.runs], np.hstack([_losses(state, each) for each in objectives]))
    if state.failed:
        search.tell(state.failed, np.full((len(state.failed), len(weights)), np.nan))
    return search


def restored_for_reports(state: SearchState) -> Search:
    """Restores a search in the unit that reports give. A blend only ranks runs, so they give accuracy."""
    return restored(state.model_copy(update={"objective": "accuracy"}) if state.objective == "blend" else state)


def _losses(state: SearchState, objective: Objective) -> Floats:
    return task_losses(
        objective,
        np.array([[task.loss for task in run.tasks] for run in state.runs], dtype=float),
        np.array([[task.accuracy for task in run.tasks] for run in state.runs], dtype=float),
        np.array([task.chance for task in state.tasks]),
        np.array([task.examples for task in state.tasks]),
    )
