"""The steps that decide from scores: what to try, what to pick, and what has been shown."""

from dataclasses import asdict

import numpy as np

from mixclimb.api.run_findings import Verdict
from mixclimb.run.resolve.warm_start import history_as_csv
from mixclimb.run.runtime.search import restored
from mixclimb.run.runtime.workspace import Workspace
from mixclimb.search import compare
from mixclimb.steps.base import NoResults
from mixclimb.steps.search import RUNS_TABLE, Judge, Judged, Proposals, Propose, Select, Selected, Tabulate


def propose(step: Propose, workspace: Workspace) -> Proposals:
    search = restored(step.search)
    mixtures = search.ask(step.count).clip(0, 1)
    # A blend is on a scale of the search's own, and random has no model.
    comparable = step.search.runs and step.search.objective != "blend" and step.search.strategy != "random"
    return Proposals(mixtures=mixtures.tolist(), predicted=search.predict(mixtures).tolist() if comparable else [])


def select(step: Select, workspace: Workspace) -> Selected:
    choice = restored(step.search).select(step.ceiling, top=step.finalists)
    return Selected(finalists=np.clip(choice.finalists, 0, 1).tolist(), reason=choice.reason)


def judge(step: Judge, workspace: Workspace) -> Judged:
    return Judged(verdicts=[Verdict(**asdict(verdict)) for verdict in compare(dict(step.losses), step.baselines)])


def tabulate(step: Tabulate, workspace: Workspace) -> NoResults:
    workspace.output(RUNS_TABLE).write_bytes(history_as_csv(step.history).encode())
    return NoResults()
