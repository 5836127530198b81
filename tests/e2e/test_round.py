"""The chart, the images and a round with real pods, on the cluster that `make e2e` is given."""

import os
import uuid
from pathlib import Path

import pytest

from mixclimb.store.locate import files_at
from tests.support import embedder
from tests.support.kube import Kube, condition
from tests.support.rounds import run_json, tiny_arm, tiny_round, upload_folder, write_resource
from tests.support.servers import eventually, s3_client


@pytest.fixture(scope="module")
def bucket():
    os.environ["AWS_ENDPOINT_URL"] = os.environ["E2E_S3_ENDPOINT"]
    os.environ["AWS_ACCESS_KEY_ID"] = os.environ["E2E_S3_KEY"]
    os.environ["AWS_SECRET_ACCESS_KEY"] = os.environ["E2E_S3_SECRET"]
    name = f"e2e-{uuid.uuid4().hex[:8]}"
    s3_client().create_bucket(Bucket=name)
    return f"s3://{name}"


@pytest.fixture(scope="module")
def kube(bucket):
    kube = Kube(Path(os.environ["E2E_KUBECONFIG"]), bucket.removeprefix("s3://"))
    kube.create_namespace()
    keys = {name: os.environ[name] for name in ("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY")}
    kube.apply({"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "mixclimb-store"}, "stringData": keys})
    values = {
        "store": {"uri": f"{bucket}/store", "endpoint": os.environ["E2E_S3_ENDPOINT"]},
        "images": {
            "operator": "localhost/mixclimb-operator:dev",
            "engine": "localhost/mixclimb-engine:dev",
            "pullPolicy": "Never",
        },
        "env": [{"name": "AWS_EC2_METADATA_DISABLED", "value": "true"}],
        "profiles": {"cpu": {"resources": {"requests": {"cpu": "400m", "memory": "500Mi"}}}},
    }
    kube.install(values, "--wait")
    yield kube
    print(kube.run("kubectl", "get", "mixclimb,jobs,pods"), kube.run("kubectl", "logs", "deployment/mixclimb"))
    kube.run("helm", "uninstall", "mixclimb")
    kube.run("kubectl", "delete", "namespace", kube.namespace, "--wait=false")


@pytest.fixture(scope="module")
def document(bucket, corpus):
    model = upload_folder(embedder.FOLDER, f"{bucket}/embedder")
    data = upload_folder(corpus, f"{bucket}/data")
    return tiny_round(data, clustering={"embedder": {"model": model}}, target={"seeds": 1})


def settle(kube, document):
    kube.apply(document)

    def settled():
        body = kube.get(document["kind"], document["metadata"]["name"])
        return (condition(body, "Ready") or condition(body, "Stalled")) and body

    return eventually(settled, seconds=900, pause=3)


def test_a_round_on_the_cluster_finds_what_a_local_run_finds(kube, document, tmp_path):
    body = settle(kube, document)
    assert condition(body, "Ready"), body["status"]
    status = body["status"]
    assert b"<h1>tiny</h1>" in files_at(status["report"]).read(status["report"])
    assert len(kube.get("proxyexperiments")["items"]) == 4
    assert len(kube.get("targetarms")["items"]) == 2

    local = run_json(write_resource(tmp_path, document), tmp_path / "store")
    assert local["steps"] == {"ran": status["steps"]["finished"], "reused": 0}
    assert status["selection"]["weights"] == pytest.approx(local["selection"]["weights"], abs=1e-6)
    assert [arm["loss"] for arm in status["arms"]] == pytest.approx([arm["loss"] for arm in local["arms"]], abs=1e-6)


def test_two_pods_train_one_model(kube, document, bucket):
    body = settle(kube, tiny_arm(f"{bucket}/data", compute={"nodes": 2}))
    assert condition(body, "Ready"), body["status"]
    assert body["status"]["runs"][0]["tokens"] == 8192
    assert [job["status"]["succeeded"] for job in kube.get("jobs")["items"] if job["spec"]["completions"] == 2] == [2]


def test_bad_input_reaches_the_status_in_the_words_of_the_engine(kube, document):
    spec = document["spec"] | {"pool": document["spec"]["pool"] | {"textColumn": "content"}}
    stalled = condition(settle(kube, document | {"metadata": {"name": "wrong"}, "spec": spec}), "Stalled")
    assert stalled["reason"] == "BadInput"
    assert stalled["message"].startswith("spec.pool.textColumn: ")
