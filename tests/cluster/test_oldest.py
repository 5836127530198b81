"""The CRDs, the chart and the operator on the oldest Kubernetes that the chart takes."""

import json

import pytest
from ruamel.yaml import YAML

from mixclimb.api.resources import API_VERSION, plural
from mixclimb.store.store import Store
from mixclimb_operator.api_server import ApiError
from tests.cluster.node import EVICTED, Node, exited, step_of
from tests.support import servers
from tests.support.kube import CHART, Kube, condition
from tests.support.operator import Operator
from tests.support.refused import REFUSED
from tests.support.rounds import tiny_round, upload_folder
from tests.support.tools import ROOT

PROMISED = YAML(typ="safe").load(CHART / "Chart.yaml")["kubeVersion"].removeprefix(">=")


@pytest.fixture(scope="module")
def kube(tmp_path_factory):
    with servers.control_plane(tmp_path_factory.mktemp("oldest"), ROOT / "crds", oldest=True) as kubeconfig:
        (kube := Kube(kubeconfig, "oldest")).create_namespace()
        yield kube


def test_the_server_is_no_newer_than_the_promise(kube):
    assert int(json.loads(kube.run("kubectl", "get", "--raw", "/version"))["minor"]) <= int(PROMISED.split(".")[1])


def test_it_takes_the_examples(kube):
    kube.run("kubectl", "create", "--dry-run=server", "--filename", ROOT / "docs" / "examples")


def test_it_refuses_what_a_new_server_refuses(kube):
    for case in (case for case in REFUSED if case.by_server):
        path = f"/apis/{API_VERSION}/namespaces/oldest/{plural(case.document['kind'])}"
        with pytest.raises(ApiError, match=r"answered 4(00|22)") as refusal:
            kube.api._call("POST", f"{path}?dryRun=All&fieldValidation=Strict", case.document)
        assert "evaluating rule" not in str(refusal.value)


def test_a_round_outlasts_an_eviction_and_succeeds(kube, corpus, bucket, tmp_path):
    settings = f"store.uri={bucket}/store,jobs.retrySeconds=1,namespaces={{oldest}},networkPolicy.enabled=true"
    rendered = kube.run("helm", "template", "mixclimb", CHART, "--kube-version", PROMISED, "--set", settings)
    (tmp_path / "chart.yaml").write_text(rendered)
    kube.run("kubectl", "create", "--validate=strict", "--filename", tmp_path / "chart.yaml")
    clustering = {"labelColumn": "source"} | dict.fromkeys(["embedder", "fineClusters", "clusters"])
    data = upload_folder(corpus, f"{bucket}/data")
    document = tiny_round(data, clustering=clustering, search={"iterations": [1]}, target=None)
    node, operator = Node(kube, tmp_path), Operator(kube, tmp_path)
    with operator.stack:
        operator.start()
        (pod,) = node.hold_at(document, "anneal", 1)
        node.report(pod, exited(137) | EVICTED)
        assert condition(node.settle(document), "Ready")
    attempts = Store(f"{bucket}/store/oldest").attempts(step_of(pod))
    assert [attempt.result for attempt in attempts] == ["interrupted", "succeeded"]
