"""Upgrading the CRDs and the operator restarts no work for a resource that the released operator finished."""

import random
from contextlib import contextmanager
from dataclasses import dataclass

import pytest
from ruamel.yaml import YAML

from mixclimb.api.resources import RESOURCE_KINDS
from mixclimb.store.store import Store
from tests.cluster.node import Node, exited
from tests.support import servers
from tests.support.chat import Chat, serving
from tests.support.kube import CHART, Kube, condition
from tests.support.operator import Operator
from tests.support.released import Release
from tests.support.rounds import clustering_round, resource, tiny_round, upload_folder, write_jsonl
from tests.support.servers import eventually
from tests.support.translations import news, shard

NEW_FIELD = "addedByTheUpgrade"


@dataclass
class ReleasedNode(Node):
    release: Release | None = None

    @contextmanager
    def running(self, pod):
        log = str(self.scratch / pod["metadata"]["name"])
        self.release.mixclimb(
            *(each.replace("/dev/termination-log", log) for each in pod["spec"]["containers"][0]["args"])
        )
        yield
        self.report(pod, exited(0))


@pytest.fixture
def release(tmp_path_factory):
    return Release.unpack(tmp_path_factory.mktemp("release"))


@pytest.fixture
def own_cluster(release, tmp_path_factory):
    """CRDs are of the whole cluster, so the other tests' cannot be used."""
    with servers.control_plane(tmp_path_factory.mktemp("control-plane"), release.root / "crds") as kubeconfig:
        yield kubeconfig


@pytest.fixture
def documents(corpus, bucket, tmp_path):
    """With the round's children, there is one of every kind."""
    data, draw = upload_folder(corpus, f"{bucket}/data"), random.Random(0)
    write_jsonl(tmp_path / "news" / "a.jsonl", [{"text": news(draw, 2)} for _ in range(5)])
    clustering = {"labelColumn": "source"} | dict.fromkeys(["embedder", "fineClusters", "clusters"])
    with serving(Chat()) as chat:
        yield [
            tiny_round(data, clustering=clustering, search={"iterations": [2]}, target={"seeds": 1}),
            resource("ProxyExperiment", "mine", {"round": "tiny", "weights": {"algebra": 0.5, "cpp-code": 0.5}}),
            shard(upload_folder(tmp_path / "news", f"{bucket}/news"), chat.translator()),
        ]


@contextmanager
def operating(system, chart, bucket, folder, environment=None):
    values = {"store": {"uri": f"{bucket}/store"}, "operator": {"resyncSeconds": 1}}
    system.run("helm", "upgrade", "--install", "mixclimb", chart, "--values", "-", document=values)
    operator = Operator(system, folder)
    with operator.stack:
        operator.start(environment=environment)
        yield operator


def resources_in(kube):
    return [body for kind in RESOURCE_KINDS for body in kube.list(kind)]


def apply_the_crds_with_a_new_default(kube):
    """The API server then shows the field in every resource that it had stored."""
    for file in (CHART / "crds").iterdir():
        crd = YAML(typ="safe").load(file)
        fields = crd["spec"]["versions"][0]["schema"]["openAPIV3Schema"]["properties"]["spec"]["properties"]
        fields[NEW_FIELD] = {"type": "boolean", "default": True}
        kube.run("kubectl", "apply", "--server-side", "--force-conflicts", "--filename", "-", document=crd)
    eventually(lambda: all(NEW_FIELD in body["spec"] for body in resources_in(kube)))


def state_of(kube, store):
    """Changes with any write to a resource or the store, and with any new Job or event."""
    return {
        "resources": {
            body["metadata"]["name"]: [body["metadata"][field] for field in ("generation", "resourceVersion")]
            for body in resources_in(kube)
        },
        "jobs": [job["metadata"]["uid"] for job in kube.list("Job")],
        "events": [
            event["metadata"]["name"]
            for event in kube.list("Event", fieldSelector="involvedObject.apiVersion=mixclimb.dev/v1alpha1")
        ],
        "store": store.files.list(store.root),
    }


def wait_for_two_resyncs(operator):
    """So that one whole listing, and the looks that it called for, lie in between."""
    for _ in range(2):
        due = operator.next_resync()
        eventually(lambda due=due: operator.next_resync() > due)


def test_finished_resources_stay_as_they_are(release, own_cluster, documents, bucket, tmp_path):
    system, kube, other = (Kube(own_cluster, name) for name in ("system", "team", "other"))
    for each in (system, kube, other):
        each.create_namespace()
    store = Store(f"{bucket}/store/{kube.namespace}")
    # One process for all the steps, so that only resolving is left for Jobs.
    release.run(documents, tmp_path, store.root)
    with operating(system, release.root / "charts" / "mixclimb", bucket, tmp_path, release.environment):
        node = ReleasedNode(kube, tmp_path, release=release)
        for document in documents:
            assert condition(node.settle(document), "Ready")
        eventually(lambda: all(condition(body, "Ready") for body in resources_in(kube)))
        eventually(lambda: not kube.list("Job", labelSelector="!mixclimb.dev/recorded"))
        eventually(lambda: len(kube.list("Event", fieldSelector="reason=Succeeded")) == len(documents))
        assert {body["kind"] for body in resources_in(kube)} == set(RESOURCE_KINDS)
        before = state_of(kube, store)
        assert all(before.values())
        # As the manual has it: the CRDs first, under the old operator.
        apply_the_crds_with_a_new_default(kube)

    with operating(system, CHART, bucket, tmp_path) as operator:
        wait_for_two_resyncs(operator)
        assert state_of(kube, store) == before

        # A GitOps tool applies the same files again, and any write stores the new default.
        for document in documents:
            kube.apply(document)
        kube.run("kubectl", "label", "mixclimb", "--all", "synced=yes")
        labelled = state_of(kube, store)
        wait_for_two_resyncs(operator)
        assert state_of(kube, store) == labelled
        assert labelled | {"resources": None} == before | {"resources": None}
        assert {body["metadata"]["generation"] for body in resources_in(kube)} == {1}
        assert all(condition(body, "Ready") for body in resources_in(kube))

        # The operator was not merely idle: it answers a new resource, whose made-up field it does not know.
        other.apply(fresh := clustering_round(f"{bucket}/data"))
        assert NEW_FIELD in Node(other, tmp_path).wait_for(fresh, "Stalled")["message"]
        assert not [line for line in operator.logged() if "exception" in line and "mixclimb" in line["logger"]]
