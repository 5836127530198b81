"""What a resource and its children share, so that nothing in the bucket is read twice."""

import threading
import time
from functools import lru_cache, partial

from mixclimb.store import paths
from mixclimb.store.garbage import spared_paths
from mixclimb.store.manifests import Manifests
from mixclimb.store.records import Charge, Manifest, Stored
from mixclimb.store.store import Store
from mixclimb_operator.cache import Cache
from mixclimb_operator.objects import REQUEST_ANNOTATION, Custom, Key, account_of
from mixclimb_operator.settings import Settings

_FEWEST_REMEMBERED = 24
_SECONDS_BETWEEN_MEMORIES = 20


class Memory(Stored):
    """What a round has read from the store and saved there, in one file, so that a restart need not read thousands."""

    request: str
    """What `_outside_request` gave. The memory outlasts edits, but no other value of that."""
    manifests: list[Manifest]
    setups: list[str] = []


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
        self.saved_setups: set[str] = set()
        self._memory_path = paths.MEMORY.format(account=self.account)
        self._renewing = threading.Lock()
        self._request, self._outside_request = "", ""
        self._manifests = Manifests(store, after_a_batch=partial(self.remember, finished=False))
        self._charges: dict[str, Charge] | None = None
        self._remembered, self._remembered_at = 0, 0.0

    def manifests(self, cache: Cache) -> Manifests:
        """Returns the known results. Those that may have been deleted since the last request are read anew."""
        with self._renewing:
            if (root := cache.get(self.root, Custom)) and root.request != self._request:
                self._renew(root)
                self._request = root.request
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
        """Saves the `Memory`, if there is enough news. If it is too soon for that, returns the seconds to wait."""
        if (size := self._size()) < _FEWEST_REMEMBERED or size == self._remembered:
            return None
        if not finished and (wait := self._remembered_at + _SECONDS_BETWEEN_MEMORIES - time.monotonic()) > 0:
            return wait
        self._save_memory()
        return None

    def _renew(self, root: Custom) -> None:
        """Drops what `gc` was free to delete, and what the last message may have told the user to delete."""
        outside_request = _outside_request(root)
        mended = self._outside_request not in ("", outside_request)
        if not self._outside_request:
            self._load_memory(outside_request)
        before, message = self._size(), root.message
        spared = spared_paths(self.store, self.account) if before and not mended else set()
        self._manifests.doubt(lambda step: paths.STEP.format(step=step) not in spared or step in message)
        for digest in self.saved_setups.copy():
            if paths.SETUP.format(digest=digest) not in spared or digest in message:
                self.saved_setups.discard(digest)
        self._outside_request = outside_request
        # Otherwise a restart could bring back what was dropped, after the next claim has covered it again.
        if self._remembered and self._size() < before:
            self._save_memory()

    def _load_memory(self, outside_request: str) -> None:
        memory = self.store.load(self._memory_path, Memory)
        if memory and memory.request == outside_request:
            for manifest in memory.manifests:
                self._manifests.learn(manifest)
            self.saved_setups.update(memory.setups)
            self._remembered = self._size()

    def _size(self) -> int:
        return len(self._manifests.present) + len(self.saved_setups)

    def _save_memory(self) -> None:
        present, setups = self._manifests.present, sorted(self.saved_setups)
        self.store.save(self._memory_path, Memory(request=self._outside_request, manifests=present, setups=setups))
        self._remembered, self._remembered_at = len(present) + len(setups), time.monotonic()


def _outside_request(root: Custom) -> str:
    """Changes when the user says that something outside the resource was mended, or creates the resource anew."""
    return f"{root.uid}/{root.annotation(REQUEST_ANNOTATION)}"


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
