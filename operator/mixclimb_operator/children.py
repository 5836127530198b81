"""The ProxyExperiments and TargetArms that a round should have."""

from dataclasses import dataclass

from mixclimb.api.resources import API_VERSION
from mixclimb.plan.board import Board, Child
from mixclimb_operator.objects import MANAGED, REQUEST_ANNOTATION, ROUND_LABEL, Body, Custom, child_name
from mixclimb_operator.retries import Problem

CHILD_KINDS = ("ProxyExperiment", "TargetArm")


@dataclass(frozen=True)
class ChildChanges:
    create: list[Body]
    update: list[tuple[Custom, Body]]
    delete: list[Custom]
    problem: Problem | None


def child_changes(owner: Custom, plan: Board, existing: list[Custom]) -> ChildChanges:
    unclaimed = {(child.key.kind, child.name): child for child in existing}
    create, update, problem = [], [], None
    for child in plan.children:
        body = build_child(owner, child)
        present = unclaimed.pop((child.kind, body["metadata"]["name"]), None)
        if present is None:
            create += [] if child.held else [body]
        elif _differs(present, body):
            # Left as it is, a child that has to wait for its turn would go on with work that nobody wants.
            if child.held:
                unclaimed[child.kind, present.name] = present
            else:
                update.append((present, body))
        elif not child.finished and present.annotation(REQUEST_ANNOTATION) != owner.request:
            update.append((present, body))
        elif not child.finished and present.answered and (stalled := present.condition("Stalled")):
            problem = problem or Problem(stalled["reason"], f"{child.kind} {present.name}: {stalled['message']}")
    # While an edit is still being read, the plan has not come as far as the children, and may yet want them all.
    decided = plan.outcome is not None or any(not child.finished for child in plan.children)
    return ChildChanges(create, update, list(unclaimed.values()) if decided else [], problem)


def build_child(owner: Custom, child: Child) -> Body:
    """None of the round's labels is copied: GitOps tools would take the child for theirs, and prune it."""
    return {
        "apiVersion": API_VERSION,
        "kind": child.kind,
        "metadata": {
            "name": child_name(owner.name, child.role),
            "namespace": owner.key.namespace,
            "labels": MANAGED | {ROUND_LABEL: owner.name, owner.owner_label: ""},
            "annotations": {REQUEST_ANNOTATION: owner.request},
            "ownerReferences": [owner.reference | {"controller": True}],
        },
        "spec": {"round": owner.name, "weights": child.weights, "setup": child.setup.digest},
    }


def _differs(present: Custom, wanted: Body) -> bool:
    return any(present.body["spec"].get(field) != value for field, value in wanted["spec"].items())
