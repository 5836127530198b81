"""Ends a step that hangs. It is a process of its own, since a call into a driver can hold the step's interpreter."""

import faulthandler
import mmap
import os
import signal
import sys
import threading
import time
import uuid
from collections.abc import Callable
from contextlib import suppress
from queue import SimpleQueue
from typing import TYPE_CHECKING

from mixclimb.environment import DEVICE_KIND_VARIABLE, HEARTBEAT_SECONDS, MASTER_VARIABLE
from mixclimb.errors import EXIT_CODES, BadInputError, RunError
from mixclimb.run.runtime.activity import Activity, Phase, descendants, sample_below
from mixclimb.store import paths
from mixclimb.store.locate import writable_files_at

if TYPE_CHECKING:
    from mixclimb.steps.base import Order

_FEWEST_SAMPLES = 10
_LAST_WORDS_SECONDS = 1


class Watchdog:
    """Watches the processes of a step, and ends them once they have given no sign of life for `seconds`, unless 0."""

    def __init__(self, seconds: float, store: str, step: str) -> None:
        self._seconds, self._interval = seconds, min(HEARTBEAT_SECONDS, seconds / _FEWEST_SAMPLES)
        self._store, self._step = store, step
        self._phase = mmap.mmap(-1, 1)
        self._printed = threading.Event()

    def begin(self, order: "Order") -> None:
        """Tells the watching process, from the step's, what kind of work it is watching."""
        self._phase[0] = _first_phase(order)

    def note_progress(self, share: float) -> None:
        """Tells it when training is over. What follows, such as scoring, may compute for long without a word."""
        if share >= 1:
            self._phase[0] = min(self._phase[0], Phase.POLLING)

    def start(self, report: Callable[[str], None]) -> None:
        """Forks, and returns only in the child. The parent exits as the child does, or reports that it hung."""
        if not self._seconds:
            return
        reading, writing = os.pipe()
        if (child := os.fork()) == 0:
            for stream in (1, 2):
                os.dup2(writing, stream)
            os.close(reading)
            os.close(writing)
            faulthandler.register(signal.SIGUSR1)
            return
        os.close(writing)
        signal.signal(signal.SIGTERM, lambda number, frame: _signal(child, number))
        # The child's exit code, or None if it hangs.
        endings = SimpleQueue[int | None]()
        relay = _in_a_thread(lambda: self._relay(reading))
        _in_a_thread(lambda: endings.put(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])))
        _in_a_thread(lambda: self._watch(lambda: endings.put(None)))
        if (code := endings.get()) is None:
            _signal(child, signal.SIGUSR1)
            time.sleep(_LAST_WORDS_SECONDS)
            for pid in descendants(os.getpid()):
                _signal(pid, signal.SIGKILL)
        relay.join(_LAST_WORDS_SECONDS * 5)
        if code is None:
            report(f"it gave no sign of life for {self._seconds:g} s; its log shows where it was")
            code = EXIT_CODES["hung"]
        sys.stderr.flush()
        os._exit(code if code >= 0 else 128 - code)

    def _relay(self, output: int) -> None:
        while chunk := os.read(output, 1 << 16):
            self._printed.set()
            sys.stderr.buffer.write(chunk)
            sys.stderr.buffer.flush()

    def _watch(self, hung: Callable[[], None]) -> None:
        activity, quiet = Activity(self._interval), 0.0
        gang = _Gang(self._store, self._step) if MASTER_VARIABLE in os.environ else None
        # Samples are counted, and no clock is read, so the time for which the whole pod stood still does not count.
        while quiet < self._seconds:
            time.sleep(self._interval)
            alive = activity.shows_life(sample_below(os.getpid()), Phase(self._phase[0]))
            if self._printed.is_set():
                self._printed.clear()
                alive = True
            quiet = 0.0 if (gang.any_alive(alive) if gang else alive) else quiet + self._interval
        hung()


class _Gang:
    """Passes signs of life between the nodes of a run, since one may wait for as long as another works."""

    def __init__(self, store: str, step: str) -> None:
        self._uri = f"{store.rstrip('/')}/{paths.SIGN_OF_LIFE.format(step=step)}"
        self._seen = b""

    def any_alive(self, this_one: bool) -> bool:
        """Tells the others if this node is alive, or else asks about them. Without an answer, they count as alive."""
        before = self._seen
        try:
            files = writable_files_at(self._uri)
            if this_one:
                self._seen = uuid.uuid4().hex.encode()
                files.write(self._uri, self._seen)
            else:
                with suppress(FileNotFoundError):
                    self._seen = files.read(self._uri)
        except (RunError, BadInputError, OSError):
            return True
        return self._seen != before


def _first_phase(order: "Order") -> Phase:
    from mixclimb.steps.kinds import KINDS
    from mixclimb.steps.refs import CommandRef

    step = order.step(KINDS)
    reports = step.trained_tokens and not isinstance(getattr(step, "backend", None), CommandRef)
    if reports and order.devices and os.environ.get(DEVICE_KIND_VARIABLE) != "cpu":
        return Phase.TRAINING
    return Phase.POLLING if order.devices or MASTER_VARIABLE in os.environ else Phase.ALONE


def _in_a_thread(work: Callable[[], None]) -> threading.Thread:
    (thread := threading.Thread(target=work, daemon=True)).start()
    return thread


def _signal(pid: int, number: int) -> None:
    with suppress(ProcessLookupError):
        os.kill(pid, number)
