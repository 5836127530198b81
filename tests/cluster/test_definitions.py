"""The CRDs and the chart, as a real API server takes them."""

import json

import pytest

from mixclimb.api.load import load_resources, parse_resource
from tests.support.kube import CHART, Kube
from tests.support.rounds import tiny_round
from tests.support.tools import ROOT


@pytest.fixture
def kube(kubeconfig):
    return Kube(kubeconfig, "default")


def assert_same_meaning(kube, file):
    stored = json.loads(kube.run("kubectl", "create", "--dry-run=server", "--filename", file, "--output", "json"))
    parsed = parse_resource({key: stored[key] for key in ("apiVersion", "kind", "spec")} | {"metadata": {"name": "x"}})
    assert parsed.spec == load_resources(file)[0].spec


def test_the_contract_means_the_same_after_the_api_server(kube, shared):
    files = sorted((shared / "contract").glob("*.yaml"))
    assert files
    for file in files:
        assert_same_meaning(kube, file)


@pytest.mark.parametrize("file", sorted((ROOT / "docs" / "examples").glob("*.yaml")), ids=lambda file: file.name)
def test_the_examples_mean_the_same_after_the_api_server(kube, file):
    assert_same_meaning(kube, file)


@pytest.mark.parametrize(
    ("changes", "field"),
    [
        ({"clustering": {"clustres": 3}}, "spec.clustering.clustres"),
        ({"general": {"share": 1}}, "spec.general.share"),
        ({"proxy": {"tokens": "lots"}}, "spec.proxy.tokens"),
        ({"proxy": {"tokens": 0}}, "spec.proxy.tokens"),
        ({"search": {"strategy": "best"}}, "spec.search.strategy"),
        ({"pool": None}, "spec.pool"),
    ],
)
def test_apply_refuses_a_wrong_field_by_name(kube, changes, field):
    result = kube.call("kubectl", "apply", "--filename", "-", document=tiny_round("s3://data", **changes))
    assert result.returncode
    assert field in result.stderr


def test_the_chart_needs_a_store(kube):
    assert "store.uri is required" in kube.call("helm", "template", CHART).stderr


def test_with_listed_namespaces_the_operator_has_no_rights_elsewhere(kubeconfig):
    kube = Kube(kubeconfig, "listed")
    kube.create_namespace()
    kube.install({"store": {"uri": "s3://bucket"}, "namespaces": ["listed"]})

    def may(namespace, *action):
        question = ["auth", "can-i", *action, "--as", "system:serviceaccount:listed:mixclimb"]
        return Kube(kubeconfig, namespace).call("kubectl", *question).stdout.strip() == "yes"

    assert may("listed", "create", "jobs")
    assert not may("default", "create", "jobs")
    assert not may("listed", "get", "secrets")
    assert not may("listed", "patch", "mixturerounds")
