"""Kubernetes objects as the API server sends them, and the names, labels and annotations of the operator's own."""

import hashlib
import json
import sys
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from typing import Any, NamedTuple, cast

from mixclimb.api.resources import API_VERSION, GROUP
from mixclimb.driver.budget import Load

Body = dict[str, Any]

MANAGED = {"app.kubernetes.io/managed-by": "mixclimb"}
ROUND_LABEL = f"{GROUP}/round"
STEP_LABEL = f"{GROUP}/step"
RECORDED_LABEL = f"{GROUP}/recorded"
"""A Job that is in the ledger has it, and is watched no longer."""
REQUEST_ANNOTATION = f"{GROUP}/request"
ACCOUNT_ANNOTATION = f"{GROUP}/account"
STAGE_ANNOTATION = f"{GROUP}/stage"
TOKENS_ANNOTATION = f"{GROUP}/tokens"
DEVICES_ANNOTATION = f"{GROUP}/devices"
STARTED_ANNOTATION = f"{GROUP}/started"
"""When a Job with devices got its first pod running. An evicted pod takes its own record of that with it."""
ADMITTED_ANNOTATION = f"{GROUP}/admitted"
"""Which of a Job's admissions by Kueue that start belongs to."""
AVOIDS_ANNOTATION = f"{GROUP}/avoids"
"""The nodes with a faulty device, on which a Job may not run."""
GROUP_ANNOTATION = f"{GROUP}/volcano-group"
"""The labels, annotations and spec of a Job's PodGroup, as JSON. Jobs of 0.1.0 have only the queue."""
KUEUE_LABEL = "kueue.x-k8s.io/queue-name"
VOLCANO_ANNOTATION = f"{GROUP}/volcano-queue"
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
        return cast(Body, self.body["metadata"])

    @property
    def name(self) -> str:
        return str(self.metadata["name"])

    @property
    def uid(self) -> str:
        return str(self.metadata["uid"])

    @property
    def version(self) -> int:
        return int(self.metadata["resourceVersion"])

    @property
    def created(self) -> datetime:
        return datetime.fromisoformat(self.metadata["creationTimestamp"])

    @property
    def reference(self) -> Body:
        return {"apiVersion": self.body["apiVersion"], "kind": self.key.kind, "name": self.name, "uid": self.uid}

    @cached_property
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
        """Returns the condition of this type, if it is true."""
        conditions = self.status.get("conditions") or []
        return next((each for each in conditions if (each["type"], each["status"]) == (kind, "True")), None)


class Custom(Object):
    """A resource of one of the four kinds."""

    @cached_property
    def request(self) -> str:
        """A digest that changes whenever the user asks anew: by an edit, the annotation, or creating it again."""
        parts = f"{self.uid}/{self.metadata['generation']}/{self.annotation(REQUEST_ANNOTATION)}"
        return hashlib.sha256(parts.encode()).hexdigest()[:16]

    @cached_property
    def listing(self) -> str:
        """Names the listing of its inputs. A pause or a new budget keeps the last, or a new file would redo it all."""
        spec = {field: value for field, value in self.body["spec"].items() if field not in ("suspend", "budget")}
        digest = hashlib.sha256(json.dumps([spec, self.annotation(REQUEST_ANNOTATION)], sort_keys=True).encode())
        last, prefix = str(self.status.get("listing")), digest.hexdigest()[:8]
        return last if last.startswith(prefix) else f"{prefix}-{self.request}"

    @property
    def answered(self) -> bool:
        """Whether the status speaks of the latest request."""
        answer = self.status.get("observedGeneration"), self.status.get("lastHandledRequest")
        return answer == (self.metadata["generation"], self.annotation(REQUEST_ANNOTATION))

    @property
    def finished(self) -> bool:
        return self.answered and self.condition("Ready") is not None

    @property
    def stalled(self) -> Body | None:
        return self.condition("Stalled") if self.answered else None

    @property
    def reason(self) -> str:
        """The reason of its Ready condition."""
        return str(self.status.get("conditions", [{}])[0].get("reason", ""))

    @property
    def message(self) -> str:
        return str(self.status.get("conditions", [{}])[0].get("message", ""))

    @property
    def budget_hours(self) -> float | None:
        return cast(float | None, self.body["spec"].get("budget", {}).get("deviceHours"))

    @property
    def suspended(self) -> bool:
        return bool(self.body["spec"].get("suspend"))

    @cached_property
    def root(self) -> Key:
        """The round that owns it, or else itself."""
        return next((owner for owner in self.owners if owner.kind == "MixtureRound"), self.key)

    @property
    def is_root(self) -> bool:
        return self.root == self.key


