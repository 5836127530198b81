"""Reads from a Job and its pods how an attempt ended, or why it has not begun."""

import re
from datetime import datetime
from typing import cast

from mixclimb.errors import EXIT_CODES
from mixclimb.store.records import Result
from mixclimb_operator.objects import Body, Job, Object

DISRUPTION = "DisruptionTarget"
RESULT_OF_EXIT = {code: cast(Result, result) for result, code in [*EXIT_CODES.items(), ("interrupted", 143)]}
"""143 is SIGTERM, in a step that has nothing to save."""

# The kubelet turned the pod away, as it does while a device plugin restarts. It sets no condition for these.
_NOT_ADMITTED = ("UnexpectedAdmissionError", "OutOf", "NodeAffinity", "NodeShutdown", "NodeLost", "TopologyAffinity")
_ORDINARY_WAITS = ("ContainerCreating", "PodInitializing")


def result_of(job: Job, pods: list[Object], *, published: bool) -> tuple[Result, str]:
    """Classes an attempt by how its Job and pods ended, and gives the cause."""
    if published:
        return "succeeded", ""
    if job.final_condition is None:
        return "interrupted", "its Job was deleted"
    if job.final_condition["type"] == "Complete":
        return "failed", "it ended well, but the store does not show its manifest"
    cause = job.final_condition.get("message", "")
    # A step that fills its node would do so again, so this kind of eviction is not retried for ever.
    if pressed := [pod for pod in pods if pod.status.get("reason") == "Evicted" and pod.condition(DISRUPTION)]:
        return "infrastructure", f"Evicted: {pressed[0].status.get('message', '')}"
    if DISRUPTION in cause or any(pod.condition(DISRUPTION) for pod in pods):
        return "interrupted", "its pod was evicted or preempted"
    # In a gang, the first pod to fail is the cause, and the others only lost it.
    failed = sorted((pod for pod in pods if pod.status.get("phase") == "Failed"), key=_order_of_failing)
    named = re.search(r"pod \S+/(\S+) failed with exit code (\d+)", cause)
    if named and named[1] not in [pod.name for pod in failed]:
        return RESULT_OF_EXIT.get(int(named[2]), "failed"), cause
    if not failed:
        return "infrastructure", f"its pod is gone: {cause}"
    pod, ended = failed[0].status, _state(failed[0]).get("terminated", {})
    if (reason := pod.get("reason")) is not None:
        return "infrastructure" if reason.startswith(_NOT_ADMITTED) else "failed", f"{reason}: {pod.get('message', '')}"
    if ended.get("reason") == "OOMKilled":
        return "out-of-memory", "it ran out of memory; raise the memory of its compute profile"
    message = ended.get("message", "").strip() or f"it ended with exit status {ended.get('exitCode')}"
    return RESULT_OF_EXIT.get(ended.get("exitCode"), "failed"), message


def running_time(job: Job, pods: list[Object], now: datetime) -> tuple[datetime | None, datetime]:
    """Returns when an attempt's first container started, or None if none is known to have run, and when it ended."""
    states = [part for pod in pods for part in _state(pod).values()]
    starts = [datetime.fromisoformat(state["startedAt"]) for state in states if state.get("startedAt")]
    # A container that never ran is given the year 1970.
    starts = [start for start in starts if start.year > 1970]
    started = min(filter(None, [*starts, job.started]), default=None)
    ends = [datetime.fromisoformat(state["finishedAt"]) for state in states if state.get("finishedAt")]
    ended_at = datetime.fromisoformat(job.final_condition["lastTransitionTime"]) if job.final_condition else now
    finished = max(ends) if len(ends) == job.nodes else ended_at
    return started, max(finished, started or finished)


def obstacle_of(pod: Object) -> str | None:
    """Returns what keeps a pending pod from starting, if it is more than the usual moment."""
    waiting = _state(pod).get("waiting")
    if waiting and waiting.get("reason") not in _ORDINARY_WAITS:
        return f"{waiting.get('reason')}: {waiting.get('message', '')}"
    for condition in pod.status.get("conditions", []):
        if (condition["type"], condition["status"]) == ("PodScheduled", "False"):
            return f"{condition.get('reason')}: {condition.get('message', '')}"
    return None


def _order_of_failing(pod: Object) -> tuple[bool, str, bool]:
    """Sorts pods by when they failed, and deleted ones last. Within one second, a known cause comes first."""
    ended = _state(pod).get("terminated", {})
    unexplained = ended.get("exitCode") not in RESULT_OF_EXIT and ended.get("reason") != "OOMKilled"
    return pod.deleting, ended.get("finishedAt") or "", unexplained


def _state(pod: Object) -> Body:
    return next((each["state"] for each in pod.status.get("containerStatuses", []) if each["name"] == "engine"), {})
