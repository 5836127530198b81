"""Finds out why a resource's Jobs have not started."""

from datetime import datetime

from mixclimb_operator.cache import Cache
from mixclimb_operator.cluster import ApiServer
from mixclimb_operator.families import Family
from mixclimb_operator.objects import Custom, Job, Object
from mixclimb_operator.pods import obstacle_of
from mixclimb_operator.settings import Settings
from mixclimb_operator.status import Standing


def find_obstacle(
    cluster: ApiServer, cache: Cache, resource: Custom, family: Family, settings: Settings, now: datetime
) -> tuple[Standing | None, float | None]:
    """With the seconds after which a Job that is too young to tell should be looked at again."""
    jobs = cache.owned_by(resource, Job)
    if trouble := next(filter(None, (family.troubles.get(job.uid) for job in jobs)), None):
        return Standing("Running", "Retrying", trouble), None
    pending = [job for job in jobs if job.live and (job.status.get("ready") or 0) < job.nodes]
    for job in pending:
        if job.status.get("terminating"):
            return Standing("Running", "Retrying", f"a pod of Job {job.name} has yet to end"), None
        if job.queued:
            return Standing("Running", "Queued", f"Kueue has yet to admit Job {job.name}"), None
        if obstacle := next(filter(None, map(obstacle_of, cache.owned_by(job, Object))), None):
            return Standing("Running", "Waiting", f"{obstacle} (Job {job.name})"), None
    if (oldest := min(pending, key=lambda job: job.created, default=None)) is None:
        return None, None
    # A pod that a quota forbids, or whose volume cannot be mounted, shows only in events.
    if (early := settings.retry_seconds + 1 - (now - oldest.created).total_seconds()) > 0:
        return None, early
    pods, had_pods = (
        cache.owned_by(oldest, Object),
        any(oldest.status.get(count) for count in ("active", "succeeded", "failed")),
    )
    about = pods[0] if pods else oldest
    warning = cluster.last_warning(about, settings.retry_seconds) if pods or not had_pods else None
    return Standing("Running", "Waiting", f"{warning} (Job {oldest.name})") if warning else None, None
