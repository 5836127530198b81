"""For each file of tests: a bucket, a namespace, and the chart installed there."""

import os
import uuid
from contextlib import ExitStack
from pathlib import Path

import pytest

from tests.support.kube import Kube
from tests.support.relays import relay
from tests.support.rounds import merged
from tests.support.servers import s3_client


@pytest.fixture(scope="module")
def bucket():
    os.environ["AWS_ENDPOINT_URL"] = os.environ["E2E_S3_ENDPOINT"]
    os.environ["AWS_ACCESS_KEY_ID"] = os.environ["E2E_S3_KEY"]
    os.environ["AWS_SECRET_ACCESS_KEY"] = os.environ["E2E_S3_SECRET"]
    os.environ["MIXCLIMB_S3_ADDRESSING"] = "path"
    name = f"e2e-{uuid.uuid4().hex[:8]}"
    s3_client().create_bucket(Bucket=name)
    return f"s3://{name}"


@pytest.fixture(scope="module")
def relays():
    """Pods reach the bucket, and the API server if its certificate allows, through these."""
    servers = {"bucket": os.environ["E2E_S3_ENDPOINT"], "api": os.environ.get("E2E_API_SERVER")}
    with ExitStack() as stack:
        yield {name: stack.enter_context(relay(url, os.environ["E2E_HOST"])) for name, url in servers.items() if url}


@pytest.fixture(scope="module")
def more_values():
    return {}


@pytest.fixture(scope="module")
def kube(bucket, relays, more_values):
    kube = Kube(Path(os.environ["E2E_KUBECONFIG"]), bucket.removeprefix("s3://"))
    kube.create_namespace()
    keys = {name: os.environ[name] for name in ("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY")}
    kube.apply({"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "mixclimb-store"}, "stringData": keys})
    variables = {"AWS_EC2_METADATA_DISABLED": "true"}
    if "api" in relays:
        variables |= {
            "KUBERNETES_SERVICE_HOST": os.environ["E2E_HOST"],
            "KUBERNETES_SERVICE_PORT": str(relays["api"].port),
        }
    values = {
        "store": {"uri": f"{bucket}/store", "endpoint": relays["bucket"].url, "addressing": "path"},
        "images": {
            "operator": "localhost/mixclimb-operator:dev",
            "engine": "localhost/mixclimb-engine:dev",
            "pullPolicy": "Never",
        },
        "env": [{"name": name, "value": value} for name, value in variables.items()],
        "namespaces": [kube.namespace],
        "jobs": {"retrySeconds": 1},
        "operator": {"resyncSeconds": 10},
        "profiles": {"cpu": {"resources": {"requests": {"cpu": "400m", "memory": "500Mi"}}}},
    }
    kube.install(merged(values, more_values), "--wait")
    yield kube
    print(kube.run("kubectl", "get", "mixclimb,jobs,pods"), kube.run("kubectl", "logs", "deployment/mixclimb"))
    kube.run("helm", "uninstall", "mixclimb")
    kube.run("kubectl", "delete", "namespace", kube.namespace, "--wait=false")
