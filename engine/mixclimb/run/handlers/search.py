"""The steps that decide from scores: what to try, what to pick, and what has been shown."""

from dataclasses import asdict

import numpy as np
from numpy.typing import ArrayLike

from mixclimb.api.run_findings import GuardVerdict, Outlook, Shift, TradeOff, Verdict
from mixclimb.run.resolve.warm_start import history_as_csv
from mixclimb.run.runtime.arm_losses import arm_losses
from mixclimb.run.runtime.search import restored, restored_for_reports
from mixclimb.run.runtime.workspace import Workspace
from mixclimb.search.verdicts import Contest, Guard
from mixclimb.steps.base import NoResults
from mixclimb.steps.search import RUNS_TABLE, Explain, Judge, Judged, Proposals, Propose, Select, Selected, Tabulate

_TRADE_OFF_POINTS = 5
_NO_GUARD = 1e9


def propose(step: Propose, workspace: Workspace) -> Proposals:
    search = restored(step.search)
    mixtures = search.ask(step.count).clip(0, 1)
    # A blend is on a scale of the search's own, and random has no model.
    comparable = step.search.runs and step.search.objective != "blend" and step.search.strategy != "random"
    return Proposals(mixtures=mixtures.tolist(), predicted=search.predict(mixtures).tolist() if comparable else [])


def select(step: Select, workspace: Workspace) -> Selected:
    choice = restored(step.search).select(step.ceiling, top=step.finalists)
    selected = Selected(finalists=np.clip(choice.finalists, 0, 1).tolist(), reason=choice.reason)
    if (found := restored_for_reports(step.search).shift()) is None:
        return selected
    before, after = found.before.tolist(), found.after.tolist()
    shift = Shift(before=before, after=after, exact=found.exact, deviation=found.deviation)
    return selected.model_copy(update={"rerun_pool": found.pool, "shift": shift})


def explain(step: Explain, workspace: Workspace) -> Outlook:
    state, search = step.search, restored_for_reports(step.search)

    def gains(mixtures: ArrayLike, task: int) -> list[tuple[float, float]]:
        tasks, objective = search.predict_tasks(mixtures, against=state.natural)
        return list(zip(tasks.mean[:, task].tolist(), objective.mean.tolist(), strict=True))

    trade_offs = []
    for task, guard in enumerate(state.guards or []):
        if guard is not None:
            unguarded = search.trade_off(task, [_NO_GUARD])
            loosest = -search.predict_tasks(unguarded, against=state.natural).tasks.low[0, task]
            guards = sorted({guard / 2, guard, *np.linspace(0, max(loosest, 0), _TRADE_OFF_POINTS)[:-1].tolist()})
            curve = gains(np.vstack([search.trade_off(task, guards), unguarded]), task)
            (chosen,) = gains(step.weights, task)
            trade_offs.append(TradeOff(task=step.tasks[task], guard=guard, gains=curve, chosen=chosen))
    return Outlook(
        ranges=dict(zip(step.clusters, search.ranges(step.weights), strict=True)),
        more_runs=step.more_runs,
        expected_gain=search.expected_gain(step.more_runs),
        trade_offs=trade_offs,
    )


def judge(step: Judge, workspace: Workspace) -> Judged:
    names, tasks = [name for name, _ in step.arms], [name for name, _ in step.tasks]
    guards = [Guard(tasks.index(task), names.index("natural"), allowed) for task, allowed in step.guards.items()]
    contest = Contest(names, len(names) - len(step.baselines), arm_losses(step, workspace), guards, step.max_seeds)

    def tested(finalist: int, guard: Guard) -> GuardVerdict:
        each, state = contest.on_guard(finalist, guard), contest.state_of(finalist, guard)
        task = tasks[guard.task]
        return GuardVerdict(task=task, guard=guard.allowed, verdict=state, gain=each.gain, interval=each.interval)

    verdicts = []
    for pair in contest.pairs:
        by_task = {name: contest.on_task(pair, at) for at, name in enumerate(tasks)}
        verdict = Verdict(
            **asdict(contest.verdict(pair)),
            guards=[tested(pair[0], guard) for guard in guards],
            tasks={name: each.gain for name, each in by_task.items()},
            task_intervals={name: each.interval for name, each in by_task.items() if each.interval},
        )
        verdicts.append(verdict)
    return Judged(verdicts=verdicts, **contest.next_wave(step.given_up)._asdict())


def tabulate(step: Tabulate, workspace: Workspace) -> NoResults:
    workspace.output(RUNS_TABLE).write_bytes(history_as_csv(step.history).encode())
    return NoResults()
