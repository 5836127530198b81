"""What has changed since a round's last run, and what that makes it run again."""

from collections.abc import Collection
from typing import get_args

from mixclimb.api.changes import Change, changed_fields
from mixclimb.api.controls import Stage
from mixclimb.api.outcome import Findings
from mixclimb.api.report import RoundReport
from mixclimb.driver.report import identities
from mixclimb.plan.plan import Plan
from mixclimb.steps.resolve import Resolved


def changes_since(earlier: RoundReport, spec: dict[str, object], inputs: object) -> list[Change]:
    """Finds the fields that were edited, and those under which the files have changed."""
    changes = changed_fields(earlier.origins.spec, spec, "spec")
    found = changed_fields(earlier.origins.inputs, identities(inputs), "spec") if isinstance(inputs, Resolved) else []
    edited = [change.field for change in changes]
    tasks_edited = any(field.startswith("spec.evaluation") for field in edited)
    return changes + [
        change
        for change in found
        if not any(field.startswith(change.field) or change.field.startswith(field) for field in edited)
        and not (tasks_edited and change.field.startswith("spec.evaluation"))
    ]


def open_stages(plan: Plan | None, candidates: Collection[Stage]) -> list[Stage]:
    """Lists the stages that have a step to run, or may have once the steps before them have results."""
    stages = [stage for stage in get_args(Stage) if stage in candidates]
    if plan is None:
        return stages
    wanted, found = {work.stage for work in plan.wanted.values()}, plan.findings or Findings()
    # What a stage ends in shows that it is over, even while an earlier one has work for the arms.
    ends = {
        "focus": found.focus,
        "search": found.selection,
        "export": found.export,
        "translate": found.translation,
        "filter": found.translation,
    }
    # The arms' decks are dealt once the search has ended, and the report comes last.
    before_arms = wanted and "arms" in candidates and "arms" not in plan.progress()
    late = {"decks": before_arms, "report": before_arms or "arms" in wanted}
    return [
        stage
        for stage in stages
        if stage in wanted or late.get(stage) or (plan.may_yet_want(stage) and not ends.get(stage))
    ]


def runs_again(plan: Plan | None, stages: list[Stage]) -> str:
    """Says which of the open stages will run, and which may."""
    wanted = {work.stage for work in plan.wanted.values()} if plan else set()
    certain = ", ".join(stage for stage in stages if stage in wanted)
    possible = ", ".join(stage for stage in stages if stage not in wanted)
    parts = [certain and f"{certain} will run", possible and f"{possible} may run again"]
    return "; ".join(filter(None, parts)) or "nothing runs again"
