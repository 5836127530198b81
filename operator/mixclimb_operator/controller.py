"""The I/O around the pure `decide`: reads the cache and the store, and carries the decision out."""

import logging
from contextlib import nullcontext, suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import partial

from mixclimb.driver.budget import Allowance
from mixclimb.driver.records import NotReadyError
from mixclimb.environment import without_secrets
from mixclimb.errors import BadInputError, RunError
from mixclimb.plan.plan import Plan, Work
from mixclimb.steps.base import Order
from mixclimb.store import paths
from mixclimb.store.manifests import Manifests
from mixclimb.store.traffic import in_parallel
from mixclimb_operator.api_server import ApiServer, OutdatedError
from mixclimb_operator.cache import Cache
from mixclimb_operator.children import ChildChanges, failed_proxies
from mixclimb_operator.events import events_for, post
from mixclimb_operator.families import Families, Family, is_settled
from mixclimb_operator.jobs import build_job
from mixclimb_operator.objects import RECORDED_LABEL, Body, Custom, Job, Key
from mixclimb_operator.obstacles import find_obstacle
from mixclimb_operator.planning import ClusterPlanner
from mixclimb_operator.quotas import making_room
from mixclimb_operator.reconcile import Candidate, Decision, Observed, decide, jobs_to_pause, next_in_line
from mixclimb_operator.settings import Settings
from mixclimb_operator.status import State, state_of, status_of

log = logging.getLogger(__name__)

_LINGERING_SECONDS = 2.0
_OUTDATED = "the CRDs are older or newer than this operator, and would drop fields; apply those of its chart"


