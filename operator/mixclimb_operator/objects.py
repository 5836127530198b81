"""Kubernetes objects as the API server sends them, and the names and marks that the operator gives its own."""

import hashlib
from dataclasses import dataclass
from typing import Any, NamedTuple

from mixclimb.api.resources import API_VERSION, GROUP

Body = dict[str, Any]

MANAGED = {"app.kubernetes.io/managed-by": "mixclimb"}
ROUND_LABEL = f"{GROUP}/round"
STEP_LABEL = f"{GROUP}/step"
REQUEST_ANNOTATION = f"{GROUP}/request"
STAGE_ANNOTATION = f"{GROUP}/stage"
RECORDED_ANNOTATION = f"{GROUP}/recorded"

_LONGEST_NAME = 63
_HASH_DIGITS = 5


class Key(NamedTuple):
    kind: str
    namespace: str
    name: str


@dataclass(frozen=True)
class Object:
    body: Body

    @property
    def metadata(self) -> Body:
        return dict(self.body["metadata"])

    @property
    def name(self) -> str:
        return str(self.metadata["name"])

    @property
    def uid(self) -> str:
        return str(self.metadata["uid"])

    @property
    def key(self) -> Key:
        return Key(self.body["kind"], self.metadata["namespace"], self.name)

    @property
    def status(self) -> Body:
        return self.body.get("status") or {}

    @property
    def deleting(self) -> bool:
        return "deletionTimestamp" in self.metadata

    @property
    def owner_references(self) -> list[Body]:
        return list(self.metadata.get("ownerReferences", []))

    @property
    def owners(self) -> list[Key]:
        ours = (owner for owner in self.owner_references if owner["apiVersion"] == API_VERSION)
        return [Key(owner["kind"], self.key.namespace, owner["name"]) for owner in ours]

    def annotation(self, name: str) -> str | None:
        value: str | None = self.metadata.get("annotations", {}).get(name)
        return value

    def condition(self, kind: str) -> Body | None:
        """The condition, if it holds."""
        conditions = self.status.get("conditions") or []
        return next((each for each in conditions if (each["type"], each["status"]) == (kind, "True")), None)


class Custom(Object):
    """A resource of one of the four kinds."""

    @property
    def request(self) -> str:
        """Changes whenever the user asks anew: by an edit, by the annotation, or by creating the resource again."""
        parts = f"{self.uid}/{self.metadata['generation']}/{self.annotation(REQUEST_ANNOTATION)}"
        return hashlib.sha256(parts.encode()).hexdigest()[:16]

    @property
    def answered(self) -> bool:
        """Whether the status speaks of the latest request."""
        answer = self.status.get("observedGeneration"), self.status.get("lastHandledRequest")
        return answer == (self.metadata["generation"], self.annotation(REQUEST_ANNOTATION))

    @property
    def finished(self) -> bool:
        return self.answered and self.condition("Ready") is not None

    @property
    def owner_label(self) -> str:
        """Owner references cannot be searched, so what a resource owns also carries this label."""
        return f"owner.{GROUP}/{self.uid}"

    @property
    def reference(self) -> Body:
        return {"apiVersion": API_VERSION, "kind": self.key.kind, "name": self.name, "uid": self.uid}


class Job(Object):
    """One attempt at one step."""

    @property
    def step(self) -> str:
        return str(self.metadata["labels"][STEP_LABEL])

    @property
    def number(self) -> int:
        return int(self.name.rpartition("-")[2])

    @property
    def ending(self) -> Body | None:
        return self.condition("Complete") or self.condition("Failed")

    @property
    def live(self) -> bool:
        return self.ending is None and not self.deleting

    @property
    def unrecorded(self) -> bool:
        return self.ending is not None and self.annotation(RECORDED_ANNOTATION) is None


def job_name(step: str, number: int) -> str:
    """The same whoever wants the step, so that the API server lets only one of them create it."""
    return f"{step}-{number}"


def child_name(round_name: str, role: str) -> str:
    """The hash keeps rounds apart when their names are cut, or when one's name ends like another's role."""
    suffix = f"-{role}-{hashlib.sha256(round_name.encode()).hexdigest()[:_HASH_DIGITS]}"
    return round_name[: _LONGEST_NAME - len(suffix)].rstrip(".-") + suffix
