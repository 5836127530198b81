"""Reads from a Job and its pods how an attempt ended, or why it has not begun."""

from datetime import datetime

from mixclimb.errors import BAD_INPUT_EXIT_CODE, STOPPED_EXIT_CODE
from mixclimb.store.records import Attempt, Result
from mixclimb_operator.jobs import DISRUPTION
from mixclimb_operator.objects import REQUEST_ANNOTATION, Body, Job, Object

# The kubelet turned the pod away, as it does while a device plugin restarts. It sets no condition for these.
_NOT_ADMITTED = ("UnexpectedAdmissionError", "OutOf", "NodeAffinity", "NodeShutdown")
_RESULTS: dict[int, Result] = {BAD_INPUT_EXIT_CODE: "bad-input", STOPPED_EXIT_CODE: "interrupted"}
_ORDINARY_WAITS = ("ContainerCreating", "PodInitializing")


def attempt_of(job: Job, result: Result, message: str, now: datetime) -> Attempt:
    return Attempt(
        step=job.step,
        id=job.uid,
        request=job.annotation(REQUEST_ANNOTATION) or "",
        started=job.status.get("startTime") or job.metadata["creationTimestamp"],
        finished=job.ending["lastTransitionTime"] if job.ending else now,
        result=result,
        message=message,
    )


def result_of(job: Job, pods: list[Object], *, published: bool) -> tuple[Result, str]:
    assert job.ending is not None
    if job.ending["type"] == "Complete":
        return ("succeeded", "") if published else ("failed", "it ended well, but the store does not show its manifest")
    cause = job.ending.get("message", "")
    if DISRUPTION in cause:
        return "interrupted", "its pod was evicted or preempted"
    if not pods:
        return "failed", f"its pod is gone: {cause}"
    # In a gang, the first pod to fail is the cause, and the others only lost it.
    first = min(
        pods,
        key=lambda pod: (
            pod.status.get("phase") != "Failed",
            _state(pod).get("terminated", {}).get("finishedAt") or "",
        ),
    )
    pod, ended = first.status, _state(first).get("terminated", {})
    if (reason := pod.get("reason")) is not None:
        return "interrupted" if reason.startswith(_NOT_ADMITTED) else "failed", f"{reason}: {pod.get('message', '')}"
    if ended.get("reason") == "OOMKilled":
        return "out-of-memory", "it ran out of memory; raise the memory of its compute profile"
    message = ended.get("message", "").strip() or f"it ended with exit status {ended.get('exitCode')}"
    return _RESULTS.get(ended.get("exitCode"), "failed"), message


def obstacle_of(pod: Object) -> str | None:
    """What keeps a pending pod from starting, if it is more than the usual moment."""
    waiting = _state(pod).get("waiting")
    if waiting and waiting.get("reason") not in _ORDINARY_WAITS:
        return f"{waiting.get('reason')}: {waiting.get('message', '')}"
    for condition in pod.status.get("conditions", []):
        if (condition["type"], condition["status"]) == ("PodScheduled", "False"):
            return f"{condition.get('reason')}: {condition.get('message', '')}"
    return None


def _state(pod: Object) -> Body:
    return next((each["state"] for each in pod.status.get("containerStatuses", []) if each["name"] == "engine"), {})
