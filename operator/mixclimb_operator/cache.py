"""What the operator knows of the cluster: from watches, from listings, and from the answers to its own writes."""

import threading
import time
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator
from datetime import UTC, datetime
from typing import TypeVar

from mixclimb_operator.objects import Body, Job, Key, Object, timestamp, wrap

T = TypeVar("T", bound=Object)
Listener = Callable[[Object | None, Object | None], None]

# How long a deleted object's uid is remembered: longer than any listing or watch can lag.
_TOMBSTONE_SECONDS = 600


class Cache:
    """The newest known version of each object. A Job that vanishes stays, as deleted, until it is in the ledger."""

    def __init__(self, changed: Listener) -> None:
        self._changed, self._lock = changed, threading.RLock()
        self._objects: dict[Key, Object] = {}
        self._index: dict[Hashable, set[Key]] = defaultdict(set)
        self._gone: dict[str, float] = {}

    def get(self, key: Key, kind: type[T]) -> T | None:
        found = self._objects.get(key)
        return found if isinstance(found, kind) else None

    def all(self, kind: type[T]) -> list[T]:
        with self._lock:
            return [each for each in self._objects.values() if isinstance(each, kind)]

    def owned_by(self, owner: Object, kind: type[T]) -> list[T]:
        return self._lookup(("owner", owner.uid), kind)

    def jobs_for(self, namespace: str, step: str) -> list[Job]:
        return self._lookup(("step", namespace, step), Job)

    def jobs_paid_by(self, root: Key) -> list[Job]:
        return self._lookup(("payer", root), Job)

    def put(self, body: Body) -> None:
        # Most of a listing is known already, so a body is trimmed only if it is kept.
        new = Object(body)
        with self._lock:
            old = self._objects.get(new.key)
            if new.uid in self._gone or (old and (old.version >= new.version or (old.uid == new.uid and old.deleting))):
                return
            self._swap(old, wrap(body))

    def drop(self, gone: Object) -> None:
        """Takes note that an object was deleted. A Job stays, marked as deleted, until `forget` is called."""
        with self._lock:
            if (old := self._objects.get(gone.key)) is None or old.uid != gone.uid:
                self._gone[gone.uid] = time.monotonic()
            elif isinstance(old, Job):
                deleted = {"deletionTimestamp": timestamp(datetime.now(UTC))} | old.metadata
                self._swap(old, Job(old.body | {"metadata": deleted}))
            else:
                self.forget(old)

    def forget(self, gone: Object) -> None:
        with self._lock:
            self._gone[gone.uid] = time.monotonic()
            if (old := self._objects.get(gone.key)) and old.uid == gone.uid:
                self._swap(old, None)

    def drop_unlisted(self, kind: str, namespace: str, listed: set[str], version: int) -> None:
        """Drops the objects that a listing lacks, except those that are too new to be in it."""
        with self._lock:
            for key, each in list(self._objects.items()):
                within = key.kind == kind and namespace in ("", key.namespace)
                if within and each.uid not in listed and each.version <= version:
                    self.drop(each)
            self._gone = {uid: when for uid, when in self._gone.items() if when > time.monotonic() - _TOMBSTONE_SECONDS}

    def _lookup(self, index_key: Hashable, kind: type[T]) -> list[T]:
        with self._lock:
            found = [self._objects[key] for key in sorted(self._index.get(index_key, ()))]
        return [each for each in found if isinstance(each, kind)]

    def _swap(self, old: Object | None, new: Object | None) -> None:
        if old:
            del self._objects[old.key]
            for index_key in _index_keys(old):
                self._index[index_key].discard(old.key)
                if not self._index[index_key]:
                    del self._index[index_key]
        if new:
            self._objects[new.key] = new
            for index_key in _index_keys(new):
                self._index[index_key].add(new.key)
        self._changed(old, new)


def _index_keys(each: Object) -> Iterator[Hashable]:
    yield from (("owner", owner["uid"]) for owner in each.owner_references)
    if isinstance(each, Job):
        yield from (("step", each.key.namespace, each.step), ("payer", each.payer))
