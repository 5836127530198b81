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
from mixclimb_operator.pods import (
    held_by_a_sidecar,
    is_still_stopping,
    nodes_to_blame,
    result_of,
    run_before_suspension,
    running_time,
)
from mixclimb_operator.quotas import making_room
from mixclimb_operator.settings import Settings
from mixclimb_operator.work_queue import WorkQueue

log = logging.getLogger(__name__)

# A round's own counts can wait, since the child that has finished wakes it at once.
_ROUND_SECONDS = 5
_SAVING_SECONDS = 5


def needs_bookkeeping(job: Job, cache: Cache) -> bool:
    if not job.live or job.preempted or _has_begun(job) or companions_of(job):
        return True
    return _may_be_held(job, cache) or bool(_without_another_node(job, cache))


def _has_begun(job: Job) -> bool:
    return job.running and not job.queued and job.load.devices > 0 and job.started is None


def _may_be_held(job: Job, cache: Cache) -> bool:
    """Says whether a pod is neither pending nor ready, as when the engine has ended and a sidecar has not."""
    unready = (job.status.get("active") or 0) - (job.status.get("ready") or 0)
    return unready > len(cache.owned_by(job, Object))


def _without_another_node(job: Job, cache: Cache) -> list[Object]:
    """Lists the pods that have found no node, of a Job that avoids some."""
    pending = cache.owned_by(job, Object) if job.annotation(objects.AVOIDS_ANNOTATION) else []
    return [pod for pod in pending if not pod.body["spec"]["nodeName"]]


