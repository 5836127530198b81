"""The threads that drive the operator: workers, a resync that makes up for missed events, and a heartbeat reader."""

import logging
import threading
import time
from collections.abc import Container
from functools import cache, partial

from mixclimb.api.crds import DIGEST_ANNOTATION, definition
from mixclimb.api.resources import RESOURCE_KINDS
from mixclimb.environment import HEARTBEAT_SECONDS
from mixclimb.errors import BadInputError, RunError
from mixclimb.steps.base import Heartbeat
from mixclimb.steps.kinds import kind_of
from mixclimb.store import paths
from mixclimb.store.traffic import request_ended
from mixclimb_operator.api_server import WATCHED, ApiServer, ForbiddenError, OutdatedError
from mixclimb_operator.bookkeeping import Bookkeeper, needs_bookkeeping
from mixclimb_operator.cache import Cache
from mixclimb_operator.controller import Controller
from mixclimb_operator.families import Families, is_settled
from mixclimb_operator.metrics import Metrics
from mixclimb_operator.objects import Custom, Job, Key, Object
from mixclimb_operator.settings import Settings
from mixclimb_operator.waking import keys_to_reconcile
from mixclimb_operator.work_queue import WorkQueue

log = logging.getLogger(__name__)

_OUTDATED_SECONDS = 0.1
_HEARTBEATS_AT_ONCE = 200
# Well within the five minutes for which the API server keeps the next page of a listing.
_LISTING_PATIENCE_SECONDS = 30