@dataclass
class Controller:
    """Reconciles custom resources: plans each, changes its Jobs and children, and writes its status."""

    api: ApiServer
    cache: Cache
    families: Families
    settings: Settings
    definitions_outdated: bool = False
    _planners: dict[Key, ClusterPlanner] = field(default_factory=dict)

    def reconcile(self, key: Key) -> float | None:
        """Reconciles a resource, and returns the seconds until it is due again. Never run two at once for a key."""
        resource = self.cache.get(key, Custom)
        root = self.cache.get(resource.root, Custom) if resource else None
        if resource is None or root is None or is_settled(resource, self.cache):
            self._planners.pop(key, None)
            return None
        plan, again, charges, failure = None, None, None, None
        try:
            family = self.families.of(root.key)
            if resource.suspended or root.suspended:
                state = self._suspend(resource)
            elif self.definitions_outdated:
                state = State("Running", "Waiting", _OUTDATED)
            else:
                state, plan, again = self._advance(resource, root, family)
            charges = family.charges() if resource.is_root else None
        except NotReadyError as error:
            # Left to run, it would find the arm unfinished, and take that for bad input.
            for job in self.cache.owned_by(resource, Job):
                if job.live and job.load.stage == "resolve":
                    self._leave(resource, job)
            state, again = State("Running", "WaitingForResource", str(error)), self.settings.retry_seconds
        except BadInputError as error:
            state = State("Failed", "BadInput", str(error))
        except OutdatedError:
            raise
        except Exception as error:
            # A passing failure says nothing about why it had stalled.
            if resource.stalled:
                raise
            state, failure = State("Running", "Retrying", without_secrets(str(error))), error
        self._write_status(resource, status_of(resource, state, plan, charges, datetime.now(UTC)))
        if failure:
            raise failure
        if state.phase == "Succeeded":
            self._planners.pop(key, None)
        return again

    def forget_the_settled(self) -> None:
        for key in list(self._planners):
            resource = self.cache.get(key, Custom)
            if resource is None or is_settled(resource, self.cache):
                self._planners.pop(key, None)

    def _suspend(self, resource: Custom) -> State:
        jobs = [job for job in self.cache.owned_by(resource, Job) if job.live]
        paused = jobs_to_pause(jobs)
        for job in paused:
            self._leave(resource, job)
        where = "" if resource.suspended else " in its round"
        left = "; a run that cannot save its state is left to finish" if len(jobs) > len(paused) else ""
        return State("Suspended", "Suspended", f"spec.suspend is true{where}{left}")

    def _advance(self, resource: Custom, root: Custom, family: Family) -> tuple[State, Plan, float | None]:
        planner = self._planners.get(resource.key)
        if planner is None or planner.request != resource.request:
            is_pending = partial(self._is_pending, resource.key.namespace)
            planner = self._planners[resource.key] = ClusterPlanner(resource, family, self.settings, is_pending)
        # Jobs are read before manifests, so that a Job that has ended is never taken for one without a result.
        jobs, children = self.cache.owned_by(resource, Job), self.cache.owned_by(resource, Custom)
        manifests = family.manifests(self.cache)
        plan = planner.plan(manifests, failed_proxies(resource, children))
        candidates = in_parallel(partial(self._candidate, resource, manifests), next_in_line(plan, jobs, self.settings))
        needs_devices = any(each.work.devices for each in candidates)
        hours = root.budget_hours if needs_devices else None
        with family.spending if hours else nullcontext():
            now = datetime.now(UTC)
            allowance = self._allowance(hours, family, now) if hours else None
            decision = decide(Observed(resource, root, plan, jobs, children, candidates, allowance, now), self.settings)
            with making_room(self.api, resource.key.namespace, decision.refusals.append):
                self._change_jobs(resource, decision, family)
            if decision.waiting_for_budget:
                family.waiting_for_budget.add(resource.key)
        self._change_children(decision.children, family)
        if ahead := decision.children.ahead:
            # A child whose results were deleted before this resource could claim them is made anew.
            emptied = [child for child, steps in ahead if not list(filter(manifests.refresh, steps))]
            self._change_children(ChildChanges(delete=emptied), family)
            raise OutdatedError
        waits = [(when - now).total_seconds() for when, _ in decision.retrying]
        if decision.lingering:
            waits.append(min(_LINGERING_SECONDS, self.settings.retry_seconds))
        obstacle, check_again = find_obstacle(self.api, self.cache, resource, family, self.settings, now)
        later = [check_again, planner.report_is_due_in, self.settings.retry_seconds if decision.refusals else None]
        if resource.is_root:
            later.append(family.remember(finished=plan.outcome is not None))
        if plan.outcome and resource.is_root and (decision.children.delete or self._is_stopping_jobs(root)):
            return State("Running", "Progressing", "stopping what is no longer wanted"), plan, _LINGERING_SECONDS
        state = state_of(plan, decision, obstacle)
        planner.report_problem(state.message if state.phase == "Failed" else None)
        return state, plan, min([*waits, *filter(None, later)], default=None)

    def _is_pending(self, namespace: str, arm: str) -> bool:
        found = self.cache.get(Key("TargetArm", namespace, arm), Custom)
        return found is not None and not found.finished

    def _is_stopping_jobs(self, root: Custom) -> bool:
        """Says whether some of a root's Jobs are being stopped, so that their cost has yet to be counted."""
        jobs = self.cache.jobs_paid_by(root.key)
        return any(job.deleting or not any(self.cache.get(owner, Custom) for owner in job.owners) for job in jobs)

    def _candidate(self, resource: Custom, manifests: Manifests, work: Work) -> Candidate:
        """Reads a step's Jobs, attempts, pods and result. In this order, an attempt that ends meanwhile is seen."""
        namespace, step = resource.key.namespace, work.step.id
        jobs, attempts = self.cache.jobs_for(namespace, step), manifests.store.attempts(step)
        pods = [] if jobs else self.api.pods_of(namespace, step, latest=False)
        if manifests.refresh(step):
            raise OutdatedError
        lingering = any(pod.status.get("phase") not in ("Succeeded", "Failed") for pod in pods)
        return Candidate(work, jobs, attempts, lingering)

    def _allowance(self, hours: float, family: Family, now: datetime) -> Allowance:
        # Read first, so that a Job which is being put in the ledger is counted once, and never missed.
        jobs, charges = self.cache.jobs_paid_by(family.root), family.charges()
        charged = {charge.attempt for charge in charges}
        running = [(job.load, (now - (job.started or now)).total_seconds()) for job in jobs if job.uid not in charged]
        return Allowance(hours, charges, running)

    def _change_jobs(self, resource: Custom, decision: Decision, family: Family) -> None:
        for job in decision.leave:
            self._leave(resource, job)
        for job in decision.join:
            owners = [*(owner for owner in job.owner_references if owner["uid"] != resource.uid), resource.reference]
            self.cache.put(self.api.patch(job, {"metadata": {"ownerReferences": owners}}))
        orders = [Order.of(work.step, work.devices) for work, _ in decision.start]
        in_parallel(lambda order: family.store.save(paths.ORDER.format(step=order.id), order), orders)
        for work, number in decision.start:
            precautions = decision.precautions[work.step.id]
            while not self._create(build_job(resource, work, number, precautions, self.settings), family):
                number += 1

    def _create(self, body: Body, family: Family) -> bool:
        """Creates an object. Returns False if its name is taken by an ended Job that the ledger has lost."""
        try:
            self.cache.put(self.api.create(body))
        except OutdatedError:
            key = Key(body["kind"], body["metadata"]["namespace"], body["metadata"]["name"])
            if (present := self.api.get(key)) is None:
                raise
            theirs, ours = present["metadata"], body["metadata"]
            if RECORDED_LABEL in theirs.get("labels", {}):
                if len(family.store.attempts(Job(present).step)) < Job(present).number:
                    return False
            elif key.kind != "Job" and theirs.get("ownerReferences") != ours["ownerReferences"]:
                message = f"another {key.kind} has the name {key.name}; delete it, unless it is just going"
                raise RunError(message) from None
            else:
                self.cache.put(present)
            raise
        return True

    def _leave(self, resource: Custom, job: Job) -> None:
        if others := [owner for owner in job.owner_references if owner["uid"] != resource.uid]:
            self.cache.put(self.api.patch(job, {"metadata": {"ownerReferences": others}}))
        else:
            self.api.delete(job)
            self.cache.drop(job)

    def _change_children(self, changes: ChildChanges, family: Family) -> None:
        for child in changes.delete:
            with suppress(OutdatedError):
                self.api.delete(child, if_unchanged=False)
            self.cache.drop(child)
        for child, body in changes.update:
            annotations = child.metadata.get("annotations", {}) | body["metadata"]["annotations"]
            metadata = child.metadata | {"annotations": annotations}
            self.cache.put(self.api.replace(child, {"metadata": metadata, "spec": body["spec"]}))
        for body in changes.create:
            self._create(body, family)

    def _write_status(self, resource: Custom, status: Body) -> None:
        if status == resource.status:
            return
        body = self.api.replace(resource, {"status": status}, "/status")
        self.cache.put(body)
        after = Custom(body)
        for event in events_for(resource, after):
            log.info(event.message, extra={"fields": resource.key._asdict() | {"reason": event.reason}})
            post(self.api, after, event)
