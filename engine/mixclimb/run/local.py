"""The local executor: keeps the workers busy with what the planner wants, until it wants nothing."""

import time
import uuid
from collections.abc import Callable, Mapping
from contextlib import ExitStack
from dataclasses import dataclass, field
from datetime import UTC, datetime
from multiprocessing.connection import wait
from pathlib import Path

from mixclimb.api.controls import Redoable, raised
from mixclimb.api.parts import StandaloneSpec, models_of, standalone_spec
from mixclimb.api.resources import MixtureRound, Resource
from mixclimb.driver.budget import Allowance, Load
from mixclimb.driver.planner import Planner
from mixclimb.driver.records import EditionsRecord, Recorder
from mixclimb.errors import BadInputError, RunError
from mixclimb.plan.memory import refuse_too_large, workloads_to_come
from mixclimb.plan.plan import Plan, Work
from mixclimb.run.meter import Meter
from mixclimb.run.resolve.first_code import record_first_code
from mixclimb.run.resolve.inputs import inputs_of
from mixclimb.run.resolve.precision import record_cpu_precision
from mixclimb.run.results import AttemptResult
from mixclimb.run.worker import Worker, accelerators_here, device_memory_here
from mixclimb.scratch import scratch_folder
from mixclimb.steps.base import Order
from mixclimb.steps.resolve import Resolved
from mixclimb.store import paths
from mixclimb.store.manifests import Manifests
from mixclimb.store.records import Attempt
from mixclimb.store.store import Store

_WORK_PER_PLANNING = 20


class LocalPlanner:
    """Plans a resource whose inputs this process lists itself, and meters its device-hours."""

    def __init__(self, resource: Resource, store: Store, folder: Path, redo: list[Redoable] | None = None) -> None:
        """Checks the resource's inputs, and only then the store, so that bad input leaves no trace in it."""
        if resource.spec.suspend:
            raise BadInputError("spec.suspend is true, so nothing may run")
        self._spec, name = standalone_spec(resource), resource.metadata.name
        recorder = Recorder(store, resource, seconds_between_reports=0, charges=lambda: self.meter.charges)
        try:
            if store.checked:
                recorder.claims.announce()
            self._inputs = inputs_of(resource, store, folder)
            store.check()
            record_cpu_precision(store)
            if isinstance(self._inputs, Resolved):
                record_first_code(self._inputs, store)
            if redo:
                path = paths.EDITIONS.format(kind=resource.kind, name=name)
                before = store.load(path, EditionsRecord) or EditionsRecord()
                store.save(path, EditionsRecord(editions=raised(before.editions, redo)))
            self.meter: Meter = Meter(store, f"{resource.kind}/{name}")
            self._planner = Planner.resuming(resource, store, recorder)
        except BaseException:
            recorder.claims.withdraw()
            raise
        self.store, self.manifests, self.withdraw = store, Manifests(store), self._planner.withdraw
        self.report_problem = self._planner.report_problem
        budget = resource.spec.budget if isinstance(resource, MixtureRound) else None
        self.device_hours = budget.device_hours if budget else None

    def plan(self, failures: Mapping[str, str] | None = None) -> Plan:
        plan = self._planner.plan(self.manifests, lambda plan: self._inputs, failures or {})
        stages = {work.stage for work in plan.wanted.values()}
        if self._spec and stages & {"cluster", "focus", "decks", "bases", "search", "arms"}:
            _refuse_too_few_devices(self._spec)
        for section, (compute, workload) in workloads_to_come(plan).items():
            refuse_too_large(section, workload, compute.devices or 1, device_memory_here(), "on this machine")
        return plan


@dataclass
class Running:
    work: Work
    attempt: Attempt
    devices: range
    share_done: float = 0.0


@dataclass(frozen=True)
class Situation:
    """What the executor shows to its observer: the plan, and the steps that are running."""

    plan: Plan
    running: list[Running]
    stopping: bool
    """Something failed. Nothing new starts, but what is running may finish, so that its work is kept."""


