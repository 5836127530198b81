"""A resource's status, in the model of Flux: Ready, with Reconciling or Stalled while it is not."""

import re
from collections import Counter
from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from mixclimb.api.outcome import RoundOutcome
from mixclimb.api.run_findings import MixtureOutcome
from mixclimb.api.status import STATUS_OF, ArmStatus, Phase, RunStatus, SelectionStatus, VerdictStatus
from mixclimb.api.translation_findings import TranslationOutcome
from mixclimb.driver.budget import device_hours
from mixclimb.plan.plan import Outcome, Plan
from mixclimb.steps.kinds import kind_of
from mixclimb.steps.translate import Translate
from mixclimb.store import paths
from mixclimb.store.records import Charge
from mixclimb_operator.objects import REQUEST_ANNOTATION, Body, Custom, timestamp
from mixclimb_operator.reconcile import Decision

_MESSAGE_CHARACTERS, _WAITING_CHARACTERS = 1500, 100
# What Kubernetes, the scheduler and the operator say before a cause, and the scheduler after it.
_AROUND_A_CAUSE = re.compile(
    r"^(\w+ [\w.-]+: )?step \S+ (will be tried again|failed \d+ times): |^Job \S+: "
    r"|^FailedCreate: .*? is forbidden: |\d+/\d+ nodes are available: | (no new claims to deallocate, )?preemption: .*"
)
_SHORTAGE = re.compile(r"\d+ Insufficient [^\s,]*\w")
_ABNORMAL: dict[Phase, Literal["Reconciling", "Stalled"]] = {"Running": "Reconciling", "Failed": "Stalled"}


@dataclass(frozen=True)
class State:
    """Where a resource stands: its phase, and the reason and message of its conditions."""

    phase: Phase
    reason: str
    message: str
    failed_step: str | None = None


def state_of(plan: Plan, decision: Decision, obstacle: State | None) -> State:
    if problem := decision.problem:
        return State("Failed", problem.reason, problem.message, problem.step)
    if plan.outcome is not None:
        return State("Succeeded", "Succeeded", _headline(plan.outcome))
    if decision.refusals:
        return State("Running", "Waiting", decision.refusals[0])
    if obstacle:
        return obstacle
    if decision.paused:
        return State("Running", "WaitingForResource", f"{decision.paused}, so no step starts")
    if decision.retrying:
        _, attempt = decision.retrying[0]
        return State("Running", "Retrying", f"step {attempt.step} will be tried again: {attempt.explanation}")
    if decision.lingering:
        return State("Running", "Retrying", "the pods of an earlier attempt have yet to end")
    if decision.waiting_for_budget:
        return State("Running", "Queued", "the budget admits no more steps until the running ones end")
    if held_up := decision.children.held_up:
        child = min(held_up, key=lambda each: (each.reason != "Waiting", each.name))
        others = f" (and {len(held_up) - 1} more)" if len(held_up) > 1 else ""
        return State("Running", child.reason, f"{child.message}; in {child.key.kind} {child.name}{others}")
    return State("Running", "Progressing", f"working on: {', '.join(_stages(plan))}")


def status_of(resource: Custom, state: State, plan: Plan | None, charges: list[Charge] | None, now: datetime) -> Body:
    """Builds a resource's status. Without a plan, the figures stay as they were."""
    conditions = [_condition(resource, "Ready", state.phase == "Succeeded", state, now)]
    if abnormal := _ABNORMAL.get(state.phase):
        conditions.append(_condition(resource, abnormal, True, state, now))
    fields = (_results(resource, plan) if plan else resource.status) | {
        "observedGeneration": resource.metadata["generation"],
        "lastHandledRequest": resource.annotation(REQUEST_ANNOTATION),
        "listing": resource.listing if resource.is_root else None,
        "phase": state.phase,
        "conditions": conditions,
        "waiting": None if state.reason in ("Progressing", "Succeeded") else in_brief(state),
        "failedStep": state.failed_step,
    }
    if charges is not None:
        retries = Counter(charge.result for charge in charges if charge.result != "succeeded")
        fields |= {"deviceHours": round(device_hours(charges), 4), "retries": retries or None}
    return STATUS_OF[resource.key.kind].model_validate(fields).model_dump(mode="json", exclude_none=True)


