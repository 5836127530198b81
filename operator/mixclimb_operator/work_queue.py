"""The resources that are due a look. Many events for one resource make one look, and never two at once."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from mixclimb_operator.objects import Key


class WorkQueue:
    def __init__(self) -> None:
        self._changed = threading.Condition()
        self._due: dict[Key, float] = {}
        self._taken: dict[Key, float] = {}

    def add(self, key: Key, delay: float = 0.0) -> None:
        with self._changed:
            due = time.monotonic() + delay
            self._due[key] = min(due, self._due.get(key, due))
            self._changed.notify_all()

    @contextmanager
    def take(self) -> Iterator[Key]:
        """Waits for the key that has been due for longest."""
        with self._changed:
            while True:
                free = ((due - time.monotonic(), key) for key, due in self._due.items() if key not in self._taken)
                wait, key = min(free, default=(None, None))
                if key and wait is not None and wait <= 0:
                    break
                self._changed.wait(wait)
            del self._due[key]
            self._taken[key] = time.monotonic()
        try:
            yield key
        finally:
            with self._changed:
                del self._taken[key]
                self._changed.notify_all()

    def longest_held(self) -> float:
        with self._changed:
            return time.monotonic() - min(self._taken.values(), default=time.monotonic())
