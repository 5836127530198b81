"""Progress on standard error: a bar for each stage on a terminal, and plain lines in a log."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from typing import get_args

from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn

from mixclimb.api.controls import Stage
from mixclimb.run.local import Situation

_STOPPING = "Something failed. Waiting for the running steps, so that their work is kept; Ctrl-C stops them."


@dataclass(frozen=True)
class StageProgress:
    finished: int
    total: int
    partly: float
    """The sum of the shares that the running steps have done."""


def stage_progress(situation: Situation) -> dict[Stage, StageProgress]:
    return {
        stage: StageProgress(*counts, sum(each.share_done for each in situation.running if each.work.stage == stage))
        for stage, counts in situation.plan.progress().items()
    }


@contextmanager
def showing_progress() -> Iterator[Callable[[Situation], None]]:
    console, started = Console(stderr=True, highlight=False), time.monotonic()
    columns = TextColumn("{task.description:<12}"), BarColumn(), TextColumn("{task.fields[count]}"), TimeElapsedColumn()
    bars = Progress(*columns, console=console, redirect_stdout=False)
    tasks = {stage: bars.add_task(stage, start=False, visible=False, count="") for stage in get_args(Stage)}
    logged: dict[Stage, int] = {}
    warned = False

    def observe(situation: Situation) -> None:
        nonlocal warned
        if situation.stopping:
            if not warned and any(running.share_done for running in situation.running):
                warned = True
                console.print(_STOPPING)
            return
        for stage, now in stage_progress(situation).items():
            count = f"{now.finished}/{now.total} steps"
            bars.start_task(tasks[stage])
            bars.update(tasks[stage], completed=now.finished + now.partly, total=now.total, count=count, visible=True)
            if not console.is_terminal and logged.get(stage, 0) != now.finished:
                logged[stage] = now.finished
                console.print(f"{time.monotonic() - started:6.0f} s  {stage}: {count}")

    with bars if console.is_terminal else nullcontext():
        yield observe
