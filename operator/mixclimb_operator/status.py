"""A resource's status, in the model of Flux: Ready, with Reconciling or Stalled while it is not."""

from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from mixclimb.api.outcome import MixtureOutcome, RoundOutcome
from mixclimb.api.status import STATUS_OF, Phase
from mixclimb.plan.board import Board
from mixclimb_operator.objects import REQUEST_ANNOTATION, Body, Custom
from mixclimb_operator.reconcile import Decision

_MESSAGE_CHARACTERS = 1500
_ABNORMAL: dict[Phase, Literal["Reconciling", "Stalled"]] = {"Running": "Reconciling", "Failed": "Stalled"}


@dataclass(frozen=True)
class Standing:
    phase: Phase
    reason: str
    message: str


def standing_of(plan: Board, decision: Decision, obstacle: str | None) -> Standing:
    if decision.problem:
        return Standing("Failed", decision.problem.reason, decision.problem.message)
    if plan.outcome is not None:
        return Standing("Succeeded", "Succeeded", _headline(plan.outcome))
    if obstacle:
        return Standing("Running", "Waiting", obstacle)
    if decision.retrying:
        _, attempt = decision.retrying[0]
        return Standing("Running", "Retrying", f"step {attempt.step} will be tried again: {attempt.message}")
    stages = dict.fromkeys(work.stage for work in plan.wanted.values())
    return Standing("Running", "Progressing", f"working on: {', '.join(stages)}")


def status_of(resource: Custom, standing: Standing, plan: Board | None, now: datetime) -> Body:
    conditions = [_condition(resource, "Ready", standing.phase == "Succeeded", standing, now)]
    if abnormal := _ABNORMAL.get(standing.phase):
        conditions.append(_condition(resource, abnormal, True, standing, now))
    fields = {
        "observedGeneration": resource.metadata["generation"],
        "lastHandledRequest": resource.annotation(REQUEST_ANNOTATION),
        "phase": standing.phase,
        "conditions": conditions,
    }
    status = STATUS_OF[resource.key.kind].model_validate(fields | (_results(plan) if plan else {}))
    return status.model_dump(mode="json", exclude_none=True)


def _condition(resource: Custom, kind: str, holds: bool, standing: Standing, now: datetime) -> Body:
    before = {(each["type"], each["status"]): each for each in resource.status.get("conditions", [])}
    return {
        "type": kind,
        "status": str(holds),
        "reason": standing.reason,
        "message": standing.message[:_MESSAGE_CHARACTERS],
        "observedGeneration": resource.metadata["generation"],
        "lastTransitionTime": before.get((kind, str(holds)), {}).get("lastTransitionTime", f"{now:%Y-%m-%dT%H:%M:%SZ}"),
    }


def _results(plan: Board) -> Body:
    steps = {"finished": sum(stage != "resolve" for stage in plan.finished.values()), "wanted": len(plan.wanted)}
    results: Body = {"steps": steps, "loss": plan.best_loss}
    match plan.outcome:
        case RoundOutcome():
            shown = {
                "selection": {"weights", "reason"},
                "arms": {"__all__": {"name", "loss"}},
                "verdicts": {
                    "__all__": {"arm", "baseline", "verdict", "gain", "interval", "seeds_needed", "shares_examples"}
                },
            }
            return results | plan.outcome.model_dump(include=shown | {"report": True, "export": True})  # type: ignore[arg-type]
        case MixtureOutcome():
            runs = [run.model_dump(include={"seed", "loss", "tokens", "checkpoint"}) for run in plan.outcome.runs]
            return results | {"loss": plan.outcome.loss, "runs": runs}
    return results


def _headline(outcome: RoundOutcome | MixtureOutcome) -> str:
    if isinstance(outcome, MixtureOutcome):
        return f"the loss is {outcome.loss:.4f}"
    verdicts = [f"{each.arm} against {each.baseline}: {each.verdict}" for each in outcome.verdicts]
    return "; ".join(verdicts) or "the report is ready; no mixture was tested against a baseline"
