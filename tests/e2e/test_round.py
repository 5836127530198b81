"""The chart, the images and a round with real pods, on the cluster that `make e2e` is given."""

import json
import os
from collections import Counter

import pytest

from mixclimb.store.locate import files_at
from mixclimb.store.store import Store
from tests.e2e.chaos import Chaos, evict
from tests.support import models
from tests.support.kube import condition
from tests.support.rounds import merged, run_json, tiny_arm, tiny_round, upload_folder, write_resource
from tests.support.servers import eventually
from tests.support.translations import shard

FAULTS = int(os.environ.get("E2E_FAULTS", "5"))


@pytest.fixture(scope="module")
def document(bucket, corpus):
    model = upload_folder(models.EMBEDDER_FOLDER, f"{bucket}/embedder")
    data = upload_folder(corpus, f"{bucket}/data")
    for name in ("algebra.jsonl", "cloud-services.jsonl"):
        files_at(bucket).write(f"{data}/manuals/{name}", (corpus / "pool" / name).read_bytes())
    sources = [
        {"name": "code", "uri": f"{data}/pool/cpp-code.jsonl", "clusters": 2},
        {"name": "manuals", "uri": f"{data}/manuals", "labelColumns": ["source"]},
    ]
    return tiny_round(
        data,
        pool={"uri": None, "domainColumn": None, "sources": sources},
        clustering={"embedder": {"model": model}, "clusters": None},
        focus={"tokens": 12288},
        target={"seeds": 1},
    )


def test_a_round_under_chaos_finds_what_an_undisturbed_one_finds(kube, relays, document, bucket, tmp_path):
    kube.apply(document)
    chaos = Chaos(kube, relays)

    def done_striking():
        # Spread over the round's fifty steps or so.
        if kube.read(document)["status"].get("steps", {}).get("finished", 0) >= 39 * chaos.inflicted.total() / FAULTS:
            chaos.strike()
        return chaos.inflicted.total() == FAULTS

    eventually(done_striking, seconds=300 + 60 * FAULTS, pause=1)
    body = kube.settle(document)
    print(chaos.inflicted, body["status"].get("retries"))
    assert condition(body, "Ready"), body["status"]
    status = body["status"]
    assert b"<h1>tiny</h1>" in files_at(status["report"]).read(status["report"])
    assert len(kube.get("proxyexperiments")["items"]) == 4 + 2
    assert len(kube.get("targetarms")["items"]) == 2

    store = Store(f"{bucket}/store/{kube.namespace}")
    published = Counter(
        each.uri.split("/")[-3] for each in store.files.list(store.uri("steps")) if "/manifests/" in each.uri
    )
    assert set(published.values()) == {1}
    assert not [step for step in published if "succeeded" in [each.result for each in store.attempts(step)[:-1]]]

    local = run_json(write_resource(tmp_path, document), tmp_path / "store")
    assert local["steps"] == {"ran": status["steps"]["finished"], "reused": 0}
    assert status["selection"]["weights"] == pytest.approx(local["selection"]["weights"], abs=1e-6)
    assert [arm["loss"] for arm in status["arms"]] == pytest.approx([arm["loss"] for arm in local["arms"]], abs=1e-6)


def test_pods_make_an_export_in_parts(kube, document, bucket):
    weights = {"code-c00": 0.1, "code-c01": 0.1, "manuals-algebra": 0.4, "manuals-cloud-services": 0.4}
    export = {"tokens": "8.1M", "format": "megatron", "weights": weights, "maxEpochs": 100, "general": False}
    export["uri"] = f"{bucket}/out"
    changes = {"focus": None, "target": None, "search": {"iterations": [1]}, "export": export}
    body = kube.settle(merged(document, {"metadata": {"name": "large"}, "spec": changes}))
    assert condition(body, "Ready"), body["status"]
    store = Store(f"{bucket}/store/{kube.namespace}")
    packs = [each for each in store.files.list(store.uri("steps"), prefix="pack-") if "/manifests/" in each.uri]
    assert len(packs) > 1
    taken = json.loads(store.files.read(f"{bucket}/out/weights.json"))["taken"]
    ids = sum(each.size // 2 for each in store.files.list(f"{bucket}/out/train") if each.uri.endswith(".bin"))
    assert ids == sum(each["tokens"] for each in taken.values()) == pytest.approx(8_100_000, rel=0.01)


def test_two_pods_train_one_model_and_outlive_an_eviction(kube, document, bucket):
    changes = {
        "base": {"preset": "mini"},
        "tokens": 24 * 1024,
        "training": {"batchTokens": 1024},
        "compute": {"nodes": 2},
    }
    kube.apply(arm := tiny_arm(f"{bucket}/data", **changes))
    second = "batch.kubernetes.io/job-completion-index=1"
    (pod,) = eventually(lambda: kube.list("Pod", labelSelector=second, fieldSelector="status.phase=Running"), 300, 0.5)
    eventually(lambda: "% done" in kube.run("kubectl", "logs", pod["metadata"]["name"]), 200, 0.5)
    assert evict(kube, pod)
    body = kube.settle(arm)
    assert condition(body, "Ready"), body["status"]
    assert (body["status"]["runs"][0]["tokens"], body["status"]["retries"]) == (24 * 1024, {"interrupted": 1})
    (first, again), name = (job for job in kube.list("Job") if job["spec"]["completions"] == 2), "mixclimb.dev/recorded"
    assert (first["metadata"]["labels"][name], again["status"]["succeeded"]) == ("interrupted", 2)
    lines = kube.run("kubectl", "logs", f"job/{again['metadata']['name']}").splitlines()
    resumed = json.loads(next(line for line in lines if "% done" in line))
    assert resumed["share"] > 1.5 / 24


def test_a_pod_translates_into_german(kube, bucket):
    texts = ["The house is very old.\n\n```sh\nmake all\n```", "We do not know who built it."]
    files_at(bucket).write(
        source := f"{bucket}/english.jsonl", "".join(json.dumps({"text": text}) + "\n" for text in texts).encode()
    )
    model = upload_folder(models.TRANSLATOR_FOLDER, f"{bucket}/translator")
    body = kube.settle(shard(source, {"backend": "ctranslate2", "model": model}))
    assert condition(body, "Ready"), body["status"]
    (file,) = files_at(bucket).list(body["status"]["translation"]["output"])
    first, second = (json.loads(line)["text"] for line in files_at(bucket).read(file.uri).splitlines())
    assert first == "Das Haus ist sehr alt.\n\n```sh\nmake all\n```"
    assert second.startswith("Wir wissen nicht")


def test_bad_input_reaches_the_status_in_the_words_of_the_engine(kube, document):
    sources = [source | {"textColumn": "content"} for source in document["spec"]["pool"]["sources"]]
    spec = document["spec"] | {"pool": {"sources": sources}}
    stalled = condition(kube.settle(document | {"metadata": {"name": "wrong"}, "spec": spec}), "Stalled")
    assert stalled["reason"] == "BadInput"
    assert stalled["message"].startswith("spec.pool.sources[0].textColumn: ")
