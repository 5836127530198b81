"""What a resource and its children share, so that nothing in the bucket is read twice."""

import threading
import time
from functools import lru_cache

from mixclimb.store import paths
from mixclimb.store.records import Charge, Manifest, Stored
from mixclimb.store.store import Manifests, Store
from mixclimb_operator.cache import Cache
from mixclimb_operator.objects import Custom, Key, account_of
from mixclimb_operator.settings import Settings

_FEWEST_REMEMBERED = 24
_SECONDS_BETWEEN_MEMORIES = 20


class Memory(Stored):
    """The results that a running round has read, in one file, so that a restart need not read thousands."""

    request: str
    manifests: list[Manifest]


class Family:
    """The store, the known results and the charges of one resource and its children."""

    def __init__(self, root: Key, store: Store) -> None:
        self.root, self.store, self.account = root, store, account_of(root)
        self.spending = threading.RLock()
        """Held from the reckoning of the budget until the Jobs that it admits are in the cache."""
        self.waiting_for_budget: set[Key] = set()
        self.job_errors: dict[str, str] = {}
        """Why a Job could not be reconciled, by its uid."""
        self.load_setup = lru_cache(16)(store.load)
        self._memory_path = paths.MEMORY.format(account=self.account)
        self._renewing = threading.Lock()
        self._request, self._manifests = "", Manifests(store)
        self._charges: dict[str, Charge] | None = None
        self._remembered, self._remembered_at = 0, 0.0

    def manifests(self, cache: Cache) -> Manifests:
        """Returns the known results. A new request reads the store anew, since the user may have mended it."""
        with self._renewing:
            if (root := cache.get(self.root, Custom)) and root.request != self._request:
                memory = self.store.load(self._memory_path, Memory) if root.answered else None
                known = memory.manifests if memory and memory.request == root.request else []
                self._manifests = Manifests(self.store, known)
                self._request, self._remembered = root.request, len(known)
                for job in cache.jobs_paid_by(self.root):
                    if job.live:
                        self._manifests.assume_absent(job.step)
            return self._manifests

    def charges(self) -> list[Charge]:
        with self.spending:
            if self._charges is None:
                self._charges = {charge.attempt: charge for charge in self.store.charges(self.account)}
            return list(self._charges.values())

    def charge(self, charge: Charge) -> None:
        self.store.charge(self.account, charge)
        with self.spending:
            if self._charges is not None:
                self._charges[charge.attempt] = charge

    def remember(self, *, finished: bool) -> float | None:
        """Saves the `Memory`, or deletes it once finished. If it is too soon, returns the seconds to wait."""
        if finished:
            self.store.files.delete([self.store.uri(self._memory_path)], self.store.root)
            return None
        present = self._manifests.present
        if len(present) < _FEWEST_REMEMBERED or len(present) == self._remembered:
            return None
        if (wait := self._remembered_at + _SECONDS_BETWEEN_MEMORIES - time.monotonic()) > 0:
            return wait
        self.store.save(self._memory_path, Memory(request=self._request, manifests=present))
        self._remembered, self._remembered_at = len(present), time.monotonic()
        return None


class Families:
    def __init__(self, settings: Settings) -> None:
        self._settings, self._lock = settings, threading.Lock()
        self._families: dict[Key, Family] = {}

    def of(self, root: Key) -> Family:
        with self._lock:
            if root not in self._families:
                self._families[root] = Family(root, Store(self._settings.store_of(root.namespace)))
            return self._families[root]

    def forget_idle(self, cache: Cache) -> None:
        """Forgets the families that have no Job, and no resource left to reconcile."""
        with self._lock:
            busy = {each.root for each in cache.all(Custom) if not is_settled(each, cache)}
            kept = [root for root in self._families if root in busy or cache.jobs_paid_by(root)]
            self._families = {root: self._families[root] for root in kept}


def is_settled(resource: Custom, cache: Cache) -> bool:
    """Says whether nothing need be read or written for a resource until the user asks anew."""
    root = cache.get(resource.root, Custom)
    return resource.deleting or resource.finished or root is None or (root.finished and resource.stalled is not None)