class Loops:
    """Starts the operator's threads, and holds what they share."""

    def __init__(self, api: ApiServer, settings: Settings) -> None:
        self._api, self._settings, self._queue = api, settings, WorkQueue()
        self.cache, self._families = Cache(self._wake), Families(settings)
        self._controller = Controller(api, self.cache, self._families, settings)
        self._bookkeeper = Bookkeeper(api, self.cache, self._families, self._queue, settings)
        self.metrics = Metrics(self.cache, self._queue)
        self.ready = threading.Event()
        self._served: set[str] = set()
        """The namespaces that have been listed. In any other, a Job that is there could be taken for missing."""
        self._listing_answered = time.monotonic()

    def start(self) -> None:
        for loop in (self._resync, self._read_heartbeats, *[self._work] * self._settings.workers):
            threading.Thread(target=loop, daemon=True).start()

    def stuck(self) -> bool:
        overdue = time.monotonic() - self._listing_answered - self._settings.resync_seconds
        return max(overdue, self._queue.longest_without_progress()) > self._settings.stuck_seconds

    def _wake(self, before: Object | None, after: Object | None) -> None:
        if (changed := after or before) and _is_in(changed.key, self._served):
            for key in keys_to_reconcile(before, after, self.cache):
                self._queue.add(key)

    def _work(self) -> None:
        while True:
            with self._queue.take() as key, self.metrics.reconcile_seconds.labels(key.kind).time():
                if not _is_in(key, self._served):
                    continue
                request_ended.set(partial(self._queue.note_progress, key))
                reconcile = self._bookkeeper.reconcile_job if key.kind == "Job" else self._controller.reconcile
                try:
                    again = reconcile(key)
                except OutdatedError:
                    again = _OUTDATED_SECONDS
                except Exception as error:
                    _log_error(error, key._asdict())
                    self.metrics.reconcile_errors.labels(key.kind).inc()
                    again = self._settings.retry_seconds
                if again is not None:
                    self._queue.add(key, again)

    def _resync(self) -> None:
        """Lists each namespace whenever it is due. One that cannot be listed is due again sooner."""
        settings = self._settings
        due = dict.fromkeys(settings.namespaces or [""], 0.0)
        while True:
            now, listed = time.monotonic(), list[str]()
            tried = [namespace for namespace, when in due.items() if when <= now]
            try:
                listed = self._list_and_queue(tried)
            except Exception as error:
                _log_error(error, {})
            due |= dict.fromkeys(tried, time.monotonic() + min(settings.retry_seconds, settings.resync_seconds))
            due |= dict.fromkeys(listed, time.monotonic() + settings.resync_seconds)
            time.sleep(max(0, min(due.values()) - time.monotonic()))

    def _list_and_queue(self, namespaces: list[str]) -> list[str]:
        """Lists namespaces, queues whatever in them may need work, and returns those that could be listed."""
        if self._settings.check_definitions:
            self._controller.definitions_outdated = not all(map(self._is_defined_as_here, RESOURCE_KINDS))
            self.metrics.definitions_outdated.set(self._controller.definitions_outdated)
        patient_until = time.monotonic() + min(_LISTING_PATIENCE_SECONDS, self._settings.resync_seconds)
        listed, forbidden = [], False
        for namespace in namespaces:
            try:
                self._list(namespace, patient_until)
                self._served.add(namespace)
                listed.append(namespace)
            except Exception as error:
                _log_error(error, {"namespace": namespace})
                if namespace and isinstance(error, ForbiddenError):
                    # Its objects stay in the cache, since their Jobs may well be running.
                    self._served.discard(namespace)
                    forbidden = True
            if namespace:
                self.metrics.namespace_served.labels(namespace).set(namespace in listed)
        # A restart would not mend a team's namespace, so a refusal there is as good as an answer to the probes.
        if listed or forbidden:
            self._listing_answered = time.monotonic()
            self.metrics.last_resync.set_to_current_time()
            self.ready.set()
        if listed:
            self._queue_unsettled(listed)
        return listed

    def _list(self, namespace: str, patient_until: float) -> None:
        for kind, selectors in WATCHED.items():
            uids, version = set[str](), 0
            for page, version in self._api.pages(kind, namespace, **selectors):  # noqa: B007
                self._listing_answered = time.monotonic()
                uids.update(body["metadata"]["uid"] for body in page)
                for body in page:
                    self.cache.put(body)
                self._queue.wait_for_urgent(patient_until)
            self.cache.drop_unlisted(kind, namespace, uids, version)

    def _queue_unsettled(self, namespaces: list[str]) -> None:
        for job in self.cache.all(Job):
            if _is_in(job.key, namespaces) and needs_bookkeeping(job, self.cache):
                self._queue.add(job.key)
        for resource in self.cache.all(Custom):
            if _is_in(resource.key, namespaces) and not is_settled(resource, self.cache):
                self._queue.add(resource.key, routine=resource.answered)
        self._families.forget_idle(self.cache)
        self._controller.forget_the_settled()

    def _is_defined_as_here(self, kind: str) -> bool:
        name, digest = _definition(kind)
        installed = self._api.get(Key("CustomResourceDefinition", "", name))
        return installed is not None and Object(installed).annotation(DIGEST_ANNOTATION) == digest

    def _read_heartbeats(self) -> None:
        read_at: dict[str, float] = {}
        while True:
            pause = min(HEARTBEAT_SECONDS, self._settings.resync_seconds)
            time.sleep(pause)
            patient_until = time.monotonic() + pause
            jobs = [job for job in self.cache.all(Job) if job.running and kind_of(job.step).reports_progress]
            read_at = {job.uid: read_at.get(job.uid, 0.0) for job in jobs}
            heartbeats = {uid: heartbeat for uid, heartbeat in self.metrics.heartbeats.items() if uid in read_at}
            for job in sorted(jobs, key=lambda each: read_at[each.uid])[:_HEARTBEATS_AT_ONCE]:
                self._queue.wait_for_urgent(patient_until)
                read_at[job.uid] = time.monotonic()
                try:
                    store = self._families.of(job.payer).store
                    heartbeat = store.load(paths.HEARTBEAT.format(step=job.step), Heartbeat)
                except Exception as error:
                    _log_error(error, job.key._asdict())
                    continue
                # An older one is of an earlier attempt.
                if heartbeat and heartbeat.written >= job.created:
                    heartbeats[job.uid] = heartbeat
            self.metrics.heartbeats = heartbeats


def _is_in(key: Key, namespaces: Container[str]) -> bool:
    return "" in namespaces or key.namespace in namespaces


@cache
def _definition(kind: str) -> tuple[str, str]:
    metadata = definition(kind)["metadata"]
    return metadata["name"], metadata["annotations"][DIGEST_ANNOTATION]


def _log_error(error: Exception, fields: dict[str, str]) -> None:
    log.error(str(error), exc_info=not isinstance(error, RunError | BadInputError), extra={"fields": fields})
