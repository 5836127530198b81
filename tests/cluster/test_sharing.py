"""What a cluster that teams share does to Jobs: queues, quotas and sidecars."""

from datetime import UTC, datetime

from mixclimb.driver.budget import device_hours
from mixclimb_operator.objects import Object, timestamp
from tests.cluster.node import container, exited, step_of
from tests.support.kube import condition
from tests.support.rounds import tiny_arm, tiny_round
from tests.support.servers import eventually


def suspend(kube, job, suspended):
    kube.api.patch(Object(job), {"metadata": {}, "spec": {"suspend": suspended}}, if_unchanged=False)


def test_a_job_that_kueue_suspends_stays_and_is_charged_only_while_it_runs(node, data, store, monkeypatch):
    monkeypatch.setenv("MIXCLIMB_DEVICE", "cpu")
    kube, document = node.kube, tiny_arm(data, compute={"profile": "kueue", "devices": 1})
    kube.define("kueue.x-k8s.io/v1beta1", "Workload")
    kube.apply(document)
    (job,) = node.work_until(lambda: kube.list("Job", labelSelector="kueue.x-k8s.io/queue-name=team"))
    assert job["spec"]["suspend"]
    assert "from the queue team" in node.wait_for(document, "Reconciling", "Queued")["message"]

    def admit(hours_ago):
        suspend(kube, job, False)
        node.start(pod := node.next_pod("anneal"), hours_ago)
        eventually(lambda: "mixclimb.dev/started" in kube.read(job)["metadata"]["annotations"])
        return pod

    admit(hours_ago=2)
    node.wait_for(document, "Reconciling", "Progressing")
    metadata = {"name": "held", "labels": {"kueue.x-k8s.io/job-uid": job["metadata"]["uid"]}}
    cause = {"type": "QuotaReserved", "status": "False", "reason": "Inadmissible", "message": "team doesn't exist"}
    about = {"apiVersion": "kueue.x-k8s.io/v1beta1", "kind": "Workload"}
    kube.apply(about | {"metadata": metadata, "status": {"conditions": [cause]}})
    suspend(kube, job, True)
    assert node.wait_for(document, "Reconciling", "Waiting")["message"].startswith("team doesn't exist")
    eventually(lambda: kube.read(document)["status"]["deviceHours"])
    assert (kube.read(job)["metadata"]["uid"], kube.read(job)["spec"]["suspend"]) == (job["metadata"]["uid"], True)

    node.run(admit(hours_ago=0))
    eventually(lambda: len(store.attempts(step_of(job))) == 2)
    assert [attempt.result for attempt in store.attempts(step_of(job))] == ["interrupted", "succeeded"]
    charges = [charge for charge in store.charges("TargetArm/arm") if charge.step == step_of(job)]
    assert [round(device_hours([charge])) for charge in charges] == [2, 0]


def end_beside_a_sidecar(node, pod, ending):
    (engine,) = ending["containerStatuses"]
    engine["state"]["terminated"]["finishedAt"] = timestamp(datetime.now(UTC))
    sidecar = container({"running": {}}) | {"name": "proxy"}
    node.start(pod)
    eventually(lambda: [job for job in node.kube.list("Job") if job["status"].get("ready")])
    node.report(pod, {"conditions": [{"type": "Ready", "status": "False"}], "containerStatuses": [engine, sidecar]})
    eventually(lambda: node.kube.read(pod) is None)


def test_a_sidecar_does_not_keep_the_pod_of_a_step_that_has_ended(node, data, store, monkeypatch):
    node.kube.apply(tiny_round(data))
    end_beside_a_sidecar(node, node.next_pod("resolve"), exited(1, "the disk is full"))
    pod = node.next_pod("resolve")
    with monkeypatch.context() as patch:
        patch.setattr(node, "report", lambda pod, status: None)
        node.run(pod)
    end_beside_a_sidecar(node, pod, exited(0))
    endings = [(attempt.result, attempt.message) for attempt in store.attempts(step_of(pod))]
    assert endings == [("failed", "the disk is full"), ("succeeded", "")]
    assert node.next_pod("scan")


def test_a_step_that_hung_is_tried_again_with_more_patience(node, data):
    node.kube.apply(document := tiny_round(data))
    for seconds in ("3600", "7200", "14400"):
        pod = node.next_pod()
        assert {"name": "MIXCLIMB_HUNG_SECONDS", "value": seconds} in pod["spec"]["containers"][0]["env"]
        node.report(pod, exited(73, "it gave no sign of life"))
    assert "no sign of life" in node.wait_for(document, "Stalled", "Hung")["message"]


def set_quota(kube, hard):
    """The API server enforces a quota and adds to its use. Its controller, which counts anew, does not run here."""
    quota = {"apiVersion": "v1", "kind": "ResourceQuota", "metadata": {"name": "team"}, "spec": {"hard": hard}}
    kube.apply(quota)
    kube.api.replace(Object(kube.read(quota)), {"status": {"hard": hard, "used": dict.fromkeys(hard, "0")}}, "/status")


def test_under_a_quota_pods_are_admitted_and_finished_jobs_make_room(node, data):
    ordinary = {f"{side}.{name}": "1T" for side in ("requests", "limits") for name in ("cpu", "memory")}
    set_quota(node.kube, hard := ordinary | {"count/jobs.batch": "1"})
    node.kube.apply(document := tiny_round(data))
    node.run(node.next_pod("resolve"))
    assert node.wait_for(document, "Reconciling", "Waiting")["message"].startswith("exceeded quota: team")
    eventually(lambda: not node.kube.list("Job"))
    set_quota(node.kube, hard)
    assert node.next_pod("scan")


def test_a_profile_of_another_namespace_is_refused_before_any_job(node, data):
    stalled = condition(node.settle(tiny_round(data, target={"compute": {"profile": "private"}})), "Stalled")
    assert stalled["message"].startswith(f"spec.target.compute.profile: the namespace {node.kube.namespace} may not")
    assert not node.kube.list("Job")
