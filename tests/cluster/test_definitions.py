"""The CRDs and the chart, as a real API server takes them."""

import json
from dataclasses import replace

import pytest
from ruamel.yaml import YAML

from mixclimb.api.crds import definition
from mixclimb.api.load import load_resources, parse_resource
from mixclimb.api.resources import RESOURCE_KINDS
from tests.support.kube import CHART, Kube
from tests.support.refused import REFUSED
from tests.support.servers import eventually
from tests.support.tools import ROOT


@pytest.fixture
def kube(kubeconfig):
    return Kube(kubeconfig, "default")


def assert_same_meaning(kube, file):
    stored = kube.run("kubectl", "create", "--dry-run=server", "--filename", file, "--output", "yaml")
    for body, resource in zip(YAML(typ="safe").load_all(stored), load_resources(file), strict=True):
        parsed = parse_resource(
            {key: body[key] for key in ("apiVersion", "kind", "spec")} | {"metadata": {"name": "x"}}
        )
        assert parsed.spec == resource.spec


def test_the_contract_means_the_same_after_the_api_server(kube, shared):
    files = sorted((shared / "contract").glob("*.yaml"))
    assert files
    for file in files:
        assert_same_meaning(kube, file)


@pytest.mark.parametrize("file", sorted((ROOT / "docs" / "examples").glob("*.yaml")), ids=lambda file: file.name)
def test_the_examples_mean_the_same_after_the_api_server(kube, file):
    assert_same_meaning(kube, file)


def test_the_api_server_takes_the_example_of_a_translator(kube):
    file = ROOT / "docs" / "examples" / "serving" / "vllm-ascend.yaml"
    applied = replace(kube, namespace="models").run("kubectl", "apply", "--validate=strict", "--filename", file)
    assert applied.count(" created") == 3


@pytest.mark.parametrize("case", REFUSED, ids=[case.by_python for case in REFUSED])
def test_apply_refuses_what_validate_refuses(kube, case):
    result = kube.call("kubectl", "apply", "--dry-run=server", "--filename", "-", document=case.document)
    assert bool(result.returncode) == bool(case.by_server), result.stderr
    assert not case.by_server or case.by_server in result.stderr
    # A rule that cannot be evaluated refuses too, and quotes its own message.
    assert "no such key" not in result.stderr
    assert "evaluating rule" not in result.stderr


def test_every_field_is_explained(kube):
    def unexplained(node, path):
        for name, field in node.get("properties", {}).items():
            yield from [] if "description" in field else [f"{path}.{name}"]
            yield from unexplained(field.get("items") or field.get("additionalProperties") or field, f"{path}.{name}")

    for kind in RESOURCE_KINDS:
        fields = definition(kind)["spec"]["versions"][0]["schema"]["openAPIV3Schema"]["properties"]
        assert not [*unexplained({"properties": {part: fields[part] for part in ("spec", "status")}}, kind)]
    assert "Proposes only mixtures" in kube.run("kubectl", "explain", "mixtureround.spec.search.supplyTokens")


@pytest.mark.parametrize("value", ["jobs.maxx=1", "jobs.max=0", "profiles.ascend.deviceKind=tpu", "profiles.cpu=null"])
def test_the_chart_refuses_wrong_values(kube, value):
    assert "schema" in kube.call("helm", "template", CHART, "--set", f"store.uri=s3://bucket,{value}").stderr


def test_the_packaged_chart_installs_with_everything_on(kubeconfig, tmp_path):
    (kube := Kube(kubeconfig, "packaged")).create_namespace()
    for kind in ("ServiceMonitor", "PrometheusRule"):
        kube.define("monitoring.coreos.com/v1", kind)
    kube.run("helm", "package", CHART, "--destination", tmp_path)
    values = "namespaces={packaged},networkPolicy.enabled=true,monitoring.serviceMonitor=true,monitoring.rules=true"
    result = kube.call("helm", "install", "mixclimb", *tmp_path.iterdir(), "--set", f"store.uri=s3://bucket,{values}")
    assert (result.returncode, result.stderr) == (0, "")
    assert len(kube.get("networkpolicies,servicemonitors,prometheusrules")["items"]) == 4
    assert json.loads(kube.get("configmap", "mixclimb-dashboards")["data"]["mixclimb-fleet.json"])["uid"]
    kube.run("kubectl", "create", "rolebinding", "researcher", "--clusterrole=edit", "--user=researcher")
    question = ["kubectl", "auth", "can-i", "--as=researcher"]
    eventually(lambda: kube.call(*question, "create", "mixturerounds").returncode == 0)
    assert kube.call(*question, "update", "mixturerounds", "--subresource=status").returncode


@pytest.mark.parametrize(
    ("status", "health"),
    [
        ({"observedGeneration": -1}, "Progressing"),
        ({"observedGeneration": 1, "phase": "Succeeded"}, "Progressing"),
        ({"observedGeneration": 2, "phase": "Failed", "lastHandledRequest": "old"}, "Progressing"),
        ({"observedGeneration": 2, "phase": "Running"}, "Progressing"),
        ({"observedGeneration": 2, "phase": "Suspended"}, "Suspended"),
        ({"observedGeneration": 2, "phase": "Succeeded"}, "Healthy"),
        ({"observedGeneration": 2, "phase": "Failed", "conditions": [{"type": "Ready", "message": "why"}]}, "Degraded"),
    ],
)
def test_argo_cds_health_checks(status, health):
    from lupa.lua51 import LuaRuntime

    checks, lua = YAML(typ="safe").load(ROOT / "docs/examples/gitops/argocd-cm.yaml")["data"], LuaRuntime()
    lua.globals().obj = lua.table_from({"metadata": {"generation": 2}, "status": status}, recursive=True)
    for kind in RESOURCE_KINDS:
        answer = lua.execute(checks[f"resource.customizations.health.mixclimb.dev_{kind}"])
        assert (answer.status, answer.message == "why") == (health, health == "Degraded")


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