@dataclass
class LocalExecutor:
    """Runs one resource's steps in worker processes on this machine."""

    planner: LocalPlanner
    workers: int
    threads: int = 1
    observe: Callable[[Situation], None] = lambda situation: None
    ran: set[str] = field(default_factory=set)

    def __post_init__(self) -> None:
        self._store, self._manifests = self.planner.store, self.planner.manifests
        self._diverged: dict[str, str] = {}
        self._refusal: str | None = None
        self._request = f"local-{uuid.uuid4().hex[:12]}"
        self._started: list[Worker] = []
        self._busy: dict[Worker, Running] = {}
        self._failure: Exception | None = None
        self._ended_since_plan = False

    def run(self) -> Plan:
        """Runs steps until the planner wants no more, and returns that last plan."""
        with scratch_folder() as scratch, self.planner.meter.ticking(), ExitStack() as waits:
            try:
                return self._run(scratch)
            finally:
                waits.callback(self.planner.withdraw)
                waits.callback(self._charge_the_interrupted)
                for worker in self._started:
                    worker.ask_to_stop()
                    waits.callback(worker.wait)

    def _run(self, scratch: Path) -> Plan:
        plan, stale_at = self._plan()
        while True:
            if self._failure is None and self._start_wanted(plan, scratch):
                plan, stale_at = self._plan()
                continue
            # With nothing running, this may be the last plan, whose report must have every result.
            if not self._busy and self._ended_since_plan:
                plan, stale_at = self._plan()
                continue
            self._show(plan)
            if not self._busy:
                if self._failure is None and plan.outcome is not None:
                    return plan
                failure = self._failure or RunError(self._refusal)
                self.planner.report_problem(str(failure))
                raise failure
            while not self._receive_messages():
                self._show(plan)
            self._ended_since_plan = True
            if time.monotonic() > stale_at or len(self._waiting(plan)) < self.workers:
                plan, stale_at = self._plan()

    def _plan(self) -> tuple[Plan, float]:
        """Returns a new plan and when it expires. Planning after each of thousands of shards would be the main cost."""
        plan, started = Plan(self._manifests.get, self._store.root), time.monotonic()
        self._ended_since_plan = False
        try:
            plan = self.planner.plan(self._diverged)
            if plan.problem:
                raise RunError(plan.problem)
        except (BadInputError, RunError) as error:
            self._failure = self._failure or error
        return plan, started + _WORK_PER_PLANNING * (time.monotonic() - started)

    def _waiting(self, plan: Plan) -> list[Work]:
        in_flight = {running.work.step.id for running in self._busy.values()}
        taken = in_flight.union(self.ran, self._diverged)
        return [work for step, work in plan.wanted.items() if step not in taken]

    def _free_worker(self, scratch: Path, *, on_devices: bool) -> Worker:
        for worker in self._started:
            if worker.on_devices == on_devices and worker not in self._busy:
                return worker
        self._started.append(Worker(self._store, self.threads, scratch, on_devices=on_devices))
        return self._started[-1]

    def _free_devices(self, work: Work) -> range | None:
        """Finds unused devices for a step. One that asks for more than there are is started, so that it says so."""
        if not (count := work.compute.devices):
            return range(0)
        taken = {device for running in self._busy.values() for device in running.devices}
        blocks = (range(first, first + count) for first in range(0, max(1, accelerators_here() - count + 1), count))
        return next((block for block in blocks if taken.isdisjoint(block)), None)

    def _within_budget(self, work: Work) -> bool:
        if self.planner.device_hours is None or not work.compute.devices:
            return True
        now = datetime.now(UTC)
        running = [(_load(each.work), (now - each.attempt.started).total_seconds()) for each in self._busy.values()]
        allowance = Allowance(self.planner.device_hours, self.planner.meter.charges, running)
        self._refusal = allowance.explain(_load(work))
        return allowance.admit(_load(work)) == "start"

    def _start_wanted(self, plan: Plan, scratch: Path) -> bool:
        """Starts the steps that fit. Returns True if the plan is stale, because another process has finished one."""
        for work in self._waiting(plan):
            if len(self._busy) == self.workers or (devices := self._free_devices(work)) is None:
                continue
            if not self._within_budget(work):
                continue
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
            self._store.record(attempt)
            self.planner.meter.start(attempt.id, _load(work))
            worker = self._free_worker(scratch, on_devices=bool(devices))
            self._busy[worker] = Running(work, attempt, devices)
            worker.start(Order.of(work.step, len(devices)), devices.start)
        return False

    def _receive_messages(self) -> bool:
        """Waits for a message from any worker. Returns True if a step has ended."""
        ready = wait([worker.connection for worker in self._busy])
        ended = False
        for worker in [worker for worker in self._busy if worker.connection in ready]:
            message = worker.receive()
            if isinstance(message, AttemptResult):
                self._finish(self._busy.pop(worker), message)
                ended = True
            else:
                self._busy[worker].share_done = message
        return ended

    def _finish(self, running: Running, result: AttemptResult) -> None:
        attempt = running.attempt
        if result.kind == "succeeded" and self._manifests.refresh(attempt.step) is None:
            result = AttemptResult("failed", "it ended well, but the store does not show its manifest")
        self._record(running, result)
        if result.kind == "succeeded":
            self.ran.add(attempt.step)
        elif result.kind == "diverged" and running.work.delegated and running.work.stage == "search":
            self._diverged[attempt.step] = result.message
        elif result.kind == "bad-input":
            self._failure = self._failure or BadInputError(result.message)
        else:
            self._failure = self._failure or RunError(f"step {attempt.step}: {result.message}")

    def _record(self, running: Running, result: AttemptResult) -> None:
        self.planner.meter.stop(running.attempt.id, result.kind)
        ended = {"finished": datetime.now(UTC), "result": result.kind, "message": result.message}
        self._store.record(running.attempt.model_copy(update=ended))

    def _charge_the_interrupted(self) -> None:
        for running in self._busy.values():
            self._record(running, AttemptResult("interrupted"))

    def _show(self, plan: Plan) -> None:
        self.observe(Situation(plan, list(self._busy.values()), stopping=self._failure is not None))


def _refuse_too_few_devices(spec: StandaloneSpec) -> None:
    """Checks every model's devices early, since the target's would otherwise be missed only after the search."""
    for section, model in models_of(spec).items():
        if (wanted := model.compute.devices) and wanted > accelerators_here():
            raise RunError(
                f"{section}.compute.devices is {wanted}, but this machine shows {accelerators_here()}; "
                "check the driver and this user's permissions on the device nodes, or run mixclimb doctor"
            )


def _load(work: Work) -> Load:
    """Returns what a step is charged for. One machine does the work of all the nodes, so only its devices count."""
    return Load.of(work)._replace(devices=work.compute.devices or 0)
