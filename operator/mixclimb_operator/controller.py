"""The edge around the pure reconcile: it looks, has it decide, and carries the decision out."""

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
from mixclimb.store.store import Manifests
from mixclimb_operator.cache import Cache
from mixclimb_operator.children import ChildChanges, failed_proxies
from mixclimb_operator.cluster import ApiServer, OutdatedError
from mixclimb_operator.events import notes_on, post
from mixclimb_operator.families import Families, Family, is_settled
from mixclimb_operator.jobs import build_job
from mixclimb_operator.objects import RECORDED_LABEL, Body, Custom, Job, Key
from mixclimb_operator.obstacles import find_obstacle
from mixclimb_operator.planning import ClusterPlanner
from mixclimb_operator.reconcile import Candidate, Decision, Observed, decide, jobs_to_pause, next_in_line
from mixclimb_operator.settings import Settings
from mixclimb_operator.status import Standing, standing_of, status_of

log = logging.getLogger(__name__)

_LINGERING_SECONDS = 2.0
_OUTDATED = "the CRDs are older or newer than this operator, and would drop fields; apply those of its chart"


@dataclass
class Controller:
    cluster: ApiServer
    cache: Cache
    families: Families
    settings: Settings
    definitions_outdated: bool = False
    _planners: dict[Key, ClusterPlanner] = field(default_factory=dict)

    def reconcile(self, key: Key) -> float | None:
        """Returns the seconds until it should look again, even if nothing happens. Never call it twice at once."""
        resource = self.cache.get(key, Custom)
        if resource is None or is_settled(resource, self.cache) or (root := self.cache.root_of(resource)) is None:
            self._planners.pop(key, None)
            return None
        plan, again, charges, failure = None, None, None, None
        try:
            family = self.families.of(root.key)
            if resource.suspended or root.suspended:
                standing = self._suspend(resource)
            elif self.definitions_outdated:
                standing = Standing("Running", "Waiting", _OUTDATED)
            else:
                standing, plan, again = self._advance(resource, root, family)
            charges = family.charges() if resource.key == root.key else None
        except NotReadyError as error:
            # Left to run, it would find the arm unfinished, and take that for bad input.
            for job in self.cache.owned_by(resource, Job):
                if job.live and job.load.stage == "resolve":
                    self._leave(resource, job)
            standing, again = Standing("Running", "WaitingForResource", str(error)), self.settings.retry_seconds
        except BadInputError as error:
            standing = Standing("Failed", "BadInput", str(error))
        except OutdatedError:
            raise
        except Exception as error:
            # A passing failure says nothing about why it had stalled.
            if resource.stalled:
                raise
            standing, failure = Standing("Running", "Retrying", without_secrets(str(error))), error
        self._show(resource, status_of(resource, standing, plan, charges, datetime.now(UTC)))
        if failure:
            raise failure
        if standing.phase == "Succeeded":
            self._planners.pop(key, None)
        return again

    def forget_the_settled(self) -> None:
        for key in list(self._planners):
            if (resource := self.cache.get(key, Custom)) is None or is_settled(resource, self.cache):
                self._planners.pop(key, None)

    def _suspend(self, resource: Custom) -> Standing:
        jobs = [job for job in self.cache.owned_by(resource, Job) if job.live]
        for job in (paused := jobs_to_pause(jobs)):
            self._leave(resource, job)
        left = "; a run that cannot save its state is left to finish" if len(jobs) > len(paused) else ""
        return Standing(
            "Suspended", "Suspended", f"spec.suspend is true{'' if resource.suspended else ' in its round'}{left}"
        )

    def _advance(self, resource: Custom, root: Custom, family: Family) -> tuple[Standing, Plan, float | None]:
        planner = self._planners.get(resource.key)
        if planner is None or planner.request != resource.request:
            is_at_work = partial(self._is_at_work, resource.key.namespace)
            planner = self._planners[resource.key] = ClusterPlanner(resource, family, self.settings, is_at_work)
        # Jobs are read before manifests, so that a Job that has ended is never taken for one without a result.
        jobs, children = self.cache.owned_by(resource, Job), self.cache.owned_by(resource, Custom)
        manifests = family.manifests(self.cache)
        plan = planner.plan(manifests, failed_proxies(resource, children))
        candidates = [self._candidate(resource, work, manifests) for work in next_in_line(plan, jobs, self.settings)]
        hours = (
            root.body["spec"].get("budget", {}).get("deviceHours")
            if any(each.work.devices for each in candidates)
            else None
        )
        with family.spending if hours else nullcontext():
            now = datetime.now(UTC)
            allowance = self._allowance(hours, family, now) if hours else None
            decision = decide(Observed(resource, root, plan, jobs, children, candidates, allowance, now), self.settings)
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
        waits += [min(_LINGERING_SECONDS, self.settings.retry_seconds)] * decision.lingering
        obstacle, check_again = find_obstacle(self.cluster, self.cache, resource, family, self.settings, now)
        later = [check_again, planner.report_is_due_in]
        if resource.key == root.key:
            later.append(family.remember(finished=plan.outcome is not None))
        if plan.outcome and resource.key == root.key and (decision.children.delete or self._is_stopping_jobs(root)):
            return Standing("Running", "Progressing", "stopping what is no longer wanted"), plan, _LINGERING_SECONDS
        standing = standing_of(plan, decision, obstacle)
        planner.report_problem(standing.message if standing.phase == "Failed" else None)
        return standing, plan, min([*waits, *filter(None, later)], default=None)

    def _is_at_work(self, namespace: str, arm: str) -> bool:
        return (found := self.cache.get(Key("TargetArm", namespace, arm), Custom)) is not None and not found.finished

    def _is_stopping_jobs(self, root: Custom) -> bool:
        """Their cost has yet to be counted."""
        jobs = self.cache.jobs_paid_by(root.key)
        return any(job.deleting or not any(self.cache.get(owner, Custom) for owner in job.owners) for job in jobs)

    def _candidate(self, resource: Custom, work: Work, manifests: Manifests) -> Candidate:
        """In this order, an attempt that ends meanwhile shows in at least one of them."""
        namespace, step = resource.key.namespace, work.step.id
        jobs, attempts = self.cache.jobs_for(namespace, step), manifests.store.attempts(step)
        pods = [] if jobs else self.cluster.pods_of(namespace, step, latest=False)
        if manifests.refresh(step):
            raise OutdatedError
        return Candidate(
            work, jobs, attempts, any(pod.status.get("phase") not in ("Succeeded", "Failed") for pod in pods)
        )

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
            self.cache.put(self.cluster.patch(job, {"metadata": {"ownerReferences": owners}}))
        for work, number in decision.start:
            family.store.save(paths.ORDER.format(step=work.step.id), Order.of(work.step, work.devices))
            while not self._create(build_job(resource, work, number, self.settings), family):
                number += 1

    def _create(self, body: Body, family: Family) -> bool:
        """False if its name is taken by a Job that has ended, and that the ledger has lost."""
        try:
            self.cache.put(self.cluster.create(body))
        except OutdatedError:
            key = Key(body["kind"], body["metadata"]["namespace"], body["metadata"]["name"])
            if (present := self.cluster.get(key)) is None:
                raise
            if RECORDED_LABEL in present["metadata"].get("labels", {}):
                if len(family.store.attempts(Job(present).step)) < Job(present).number:
                    return False
            elif (
                body["kind"] != "Job"
                and present["metadata"].get("ownerReferences") != body["metadata"]["ownerReferences"]
            ):
                raise RunError(
                    f"another {key.kind} has the name {key.name}; delete it, unless it is just going"
                ) from None
            else:
                self.cache.put(present)
            raise
        return True

    def _leave(self, resource: Custom, job: Job) -> None:
        if others := [owner for owner in job.owner_references if owner["uid"] != resource.uid]:
            self.cache.put(self.cluster.patch(job, {"metadata": {"ownerReferences": others}}))
        else:
            self.cluster.delete(job)
            self.cache.drop(job)

    def _change_children(self, changes: ChildChanges, family: Family) -> None:
        for child in changes.delete:
            with suppress(OutdatedError):
                self.cluster.delete(child, if_unchanged=False)
            self.cache.drop(child)
        for child, body in changes.update:
            annotations = child.metadata.get("annotations", {}) | body["metadata"]["annotations"]
            metadata = child.metadata | {"annotations": annotations}
            self.cache.put(self.cluster.replace(child, {"metadata": metadata, "spec": body["spec"]}))
        for body in changes.create:
            self._create(body, family)

    def _show(self, resource: Custom, status: Body) -> None:
        if status == resource.status:
            return
        self.cache.put(body := self.cluster.replace(resource, {"status": status}, "/status"))
        for note in notes_on(resource, after := Custom(body)):
            log.info(note.message, extra={"fields": resource.key._asdict() | {"reason": note.reason}})
            post(self.cluster, after, note)
