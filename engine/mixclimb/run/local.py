"""The local executor: keeps the workers busy with what the planner wants, until it wants nothing."""

import tempfile
import uuid
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import UTC, datetime
from multiprocessing.connection import wait
from pathlib import Path

from mixclimb.errors import BadInputError, RunError
from mixclimb.plan.board import Board, Work
from mixclimb.plan.step import Order
from mixclimb.run.worker import Ending, Worker
from mixclimb.store.records import Attempt
from mixclimb.store.store import Manifests, Store


@dataclass
class Running:
    work: Work
    attempt: Attempt
    share_done: float = 0.0


@dataclass(frozen=True)
class Snapshot:
    plan: Board
    running: list[Running]
    stopping: bool
    """Something failed. Nothing new starts, but what is running may finish, so that its work is kept."""


@dataclass
class LocalExecutor:
    store: Store
    planner: Callable[[Board], None]
    workers: int
    threads: int = 1
    observe: Callable[[Snapshot], None] = lambda snapshot: None
    ran: set[str] = field(default_factory=set)

    def __post_init__(self) -> None:
        self._manifests = Manifests(self.store)
        self._request = f"local-{uuid.uuid4().hex[:12]}"
        self._idle: list[Worker] = []
        self._busy: dict[Worker, Running] = {}
        self._failure: Exception | None = None

    def run(self) -> Board:
        """The last plan, in which nothing is wanted."""
        with tempfile.TemporaryDirectory(prefix="mixclimb-") as scratch:
            try:
                return self._run(Path(scratch))
            finally:
                for worker in (*self._idle, *self._busy):
                    worker.stop()

    def _run(self, scratch: Path) -> Board:
        while True:
            plan = Board(self._manifests.get, self.store.root)
            try:
                self.planner(plan)
            except BadInputError as error:
                self._failure = self._failure or error
            if self._failure is None and self._start_wanted(plan, scratch):
                continue
            self._show(plan)
            if not self._busy:
                if self._failure:
                    raise self._failure
                return plan
            while not self._take_news():
                self._show(plan)

    def _start_wanted(self, plan: Board, scratch: Path) -> bool:
        """Returns True if the plan is stale, because another process has finished one of its steps."""
        in_flight = {running.work.step.id for running in self._busy.values()}
        waiting = [work for step, work in plan.wanted.items() if step not in in_flight]
        for work in waiting[: self.workers - len(self._busy)]:
            if self._manifests.refresh(work.step.id):
                return True
            now = datetime.now(UTC)
            # Recorded now and again at its end, so that the ledger also shows an attempt that was killed.
            attempt = Attempt(
                step=work.step.id,
                id=uuid.uuid4().hex[:12],
                request=self._request,
                started=now,
                finished=now,
                result="interrupted",
            )
            self.store.record(attempt)
            worker = self._idle.pop() if self._idle else Worker(self.store, self.threads, scratch)
            self._busy[worker] = Running(work, attempt)
            worker.connection.send(Order.of(work.step))
        return False

    def _take_news(self) -> bool:
        """Waits for the workers. Returns True if a step has ended."""
        ready, ended = wait([worker.connection for worker in self._busy]), False
        for worker in [worker for worker in self._busy if worker.connection in ready]:
            news = worker.receive()
            if isinstance(news, Ending):
                self._finish(self._busy.pop(worker).attempt, news)
                self._idle.append(worker)
                ended = True
            else:
                self._busy[worker].share_done = news
        return ended

    def _finish(self, attempt: Attempt, ending: Ending) -> None:
        if ending.result == "succeeded" and self._manifests.refresh(attempt.step) is None:
            ending = Ending("failed", "it ended well, but the store does not show its manifest")
        update = {"finished": datetime.now(UTC), "result": ending.result, "message": ending.message}
        self.store.record(attempt.model_copy(update=update))
        if ending.result == "succeeded":
            self.ran.add(attempt.step)
        elif self._failure is None:
            bad_input = ending.result == "bad-input"
            self._failure = (
                BadInputError(ending.message) if bad_input else RunError(f"step {attempt.step}: {ending.message}")
            )

    def _show(self, plan: Board) -> None:
        self.observe(Snapshot(plan, list(self._busy.values()), stopping=self._failure is not None))
