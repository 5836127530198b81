"""A warm worker: a process that runs one step after another, and so imports torch once."""

import os
import signal
import socket
import subprocess
import sys
import threading
import time
from contextlib import suppress
from functools import cache
from multiprocessing.connection import Connection
from pathlib import Path

from mixclimb.environment import FIRST_DEVICE_VARIABLE, STOPPING_SECONDS, thread_variables
from mixclimb.errors import RunError
from mixclimb.run.results import AttemptResult, result_of
from mixclimb.steps.base import Order
from mixclimb.store.store import Store

_PROGRESS_INTERVAL_SECONDS = 0.2


class Worker:
    """The executor's handle on one worker process."""

    def __init__(self, store: Store, threads: int, scratch: Path, *, on_devices: bool = False) -> None:
        self.on_devices = on_devices
        """Whether its steps have devices. One that has none hides torch_npu, which cannot be undone."""
        ours, theirs = socket.socketpair()
        program = "import sys; from mixclimb.run.worker import serve; serve(int(sys.argv[1]), sys.argv[2])"
        with theirs:
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-c", program, str(theirs.fileno()), store.root],
                stdin=subprocess.PIPE,
                stdout=2,  # Standard output is kept for the result.
                pass_fds=[theirs.fileno()],
                env=os.environ | thread_variables(threads) | {"TMPDIR": str(scratch)},
                process_group=0,  # Ctrl-C goes to the executor alone, which then stops the workers.
            )
        self.connection: Connection[tuple[Order, int], float | AttemptResult] = Connection(ours.detach())

    def start(self, order: Order, first_device: int) -> None:
        with suppress(ConnectionError):  # It died while it was idle, and `receive` says how.
            self.connection.send((order, first_device))

    def receive(self) -> float | AttemptResult:
        """Waits for the share of its step that the worker has done, or how the step ended."""
        try:
            return self.connection.recv()
        except (EOFError, ConnectionError):
            if (code := self._process.wait()) == -signal.SIGKILL:
                message = "its worker was killed, most likely for memory; try fewer --workers"
                return AttemptResult("out-of-memory", message)
            return AttemptResult("failed", f"its worker ended with exit status {code}")

    def ask_to_stop(self) -> None:
        """Sends SIGTERM, on which a training run saves a snapshot before it ends."""
        self._process.terminate()
        self.connection.close()

    def wait(self) -> None:
        try:
            with suppress(subprocess.TimeoutExpired):
                self._process.wait(STOPPING_SECONDS)
        finally:  # A second Ctrl-C does not wait.
            self._process.kill()
            self._process.communicate()


def accelerators_here() -> int:
    return _devices_here()[0]


def device_memory_here() -> int:
    """Returns the bytes of one of this machine's devices, or 0 if that is not known."""
    return _devices_here()[1]


@cache
def _devices_here() -> tuple[int, int]:
    """Counts and measures this machine's devices in another process, since the executor never imports torch."""
    program = "from mixclimb import devices; print(devices.device_count(), devices.device_memory() or 0)"
    result = subprocess.run([sys.executable, "-P", "-c", program], capture_output=True, text=True)
    if result.returncode:
        raise RunError(f"the devices cannot be counted: {result.stderr.strip().rpartition(os.linesep)[2]}")
    count, memory = result.stdout.split()[-2:]
    return int(count), int(memory)


def serve(handle: int, store_root: str) -> None:
    """Runs, in the worker's process, each step that the executor sends, and sends back its progress and result."""
    threading.Thread(target=_end_with_the_executor, daemon=True).start()
    from mixclimb.run.execute import execute

    connection: Connection[float | AttemptResult, tuple[Order, int]] = Connection(handle)
    store, last_report = Store(store_root), 0.0

    def progress(share: float, **gauges: float) -> None:
        nonlocal last_report
        if time.monotonic() - last_report > _PROGRESS_INTERVAL_SECONDS:
            last_report = time.monotonic()
            with suppress(ConnectionError):
                connection.send(share)

    with suppress(EOFError, ConnectionError):
        while True:
            order, first_device = connection.recv()
            os.environ[FIRST_DEVICE_VARIABLE] = str(first_device)
            try:
                execute(order, store, progress)
                result = AttemptResult("succeeded")
            except Exception as error:
                result = result_of(error)
            connection.send(result)


def _end_with_the_executor() -> None:
    """Stops this worker when its standard input closes, which happens however the executor ends, SIGKILL included."""
    os.read(0, 1)
    os.kill(os.getpid(), signal.SIGTERM)
