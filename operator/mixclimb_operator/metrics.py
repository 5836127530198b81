"""Prometheus metrics. Children count as their round, so only users' resources and running steps add series."""

from collections import Counter
from collections.abc import Iterator
from functools import partial
from typing import get_args

import prometheus_client as prometheus
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from mixclimb.api.resources import RESOURCE_KINDS
from mixclimb.steps.base import Heartbeat
from mixclimb.store.records import Result
from mixclimb_operator.cache import Cache
from mixclimb_operator.objects import Custom, Job
from mixclimb_operator.work_queue import WorkQueue

_RESOURCE = ("namespace", "kind", "name")
_GAUGES = {
    "resource_state": ("1 for a resource's phase, and the reason of its Ready condition.", "phase", "reason"),
    "steps": ("A resource's steps: finished, running, pending in a Job, or waiting for one.", "state"),
    "devices": ("Accelerators that a resource's Jobs hold, or are waiting for.", "state"),
    "device_hours": ("Device-hours of a resource's attempts that have ended.",),
    "budget_device_hours": ("A round's budget.",),
    "best_loss": ("The loss of a round's best proxy run, or the mean over an arm's seeds.",),
    "training_loss": ("The latest loss of a run that is training.", "stage", "run"),
    "tokens_per_second": ("Tokens that a running step trains on, or writes as a translation.", "stage", "run"),
    "run_progress_ratio": ("How far a running step is.", "stage", "run"),
    "translation_progress_ratio": ("How far a resource's translation is.",),
    "translation_documents": ("Documents translated so far, and of them those filtered or quarantined.", "state"),
}
_Sample = tuple[str, float | None, *tuple[str, ...]]


class Metrics(Collector):
    def __init__(self, cache: Cache, queue: WorkQueue) -> None:
        self._cache = cache
        self.heartbeats: dict[str, Heartbeat] = {}
        self.registry = registry = prometheus.CollectorRegistry()
        self.reconcile_seconds = prometheus.Histogram(
            "mixclimb_reconcile_seconds", "The time of one reconcile of an object.", ["kind"], registry=registry
        )
        self.reconcile_errors = prometheus.Counter(
            "mixclimb_reconcile_errors", "Reconciles that failed, and will be repeated.", ["kind"], registry=registry
        )
        gauge = partial(prometheus.Gauge, registry=registry)
        self.last_resync = gauge("mixclimb_last_resync_timestamp_seconds", "When everything was last listed.")
        meaning = "1 while the CRDs are not those of this operator."
        self.definitions_outdated = gauge("mixclimb_definitions_outdated", meaning)
        meaning = "1 if a namespace that the chart names could be listed at the last try, and 0 if not."
        self.namespace_served = gauge("mixclimb_namespace_served", meaning, ["namespace"])
        gauge("mixclimb_queue_length", "Objects that wait to be reconciled.").set_function(queue.__len__)
        prometheus.ProcessCollector(registry=registry)
        for kind in (*RESOURCE_KINDS, "Job"):
            self.reconcile_errors.labels(kind)
        registry.register(self)

    def collect(self) -> Iterator[Metric]:
        gauges = {
            name: GaugeMetricFamily(f"mixclimb_{name}", meaning, labels=[*_RESOURCE, *labels])
            for name, (meaning, *labels) in _GAUGES.items()
        }
        by_cause = [*_RESOURCE, "cause"]
        retries = CounterMetricFamily("mixclimb_retries", "Attempts that did not succeed.", labels=by_cause)
        for resource in (each for each in self._cache.all(Custom) if each.is_root and each.reason):
            whose = [resource.key.namespace, resource.key.kind, resource.name]
            for name, value, *labels in self._samples(resource, self._cache.jobs_paid_by(resource.key)):
                if value is not None:
                    gauges[name].add_metric([*whose, *labels], value)
            for cause in get_args(Result)[1:]:
                retries.add_metric([*whose, cause], resource.status.get("retries", {}).get(cause, 0))
        yield from (*gauges.values(), retries)

    def _samples(self, resource: Custom, jobs: list[Job]) -> Iterator[_Sample]:
        status, steps = resource.status, resource.status.get("steps", {})
        yield "resource_state", 1, status["phase"], resource.reason
        yield "device_hours", status.get("deviceHours")
        yield "budget_device_hours", resource.budget_hours
        yield "best_loss", status.get("loss")
        yield "steps", steps.get("finished", 0), "finished"
        yield "steps", max(0, steps.get("wanted", 0) - len(jobs)), "waiting"
        for state, running in (("running", True), ("pending", False)):
            alike = [job for job in jobs if job.live and job.running == running]
            yield "steps", len(alike), state
            yield "devices", sum(job.load.devices for job in alike), state
        live = Counter[str]()
        for job in jobs:
            heartbeat = self.heartbeats.get(job.uid)
            if heartbeat is None or not job.running:
                continue
            run = job.load.stage, job.step[: job.step.index("-") + 9]
            yield "training_loss", heartbeat.loss, *run
            yield "tokens_per_second", heartbeat.tokens_per_second, *run
            yield "run_progress_ratio", heartbeat.share, *run
            if heartbeat.documents is not None:
                counts = {"shards": heartbeat.share, "read": heartbeat.documents, "quarantined": heartbeat.quarantined}
                live.update(counts)
        if done := status.get("translation"):
            yield "translation_progress_ratio", min(1.0, (done["finishedShards"] + live["shards"]) / done["shards"])
            for state in ("read", "filtered", "quarantined"):
                yield "translation_documents", done[state] + live[state], state
