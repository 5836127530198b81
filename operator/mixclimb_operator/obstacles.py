"""Finds out why a resource's Jobs have not started."""

from datetime import datetime

from mixclimb_operator.api_server import ApiError, ApiServer
from mixclimb_operator.cache import Cache
from mixclimb_operator.families import Family
from mixclimb_operator.objects import AVOIDS_ANNOTATION, KUEUE_LABEL, Custom, Job, Object
from mixclimb_operator.pods import obstacle_of
from mixclimb_operator.settings import Settings
from mixclimb_operator.status import State

_HELD = (("QuotaReserved", "False"), ("Evicted", "True"))
# Kueue's reasons for a queue that is missing or stopped, and for a Workload that an administrator has turned off.
_NEVER_ADMITTED = ("Inadmissible", "Misconfigured", "Suspended", "Deactivated", "InactiveWorkload")


def find_obstacle(
    api: ApiServer, cache: Cache, resource: Custom, family: Family, settings: Settings, now: datetime
) -> tuple[State | None, float | None]:
    """Returns what holds a Job up or, for a Job that is too young to tell, the seconds after which to check again."""
    jobs = cache.owned_by(resource, Job)
    if error := next(filter(None, (family.job_errors.get(job.uid) for job in jobs)), None):
        return State("Running", "Retrying", error), None
    pending = [job for job in jobs if job.live and (job.status.get("ready") or 0) < job.nodes]
    for job in pending:
        if job.status.get("terminating"):
            return State("Running", "Retrying", f"a pod of Job {job.name} has yet to end"), None
        if job.queued:
            # Kueue is given a moment to look at a new Job.
            if (early := settings.retry_seconds - (now - job.created).total_seconds()) > 0:
                return _queued(job), early
            return _according_to_kueue(api, job), None
        if obstacle := next(filter(None, map(obstacle_of, cache.owned_by(job, Object))), None):
            if nodes := job.annotation(AVOIDS_ANNOTATION):
                obstacle = f"{obstacle} It may not run on {nodes}, where a device was faulty"
            return State("Running", "Waiting", f"{obstacle} (Job {job.name})"), None
    if not pending:
        return None, None
    oldest = min(pending, key=lambda job: job.created)
    # A pod that a quota forbids, or whose volume cannot be mounted, shows only in events.
    if (early := settings.retry_seconds + 1 - (now - oldest.created).total_seconds()) > 0:
        return None, early
    pods = cache.owned_by(oldest, Object)
    had_pods = any(oldest.status.get(count) for count in ("active", "succeeded", "failed"))
    about = pods[0] if pods else oldest
    warning = api.last_warning(about, settings.retry_seconds) if pods or not had_pods else None
    return State("Running", "Waiting", f"{warning} (Job {oldest.name})") if warning else None, None


def _queued(job: Job, cause: str = "") -> State:
    queue = job.metadata["labels"].get(KUEUE_LABEL)
    waits = f"Kueue has yet to admit Job {job.name}" + (f" from the queue {queue}" if queue else "")
    return State("Running", "Queued", f"{cause} ({waits})" if cause else waits)


def _according_to_kueue(api: ApiServer, job: Job) -> State:
    """Says why Kueue holds a Job. Only its Workload tells a full queue from one that will never admit it."""
    query = {"labelSelector": f"kueue.x-k8s.io/job-uid={job.uid}", "resourceVersion": "0"}
    try:
        workloads = [Object(body) for page, _ in api.pages("Workload", job.key.namespace, **query) for body in page]
    except ApiError:
        return _queued(job, "its Workload cannot be read; is Kueue installed?")
    conditions = [each for workload in workloads for each in workload.status.get("conditions", [])]
    causes = [each for each in conditions if (each["type"], each["status"]) in _HELD]
    if lasting := [each for each in causes if each["reason"].startswith(_NEVER_ADMITTED)]:
        return State("Running", "Waiting", f"{lasting[0]['message']} (Job {job.name})")
    return _queued(job, causes[0]["message"] if causes else "")
