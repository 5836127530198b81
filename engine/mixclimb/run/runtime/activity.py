"""Tells processes that are slow from those that hang, by what Linux has counted of their work."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from enum import IntEnum
from os import sysconf
from pathlib import Path

# Each is more than the polling of torchrun or of a driver, and far less than any work.
_BYTES_PER_SECOND, _FAULTS_PER_SECOND, _SHARE_OF_A_CORE = 4096, 64, 0.05
_LEAST_CPU_SECONDS = 0.2
_SAMPLES_WAITING_FOR_A_CORE = 3


class Phase(IntEnum):
    """What a step is doing, which decides how much its use of the CPU says."""

    ALONE = 0
    """It has one node and no device, so nothing polls, and the least use of the CPU is work."""
    POLLING = 1
    """Launchers and drivers use a little of the CPU even while the step hangs."""
    TRAINING = 2
    """It reports each step of its optimiser. A wait for a device spins, so the CPU says nothing."""


@dataclass(frozen=True)
class Usage:
    """What a process has done since it started."""

    cpu_seconds: float = 0.0
    page_faults: int = 0
    bytes_moved: int = 0
    runnable: bool = False
    """Whether one of its threads is running now, or waiting for a core."""


Sample = dict[int, Usage]


@dataclass
class Activity:
    """Judges a series of samples of a step's processes, which are taken `interval` seconds apart."""

    interval: float
    _last: Sample = field(default_factory=dict)
    _cpu_seconds: float = 0.0
    """Used since the last sign of life."""
    _runnable: dict[int, int] = field(default_factory=dict)
    """For how many samples in a row each process has been runnable."""

    def shows_life(self, sample: Sample, phase: Phase) -> bool:
        """Says whether any process has moved data, taken memory or computed since the last sample."""
        pairs = [(self._last.get(pid, Usage()), now) for pid, now in sample.items()]
        moved = sum(now.bytes_moved - before.bytes_moved for before, now in pairs)
        faults = sum(now.page_faults - before.page_faults for before, now in pairs)
        computed = [now.cpu_seconds - before.cpu_seconds for before, now in pairs]
        self._last, self._cpu_seconds = sample, self._cpu_seconds + sum(computed)
        self._runnable = {pid: self._runnable.get(pid, 0) + 1 for pid, now in sample.items() if now.runnable}

        alive = moved > _BYTES_PER_SECOND * self.interval or faults > _FAULTS_PER_SECOND * self.interval
        if phase != Phase.TRAINING:
            # On a crowded node, a process may get almost none of the CPU that it wants.
            starved = any(samples >= _SAMPLES_WAITING_FOR_A_CORE for samples in self._runnable.values())
            alive |= starved or any(seconds > _SHARE_OF_A_CORE * self.interval for seconds in computed)
        if phase == Phase.ALONE:
            alive |= self._cpu_seconds >= _LEAST_CPU_SECONDS
        if alive:
            self._cpu_seconds = 0.0
        return alive


def sample_below(ancestor: int) -> Sample:
    """Reads the usage of every process that descends from this one."""
    sample = {}
    for pid in descendants(ancestor):
        with suppress(OSError):
            sample[pid] = _usage(Path(f"/proc/{pid}"))
    return sample


def descendants(ancestor: int) -> list[int]:
    children = defaultdict[int, list[int]](list)
    for pid, fields in _stats(Path("/proc")):
        children[int(fields[1])].append(pid)
    found = list(children[ancestor])
    for pid in found:
        found += children[pid]
    return found


def _usage(process: Path) -> Usage:
    fields, moved = _stat(process), 0
    # Only root may read this of a process that has ended, or that has hidden its memory.
    with suppress(PermissionError, FileNotFoundError):
        counts = dict(line.split(": ") for line in (process / "io").read_text().splitlines())
        moved = int(counts["rchar"]) + int(counts["wchar"])
    return Usage(
        cpu_seconds=(int(fields[11]) + int(fields[12])) / sysconf("SC_CLK_TCK"),
        page_faults=int(fields[7]) + int(fields[9]),
        bytes_moved=moved,
        runnable=any(thread[0] == b"R" for _, thread in _stats(process / "task")),
    )


def _stats(folder: Path) -> Iterator[tuple[int, list[bytes]]]:
    """Yields the id and the figures of each process or thread in a folder of /proc, unless it has just ended."""
    for path in folder.glob("[0-9]*"):
        with suppress(OSError):
            yield int(path.name), _stat(path)


def _stat(process: Path) -> list[bytes]:
    """Returns the fields that proc(5) lists after the program's name, which may hold any character."""
    return (process / "stat").read_bytes().rpartition(b")")[2].split()
