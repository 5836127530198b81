"""Decides what to do for one resource, from what is there now. It is pure, and knows nothing of what came before."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import get_args

from mixclimb.plan.board import Board, Stage, Work
from mixclimb.store.records import Attempt
from mixclimb_operator.children import ChildChanges, child_changes
from mixclimb_operator.objects import STAGE_ANNOTATION, Custom, Job
from mixclimb_operator.retries import Problem, next_start
from mixclimb_operator.settings import Settings

_STAGES: tuple[str, ...] = get_args(Stage)


@dataclass(frozen=True)
class Candidate:
    """A wanted step for which the resource has no live Job."""

    work: Work
    jobs: list[Job]
    """Of any owner."""
    attempts: list[Attempt]


@dataclass(frozen=True)
class Observed:
    resource: Custom
    plan: Board
    live_jobs: list[Job]
    children: list[Custom]
    candidates: list[Candidate]
    now: datetime


@dataclass
class Decision:
    children: ChildChanges
    problem: Problem | None
    start: list[tuple[Work, int]] = field(default_factory=list)
    """Each with the number of its attempt."""
    join: list[Job] = field(default_factory=list)
    """Another resource is already running these."""
    leave: list[Job] = field(default_factory=list)
    retrying: list[tuple[datetime, Attempt]] = field(default_factory=list)
    """When a step may start again, and the attempt that makes it wait."""


def next_in_line(plan: Board, live_jobs: list[Job], settings: Settings) -> list[Work]:
    running = {job.step for job in live_jobs}
    own = [work for work in plan.wanted.values() if not work.delegated]
    return [work for work in own[: settings.max_jobs] if work.step.id not in running]


def decide(observed: Observed, settings: Settings) -> Decision:
    children = child_changes(observed.resource, observed.plan, observed.children)
    decision = Decision(children, children.problem)
    decision.leave = [job for job in observed.live_jobs if _unwanted(job, observed.plan)]
    for candidate in observed.candidates:
        when = next_start(candidate.attempts, observed.resource.request, settings)
        if isinstance(when, Problem):
            decision.problem = decision.problem or when
        elif running := [job for job in candidate.jobs if job.live]:
            decision.join.append(running[0])
        elif when and when > observed.now:
            decision.retrying.append((when, candidate.attempts[-1]))
        else:
            number = max([len(candidate.attempts), *(job.number for job in candidate.jobs)]) + 1
            decision.start.append((candidate.work, number))

    room = settings.max_jobs - len(observed.live_jobs) + len(decision.leave) - len(decision.join)
    del decision.start[max(room, 0) :]
    if decision.problem:
        # Nothing new starts, but what is running may finish, so that its work is kept.
        decision.start.clear()
        decision.join.clear()
        children.create.clear()
    return decision


def _unwanted(job: Job, plan: Board) -> bool:
    """After an edit, a Job is spared until the plan has come as far as its stage: it may well be wanted again."""
    if job.step in plan.wanted or job.step in plan.finished:
        return False
    stage = _STAGES.index(str(job.annotation(STAGE_ANNOTATION)))
    return all(_STAGES.index(work.stage) >= stage for work in plan.wanted.values())
