"""Notices SIGTERM, and runs other programs so that they stop when this one does."""

import logging
import os
import re
import signal
import subprocess
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from mixclimb.api.training import Compute
from mixclimb.environment import MASTER_VARIABLE, NODE_RANK_VARIABLE, STOPPING_SECONDS, without_secrets
from mixclimb.errors import RunError, StoppedError, error_for

LOG = "log.txt"
"""The name, among a step's outputs, of what its programs printed."""

_LINES_QUOTED, _CAUSES_QUOTED = 12, 3
_MASTER_PORT = "29500"
_FAILURE_SECONDS = 30
_EXCEPTION = re.compile(r"\b(\w*Error): (.*)")
# An exception with or without a message, or a complaint such as argparse's.
_CAUSE = re.compile(r"\b\w*(?:Error|Exception)(?:: .*|$)|\berror: .*")
_GUARDIAN = 'read _; kill -s TERM -- "-$0" && sleep 10 && kill -s KILL -- "-$0"'

_output = logging.getLogger(__name__)


@contextmanager
def noticing_sigterm(also: Callable[[], None] = lambda: None) -> Iterator[threading.Event]:
    """Yields an event that SIGTERM sets, instead of ending the process. The signal also calls `also`."""
    told = threading.Event()

    def notice(number: int, frame: object) -> None:
        told.set()
        also()

    before = signal.signal(signal.SIGTERM, notice)
    try:
        yield told
    finally:
        signal.signal(signal.SIGTERM, before)


def node_rank() -> int:
    return int(os.environ.get(NODE_RANK_VARIABLE, "0"))


def nodes_of(compute: Compute) -> int:
    """Counts the nodes that train. Locally one does the work of all, as the batch is the same at any number."""
    return compute.nodes if MASTER_VARIABLE in os.environ else 1


def torchrun(compute: Compute, module: str, python: str = sys.executable) -> list[str]:
    """Returns the command that starts a module once for each device. The module's arguments go after it."""
    rendezvous = ["--standalone", "--local-addr=127.0.0.1"]
    if (nodes := nodes_of(compute)) > 1:
        master, _, port = os.environ[MASTER_VARIABLE].partition(":")
        rendezvous = [f"--nnodes={nodes}", f"--node-rank={node_rank()}"]
        rendezvous += [f"--master-addr={master}", f"--master-port={port or _MASTER_PORT}"]
    launcher = [python, "-m", "torch.distributed.run", *rendezvous, f"--nproc-per-node={compute.devices or 1}"]
    return [*launcher, "-m", module, "--"]


def run_program(
    name: str, command: Sequence[str], folder: Path, env: Mapping[str, str], log: Path, read: Callable[[str], None]
) -> None:
    """Runs a program in its own process group, and leaves none of it behind.

    Each line that it prints is added to the file `log`, logged, and given to `read`, which may raise.
    """
    log.parent.mkdir(parents=True, exist_ok=True)
    settings = {"PYTHONUNBUFFERED": "1", "TORCH_ELASTIC_SHUTDOWN_TIMEOUT": str(STOPPING_SECONDS)}
    process = subprocess.Popen(
        command,
        cwd=folder,
        env={**os.environ, **settings, **env},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
        errors="replace",
        process_group=0,
    )

    # If this process is killed, the pipe closes, and the guardian ends the group.
    guardian = subprocess.Popen(
        ["sh", "-c", _GUARDIAN, str(process.pid)],
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        process_group=0,
    )

    def tell(number: int) -> None:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, number)

    def sweep() -> None:
        """Kills what the program leaves running, which would otherwise hold its output open for ever."""
        process.wait()
        tell(signal.SIGKILL)
        guardian.kill()
        guardian.communicate()

    sweeper = threading.Thread(target=sweep, daemon=True)
    sweeper.start()
    last, causes = deque[str](maxlen=_LINES_QUOTED), dict[str, str]()
    known: RunError | None = None
    with process, noticing_sigterm(lambda: tell(signal.SIGTERM)) as told, log.open("a", encoding="utf-8") as file:
        assert process.stdout is not None
        try:
            for line in map(without_secrets, process.stdout):
                file.write(line)
                _output.info(line.rstrip("\n"), extra={"fields": {"program": name}})
                last.append(line)
                # torchrun ends with a long summary of its own, so the first errors are kept too, once for all ranks.
                if len(causes) < _CAUSES_QUOTED and (cause := _CAUSE.search(line)):
                    causes.setdefault(cause[0], line)
                if raised := _EXCEPTION.search(line):
                    known = known or error_for(*raised.groups())
                read(line)
        except BaseException:
            tell(signal.SIGTERM)
            sweeper.join(_FAILURE_SECONDS)
            tell(signal.SIGKILL)
            raise
        finally:
            sweeper.join()
    if told.is_set():
        raise StoppedError(f"{name} was told to stop")
    if process.returncode:
        quoted = "".join(dict.fromkeys([*causes.values(), *last])).rstrip()
        raise known or RunError(f"{name} ended with exit status {process.returncode}:\n{quoted}")
