"""Says which objects to reconcile when one has changed."""

from collections.abc import Iterator

from mixclimb_operator.bookkeeping import needs_bookkeeping
from mixclimb_operator.cache import Cache
from mixclimb_operator.objects import Custom, Job, Key, Object
from mixclimb_operator.pods import obstacle_of


def keys_to_reconcile(before: Object | None, after: Object | None, cache: Cache) -> Iterator[Key]:
    changed = after or before
    if isinstance(changed, Custom):
        yield from _by_a_resource(changed, before, after, cache)
    elif isinstance(changed, Job):
        if after and needs_bookkeeping(changed, cache):
            yield changed.key
        elif before and _job_facts(before) != _job_facts(after):
            yield from changed.owners
        elif before:
            yield from set(before.owners) ^ set(changed.owners)
    elif changed and (before and obstacle_of(before)) != (after and obstacle_of(after)):
        for owner in changed.owner_references:
            job = cache.get(Key("Job", changed.key.namespace, owner["name"]), Job)
            yield from job.owners if job else ()


def _by_a_resource(changed: Custom, before: Object | None, after: Object | None, cache: Cache) -> Iterator[Key]:
    asked = _request(before) != _request(after)
    if asked and not (after and changed.finished):
        yield changed.key
    if before and (asked or _reported_reason(before) != _reported_reason(after)):
        yield from changed.owners
    was_stalled = isinstance(before, Custom) and bool(before.stalled)
    if before and after and (asked or was_stalled != bool(changed.stalled)):
        yield from (child.key for child in cache.owned_by(changed, Custom) if not child.finished)


def _request(resource: Object | None) -> object:
    return (resource.request, resource.root) if isinstance(resource, Custom) else None


def _reported_reason(resource: Object | None) -> object:
    """Returns what a round needs to know of its child: its reason, unless it is simply at work."""
    if not isinstance(resource, Custom):
        return None
    return "" if resource.reason == "Progressing" else resource.reason


def _job_facts(job: Object | None) -> object:
    return (job.running, job.queued, job.status.get("terminating")) if isinstance(job, Job) else None