class Job(Object):
    """One attempt at one step."""

    @property
    def step(self) -> str:
        return str(self.metadata["labels"][STEP_LABEL])

    @property
    def number(self) -> int:
        return int(self.name.rpartition("-")[2])

    @property
    def request(self) -> str:
        return self.annotation(REQUEST_ANNOTATION) or ""

    @property
    def final_condition(self) -> Body | None:
        return self.condition("Complete") or self.condition("Failed")

    @property
    def live(self) -> bool:
        return self.final_condition is None and not self.deleting

    @property
    def running(self) -> bool:
        return self.live and bool(self.status.get("ready"))

    @property
    def untouched(self) -> bool:
        """Whether none of its pods has run yet, so that stopping it loses nothing."""
        ended = any(self.status.get(field) for field in ("succeeded", "failed", "uncountedTerminatedPods"))
        return self.live and not (self.running or self.started or ended)

    @property
    def queued(self) -> bool:
        """Whether Kueue has yet to admit it."""
        return bool(self.body["spec"].get("suspend"))

    @property
    def admission(self) -> str:
        """When it was last suspended or let run, or nothing if Kueue has never held it."""
        conditions = self.status.get("conditions") or []
        return next((each["lastTransitionTime"] for each in conditions if each["type"] == "Suspended"), "")

    @property
    def preempted(self) -> bool:
        """Whether it has been suspended since the start that it has on record."""
        readmitted = self.annotation(ADMITTED_ANNOTATION) not in (None, self.admission)
        return self.started is not None and (self.queued or readmitted)

    @property
    def nodes(self) -> int:
        return int(self.body["spec"].get("completions") or 1)

    @property
    def payer(self) -> Key:
        """The resource whose budget the attempt is charged to."""
        kind, _, name = str(self.annotation(ACCOUNT_ANNOTATION)).partition("/")
        return Key(kind, self.key.namespace, name)

    @cached_property
    def load(self) -> Load:
        tokens, devices = (int(self.annotation(name) or 0) for name in (TOKENS_ANNOTATION, DEVICES_ANNOTATION))
        return Load(self.step, str(self.annotation(STAGE_ANNOTATION)), tokens, devices)

    @property
    def started(self) -> datetime | None:
        return datetime.fromisoformat(time) if (time := self.annotation(STARTED_ANNOTATION)) else None


def wrap(body: Body) -> Object:
    """Wraps a body in its class, without what the operator never reads, which is most of a Job and of a pod."""
    metadata = {field: value for field, value in body["metadata"].items() if field != "managedFields"}
    kept = {"apiVersion": body["apiVersion"], "kind": body["kind"], "metadata": metadata, "status": body.get("status")}
    if body["kind"] == "Pod":
        return Object(_interned(kept | {"spec": {"nodeName": body["spec"].get("nodeName")}}))
    if body["kind"] == "Job":
        return Job(_interned(kept | {"spec": {field: body["spec"].get(field) for field in ("suspend", "completions")}}))
    return Custom(_interned(kept | {"spec": body["spec"]}))


def _interned(value: Any) -> Any:
    """Interns every string, since thousands of objects repeat the same keys and labels."""
    if isinstance(value, dict):
        return {sys.intern(key): _interned(each) for key, each in value.items()}
    if isinstance(value, list):
        return list(map(_interned, value))
    return sys.intern(value) if type(value) is str else value


def account_of(root: Key) -> str:
    return f"{root.kind}/{root.name}"


def timestamp(time: datetime) -> str:
    return f"{time:%Y-%m-%dT%H:%M:%SZ}"


def job_name(step: str, number: int) -> str:
    """Names a Job alike whoever wants the step, so that the API server lets only one of them create it."""
    return f"{step}-{number}"


def child_name(round_name: str, role: str) -> str:
    """Names a child. A hash keeps rounds apart when their names are cut, or one's name ends like another's role."""
    suffix = f"-{role}-{hashlib.sha256(round_name.encode()).hexdigest()[:_HASH_DIGITS]}"
    return round_name[: _LONGEST_NAME - len(suffix)].rstrip(".-") + suffix
