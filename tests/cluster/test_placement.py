"""Compute profiles: the pods that they make, and what the real scheduler does with them."""

import json

import pytest

from tests.cluster.node import exited
from tests.support import servers
from tests.support.rounds import tiny_arm
from tests.support.tools import tool

NPU = "huawei.com/Ascend910"


@pytest.fixture(autouse=True)
def without_devices(monkeypatch):
    monkeypatch.setenv("MIXCLIMB_DEVICE", "cpu")


def variables(pod):
    return {each["name"]: each.get("value") or each["valueFrom"] for each in pod["spec"]["containers"][0]["env"]}


@pytest.fixture
def ascend_node(kube, kubeconfig, tmp_path):
    """Its taint keeps the steps without devices away, so that the tests go on running those themselves."""
    room = {"cpu": "192", "memory": "1000Gi", "ephemeral-storage": "800Gi", "pods": "100", NPU: "8"}
    body = {"apiVersion": "v1", "kind": "Node", "metadata": {"name": "atlas", "namespace": ""}}
    node = kube.api.create(body | {"status": {"capacity": room, "allocatable": room}})
    taints = {"spec": {"taints": [{"key": NPU, "effect": "NoSchedule"}]}}
    kube.run("kubectl", "patch", "node", node["metadata"]["name"], "--patch", json.dumps(taints))
    flags = [
        f"--kubeconfig={kubeconfig}",
        "--leader-elect=false",
        "--secure-port=0",
        "--feature-gates=WatchListClient=false",
    ]
    with servers.running([tool("kube-scheduler"), *flags], tmp_path / "scheduler.log"):
        yield
    kube.run("kubectl", "delete", "pods", "--all", "--force", "--wait=false")
    kube.run("kubectl", "delete", "node", "atlas")


def test_the_scheduler_fills_the_chips_and_queues_the_rest(node, data, request):
    document = tiny_arm(data, seeds=3, compute={"profile": "ascend", "devices": 4})
    node.hold_at(document, "anneal", 3)
    request.getfixturevalue("ascend_node")

    def placed():
        return [pod for pod in node.pending("anneal") if pod["spec"].get("nodeName") == "atlas"]

    assert f"Insufficient {NPU}" in servers.eventually(
        lambda: "Insufficient" in (message := node.wait_for(document, "Reconciling", "Waiting")["message"]) and message
    )
    first, _ = placed()
    assert node.kube.read(document)["status"]["waiting"].startswith("Waiting: Unschedulable")
    security, (container,) = first["spec"]["securityContext"], first["spec"]["containers"]
    assert (security["runAsUser"], security["runAsGroup"], container["resources"]["limits"][NPU]) == (1000, 1000, "4")
    assert "command" not in container
    assert {"MIXCLIMB_DEVICE": "npu", "HCCL_CONNECT_TIMEOUT": "1200"}.items() <= variables(first).items()
    assert [name for name in variables(first) if "VISIBLE" in name or "KEY" in name] == ["MIXCLIMB_S3_KEYS_FOLDER"]
    node.report(first, exited(2, "it is bad"))
    servers.eventually(lambda: len(placed()) == 2 == len(node.pending("anneal")))


def test_after_a_faulty_device_the_retry_keeps_off_that_node_until_it_may_be_mended(node, data, operator, request):
    document = tiny_arm(data, compute={"profile": "ascend", "devices": 1})
    node.hold_at(document, "anneal", 1)
    request.getfixturevalue("ascend_node")

    def placed():
        return servers.eventually(lambda: [pod for pod in node.pending("anneal") if pod["spec"].get("nodeName")])[0]

    node.report(placed(), exited(72, "torch sees 0 npu devices"))
    servers.eventually(lambda: "may not run on atlas" in node.wait_for(document, "Reconciling")["message"])
    assert node.kube.read(document)["status"]["retries"] == {"faulty-device": 1}
    with operator.restarted(avoidNodeSeconds=0):
        assert placed()["metadata"]["labels"]["job-name"].endswith("-3")


def test_volcano_gets_one_group_for_a_gang(node, data):
    node.kube.define("scheduling.volcano.sh/v1beta1", "PodGroup")
    compute = {"profile": "volcano", "devices": 2, "nodes": 2}
    pods = node.hold_at(tiny_arm(data, compute=compute, training={"batchTokens": 2048}), "anneal", 2)
    (group,) = servers.eventually(lambda: node.kube.list("PodGroup"))
    assert group["spec"] == {
        "minMember": 2,
        "queue": "team",
        "priorityClassName": "system-cluster-critical",
        "minResources": {"cpu": "2000m", NPU: "4"},
    }
    assert group["metadata"]["annotations"] == {"huawei.com/schedule_policy": "chip8-node8"}
    for pod in pods:
        assert pod["spec"]["schedulerName"] == "volcano"
        assert pod["metadata"]["annotations"]["scheduling.k8s.io/group-name"] == group["metadata"]["name"]


def test_every_option_of_a_profile_reaches_the_pod(node, data, operator):
    node.kube.run(
        "kubectl",
        "label",
        "--overwrite",
        "namespace",
        node.kube.namespace,
        "pod-security.kubernetes.io/enforce=privileged",
    )
    node.kube.apply(
        {"apiVersion": "node.k8s.io/v1", "kind": "RuntimeClass", "metadata": {"name": "ascend"}, "handler": "ascend"}
    )
    options = {
        "mountDriver": True,
        "hostNetwork": True,
        "runtimeClassName": "ascend",
        "sharedMemory": "16Gi",
        "modelCache": {"persistentVolumeClaim": {"claimName": "models"}},
        "podLabels": {"ring-controller.atlas": "ascend-910b"},
    }
    profiles = operator.profiles | {"ascend": operator.profiles["ascend"] | options}
    with operator.restarted(profiles=profiles, env=[{"name": "HF_ENDPOINT", "value": "https://hub.example.org"}]):
        compute = {"profile": "ascend", "devices": 8, "nodes": 2}
        pod, _ = node.hold_at(tiny_arm(data, compute=compute, training={"batchTokens": 2048}), "anneal", 2)
    volumes = {volume.pop("name"): volume for volume in pod["spec"]["volumes"]}
    assert volumes["shared-memory"] == {"emptyDir": {"medium": "Memory", "sizeLimit": "16Gi"}}
    assert volumes["driver-0"]["hostPath"]["path"] == "/usr/local/Ascend/driver/lib64"
    assert (pod["spec"]["runtimeClassName"], pod["spec"]["dnsPolicy"]) == ("ascend", "ClusterFirstWithHostNet")
    assert variables(pod)["HCCL_IF_IP"]["fieldRef"]["fieldPath"] == "status.hostIP"
    assert {"HF_HOME": "/models", "HF_ENDPOINT": "https://hub.example.org"}.items() <= variables(pod).items()
    assert pod["metadata"]["labels"]["ring-controller.atlas"] == "ascend-910b"
