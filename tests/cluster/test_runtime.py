"""The operator itself: restarts, silent watches, outages and sheer size."""

import json
import os
import random
from collections import Counter

import numpy as np

from tests.support.chat import Chat, serving
from tests.support.kube import condition
from tests.support.relays import relay
from tests.support.rounds import resource, tiny_round, upload_folder, write_jsonl
from tests.support.servers import eventually
from tests.support.tools import ROOT
from tests.support.translations import news


def test_a_mute_or_busy_api_server_delays_but_loses_nothing(node, data, operator):
    with (
        relay(operator.cluster["server"], authority=operator.cluster["certificate-authority"]) as api,
        operator.restarted(server=api.url, resyncSeconds=1, stuckSeconds=2, namespaces=[node.kube.namespace]),
    ):
        node.kube.apply(tiny_round(data))
        first = node.next_pod("resolve")
        api.set("mute")
        node.run(first)
        second = node.next_pod("scan")
        api.set("busy")
        node.run(second)
        eventually(lambda: not operator.answers("healthz"))
        api.set("up")
        node.work_until(lambda: node.pending("embed"), hold=("embed",))
        assert operator.answers("healthz")
    assert {job["metadata"]["name"].rpartition("-")[2] for job in node.kube.list("Job")} == {"1"}


def test_slow_servers_are_not_taken_for_a_dead_operator(node, data, operator):
    with (
        relay(os.environ["AWS_ENDPOINT_URL"]) as bucket,
        relay(operator.cluster["server"], authority=operator.cluster["certificate-authority"]) as api,
        operator.restarted(
            server=api.url,
            environment={"AWS_ENDPOINT_URL": bucket.url},
            resyncSeconds=0.5,
            stuckSeconds=6,
            namespaces=[node.kube.namespace],
        ),
    ):
        # A listing and the first reconcile then each take longer than stuckSeconds.
        bucket.delay = api.delay = 0.8
        node.kube.apply(tiny_round(data))
        probes = []
        eventually(lambda: probes.append(operator.answers("healthz")) or node.pending("resolve"), pause=0.3)
    assert all(probes)


def test_an_outage_of_the_bucket_is_shown_and_a_finished_round_needs_neither_server(prepared, data, operator):
    node, document = prepared, tiny_round(data, search={"iterations": [1]}, target=None)
    with (
        relay(os.environ["AWS_ENDPOINT_URL"]) as bucket,
        relay(operator.cluster["server"], authority=operator.cluster["certificate-authority"]) as api,
        operator.restarted(
            server=api.url,
            environment={"AWS_ENDPOINT_URL": bucket.url},
            resyncSeconds=0.3,
            namespaces=[node.kube.namespace],
        ),
    ):
        (pod,) = node.hold_at(document, "anneal", 1)
        bucket.set("down")
        node.run(pod)
        assert bucket.url in node.wait_for(document, "Reconciling", "Retrying")["message"]
        bucket.set("up")
        assert condition(node.settle(document), "Ready")
        assert max(Counter(node.ran).values()) == 1

        def quiet():
            bucket.requests.clear(), api.requests.clear()
            eventually(lambda: sum("/mixturerounds?limit" in line for line in api.requests) >= 3)
            return not bucket.requests and all(line.startswith("GET") for line in api.requests)

        eventually(quiet, seconds=10)


def test_five_hundred_resources_and_two_workers(prepared, data, operator):
    node, kube = prepared, prepared.kube
    assert condition(node.settle(tiny_round(data, search=None, target=None)), "Ready")

    def mixture(name, cluster):
        return resource("ProxyExperiment", name, {"round": "tiny", "weights": {cluster: 1}})

    assert condition(node.settle(mixture("done", "c00")), "Ready")
    (running,) = node.hold_at(mixture("running", "c01"), "anneal", 1)
    operator.kill()
    for at in range(500):
        kube.api.create(mixture("", "c00") | {"metadata": {"name": f"p{at}", "namespace": kube.namespace}})
    with operator.restarted(workers=2):
        eventually(lambda: sum(bool(condition(each, "Ready")) for each in kube.list("ProxyExperiment")) == 501, 180, 2)
    assert [pod["metadata"]["uid"] for pod in node.pending()] == [running["metadata"]["uid"]]


