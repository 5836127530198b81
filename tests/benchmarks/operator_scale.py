"""The operator on a real control plane and MinIO: `operator_scale CHILDREN`, in 20 rounds of one namespace.

No kubelet runs. The proxies' results are made up, so that the two cores serve the operator and the servers alone.
"""

import json
import os
import random
import sys
import tempfile
import threading
import time
from collections import defaultdict
from contextlib import suppress
from itertools import count, islice
from pathlib import Path

import numpy as np
import psutil
from urllib3.exceptions import ProtocolError

import tests.conftest  # noqa: F401 - It sets the made-up keys.
from mixclimb.store.store import Store
from tests.cluster.node import Node, exited, step_of
from tests.support import servers
from tests.support.inline import Inline
from tests.support.kube import Kube, condition
from tests.support.operator import Operator
from tests.support.relays import relay
from tests.support.rounds import tiny_round, upload_folder, write_corpus
from tests.support.tools import ROOT

ROUNDS = 20
COMMON = {"clustering": {"clusters": 10, "fineClusters": 30}, "target": None}


class Watcher:
    """Notes when each Job appears and when it completes."""

    def __init__(self, kube):
        self.added, self.completed, api = [], {}, kube.api
        query = "resourceVersion=0&timeoutSeconds=7200"
        url = f"{api._configuration.host}/apis/batch/v1/namespaces/{kube.namespace}/jobs?watch=true&{query}"
        headers = {each["key"]: each["value"] for each in api._configuration.auth_settings().values()}
        stream = api._pool.request("GET", url, headers=headers, preload_content=False)
        threading.Thread(target=self._read, args=[stream], daemon=True).start()

    def _read(self, stream):
        with suppress(ProtocolError):  # The API server has stopped.
            self._note(stream)

    def _note(self, stream):
        rest = b""
        for chunk in stream.stream(1 << 16):
            *lines, rest = (rest + chunk).split(b"\n")
            for line in (line for line in lines if line.startswith(b'{"type":"ADDED"') or b'"type":"Complete"' in line):
                event = json.loads(line)
                metadata = event["object"]["metadata"]
                about = (
                    time.monotonic(),
                    metadata["ownerReferences"][0]["name"],
                    metadata["labels"]["mixclimb.dev/round"],
                )
                if event["type"] == "ADDED":
                    self.added.append((step_of(event["object"]), *about))
                else:
                    self.completed.setdefault(step_of(event["object"]), about)

    def delays(self, steps, since):
        """After training comes the same child's scoring, and after that the training of its round's next child."""
        following = defaultdict(list)
        for step, when, owner, name in self.added[since:]:
            following[owner if step.startswith("evaluate") else name].append(when)
        found = []
        for step in sorted((step for step in steps if step in self.completed), key=self.completed.get):
            when, owner, name = self.completed[step]
            if queue := following[owner if step.startswith("anneal") else name]:
                found.append((when, queue.pop(0)))
        return len(found) == len(steps) and np.array(found)


class Bench:
    def __init__(self, node, store, examples, operator):
        self.node, self.store, self.examples, self.watcher = node, store, examples, Watcher(node.kube)
        self.operator, self.draw = operator, random.Random(0)

    def publish(self, pod):
        step, example = step_of(pod), self.examples[step_of(pod).partition("-")[0]]
        files = {name: file.model_copy(update={"sha256": step[-32:] * 2}) for name, file in example.files.items()}
        results = (
            {"tasks": [{"loss": self.draw.uniform(3, 4), "accuracy": None}]}
            if "tasks" in example.results
            else example.results
        )
        self.store.publish(example.model_copy(update={"step": step, "files": files, "results": results}))

    def wait_for_a_resync(self):
        """So that each figure is of the worst moment, and not of a lucky one."""
        while (wait := self.operator.next_resync() - 1 - time.time()) < 0:
            time.sleep(1)
        time.sleep(wait)

    def finish(self, pods, rate=None, *, in_a_resync=True):
        """Returns, once each has been followed, when it completed and when the next Job appeared."""
        since = len(self.watcher.added)
        for pod in pods:
            self.publish(pod)
        if in_a_resync:
            self.wait_for_a_resync()
        started = time.monotonic()
        for number, pod in enumerate(pods):
            time.sleep(max(0, started + number / rate - time.monotonic()) if rate else 0)
            self.node.report(pod, exited(0))
        return lambda: servers.eventually(
            lambda: (found := self.watcher.delays(list(map(step_of, pods)), since)) is not False and [found], 600
        )[0]

    def pods(self, kind, each):
        """So many of every round, in turn."""
        by_round = defaultdict(list)
        for pod in self.node.kube.list("Pod", fieldSelector="status.phase!=Succeeded"):
            if step_of(pod).startswith(kind):
                by_round[pod["metadata"]["labels"]["mixclimb.dev/round"]].append(pod)
        return [pod for turn in zip(*(pods[:each] for pods in by_round.values()), strict=False) for pod in turn]


def peak_megabytes(operator):
    status = Path(f"/proc/{operator.process.pid}/status").read_text()
    return int(status.partition("VmHWM:")[2].split()[0]) / 1000


