"""Reconciles each Job, whoever owns it: creates what a gang needs, and puts an ended attempt in the ledger."""

import logging
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime

from mixclimb.errors import BadInputError, RunError
from mixclimb.store.records import Attempt, Charge
from mixclimb_operator import objects
from mixclimb_operator.api_server import ApiServer, OutdatedError
from mixclimb_operator.cache import Cache
from mixclimb_operator.events import Event, post
from mixclimb_operator.families import Families, Family
from mixclimb_operator.jobs import companions_of
from mixclimb_operator.objects import Custom, Job, Key, Object, timestamp
from mixclimb_operator.pods import result_of, running_time
from mixclimb_operator.settings import Settings
from mixclimb_operator.work_queue import WorkQueue

log = logging.getLogger(__name__)

# A round's own counts can wait, since the child that has finished wakes it at once.
_ROUND_SECONDS = 5


def needs_bookkeeping(job: Job) -> bool:
    return not job.live or _has_begun(job) or _was_preempted(job) or bool(companions_of(job))


def _was_preempted(job: Job) -> bool:
    """Says whether Kueue has preempted the Job. If it were kept, its time in the queue would count as run time."""
    return job.queued and job.started is not None


def _has_begun(job: Job) -> bool:
    return job.running and job.load.devices > 0 and job.started is None


@dataclass
class Bookkeeper:
    """Notes when a live Job starts, and records the result and the cost of one that has ended."""

    api: ApiServer
    cache: Cache
    families: Families
    queue: WorkQueue
    settings: Settings
    _with_companions: set[str] = field(default_factory=set)

    def reconcile_job(self, key: Key) -> None:
        if (job := self.cache.get(key, Job)) is None:
            return
        family = self.families.of(job.payer)
        try:
            if job.live:
                self._reconcile_live(job)
            else:
                self._reconcile_ended(job, family)
            family.job_errors.pop(job.uid, None)
        except (RunError, BadInputError) as error:
            family.job_errors[job.uid] = f"Job {job.name}: {error}"
            raise
        finally:
            for owner in job.owners:
                self.queue.add(owner)

    def _reconcile_live(self, job: Job) -> None:
        if job.uid not in self._with_companions:
            for body in companions_of(job):
                with suppress(OutdatedError):
                    self.api.create(body)
            self._with_companions.add(job.uid)
        if _was_preempted(job):
            self.api.delete(job, if_unchanged=False)
            self.cache.drop(job)
        elif _has_begun(job):
            pods, now = self._pods(job), datetime.now(UTC)
            started, _ = running_time(job, pods, now)
            metadata = {"annotations": {objects.STARTED_ANNOTATION: timestamp(started or now)}}
            self.cache.put(self.api.patch(job, {"metadata": metadata}, if_unchanged=False))

    def _pods(self, job: Job) -> list[Object]:
        pods = self.api.pods_of(job.key.namespace, job.step, latest=True)
        return [pod for pod in pods if any(owner["uid"] == job.uid for owner in pod.owner_references)]

    def _reconcile_ended(self, job: Job, family: Family) -> None:
        # A Job also leaves the watch once it has the label, which looks like a deletion.
        if not job.deleting or all(attempt.id != job.uid for attempt in family.store.attempts(job.step)):
            result = self._record(job, family)
            if not job.deleting:
                metadata = {"labels": {objects.RECORDED_LABEL: result}}
                spec = {"ttlSecondsAfterFinished": self.settings.keep_jobs_seconds}
                with suppress(OutdatedError):
                    self.api.patch(job, {"metadata": metadata, "spec": spec}, if_unchanged=False)
        self.cache.forget(job)
        self._with_companions.discard(job.uid)
        with family.spending:
            waiting, family.waiting_for_budget = family.waiting_for_budget, set()
        for key in sorted(waiting):
            self.queue.add(key)
        self.queue.add(job.payer, _ROUND_SECONDS)

    def _record(self, job: Job, family: Family) -> str:
        now, manifest = datetime.now(UTC), family.store.manifest(job.step)
        pods = self._pods(job) if job.load.devices or not (manifest and job.condition("Complete")) else []
        result, message = result_of(job, pods, published=manifest is not None)
        started, finished = running_time(job, pods, now)
        seconds = manifest.seconds if manifest else 0.0
        if started:
            seconds = (finished - started).total_seconds()
        family.charge(Charge(job.step, job.uid, result, job.load.stage, job.load.tokens, job.load.devices, seconds))
        request = job.annotation(objects.REQUEST_ANNOTATION) or ""
        times = {"started": started or job.created, "finished": finished}
        attempt = Attempt(step=job.step, id=job.uid, request=request, result=result, message=message, **times)
        family.store.record(attempt)
        owners = [owner for key in job.owners if (owner := self.cache.get(key, Custom))]
        if manifest:
            for root in {owner.root for owner in owners} | {job.payer}:
                self.families.of(root).manifests(self.cache).learn(manifest)
        fields = {"namespace": job.key.namespace, "job": job.name, "result": result, "seconds": round(seconds, 1)}
        log.info(message or "an attempt succeeded", extra={"fields": fields})
        if result != "succeeded":
            for owner in owners:
                post(self.api, owner, Event("Warning", "AttemptEnded", f"Job {job.name}, {result}: {message}"))
        return result
