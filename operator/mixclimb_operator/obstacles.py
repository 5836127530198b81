"""Finds out why a resource's Jobs have not started."""

from datetime import datetime

from mixclimb_operator.api_server import ApiServer
from mixclimb_operator.cache import Cache
from mixclimb_operator.families import Family
from mixclimb_operator.objects import Custom, Job, Object
from mixclimb_operator.pods import obstacle_of
from mixclimb_operator.settings import Settings
from mixclimb_operator.status import State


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
            return State("Running", "Queued", f"Kueue has yet to admit Job {job.name}"), None
        if obstacle := next(filter(None, map(obstacle_of, cache.owned_by(job, Object))), None):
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
