"""What the operator makes of bad input, and of each way in which a pod can end."""

import pytest

from mixclimb.driver.report import load_report
from mixclimb.store.store import Store
from tests.cluster.node import EVICTED, container, exited, step_of
from tests.support.kube import condition
from tests.support.rounds import resource, tiny_round
from tests.support.servers import eventually

NOT_ADMITTED = {"phase": "Failed", "reason": "UnexpectedAdmissionError", "message": "no healthy devices"}


def attempt_numbers(kube):
    return sorted(int(job["metadata"]["name"].rpartition("-")[2]) for job in kube.get("jobs")["items"])


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"pool": {"textColumn": "content"}}, "spec.pool.textColumn: s3://operator/data/pool/algebra.jsonl has no"),
        (
            {"pool": {"uri": "s3://operator/store/neighbour/steps"}},
            "spec.pool.uri: s3://operator/store/neighbour/steps reaches",
        ),
        (
            {"pool": {"uri": "s3://operator"}},
            "spec.pool.uri: s3://operator reaches into the stores of other namespaces",
        ),
        ({"pool": {"uri": "/etc"}}, "spec.pool.uri: /etc is a local path"),
    ],
)
def test_bad_input_in_a_step_is_not_tried_again(node, data, changes, message):
    Store("s3://operator/store/neighbour").check()
    stalled = condition(node.settle(tiny_round(data, **changes)), "Stalled")
    assert stalled["reason"] == "BadInput"
    assert stalled["message"].startswith(message)
    assert attempt_numbers(node.kube) == [1]


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"proxy": {"tokens": 100}}, "spec.proxy: tokens is 100, which is less than one batch"),
        ({"proxy": {"compute": {"profile": "tpu"}}}, "spec.proxy.compute.profile: this installation has no profile"),
        ({"clustering": {"compute": {"devices": 1}}}, "spec.clustering.compute.devices: the profile cpu has no"),
        (
            {"target": {"compute": {"profile": "ascend", "devices": 16}, "training": {"batchTokens": 2048}}},
            "takes 1, 2, 4, 8",
        ),
        ({"target": {"compute": {"profile": "ascend", "devices": 4, "nodes": 2}}}, "takes whole ones"),
    ],
)
def test_a_spec_that_cannot_run_starts_no_job(node, data, changes, message):
    assert message in condition(node.settle(tiny_round(data, **changes)), "Stalled")["message"]
    assert not node.kube.get("jobs")["items"]


def test_a_model_that_cannot_fit_its_profile_is_refused_before_any_job_asks_for_a_device(node, data):
    document = tiny_round(data, target={"compute": {"profile": "cramped", "devices": 2}})
    stalled = condition(node.settle(document), "Stalled")
    assert stalled["reason"] == "BadInput"
    assert stalled["message"].startswith("spec.target.compute: the model has")
    assert "on each of 2 devices, which have 0.001 GiB" in stalled["message"]
    assert "huawei.com/Ascend910" not in str(node.kube.get("jobs")["items"])


@pytest.mark.parametrize(
    ("ending", "reason", "message"),
    [
        (exited(1, "the disk is full"), "StepFailed", "the disk is full"),
        (exited(137, reason="OOMKilled"), "OutOfMemory", "out of memory"),
        (exited(0), "StepFailed", "does not show its manifest"),
    ],
)
def test_other_failures_have_a_budget(node, data, ending, reason, message):
    node.kube.apply(document := tiny_round(data))
    for _ in range(3):
        node.report(node.next_pod(), ending)
    assert message in node.wait_for(document, "Stalled", reason)["message"]
    assert attempt_numbers(node.kube) == [1, 2, 3]


def test_the_report_of_a_stalled_round_says_why(node, data, store):
    node.kube.apply(document := tiny_round(data, search={"seed": 77}))
    while not step_of(pod := node.next_pod()).startswith("propose"):
        node.run(pod)
    for _ in range(2):
        node.report(pod, exited(1, "the disk is full"))
        pod = node.next_pod()
    node.report(pod, exited(1, "the disk is full"))
    node.wait_for(document, "Stalled", "StepFailed")
    assert "the disk is full" in load_report(store, "tiny").problem


def test_the_report_says_why_the_plan_was_refused(node, data, store):
    stalled = condition(node.settle(tiny_round(data, proxy={"tokens": "1B"})), "Stalled")
    assert stalled["message"].startswith("spec.proxy.tokens needs")
    assert load_report(store, "tiny").problem == stalled["message"]


def test_evictions_and_refused_admissions_are_not_blamed(node, data):
    node.kube.apply(tiny_round(data))
    for ending in (exited(143) | EVICTED, NOT_ADMITTED, exited(75, "it was told to stop"), exited(1), exited(1)):
        node.report(node.next_pod(), ending)
    node.run(node.next_pod("resolve"))
    assert node.next_pod("scan")


def test_a_node_that_keeps_turning_pods_away_is_blamed_in_the_end(node, data, operator):
    with operator.restarted(maxInfrastructureFailures=2):
        node.kube.apply(document := tiny_round(data))
        for _ in range(2):
            node.report(node.next_pod(), NOT_ADMITTED)
        assert "no healthy devices" in node.wait_for(document, "Stalled", "Infrastructure")["message"]
    assert node.kube.read(document)["status"]["retries"] == {"infrastructure": 2}


def test_a_deleted_job_is_recorded_and_made_again(node, data, store):
    node.kube.apply(tiny_round(data))
    pod = node.next_pod()
    node.kube.run("kubectl", "delete", "job", pod["metadata"]["labels"]["job-name"])
    eventually(lambda: attempt_numbers(node.kube) == [2])
    assert [attempt.result for attempt in store.attempts(step_of(pod))] == ["interrupted"]


def test_a_job_whose_pod_is_forbidden_says_why_on_the_resource(node, data, operator):
    mounting = operator.profiles["cpu"] | {"scratch": {"hostPath": {"path": "/scratch"}}}
    with operator.restarted(profiles={"cpu": mounting}):
        node.kube.apply(document := tiny_round(data))
        assert "violates PodSecurity" in node.wait_for(document, "Reconciling", "Waiting")["message"]


def test_a_pod_that_cannot_start_says_why_on_the_resource(node, data):
    node.kube.apply(document := tiny_round(data))
    waiting = {"waiting": {"reason": "CreateContainerConfigError", "message": 'secret "mixclimb-store" not found'}}
    node.report(node.next_pod(), {"containerStatuses": [container(waiting)]})
    assert 'secret "mixclimb-store" not found' in node.wait_for(document, "Reconciling", "Waiting")["message"]


def test_a_mixture_waits_for_its_round(node):
    node.kube.apply(document := resource("ProxyExperiment", "early", {"round": "later", "weights": {"c00": 1}}))
    assert "no round named later" in node.wait_for(document, "Reconciling", "WaitingForResource")["message"]