def test_a_round_deleted_while_the_operator_is_down_takes_its_pods_along(prepared, data, operator, store):
    node = prepared
    node.hold_at(tiny_round(data), "anneal", 3)
    operator.kill()
    try:
        stored = store.files.list(store.root)
        assert "mixclimb" not in str(
            [each["metadata"].get("finalizers") for each in node.kube.get("mixclimb,jobs,pods")["items"]]
        )
        node.kube.run("kubectl", "delete", "mixtureround", "tiny")
        eventually(lambda: not node.kube.get("mixclimb,jobs,pods")["items"])
        assert store.files.list(store.root) == stored
    finally:
        operator.start()


def test_two_thousand_shards_leave_the_round_small(node, store, operator, tmp_path):
    draw = random.Random(0)
    write_jsonl(tmp_path / "a.jsonl", [{"text": news(draw, 1)} for _ in range(2000)])
    with serving(Chat()) as chat:
        translation = {"languages": {"source": "en", "target": "de"}, "translator": chat.translator(), "shards": 2000}
        spec = {
            "pool": {"uri": upload_folder(tmp_path, store.uri("data"))},
            "translation": translation | {"parallelism": 3},
        }
        pods = node.hold_at(document := resource("MixtureRound", "wide", spec), "translate", 3)
        with operator.restarted():
            node.run(pods[0])
            eventually(lambda: len(node.kube.list("TranslationShard")) == 4)
    body = eventually(lambda: (body := node.kube.read(document))["status"]["translation"]["finishedShards"] and body)
    assert len(json.dumps(body)) < 8000
    assert body["status"]["progress"] == "translate 2/2001"


def test_fifteen_thousand_earlier_runs_leave_the_round_small(node, store, corpus, data, tmp_path):
    texts = [line for path in sorted((corpus / "pool").iterdir()) for line in path.read_text().splitlines()]
    write_jsonl(
        tmp_path / "a.jsonl", [json.loads(line) | {"source": f"s{at % 100}"} for at, line in enumerate(texts * 3)]
    )
    weights = np.random.default_rng(0).dirichlet(np.ones(100), 15_000).round(5)
    rows = [",".join([f"r{at}", *map(str, row), str(2 + row[0])]) for at, row in enumerate(weights.tolist())]
    header = ",".join(["run", *(f"s{at}" for at in range(100)), "algebra"])
    store.files.write(table := store.uri("runs.csv"), "\n".join([header, *rows]).encode())
    changes = {
        "pool": {"uri": upload_folder(tmp_path, store.uri("data"))},
        "clustering": {"labelColumn": "source", "embedder": None, "fineClusters": None, "clusters": None},
        "search": {"iterations": [1], "strategy": "random", "warmStart": {"tables": [{"uri": table}]}},
        "target": None,
    }
    # Every plan reads all the runs, so the steps before the search are done without them.
    assert condition(node.settle(tiny_round(data, **changes | {"search": None})), "Ready")
    body = node.settle(tiny_round(data, **changes))
    assert condition(body, "Ready"), body["status"]
    assert len(json.dumps(body)) < 16_000


def test_outdated_definitions_hold_all_work(node, data, operator):
    name = "crd/targetarms.mixclimb.dev"
    try:
        node.kube.run("kubectl", "annotate", "--overwrite", name, "mixclimb.dev/schema=older")
        with operator.restarted(resyncSeconds=0.5):
            node.kube.apply(document := tiny_round(data))
            assert "CRDs" in node.wait_for(document, "Reconciling", "Waiting")["message"]
            assert not node.kube.list("Job")
            node.kube.run("kubectl", "apply", "--server-side", "--force-conflicts", "-f", ROOT / "crds")
            assert node.next_pod("resolve")
    finally:
        node.kube.run("kubectl", "apply", "--server-side", "--force-conflicts", "-f", ROOT / "crds")
