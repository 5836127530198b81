"""Brings a search back from what a step says of it."""

import numpy as np

from mixclimb.api.search import Objective
from mixclimb.arrays import Floats
from mixclimb.search import Search
from mixclimb.search.objectives import task_losses
from mixclimb.steps.search import Observation, SearchState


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
        sources=state.sources,
    )
    # A blend is relative to the runs given, so those of all pools are blended together.
    by_pool = [state.runs, *(pool.runs for pool in state.earlier)]
    if runs := [run for each in by_pool for run in each]:
        losses = np.hstack([_losses(state, runs, each) for each in objectives])
        today, *earlier = np.split(losses, np.cumsum([len(each) for each in by_pool[:-1]], dtype=int))
        search.tell([run.weights for run in state.runs], today)
        for pool, its_losses in zip(state.earlier, earlier, strict=True):
            search.tell_earlier([run.weights for run in pool.runs], its_losses, pool.clusters, pool.changed)
    if state.failed:
        search.tell(state.failed, np.full((len(state.failed), len(weights)), np.nan))
    return search


def restored_for_reports(state: SearchState) -> Search:
    """Restores a search in the unit that reports give. A blend only ranks runs, so they give accuracy."""
    return restored(state.model_copy(update={"objective": "accuracy"}) if state.objective == "blend" else state)


def _losses(state: SearchState, runs: list[Observation], objective: Objective) -> Floats:
    return task_losses(
        objective,
        np.array([[task.loss for task in run.tasks] for run in runs], dtype=float),
        np.array([[task.accuracy for task in run.tasks] for run in runs], dtype=float),
        np.array([task.chance for task in state.tasks]),
        np.array([task.examples for task in state.tasks]),
    )
