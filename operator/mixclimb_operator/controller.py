"""The edge around the pure reconcile: it looks, has it decide, and carries the decision out."""

import logging
from contextlib import suppress
from datetime import UTC, datetime

from kubernetes.client import ApiException

from mixclimb.errors import BadInputError, RunError
from mixclimb.plan.board import Board, Work
from mixclimb.plan.records import NotReadyError
from mixclimb.plan.step import Order, order_path
from mixclimb.store.store import Store
from mixclimb_operator.children import CHILD_KINDS, ChildChanges
from mixclimb_operator.cluster import Cluster, OutdatedError, explain
from mixclimb_operator.jobs import build_job, build_ranks_service
from mixclimb_operator.objects import RECORDED_ANNOTATION, STEP_LABEL, Custom, Job, Key
from mixclimb_operator.planning import Planner
from mixclimb_operator.pods import attempt_of, obstacle_of, result_of
from mixclimb_operator.reconcile import Candidate, Decision, Observed, decide, next_in_line
from mixclimb_operator.settings import Settings
from mixclimb_operator.status import Standing, standing_of, status_of

log = logging.getLogger(__name__)

_PENDING_JOBS_EXAMINED = 3


class Controller:
    def __init__(self, cluster: Cluster, settings: Settings) -> None:
        self._cluster, self._settings = cluster, settings
        self._planners: dict[Key, Planner] = {}

    def reconcile(self, key: Key) -> float | None:
        """Returns the seconds until it should look again, even if nothing happens. Never call it twice at once."""
        planner = self._planners.pop(key, None)
        if (body := self._cluster.get(key)) is None or (resource := Custom(body)).deleting:
            return None
        plan, again = None, None
        try:
            if planner is None or planner.request != resource.request:
                planner = Planner(resource, self._settings)
            # Jobs are read before manifests, so that a Job that has ended is never taken for one without a result.
            jobs = self._recorded_jobs(key.namespace, resource.owner_label, planner.store)
            if resource.finished:
                return None
            self._planners[key] = planner
            plan = planner.plan()
            standing, again = self._advance(resource, planner, plan, [job for job in jobs if job.live])
        except NotReadyError as error:
            standing, again = Standing("Running", "WaitingForResource", str(error)), self._settings.retry_seconds
        except BadInputError as error:
            standing = Standing("Failed", "BadInput", str(error))
        except (RunError, ApiException) as error:
            if resource.finished:
                raise
            message = explain(error) if isinstance(error, ApiException) else str(error)
            standing, again = Standing("Running", "Retrying", message), self._settings.retry_seconds
        if not resource.finished:
            self._show(resource, standing, plan)
        if standing.phase == "Succeeded":
            del self._planners[key]
        return again

    def _advance(
        self, resource: Custom, planner: Planner, plan: Board, live: list[Job]
    ) -> tuple[Standing, float | None]:
        namespace, now = resource.key.namespace, datetime.now(UTC)
        kinds = CHILD_KINDS if resource.key.kind == "MixtureRound" else ()
        children = [
            Custom(body) for kind in kinds for body in self._cluster.find(kind, namespace, resource.owner_label)
        ]
        candidates = [self._candidate(namespace, work, planner) for work in next_in_line(plan, live, self._settings)]
        decision = decide(Observed(resource, plan, live, children, candidates, now), self._settings)
        self._change_jobs(resource, decision, planner.store, now)
        self._change_children(decision.children)

        # Pods are not watched, so those that have not started are looked at from time to time.
        pending = [job for job in live if not job.status.get("ready")]
        waits = [(when - now).total_seconds() for when, _ in decision.retrying]
        waits += [self._settings.retry_seconds] if pending else []
        return standing_of(plan, decision, self._obstacle(pending)), min(waits, default=None)

    def _recorded_jobs(self, namespace: str, selector: str, store: Store) -> list[Job]:
        """Puts those that have ended in the ledger. Only then may they be cleaned up."""
        jobs = [Job(body) for body in self._cluster.find("Job", namespace, selector)]
        for job in (job for job in jobs if job.unrecorded):
            pods = self._cluster.pods_of(job) if job.condition("Failed") else []
            result, message = result_of(job, pods, published=store.manifest(job.step) is not None)
            store.record(attempt_of(job, result, message, datetime.now(UTC)))
            log.info("%s/%s: %s %s", namespace, job.name, result, message)
            done = {
                "metadata": {"annotations": {RECORDED_ANNOTATION: result}},
                "spec": {"ttlSecondsAfterFinished": self._settings.keep_jobs_seconds},
            }
            self._cluster.patch(job, done)
        return jobs

    def _candidate(self, namespace: str, work: Work, planner: Planner) -> Candidate:
        jobs = self._recorded_jobs(namespace, f"{STEP_LABEL}={work.step.id}", planner.store)
        if planner.manifests.refresh(work.step.id):
            raise OutdatedError
        return Candidate(work, jobs, planner.store.attempts(work.step.id))

    def _change_jobs(self, resource: Custom, decision: Decision, store: Store, now: datetime) -> None:
        for job in decision.leave:
            if others := [owner for owner in job.owner_references if owner["uid"] != resource.uid]:
                self._cluster.patch(
                    job, {"metadata": {"ownerReferences": others, "labels": {resource.owner_label: None}}}
                )
            else:
                self._cluster.delete(job)
                store.record(attempt_of(job, "interrupted", "it was no longer wanted", now))
        for job in decision.join:
            owners = [*job.owner_references, resource.reference]
            self._cluster.patch(job, {"metadata": {"ownerReferences": owners, "labels": {resource.owner_label: ""}}})
        for work, number in decision.start:
            store.save(order_path(work.step.id), Order.of(work.step))
            if work.compute.nodes > 1:
                self._cluster.ensure_service(build_ranks_service(resource.key.namespace))
            self._cluster.create(build_job(resource, work, number, self._settings))

    def _change_children(self, changes: ChildChanges) -> None:
        for child in changes.delete:
            self._cluster.delete(child)
        for child, body in changes.update:
            # A merge patch keeps the weights that it does not name.
            weights = dict.fromkeys(child.body["spec"].get("weights", {})) | body["spec"]["weights"]
            metadata = {"annotations": body["metadata"]["annotations"]}
            self._cluster.patch(child, {"metadata": metadata, "spec": body["spec"] | {"weights": weights}})
        for body in changes.create:
            self._cluster.create(body)

    def _obstacle(self, pending: list[Job]) -> str | None:
        for job in pending[:_PENDING_JOBS_EXAMINED]:
            for pod in self._cluster.pods_of(job):
                if obstacle := obstacle_of(pod):
                    return f"Job {job.name} cannot start: {obstacle}"
        return None

    def _show(self, resource: Custom, standing: Standing, plan: Board | None) -> None:
        status = status_of(resource, standing, plan, datetime.now(UTC))
        if status != resource.status:
            # If the resource has changed, the event of that change is already on its way.
            with suppress(OutdatedError):
                self._cluster.replace_status(resource, status)
