"""Decides what to do for one resource, from what is there now. It is pure, and knows nothing of what came before."""

from dataclasses import dataclass, field
from datetime import datetime

from mixclimb.driver.budget import Allowance, Load
from mixclimb.plan.plan import Plan, Work
from mixclimb.steps.kinds import kind_of
from mixclimb.store.records import Attempt
from mixclimb_operator.children import ChildChanges, child_changes
from mixclimb_operator.objects import REQUEST_ANNOTATION, Custom, Job
from mixclimb_operator.retries import Precautions, Problem, next_start, precautions_after
from mixclimb_operator.settings import Settings


@dataclass(frozen=True)
class Candidate:
    """A wanted step for which the resource has no Job."""

    work: Work
    jobs: list[Job]
    """The step's Jobs that have other owners, and are not yet in the ledger."""
    attempts: list[Attempt]
    lingering: bool = False
    """A pod of an earlier attempt has yet to end. It may be saving its state, and it holds its devices."""


@dataclass(frozen=True)
class Observed:
    resource: Custom
    root: Custom
    plan: Plan
    jobs: list[Job]
    children: list[Custom]
    candidates: list[Candidate]
    allowance: Allowance | None
    now: datetime


@dataclass
class Decision:
    children: ChildChanges
    problem: Problem | None
    start: list[tuple[Work, int]] = field(default_factory=list)
    """The steps to start, each with the number of its attempt."""
    precautions: dict[str, Precautions] = field(default_factory=dict)
    """Those of each step to start, by its id."""
    join: list[Job] = field(default_factory=list)
    """The Jobs to become an owner of, as another resource is already running them."""
    leave: list[Job] = field(default_factory=list)
    retrying: list[tuple[datetime, Attempt]] = field(default_factory=list)
    """When a step may start again, and the attempt that makes it wait."""
    lingering: bool = False
    waiting_for_budget: bool = False
    paused: str | None = None
    """Why its round lets it start nothing."""
    refusals: list[str] = field(default_factory=list)
    """What the namespace's quota said, if it refused a Job."""


def next_in_line(plan: Plan, jobs: list[Job], settings: Settings) -> list[Work]:
    """Returns the first steps that the resource runs itself, less those that have a Job."""
    taken = {job.step for job in jobs}
    own = [work for work in plan.wanted.values() if not work.delegated]
    return [work for work in own[: settings.max_jobs] if work.step.id not in taken]


def decide(observed: Observed, settings: Settings) -> Decision:
    """Decides which Jobs and children to start, join or stop, and whether the resource is stalled."""
    plan, children = observed.plan, child_changes(observed.resource, observed.plan, observed.children)
    problem = Problem("TooManyFailures", plan.problem) if plan.problem else children.problem
    decision = Decision(children, problem, paused=_pause(observed.resource, observed.root))
    decision.leave = [job for job in observed.jobs if job.live and _unwanted(job, plan)]
    for candidate in observed.candidates:
        when = next_start(candidate.attempts, observed.resource.request, settings)
        if isinstance(when, Problem):
            decision.problem = decision.problem or when
        elif running := [job for job in candidate.jobs if job.live]:
            decision.join.append(running[0])
        elif candidate.jobs or candidate.lingering:
            decision.lingering = True
        elif when and when > observed.now:
            decision.retrying.append((when, candidate.attempts[-1]))
        else:
            decision.start.append((candidate.work, len(candidate.attempts) + 1))
            precautions = precautions_after(candidate.attempts, observed.resource.request, settings, observed.now)
            decision.precautions[candidate.work.step.id] = precautions
    room = settings.max_jobs - len(observed.jobs) + len(decision.leave) - len(decision.join)
    del decision.start[max(room, 0) :]
    if observed.allowance:
        _keep_to_the_budget(decision, observed.allowance)
    if decision.problem or decision.paused:
        # Nothing new starts, but what is running may finish, so that its work is kept.
        decision.start.clear()
        children.create.clear()
    if decision.problem or (decision.paused and observed.root.stalled):
        decision.join.clear()
        decision.leave += [job for job in observed.jobs if job.untouched and job not in decision.leave]
    return decision


def jobs_to_pause(jobs: list[Job]) -> list[Job]:
    """Lists the Jobs that a suspension stops. One that is running and cannot save its state may finish."""
    return [job for job in jobs if job.live and not (job.running and kind_of(job.step).finishes_when_suspended)]


def _keep_to_the_budget(decision: Decision, allowance: Allowance) -> None:
    answers = [(start, allowance.admit(Load.of(start[0]))) for start in decision.start]
    decision.start = [start for start, answer in answers if answer == "start"]
    decision.waiting_for_budget = len(decision.start) < len(answers)
    refused = [work for (work, _), answer in answers if answer == "exhausted"]
    if refused and not decision.start:
        decision.problem = decision.problem or Problem("BudgetExhausted", allowance.explain(Load.of(refused[0])))


def _pause(resource: Custom, root: Custom) -> str | None:
    if resource.key == root.key:
        return None
    if root.stalled:
        return f"the round {root.name} is stalled"
    return None if resource.annotation(REQUEST_ANNOTATION) == root.request else f"the round {root.name} has been edited"


def _unwanted(job: Job, plan: Plan) -> bool:
    return job.step not in plan.wanted and job.step not in plan.finished and not plan.may_yet_want(job.load.stage)
