"""Reads from a Job and its pods how an attempt ended, or why it has not begun."""

import re
from datetime import datetime, timedelta
from typing import cast

from mixclimb.environment import STOPPING_SECONDS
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
    ending = job.final_condition or _ending_beside_a_sidecar(job, pods)
    if ending is None:
        return "interrupted", "its Job was deleted"
    if ending["type"] == "Complete":
        return "failed", "it ended well, but the store does not show its manifest"
    cause = ending.get("message", "")
    # A step that fills its node would do so again, so this kind of eviction is not retried for ever.
    if pressed := [pod for pod in pods if pod.status.get("reason") == "Evicted" and pod.condition(DISRUPTION)]:
        return "infrastructure", f"Evicted: {pressed[0].status.get('message', '')}"
    if DISRUPTION in cause or any(pod.condition(DISRUPTION) for pod in pods):
        return "interrupted", "its pod was evicted or preempted"
    failed = _failed(pods)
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


def nodes_to_blame(result: Result, pods: list[Object]) -> list[str]:
    """Names the nodes that may have caused a failure. In a gang that hung, each only waits, so it may be any."""
    faulty = [pod for pod in pods if _state(pod).get("terminated", {}).get("exitCode") == EXIT_CODES["faulty-device"]]
    suspects = {"hung": pods, "faulty-device": faulty, "infrastructure": _failed(pods)[:1]}.get(result, [])
    return sorted({node for pod in suspects if (node := pod.body["spec"].get("nodeName"))})


def held_by_a_sidecar(job: Job, pods: list[Object]) -> bool:
    """Says whether an attempt is over, though another container keeps a pod of it running, with its devices."""
    return _ending_beside_a_sidecar(job, pods) is not None


def is_still_stopping(job: Job, pods: list[Object], now: datetime) -> bool:
    """Says whether the pods of a Job that was suspended may still be saving their state, and holding devices."""
    if job.queued and not job.condition("Suspended"):
        return True
    # A pod on a lost node outlasts its deletion timestamp, which is the end of its grace period.
    deadlines = (pod.metadata["deletionTimestamp"] for pod in pods if pod.deleting and not _has_ended(pod))
    return any(now < datetime.fromisoformat(deadline) for deadline in deadlines)


def run_before_suspension(job: Job, now: datetime) -> tuple[datetime, datetime]:
    """Returns when the run that Kueue suspended began, and the latest time at which it can have ended."""
    assert job.started is not None
    latest = now
    if job.condition("Suspended"):
        latest = datetime.fromisoformat(job.admission) + timedelta(seconds=STOPPING_SECONDS)
    elif not job.queued:
        latest = datetime.fromisoformat(job.admission)
    return job.started, max(job.started, min(now, latest))


def running_time(job: Job, pods: list[Object], now: datetime) -> tuple[datetime | None, datetime]:
    """Returns when an attempt's first container started, or None if none is known to have run, and when it ended."""
    states = [part for pod in pods for part in _state(pod).values()]
    starts = [datetime.fromisoformat(state["startedAt"]) for state in states if state.get("startedAt")]
    # A container that never ran is given the year 1970.
    starts = [start for start in starts if start.year > 1970]
    started = min(filter(None, [*starts, None if job.preempted else job.started]), default=None)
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


def _ending_beside_a_sidecar(job: Job, pods: list[Object]) -> Body | None:
    """Returns the condition that the Job would have ended with, if another container did not keep a pod running."""
    # A pod that is being deleted was told to stop, and Kubernetes ends all its containers.
    ended = [pod for pod in pods if "terminated" in _state(pod) and not pod.deleting]
    containers = [each for pod in ended if not _has_ended(pod) for each in pod.status["containerStatuses"]]
    if all("terminated" in each["state"] for each in containers):
        return None
    if _failed(ended):
        return {"type": "Failed"}
    return {"type": "Complete"} if len(ended) == job.nodes else None


def _failed(pods: list[Object]) -> list[Object]:
    """Lists the pods that failed, the cause first. In a gang, the others only lost that one."""
    failed = (
        pod for pod in pods if pod.status.get("phase") == "Failed" or _state(pod).get("terminated", {}).get("exitCode")
    )
    return sorted(failed, key=_order_of_failing)


def _order_of_failing(pod: Object) -> tuple[bool, bool, str, bool]:
    """Sorts pods with a faulty device first, deleted ones last, and others by time. In a tie, a known cause leads."""
    ended = _state(pod).get("terminated", {})
    unexplained = ended.get("exitCode") not in RESULT_OF_EXIT and ended.get("reason") != "OOMKilled"
    return (
        ended.get("exitCode") != EXIT_CODES["faulty-device"],
        pod.deleting,
        ended.get("finishedAt") or "",
        unexplained,
    )


def _has_ended(pod: Object) -> bool:
    return pod.status.get("phase") in ("Succeeded", "Failed")


def _state(pod: Object) -> Body:
    return next((each["state"] for each in pod.status.get("containerStatuses", []) if each["name"] == "engine"), {})
