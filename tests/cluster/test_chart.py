"""The chart's values, as they reach the operator's pod and a step's. The API server checks each."""

import json

import pytest
from ruamel.yaml import YAML

from mixclimb.api.training import Compute
from mixclimb.plan.plan import Work
from mixclimb_operator.jobs import build_job
from mixclimb_operator.objects import Custom
from mixclimb_operator.retries import Precautions
from mixclimb_operator.settings import Settings
from tests.support.kube import CHART, Kube
from tests.support.made_up import small_step
from tests.support.tools import ROOT

STORE = {"store": {"uri": "s3://bucket"}}


@pytest.fixture
def kube(kubeconfig):
    return Kube(kubeconfig, "default")


def rendered(kube, values):
    documents = YAML(typ="safe").load_all(kube.run("helm", "template", "it", CHART, "--values", "-", document=values))
    return {(each["kind"], each["metadata"]["name"]): each for each in documents if each}


def accepted(kube, body):
    command = ["create", "--dry-run=server", "--validate=strict", "--output", "json", "--filename", "-"]
    return json.loads(kube.run("kubectl", *command, document=body))


def settings_in(objects):
    return Settings.model_validate_json(objects["ConfigMap", "it"]["data"]["settings.json"])


def job_of(objects, **compute):
    metadata = {"name": "a", "namespace": "default", "uid": "u", "generation": 1}
    owner = Custom({"apiVersion": "mixclimb.dev/v1alpha1", "kind": "TargetArm", "metadata": metadata})
    work = Work(small_step(), "arms", Compute(**compute))
    return build_job(owner, work, 1, Precautions(("a", "b"), ("c",)), settings_in(objects))


def test_a_platforms_demands_reach_both_kinds_of_pod(kube):
    volume = {"volumes": [{"name": "more", "emptyDir": {}}], "volumeMounts": [{"name": "more", "mountPath": "/more"}]}
    marks = {"podLabels": {"team": "a"}, "podAnnotations": {"note": "b"}, "priorityClassName": "high"}
    values = STORE | {
        "caBundle": {"configMap": "authorities", "key": "bundle.pem"},
        "podSecurityContext": dict.fromkeys(["runAsUser", "runAsGroup", "fsGroup"]),
        "operator": volume | marks | {"serviceAccountAnnotations": {"role": "c"}},
        "profiles": {
            "cpu": volume | marks | {"jobLabels": {"cost": "d"}, "jobAnnotations": {"note": "e"}},
            "ascend": {"podSecurityContext": {"runAsUser": 1001}},
        },
    }
    objects = rendered(kube, values)
    job = accepted(kube, job_of(objects))
    for workload in (accepted(kube, objects["Deployment", "it"]), job):
        metadata, pod = workload["spec"]["template"]["metadata"], workload["spec"]["template"]["spec"]
        assert (metadata["labels"]["team"], metadata["annotations"]["note"], pod["priorityClassName"]) == (
            "a",
            "b",
            "high",
        )
        assert set(pod["securityContext"]) == {"runAsNonRoot", "fsGroupChangePolicy", "seccompProfile"}
        variables = {each["name"]: each.get("value") for each in pod["containers"][0]["env"]}
        mounts = {each["mountPath"]: each["name"] for each in pod["containers"][0]["volumeMounts"]}
        folder, _, file = variables["AWS_CA_BUNDLE"].rpartition("/")
        (source,) = (each["configMap"] for each in pod["volumes"] if each["name"] == mounts[folder])
        assert (source["name"], source["items"]) == ("authorities", [{"key": "bundle.pem", "path": file}])
        assert variables["SSL_CERT_FILE"] == variables["REQUESTS_CA_BUNDLE"] == variables["AWS_CA_BUNDLE"]
        assert (variables["USER"], mounts["/more"]) == ("mixclimb", "more")
    assert (job["metadata"]["labels"]["cost"], job["metadata"]["annotations"]["note"]) == ("d", "e")
    assert objects["ServiceAccount", "it"]["metadata"]["annotations"] == {"role": "c"}
    assert job_of(objects, profile="ascend")["spec"]["template"]["spec"]["securityContext"]["runAsUser"] == 1001


def test_every_default_pod_has_what_a_quota_asks_for(kube):
    objects = rendered(kube, STORE)
    computes = [{}, {"profile": "cuda", "devices": 1}, {"profile": "ascend"}, {"profile": "ascend", "devices": 8}]
    for workload in [objects["Deployment", "it"], *(job_of(objects, **compute) for compute in computes)]:
        resources = accepted(kube, workload)["spec"]["template"]["spec"]["containers"][0]["resources"]
        assert {"cpu", "memory"} <= resources["requests"].keys() & resources["limits"].keys()
    whole_node = {"cpu": "64", "memory": "256Gi", "ephemeral-storage": "160Gi", "huawei.com/Ascend910": "8"}
    assert resources["requests"] == whole_node


def test_the_gitops_examples_deploy_each_change_and_name_every_image(kube):
    argo, flux = (
        next(YAML(typ="safe").load_all(ROOT / f"docs/examples/gitops/{name}.yaml"))["spec"]
        for name in ("argocd", "flux")
    )
    assert flux["chart"]["spec"]["reconcileStrategy"] == "Revision"
    for values in (argo["source"]["helm"]["valuesObject"], flux["values"]):
        objects = rendered(kube, values)
        (operator,) = objects["Deployment", "it"]["spec"]["template"]["spec"]["containers"]
        images = [operator["image"], *(profile.image for profile in settings_in(objects).profiles.values())]
        assert all(image.startswith("registry.example.org/") for image in images)