def in_brief(state: State) -> str:
    """Shortens a state to fit a column, leaving out what comes before its cause."""
    cause = _AROUND_A_CAUSE.sub("", " ".join(state.message.split()))
    # The scheduler also counts the nodes that the pod was never meant for.
    if cause.startswith("Unschedulable") and (shortages := _SHORTAGE.findall(cause)):
        cause = f"Unschedulable: {', '.join(shortages)}"
    return f"{state.reason}: {cause}"[:_WAITING_CHARACTERS]


def _condition(resource: Custom, kind: str, holds: bool, state: State, now: datetime) -> Body:
    before = {(each["type"], each["status"]): each for each in resource.status.get("conditions", [])}
    return {
        "type": kind,
        "status": str(holds),
        "reason": state.reason,
        "message": state.message[:_MESSAGE_CHARACTERS],
        "observedGeneration": resource.metadata["generation"],
        "lastTransitionTime": before.get((kind, str(holds)), {}).get("lastTransitionTime", timestamp(now)),
    }


def _stages(plan: Plan) -> list[str]:
    return list(dict.fromkeys(work.stage for work in plan.wanted.values()))


def _results(resource: Custom, plan: Plan) -> Body:
    steps = {"finished": sum(stage != "resolve" for stage in plan.finished.values()), "wanted": len(plan.wanted)}
    going = [f"{stage} {done}/{total}" for stage, (done, total) in plan.progress().items() if done < total]
    results: Body = {"steps": steps, "stages": _stages(plan) or None, "progress": going[0] if going else "done"}
    if translation := _translation(resource, plan):
        results["translation"] = translation
    if isinstance(plan.outcome, MixtureOutcome):
        runs = [run.model_dump(include=set(RunStatus.model_fields)) for run in plan.outcome.runs]
        return results | {"loss": _shown(plan.outcome.loss), "runs": runs}
    if (found := plan.findings) is None:
        return results
    return results | {
        "loss": min((_shown(trial.loss) for trial in found.trials), default=None),
        "selection": found.selection and found.selection.model_dump(include=set(SelectionStatus.model_fields)),
        "arms": [arm.model_dump(include=set(ArmStatus.model_fields)) for arm in found.arms] or None,
        "verdicts": [each.model_dump(include=set(VerdictStatus.model_fields)) for each in found.verdicts] or None,
        "report": plan.uri(f"{paths.REPORT.format(name=resource.name)}/{paths.REPORT_PAGE}"),
        "export": found.export,
    }


def _shown(loss: float) -> float:
    """Rounds a loss, since kubectl prints every digit of a column."""
    return round(loss, 4)


def _translation(resource: Custom, plan: Plan) -> Body | None:
    shards = resource.body["spec"].get("translation", {}).get("shards") or resource.key.kind == "TranslationShard"
    if not shards:
        return None
    done = [each.results for step in plan.finished if kind_of(step) is Translate and (each := plan.manifest_of(step))]
    read = sum(each["documents"] for each in done)
    quarantined = sum(sum(each["reasons"].values()) for each in done)
    counts = {"read": read, "kept": read - quarantined, "filtered": 0, "quarantined": quarantined}
    outcome = plan.findings.translation if plan.findings else plan.outcome
    final = dict(outcome.documents) | {"output": outcome.output} if isinstance(outcome, TranslationOutcome) else counts
    return {"shards": int(shards), "finishedShards": len(done)} | final


def _headline(outcome: Outcome) -> str:
    if isinstance(outcome, MixtureOutcome):
        return f"the loss is {outcome.loss:.4f}"
    if not isinstance(outcome, RoundOutcome):
        return f"{outcome.documents.kept:,} of {outcome.documents.read:,} documents were kept"
    verdicts = [f"{each.arm} against {each.baseline}: {each.verdict}" for each in outcome.verdicts]
    return "; ".join(verdicts) or "the report is ready; no mixture was tested against a baseline"
