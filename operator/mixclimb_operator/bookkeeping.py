"""Looks after each Job, whoever owns it: gives a gang what it needs, and puts an ended attempt in the ledger."""

import logging
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime

from mixclimb.errors import BadInputError, RunError
from mixclimb.store.records import Attempt, Charge
from mixclimb_operator.cache import Cache
from mixclimb_operator.cluster import ApiServer, OutdatedError
from mixclimb_operator.events import Note, post
from mixclimb_operator.families import Families, Family
from mixclimb_operator.jobs import companions_of
from mixclimb_operator.objects import (
    RECORDED_LABEL,
    REQUEST_ANNOTATION,
    STARTED_ANNOTATION,
    Custom,
    Job,
    Key,
    Object,
    timestamp,
)
from mixclimb_operator.pods import result_of, running_time
from mixclimb_operator.settings import Settings
from mixclimb_operator.work_queue import WorkQueue

log = logging.getLogger(__name__)

# A round's own counts can wait, since the child that has finished wakes it at once.
_ROUND_SECONDS = 5


def needs_bookkeeping(job: Job) -> bool:
    return not job.live or _has_begun(job) or _was_sent_back(job) or bool(companions_of(job))


def _was_sent_back(job: Job) -> bool:
    """Kueue has preempted it. Left as it is, its time in the queue would count as run time."""
    return job.queued and job.started is not None


def _has_begun(job: Job) -> bool:
    return job.running and job.load.devices > 0 and job.started is None


@dataclass
class Bookkeeper:
    cluster: ApiServer
    cache: Cache
    families: Families
    queue: WorkQueue
    settings: Settings
    _accompanied: set[str] = field(default_factory=set)

    def reconcile_job(self, key: Key) -> None:
        if (job := self.cache.get(key, Job)) is None:
            return
        family = self.families.of(job.payer)
        try:
            if job.live:
                self._tend(job)
            else:
                self._close(job, family)
            family.troubles.pop(job.uid, None)
        except (RunError, BadInputError) as error:
            family.troubles[job.uid] = f"Job {job.name}: {error}"
            raise
        finally:
            for owner in job.owners:
                self.queue.add(owner)

    def _tend(self, job: Job) -> None:
        for body in companions_of(job) if job.uid not in self._accompanied else ():
            with suppress(OutdatedError):
                self.cluster.create(body)
        self._accompanied.add(job.uid)
        if _was_sent_back(job):
            self.cluster.delete(job, if_unchanged=False)
            self.cache.drop(job)
        elif _has_begun(job):
            started, _ = running_time(job, self._pods(job), now := datetime.now(UTC))
            marks = {"annotations": {STARTED_ANNOTATION: timestamp(started or now)}}
            self.cache.put(self.cluster.patch(job, {"metadata": marks}, if_unchanged=False))

    def _pods(self, job: Job) -> list[Object]:
        pods = self.cluster.pods_of(job.key.namespace, job.step, latest=True)
        return [pod for pod in pods if any(owner["uid"] == job.uid for owner in pod.owner_references)]

    def _close(self, job: Job, family: Family) -> None:
        # A Job also leaves the watch once it has the label, which looks like a deletion.
        if not job.deleting or all(attempt.id != job.uid for attempt in family.store.attempts(job.step)):
            result = self._record(job, family)
            if not job.deleting:
                done = {
                    "metadata": {"labels": {RECORDED_LABEL: result}},
                    "spec": {"ttlSecondsAfterFinished": self.settings.keep_jobs_seconds},
                }
                with suppress(OutdatedError):
                    self.cluster.patch(job, done, if_unchanged=False)
        self.cache.forget(job)
        self._accompanied.discard(job.uid)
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
        seconds = (finished - started).total_seconds() if started else manifest.seconds if manifest else 0.0
        load, request = job.load, job.annotation(REQUEST_ANNOTATION) or ""
        family.charge(Charge(load.step, job.uid, result, load.stage, load.tokens, load.devices, seconds))
        family.store.record(
            Attempt(
                step=job.step,
                id=job.uid,
                request=request,
                started=started or job.created,
                finished=finished,
                result=result,
                message=message,
            )
        )
        owners = [owner for key in job.owners if (owner := self.cache.get(key, Custom))]
        for root in {owner.root for owner in owners} | {job.payer}:
            if manifest:
                self.families.of(root).manifests(self.cache).learn(manifest)
        fields = {"namespace": job.key.namespace, "job": job.name, "result": result, "seconds": round(seconds, 1)}
        log.info(message or "an attempt succeeded", extra={"fields": fields})
        for owner in owners if result != "succeeded" else ():
            post(self.cluster, owner, Note("Warning", "AttemptEnded", f"Job {job.name}, {result}: {message}"))
        return result
