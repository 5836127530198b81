"""The steps that decide from scores: what to try, what to pick, and what has been shown."""

from dataclasses import asdict

import numpy as np

from mixclimb.api.outcome import Verdict
from mixclimb.plan.model_steps import Judge, Judged, Proposals, Propose, SearchState, Select, Selected
from mixclimb.run.workspace import Workspace
from mixclimb.search import Search, compare
from mixclimb.search.objectives import task_losses


def propose(step: Propose, workspace: Workspace) -> Proposals:
    return Proposals(mixtures=_restore(step.search).ask(step.count).clip(0, 1).tolist())


def select(step: Select, workspace: Workspace) -> Selected:
    choice = _restore(step.search).select(step.ceiling, top=step.finalists)
    return Selected(finalists=np.clip(choice.finalists, 0, 1).tolist(), reason=choice.reason)


def judge(step: Judge, workspace: Workspace) -> Judged:
    return Judged(verdicts=[Verdict(**asdict(verdict)) for verdict in compare(dict(step.losses), step.baselines)])


def _restore(state: SearchState) -> Search:
    search = Search(
        state.shares,
        strategy=state.strategy,
        seed=state.seed,
        floor=state.floor,
        ceiling=state.ceiling,
        task_weights=[task.weight for task in state.tasks],
        start=state.start,
    )
    if state.runs:
        losses = task_losses(
            state.objective,
            np.array([[task.loss for task in run.tasks] for run in state.runs], dtype=float),
            np.array([[task.accuracy for task in run.tasks] for run in state.runs], dtype=float),
            np.array([task.chance for task in state.tasks]),
            np.array([task.examples for task in state.tasks]),
        )
        search.tell([run.weights for run in state.runs], losses)
    return search