def settle(operator):
    def is_idle():
        return psutil.Process(operator.process.pid).cpu_percent(2) < 15 and psutil.cpu_percent(1) < 70

    servers.eventually(is_idle, 600)


def rounds_without_twins(data, inline, each, held):
    """Two children with the same rows would have one Job."""
    for seed in count(1):
        search = {"iterations": [each], "parallelism": each - held, "strategy": "random", "seed": seed}
        proxy = {"training": {"learningRate": 0.002 + seed / 1e5}}
        inline.run(
            trial := tiny_round(data, "trial", search=search | {"parallelism": each}, proxy=proxy, **COMMON), "anneal"
        )
        if len(inline.plan(trial).wanted) == each:
            yield tiny_round(data, f"round-{seed}", search=search, proxy=proxy, **COMMON)


def measure(children, folder, kubeconfig):
    servers.s3_client().create_bucket(Bucket="bench")
    data, each = upload_folder(write_corpus(folder / "corpus"), "s3://bench/data"), children // ROUNDS
    held = min(5, each // 5)
    (kube := Kube(kubeconfig, "bench")).create_namespace()
    kube.install({"store": {"uri": "s3://bench/store"}})
    store, node = Store("s3://bench/store/bench"), Node(kube, folder)
    Inline(store).run(tiny_round(data, search={"iterations": [1]}, **COMMON))
    documents = list(islice(rounds_without_twins(data, Inline(store), each, held), ROUNDS))
    steps = {entry.uri.split("/")[-3] for entry in store.files.list(store.uri("steps")) if "/manifests/" in entry.uri}
    examples = {step.partition("-")[0]: store.manifest(step) for step in steps}
    (operator := Operator(kube, folder)).start()
    with operator.stack:
        bench = Bench(node, store, examples, operator)
        for document in documents:
            kube.apply(document)

        def all_are_training():
            if {step for step, *_ in bench.watcher.added if not step.startswith("anneal")} - set(node.ran):
                for pod in (pod for pod in node.pending() if not step_of(pod).startswith("anneal")):
                    node.run(pod)
            return sum(step.startswith("anneal") for step, *_ in bench.watcher.added) == ROUNDS * (each - held)

        servers.eventually(all_are_training, 900, pause=1)
        settle(operator)
        for pod in node.pending():
            node.start(pod)
        settle(operator)

        for kind in ("anneal", "evaluate"):
            times = bench.finish(pods := bench.pods(kind, held), rate=5)()
            delays = np.quantile(times[:, 1] - times[:, 0], [0.5, 0.95]).round(2)
            print(
                f"{len(pods)} x {kind} at 5 a second: the next Job after {delays[0]} s, 95%: {delays[1]} s", flush=True
            )
            settle(operator)
        print(f"{len(kube.list('ProxyExperiment'))} children")

        pods, peak = bench.pods("anneal", 1), peak_megabytes(operator)
        operator.kill()
        followed = bench.finish(pods, in_a_resync=False)
        servers.eventually(lambda: all(step_of(pod) in bench.watcher.completed for pod in pods))
        started = time.monotonic()
        operator.start()
        ready, working = time.monotonic() - started, followed()[:, 1].max() - started
        print(
            f"restart: ready in {ready:.1f} s; every round's next Job in {working:.1f} s",
            flush=True,
        )
        settle(operator)

        times = bench.finish(pods := bench.pods("anneal", 10))()
        print(
            f"a burst of {len(pods)}: absorbed {times[:, 1].max() - times[:, 0].min():.1f} s after the first",
            flush=True,
        )

        started = time.monotonic()
        while not all(condition(body, "Ready") for body in kube.list("MixtureRound")):
            for pod in kube.list("Pod", fieldSelector="status.phase!=Succeeded"):
                if step_of(pod).startswith(("anneal", "evaluate")):
                    bench.publish(pod)
                    node.report(pod, exited(0))
                else:
                    node.run(pod)
            time.sleep(2)
        peak = max(peak, peak_megabytes(operator))
        print(f"the rest finished in {time.monotonic() - started:.0f} s; peak {peak:.0f} MB")
        settle(operator)

        operator.kill()
        authority = operator.cluster["certificate-authority"]
        with (
            relay(os.environ["AWS_ENDPOINT_URL"]) as bucket,
            relay(operator.cluster["server"], authority=authority) as api,
        ):
            operator.start(server=api.url, environment={"AWS_ENDPOINT_URL": bucket.url}, resyncSeconds=5)
            time.sleep(30)
            writes = [line for line in api.requests if not line.startswith("GET")]
            print(
                f"finished, over a restart and 30 s: {len(writes)} API writes, {len(bucket.requests)} bucket requests"
            )
        print(f"errors logged: {sum(line['level'] == 'error' for line in operator.logged())}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch, servers.minio(Path(scratch)) as endpoint:
        os.environ["AWS_ENDPOINT_URL"] = endpoint
        with servers.control_plane(Path(scratch), ROOT / "crds") as kubeconfig:
            measure(int(sys.argv[1]), Path(scratch), kubeconfig)
