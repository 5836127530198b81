"""The threads that drive the controller: workers, and a resync that makes up for any event that was missed."""

import logging
import threading
import time

from mixclimb.api.resources import KINDS
from mixclimb_operator.cluster import Cluster, OutdatedError
from mixclimb_operator.controller import Controller
from mixclimb_operator.objects import Custom
from mixclimb_operator.settings import Settings
from mixclimb_operator.work_queue import WorkQueue

log = logging.getLogger(__name__)

_WORKERS = 4
_OUTDATED_SECONDS = 0.5
_STUCK_SECONDS = 600


class Loops:
    def __init__(self, cluster: Cluster, settings: Settings) -> None:
        self.queue = WorkQueue()
        self._cluster, self._settings, self._controller = cluster, settings, Controller(cluster, settings)
        self._resynced = time.monotonic()

    def start(self) -> None:
        for loop in (self._resync, *[self._work] * _WORKERS):
            threading.Thread(target=loop, daemon=True).start()

    def stuck(self) -> bool:
        overdue = time.monotonic() - self._resynced - self._settings.resync_seconds
        return max(overdue, self.queue.longest_held()) > _STUCK_SECONDS

    def _work(self) -> None:
        while True:
            with self.queue.take() as key:
                try:
                    again = self._controller.reconcile(key)
                except OutdatedError:
                    again = _OUTDATED_SECONDS
                except Exception:
                    log.exception("%s %s/%s could not be reconciled", *key)
                    again = self._settings.retry_seconds
                if again is not None:
                    self.queue.add(key, again)

    def _resync(self) -> None:
        while True:
            time.sleep(self._settings.resync_seconds)
            try:
                self._enqueue_unfinished()
                self._resynced = time.monotonic()
            except Exception:
                log.exception("the resources could not be listed")

    def _enqueue_unfinished(self) -> None:
        for namespace in self._settings.namespaces or [""]:
            for kind in KINDS:
                for resource in map(Custom, self._cluster.find(kind, namespace)):
                    if not resource.finished:
                        self.queue.add(resource.key)
