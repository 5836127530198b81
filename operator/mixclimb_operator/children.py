"""The ProxyExperiments, TargetArms and TranslationShards that a round should have."""

from dataclasses import dataclass, field

from mixclimb.api.controls import STAGE_OF_CHILD
from mixclimb.api.resources import API_VERSION
from mixclimb.plan.plan import Child, Plan
from mixclimb_operator.objects import MANAGED, REQUEST_ANNOTATION, ROUND_LABEL, Body, Custom, child_name
from mixclimb_operator.retries import Problem

# Any other cause would strike the next mixture as well.
_A_MIXTURES_OWN_FAULTS = ("Diverged", "StepFailed")
_HOLD_UPS = ("Waiting", "Queued", "Retrying", "Suspended")


@dataclass
class ChildChanges:
    create: list[Body] = field(default_factory=list)
    update: list[tuple[Custom, Body]] = field(default_factory=list)
    delete: list[Custom] = field(default_factory=list)
    problem: Problem | None = None
    held_up: list[Custom] = field(default_factory=list)
    ahead: list[tuple[Custom, tuple[str, ...]]] = field(default_factory=list)
    """The children that have finished, each with those of its steps that the plan still wants."""


def failed_proxies(owner: Custom, existing: list[Custom]) -> dict[str, str]:
    """Returns each failed proxy run's message, by its failed step. The planner decides whether to go on without it."""
    proxies = [child for child in existing if child.key.kind == "ProxyExperiment"]
    current = [child for child in proxies if child.answered and not _is_behind(child, owner)]
    return {child.status["failedStep"]: child.message for child in current if child.reason in _A_MIXTURES_OWN_FAULTS}


def child_changes(owner: Custom, plan: Plan, existing: list[Custom]) -> ChildChanges:
    changes = ChildChanges()
    unclaimed = {(child.key.kind, child.name): child for child in existing}
    for child in plan.children:
        present = unclaimed.pop((child.kind, child_name(owner.name, child.role)), None)
        if present is None:
            if child.state in ("running", "finished"):
                changes.create.append(build_child(owner, child))
        elif _differs(present, child) and child.state in ("held", "abandoned"):
            # Left as it is, it would go on with work that nobody wants.
            unclaimed[child.kind, present.name] = present
        elif _differs(present, child) or (child.state == "running" and _is_behind(present, owner)):
            changes.update.append((present, build_child(owner, child)))
        elif child.state == "running" and present.answered:
            _note_state(present, child, changes)
    changes.delete = [child for child in unclaimed.values() if not plan.may_yet_want(STAGE_OF_CHILD[child.key.kind])]
    return changes


def build_child(owner: Custom, child: Child) -> Body:
    """Builds a child, without the round's labels: GitOps tools would take it for theirs, and prune it."""
    return {
        "apiVersion": API_VERSION,
        "kind": child.kind,
        "metadata": {
            "name": child_name(owner.name, child.role),
            "namespace": owner.key.namespace,
            "labels": MANAGED | {ROUND_LABEL: owner.name},
            "annotations": {REQUEST_ANNOTATION: owner.request},
            "ownerReferences": [owner.reference | {"controller": True}],
        },
        "spec": child.spec | {"setup": child.setup.digest} | ({"round": owner.name} if "weights" in child.spec else {}),
    }


def _note_state(present: Custom, child: Child, changes: ChildChanges) -> None:
    if present.stalled:
        message = f"{child.kind} {present.name}: {present.message}"
        changes.problem = changes.problem or Problem(present.reason, message, present.status.get("failedStep"))
    elif present.finished:
        changes.ahead.append((present, child.steps))
    elif present.reason in _HOLD_UPS:
        changes.held_up.append(present)


def _is_behind(child: Custom, owner: Custom) -> bool:
    return child.annotation(REQUEST_ANNOTATION) != owner.request


def _differs(present: Custom, wanted: Child) -> bool:
    spec = present.body["spec"]
    return (spec.get("setup"), spec.get("weights")) != (wanted.setup.digest, wanted.spec.get("weights"))
