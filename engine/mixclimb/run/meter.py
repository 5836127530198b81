"""Charges local attempts while they run, so that a run which is killed has paid for all but its last seconds."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from mixclimb.driver.budget import Load
from mixclimb.errors import BadInputError, RunError
from mixclimb.store.records import Charge
from mixclimb.store.store import Store

_INTERVAL_SECONDS = 2.0


class Meter:
    """Keeps a resource's account. A running attempt counts as interrupted, and each charge replaces its last."""

    def __init__(self, store: Store, account: str) -> None:
        self._store, self._account, self._lock = store, account, threading.Lock()
        self._running: dict[str, tuple[float, Charge]] = {}
        self.charges = store.charges(account)
        """The charges of the attempts that have ended."""

    def start(self, attempt: str, load: Load) -> None:
        charge = Charge(load.step, attempt, "interrupted", load.stage, load.tokens, load.devices, 0.0)
        with self._lock:
            self._running[attempt] = time.monotonic(), charge
            self._store.charge(self._account, charge)

    def stop(self, attempt: str, result: str) -> None:
        with self._lock:
            self.charges.append(self._charge(attempt, result))
            del self._running[attempt]

    @contextmanager
    def ticking(self) -> Iterator[None]:
        """Keeps the charges up to date in a thread, since planning, or a worker that stops, can take minutes."""
        stopped = threading.Event()
        threading.Thread(target=self._tick, args=(stopped,), daemon=True).start()
        try:
            yield
        finally:
            stopped.set()

    def _tick(self, stopped: threading.Event) -> None:
        while not stopped.wait(_INTERVAL_SECONDS):
            for attempt in list(self._running):
                # The next charge makes up for one that fails, and the last one raises the error.
                with self._lock, suppress(RunError, BadInputError, OSError):
                    if attempt in self._running:
                        self._charge(attempt, "interrupted")

    def _charge(self, attempt: str, result: str) -> Charge:
        started, before = self._running[attempt]
        charge = before._replace(result=result, seconds=round(time.monotonic() - started, 3))
        self._store.charge(self._account, charge, replacing=before)
        self._running[attempt] = started, charge
        return charge