@dataclass
class Bookkeeper:
    """Notes when a live Job starts, and records the result and the cost of one that has ended."""

    api: ApiServer
    cache: Cache
    families: Families
    queue: WorkQueue
    settings: Settings
    _with_companions: set[str] = field(default_factory=set)
    _held_since: dict[str, datetime] = field(default_factory=dict)

    def reconcile_job(self, key: Key) -> None:
        if (job := self.cache.get(key, Job)) is None:
            return
        family = self.families.of(job.payer)
        try:
            refusals = list[str]()
            if job.live:
                with making_room(self.api, key.namespace, refusals.append):
                    self._create_companions(job)
                self._reconcile_live(job, family)
            else:
                self._reconcile_ended(job, family)
            family.job_errors.pop(job.uid, None)
            for refusal in refusals:
                family.job_errors[job.uid] = f"Job {job.name}: {refusal}"
                self.queue.add(key, self.settings.retry_seconds)
        except (RunError, BadInputError) as error:
            family.job_errors[job.uid] = f"Job {job.name}: {error}"
            raise
        finally:
            for owner in job.owners:
                self.queue.add(owner)

    def _create_companions(self, job: Job) -> None:
        if job.uid not in self._with_companions:
            for body in companions_of(job):
                with suppress(OutdatedError):
                    self.api.create(body)
            self._with_companions.add(job.uid)

    def _reconcile_live(self, job: Job, family: Family) -> None:
        now = datetime.now(UTC)
        if job.preempted:
            self._note_the_suspension(job, family, now)
        elif _has_begun(job):
            started, _ = running_time(job, self._pods(job), now)
            self._annotate(job, timestamp(started or now), job.admission)
        elif _may_be_held(job, self.cache) and held_by_a_sidecar(job, self._pods(job, latest=False)):
            # Some sidecars notice the end, and leave by themselves. The pod and its log are then kept.
            if self._has_waited(job, self._held_since.setdefault(job.uid, now), self.settings.retry_seconds, now):
                self._record(job, family)
                self._delete(job)
        elif unplaced := _without_another_node(job, self.cache):
            # The faulty node may be the only one, and mended by now. The next Job may go there.
            patience = self.settings.avoid_node_seconds
            if self._has_waited(job, unplaced[0].created, patience, now):
                self._delete(job)

    def _has_waited(self, job: Job, since: datetime, seconds: float, now: datetime) -> bool:
        """Says whether so many seconds have passed. If not, has the Job reconciled again when they have."""
        if (left := seconds - (now - since).total_seconds()) > 0:
            self.queue.add(job.key, left)
        return left <= 0

    def _note_the_suspension(self, job: Job, family: Family, now: datetime) -> None:
        """Charges a Job that Kueue has suspended for its run so far. It stays, and so keeps its place in the queue."""
        if is_still_stopping(job, self._pods(job), now):
            self.queue.add(job.key, min(_SAVING_SECONDS, self.settings.retry_seconds))
            return
        self._record_the_suspended_run(job, family, now)
        self._annotate(job, None, None)
        self._wake_those_who_pay(job, family)
        if job.queued and family.store.manifest(job.step):
            self._delete(job)

    def _annotate(self, job: Job, started: str | None, admission: str | None) -> None:
        annotations = {objects.STARTED_ANNOTATION: started, objects.ADMITTED_ANNOTATION: admission}
        self.cache.put(self.api.patch(job, {"metadata": {"annotations": annotations}}, if_unchanged=False))

    def _delete(self, job: Job) -> None:
        self.api.delete(job, if_unchanged=False)
        self.cache.drop(job)

    def _pods(self, job: Job, *, latest: bool = True) -> list[Object]:
        pods = self.api.pods_of(job.key.namespace, job.step, latest=latest)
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
        self._held_since.pop(job.uid, None)
        self._wake_those_who_pay(job, family)

    def _wake_those_who_pay(self, job: Job, family: Family) -> None:
        with family.spending:
            waiting, family.waiting_for_budget = family.waiting_for_budget, set()
        for key in sorted(waiting):
            self.queue.add(key)
        self.queue.add(job.payer, _ROUND_SECONDS)

    def _record_the_suspended_run(self, job: Job, family: Family, now: datetime) -> None:
        started, finished = run_before_suspension(job, now)
        attempt = Attempt(
            step=job.step,
            # The Job's own uid is kept for its last run.
            id=f"{job.uid}-{started:%Y%m%d%H%M%S}",
            request=job.request,
            started=started,
            finished=finished,
            result="interrupted",
            message="Kueue suspended it",
        )
        self._enter(job, family, attempt, (finished - started).total_seconds())

    def _record(self, job: Job, family: Family) -> str:
        now, manifest = datetime.now(UTC), family.store.manifest(job.step)
        if job.preempted:
            self._record_the_suspended_run(job, family, now)
        needs_pods = not job.queued and (job.load.devices or not (manifest and job.condition("Complete")))
        pods = self._pods(job) if needs_pods else []
        result, message = result_of(job, pods, published=manifest is not None)
        started, finished = running_time(job, pods, now)
        seconds = manifest.seconds if manifest and not job.queued else 0.0
        if started:
            seconds = (finished - started).total_seconds()
        attempt = Attempt(
            step=job.step,
            id=job.uid,
            request=job.request,
            started=started or (finished if job.admission else job.created),
            finished=finished,
            result=result,
            message=message,
            nodes=nodes_to_blame(result, pods),
        )
        self._enter(job, family, attempt, seconds)
        if manifest:
            for root in {owner.root for owner in self._owners(job)} | {job.payer}:
                self.families.of(root).manifests(self.cache).learn(manifest)
        return result

    def _enter(self, job: Job, family: Family, attempt: Attempt, seconds: float) -> None:
        """Charges an attempt, puts it in the ledger, and tells the log and the Job's owners how it ended."""
        load, result = job.load, attempt.result
        family.charge(Charge(job.step, attempt.id, result, load.stage, load.tokens, load.devices, seconds))
        family.store.record(attempt)
        fields = {"namespace": job.key.namespace, "job": job.name, "result": result, "seconds": round(seconds, 1)}
        log.info(attempt.explanation or "an attempt succeeded", extra={"fields": fields})
        if result != "succeeded":
            event = Event("Warning", "AttemptEnded", f"Job {job.name}, {result}: {attempt.explanation}")
            for owner in self._owners(job):
                post(self.api, owner, event)

    def _owners(self, job: Job) -> list[Custom]:
        return [owner for key in job.owners if (owner := self.cache.get(key, Custom))]
