import uuid
from pathlib import Path

import pytest

from mixclimb.api.resources import RESOURCE_KINDS, plural
from mixclimb.store.store import Store
from tests.cluster.node import Node
from tests.support import servers
from tests.support.inline import Inline
from tests.support.kube import Kube
from tests.support.operator import Operator
from tests.support.rounds import tiny_round, upload_folder
from tests.support.tools import ROOT

BUCKET = "s3://operator"
PROFILES = {
    "npu": {"deviceResource": "huawei.com/Ascend910", "image": "engine-for-npus"},
    "cramped": {"deviceResource": "huawei.com/Ascend910", "deviceMemoryGib": 0.001},
    "kueue": {"kueueQueue": "team", "deviceResource": "huawei.com/Ascend910"},
    "volcano": {
        "volcanoQueue": "team",
        "deviceResource": "huawei.com/Ascend910",
        "resourcesPerDevice": {"requests": {"cpu": "500m"}},
        "priorityClassName": "system-cluster-critical",
        "jobAnnotations": {"huawei.com/schedule_policy": "chip8-node8"},
    },
    "private": {"namespaces": ["another-team"]},
}


@pytest.fixture(scope="session")
def kubeconfig(tmp_path_factory):
    with servers.control_plane(tmp_path_factory.mktemp("control-plane"), ROOT / "crds") as path:
        yield path


@pytest.fixture(scope="session")
def operator(kubeconfig, minio, tmp_path_factory):
    minio.create_bucket(Bucket=BUCKET.removeprefix("s3://"))
    system = Kube(kubeconfig, "system")
    system.create_namespace()
    # With no resync to fall back on, these tests show that the events alone are enough.
    system.install(
        {
            "store": {"uri": f"{BUCKET}/store"},
            "profiles": PROFILES,
            "jobs": {"retrySeconds": 0.3},
            "operator": {"resyncSeconds": 3600},
        }
    )
    operator = Operator(system, tmp_path_factory.mktemp("operator"))
    operator.start()
    yield operator
    operator.kill()
    assert not [line for line in operator.logged() if "exception" in line and "mixclimb" in line["logger"]]


@pytest.fixture(scope="session")
def data(operator, corpus):
    return upload_folder(corpus, f"{BUCKET}/data")


@pytest.fixture(scope="session")
def new_node(kubeconfig, operator, tmp_path_factory):
    def make():
        kube = Kube(kubeconfig, f"test-{uuid.uuid4().hex[:8]}")
        kube.create_namespace()
        return Node(kube, tmp_path_factory.mktemp("node"))

    return make


@pytest.fixture
def node(new_node):
    """Serves a namespace of the test's own."""
    node = new_node()
    yield node
    for kind in RESOURCE_KINDS:
        path = f"/apis/mixclimb.dev/v1alpha1/namespaces/{node.kube.namespace}/{plural(kind)}"
        node.kube.api._call("DELETE", path)


@pytest.fixture
def kube(node):
    return node.kube


@pytest.fixture(scope="session")
def template(data, tmp_path_factory):
    """A store in which the tiny round has come as far as its search."""
    inline = Inline(Store(str(tmp_path_factory.mktemp("template"))))
    inline.run(tiny_round(data), until="propose")
    return Path(inline.store.root, "steps")


@pytest.fixture
def store(kube):
    return Store(f"{BUCKET}/store/{kube.namespace}")


@pytest.fixture
def prepared(node, store, template):
    """A node whose namespace has that store."""
    upload_folder(template, store.uri("steps"))
    return node
