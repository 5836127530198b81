import json
import sys
import uuid
from contextlib import ExitStack
from pathlib import Path

import pytest

from tests.cluster.node import Node
from tests.support import servers
from tests.support.kube import Kube
from tests.support.rounds import upload_folder
from tests.support.tools import ROOT

BUCKET = "s3://operator"
NPU = {"deviceResource": "huawei.com/Ascend910", "image": "engine-for-npus"}


@pytest.fixture(scope="session")
def kubeconfig(tmp_path_factory):
    with servers.control_plane(tmp_path_factory.mktemp("control-plane"), ROOT / "crds") as path:
        yield path


class Operator:
    """The real program, with the settings and the rights that the chart gives it."""

    def __init__(self, system, folder):
        self.log, self.settings = folder / "operator.log", folder / "settings.json"
        self.settings.write_text(system.get("configmap", "mixclimb")["data"]["settings.json"])
        cluster = json.loads(system.kubeconfig.read_text())["clusters"][0]["cluster"]
        token = system.run("kubectl", "create", "token", "mixclimb").strip()
        self.kubeconfig = servers.write_kubeconfig(folder / "operator.json", cluster, token)
        self.stack = ExitStack()

    def start(self):
        probe = f"http://127.0.0.1:{servers.free_port()}/healthz"
        command = [Path(sys.executable).with_name("mixclimb-operator"), self.settings, "--liveness", probe]
        self.stack.enter_context(servers.running(command, self.log, KUBECONFIG=str(self.kubeconfig)))
        servers.eventually(lambda: servers.answers(probe))

    def kill(self):
        self.stack.close()


@pytest.fixture(scope="session")
def operator(kubeconfig, minio, tmp_path_factory):
    minio.create_bucket(Bucket=BUCKET.removeprefix("s3://"))
    system = Kube(kubeconfig, "system")
    system.create_namespace()
    # With no resync to fall back on, these tests show that the events alone are enough.
    system.install(
        {
            "store": {"uri": f"{BUCKET}/store"},
            "profiles": {"npu": NPU},
            "jobs": {"retrySeconds": 0.3},
            "operator": {"resyncSeconds": 3600},
        }
    )
    operator = Operator(system, tmp_path_factory.mktemp("operator"))
    operator.start()
    yield operator
    operator.kill()
    assert "Traceback" not in operator.log.read_text()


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
    node.kube.run("kubectl", "delete", "mixclimb", "--all", "--wait=false")


@pytest.fixture
def kube(node):
    return node.kube
