"""The operator on a round with four finished steps a shard, and a slow bucket: `operator_start SHARDS MILLISECONDS`.

The API server, the Job controller and MinIO are real. No kubelet runs, and the steps' results are made up.
"""

import os
import sys
import tempfile
import threading
import time
from collections import Counter
from contextlib import contextmanager
from pathlib import Path

import psutil

import tests.conftest  # noqa: F401 - It sets the made-up keys.
from mixclimb.store import paths
from mixclimb.store.records import Charge
from mixclimb.store.store import Store
from mixclimb.store.traffic import in_parallel
from mixclimb_operator.objects import Object
from tests.cluster.node import Node, exited, step_of
from tests.support import servers
from tests.support.kube import Kube, condition
from tests.support.operator import Operator
from tests.support.relays import relay
from tests.support.tools import ROOT
from tests.support.wide import WideRound

ACCOUNT = "MixtureRound/wide"
# The chart has 600. With this, a pass that was merely long would fail the probe.
STUCK_SECONDS = 15
PROBE_SECONDS = 10


def wait(check):
    return servers.eventually(check, 1800, pause=0.1)


class Bench:
    def __init__(self, node, operator, store, bucket, wide):
        self.node, self.kube, self.operator = node, node.kube, operator
        self.store, self.bucket, self.wide = store, bucket, wide
        self.probes, self.is_up = Counter(), False
        threading.Thread(target=self._probe, daemon=True).start()

    def _probe(self):
        while True:
            time.sleep(1)
            if self.is_up:
                try:
                    with servers.fetch(f"http://{self.operator.address}/healthz", PROBE_SECONDS):
                        self.probes["passed"] += 1
                except OSError as error:
                    self.probes[str(error)] += self.is_up

    def start(self):
        self.operator.start(environment={"AWS_ENDPOINT_URL": self.bucket.url}, stuckSeconds=STUCK_SECONDS)
        self.is_up = True

    def stop(self):
        self.is_up = False
        self.operator.kill()

    def cpu_seconds(self):
        return sum(psutil.Process(self.operator.process.pid).cpu_times()[:2]) if self.is_up else 0

    def settle(self):
        wait(lambda: psutil.Process(self.operator.process.pid).cpu_percent(3) < 2)

    @contextmanager
    def timing(self, what):
        started, cpu, requests = time.monotonic(), self.cpu_seconds(), len(self.bucket.requests)
        yield
        seconds, cpu, requests = (
            time.monotonic() - started,
            self.cpu_seconds() - cpu,
            len(self.bucket.requests) - requests,
        )
        print(f"{what}: {seconds:.1f} s, {cpu:.1f} s of the operator's CPU, {requests} requests", flush=True)

    def edit(self, **fields):
        self.kube.api.patch(
            Object(self.kube.read(self.wide.document)), {"metadata": {}, "spec": fields}, if_unchanged=False
        )

    def wait_for_the_plan(self):
        """Waits until the status speaks of the latest edit, and counts every finished step."""

        def is_planned():
            body = self.kube.read(self.wide.document)
            is_answered = condition(body, "Reconciling") or condition(body, "Ready")
            return is_answered and body["status"].get("steps", {}).get("finished", 0) >= len(self.wide.finished)

        wait(is_planned)

    def next_pod(self, kind):
        return wait(lambda: self.node.pending(kind))[0]

    def finish(self, pod, manifest):
        self.store.publish(manifest)
        self.node.report(pod, exited(0))

    def resolve(self):
        pod = self.next_pod("resolve")
        self.finish(pod, self.wide.resolving(step_of(pod)))

    def restart(self, what):
        """Times a start, until the one Job that the round wants is made anew."""
        self.kube.run("kubectl", "delete", "jobs", "--selector", f"mixclimb.dev/step={self.wide.last.step}")
        wait(lambda: not self.node.pending())
        with self.timing(what):
            self.start()
            self.next_pod("assemble")
        self.settle()


def measure(bench, delay):
    store, wide, bucket = bench.store, bench.wide, bench.bucket
    bench.start()
    bench.kube.apply(wide.document)
    bench.resolve()
    bench.wait_for_the_plan()
    wait(lambda: all(condition(body, "Ready") for body in bench.kube.list("TranslationShard")) or time.sleep(5))
    print(f"{len(wide.finished)} finished steps, {len(bench.kube.list('TranslationShard'))} children", flush=True)
    bucket.delay = delay

    bench.stop()
    store.files.delete([store.uri(paths.MEMORY.format(account=ACCOUNT))], store.root)
    bench.restart("a start with no memory")
    wait(lambda: store.files.stat(store.uri(paths.MEMORY.format(account=ACCOUNT))))
    with bench.timing("an edit of the budget"):
        bench.edit(budget={"deviceHours": 100})
        bench.wait_for_the_plan()
    bench.settle()
    with bench.timing("another edit, until the Job that lists the inputs"):
        bench.edit(translation={"parallelism": 24})
        bench.next_pod("resolve")
    bench.settle()
    with bench.timing("from that Job's end to the whole plan"):
        bench.resolve()
        bench.wait_for_the_plan()
    bench.settle()
    bench.stop()
    bench.restart("a start with its memory")

    bench.finish(bench.next_pod("assemble"), wide.last)
    wait(lambda: condition(bench.kube.read(wide.document), "Ready"))
    bench.stop()
    bench.start()
    bench.settle()
    with bench.timing("an edit of the finished round after a restart, until its first Job"):
        bench.edit(translation={"parallelism": 32})
        bench.next_pod("resolve")
    errors = [line for line in bench.operator.logged() if line["level"] == "error"]
    print(f"liveness probes: {dict(+bench.probes)}; errors logged: {len(errors)}")


def time_reading_one_by_one(bench):
    """The baseline, from 50 of the steps."""
    slow = Store(bench.store.root)
    os.environ["AWS_ENDPOINT_URL"] = bench.bucket.url
    slow.files, started = type(slow.files)("s3"), time.monotonic()
    for manifest in (sample := bench.wide.finished[:50]):
        slow.manifest(manifest.step)
    print(
        f"reading the steps one by one: {(time.monotonic() - started) * len(bench.wide.finished) / len(sample):.0f} s"
    )


def main(shards, milliseconds, folder, kubeconfig):
    servers.s3_client().create_bucket(Bucket="bench")
    (kube := Kube(kubeconfig, "bench")).create_namespace()
    kube.install({"store": {"uri": "s3://bench/store"}})
    wide = WideRound(store := Store("s3://bench/store/bench"), shards)
    charges = [Charge(each.step, each.step[-32:], "succeeded", "translate", 0, 0, 1) for each in wide.finished]
    in_parallel(lambda charge: store.charge(ACCOUNT, charge), charges)
    operator = Operator(kube, folder)
    with relay(os.environ["AWS_ENDPOINT_URL"]) as bucket, operator.stack:
        measure(bench := Bench(Node(kube, folder), operator, store, bucket, wide), milliseconds / 1000)
        time_reading_one_by_one(bench)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch, servers.minio(Path(scratch)) as endpoint:
        os.environ["AWS_ENDPOINT_URL"] = endpoint
        with servers.control_plane(Path(scratch), ROOT / "crds") as kubeconfig:
            main(int(sys.argv[1]), int(sys.argv[2]), Path(scratch), kubeconfig)
