"""The objects to reconcile. Many events for one make one reconcile, and never two at once."""

import heapq
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from mixclimb_operator.objects import Key

# A reconcile that takes longer is waiting for a server, and leaves the interpreter to others.
_BUSY_SECONDS = 1.0


class WorkQueue:
    """Hands out the keys that are due, urgent ones first, and each to one worker at a time."""

    def __init__(self) -> None:
        lock = threading.RLock()
        self._changed, self._emptied = threading.Condition(lock), threading.Condition(lock)
        self._urgent: dict[Key, None] = {}
        self._routine: dict[Key, None] = {}
        self._later: dict[Key, float] = {}
        self._timers: list[tuple[float, Key]] = []
        self._taken: dict[Key, float] = {}
        self._progressed: dict[Key, float] = {}

    def __len__(self) -> int:
        return len(self._urgent) + len(self._routine)

    def add(self, key: Key, delay: float = 0.0, *, routine: bool = False) -> None:
        """Queues a key. A routine one is taken only when no other is in hand, so that a resync delays no event."""
        with self._changed:
            if delay > 0:
                due = time.monotonic() + delay
                if due < self._later.get(key, due + 1):
                    self._later[key] = due
                    heapq.heappush(self._timers, (due, key))
            elif not routine:
                self._routine.pop(key, None)
                self._urgent[key] = None
            elif key not in self._urgent:
                self._routine[key] = None
            self._changed.notify()

    @contextmanager
    def take(self) -> Iterator[Key]:
        with self._changed:
            while (key := self._next()) is None:
                self._changed.wait(self._seconds_to_wait())
            self._taken[key] = self._progressed[key] = time.monotonic()
            # Another may be due, and a timer needs someone to wait for it.
            self._changed.notify()
        try:
            yield key
        finally:
            with self._changed:
                del self._taken[key], self._progressed[key]
                self._changed.notify()
                self._emptied.notify_all()

    def wait_for_urgent(self, until: float) -> None:
        """Waits for the urgent reconciles. Threads share one interpreter, so work that is in no hurry calls this."""
        with self._emptied:
            self._emptied.wait_for(lambda: not self._urgent and not self._is_busy(), until - time.monotonic())

    def note_progress(self, key: Key) -> None:
        """Notes that the work on a key, which must be in hand, has come a little further."""
        self._progressed[key] = time.monotonic()

    def longest_without_progress(self) -> float:
        with self._changed:
            return time.monotonic() - min(self._progressed.values(), default=time.monotonic())

    def _next(self) -> Key | None:
        while self._timers and self._timers[0][0] <= time.monotonic():
            due, key = heapq.heappop(self._timers)
            if self._later.get(key) == due:
                del self._later[key]
                self.add(key)
        for ready in (self._urgent, {} if self._is_busy() else self._routine):
            if free := next((key for key in ready if key not in self._taken), None):
                del ready[free]
                return free
        return None

    def _is_busy(self) -> bool:
        return any(time.monotonic() < since + _BUSY_SECONDS for since in self._taken.values())

    def _seconds_to_wait(self) -> float | None:
        waits = [due - time.monotonic() for due, _ in self._timers[:1]]
        return min([*waits, _BUSY_SECONDS] if self._routine else waits, default=None)
