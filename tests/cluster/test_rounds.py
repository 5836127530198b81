"""Whole rounds under the operator. The tests share one finished round, and build on it."""

import json

import pytest

from mixclimb.store.locate import files_at
from mixclimb.store.store import Store
from tests.cluster.node import exited, step_of
from tests.support.kube import condition
from tests.support.rounds import clustering_round, mixclimb, resource, tiny_arm, tiny_round
from tests.support.servers import eventually

TRAINING = ("pretrain", "anneal", "evaluate")
TRACKED = {
    "labels": {"app.kubernetes.io/instance": "gitops"},
    "annotations": {"argocd.argoproj.io/tracking-id": "gitops"},
}


@pytest.fixture(scope="module")
def node(new_node):
    return new_node()


@pytest.fixture(scope="module")
def finished(node, data, operator):
    """The operator is killed while proxies are waiting to run."""
    document = tiny_round(data)
    document["metadata"] |= TRACKED
    node.kube.apply(document)
    node.work_until(lambda: node.pending("anneal"), hold=("anneal",))
    operator.kill()
    node.run(node.next_pod("anneal"))
    operator.start()
    body = node.settle(document)
    assert condition(body, "Ready"), body["status"]
    return body, list(node.ran)


def owned_by(kube, name, kinds="proxyexperiments,targetarms"):
    return kube.get(kinds, "--selector", f"mixclimb.dev/round={name}")["items"]


def test_each_step_runs_once_though_the_operator_was_killed(finished):
    body, ran = finished
    scored_by_their_own_job = sum(step.startswith("anneal") for step in ran)
    assert len(ran) == len(set(ran)) == 1 + body["status"]["steps"]["finished"] - scored_by_their_own_job


def test_the_status_gives_the_answer(finished):
    status = finished[0]["status"]
    assert status["phase"] == "Succeeded"
    assert [each["type"] for each in status["conditions"]] == ["Ready"]
    assert sum(status["selection"]["weights"].values()) == pytest.approx(1)
    assert [arm["name"] for arm in status["arms"]] == ["found", "uniform"]
    assert [(each["arm"], each["baseline"]) for each in status["verdicts"]] == [("found", "uniform")]
    assert status["report"].startswith(f"s3://operator/store/{finished[0]['metadata']['namespace']}/")
    assert files_at(status["report"]).stat(status["report"])


def test_events_mark_each_stage_and_the_columns_are_filled(finished, kube):
    events = kube.list("Event", fieldSelector="involvedObject.kind=MixtureRound")
    stages = {event["message"].split()[0] for event in events if event["reason"] == "StageStarted"}
    assert stages == {"resolve", "read", "cluster", "decks", "bases", "search", "arms", "report"}
    eventually(lambda: kube.list("Event", fieldSelector="reason=Succeeded"))
    heading, row = (line.split() for line in kube.run("kubectl", "get", "mixturerounds").splitlines())
    assert heading == ["NAME", "PHASE", "PROGRESS", "LOSS", "DEVICE-HOURS", "WAITING", "AGE"]
    assert (*row[:3], float(row[3]), row[4]) == ("tiny", "Succeeded", "done", finished[0]["status"]["loss"], "0")


def test_mixclimb_report_fetches_it_from_the_bucket(finished, kube):
    result = mixclimb("report", "tiny", "--store", "s3://operator/store", "--namespace", kube.namespace, "--json")
    assert (
        json.loads(result.stdout)["findings"]["selection"]["weights"] == finished[0]["status"]["selection"]["weights"]
    )


def test_a_round_owns_its_children_and_they_own_their_jobs(finished, kube):
    body, _ = finished
    eventually(lambda: all(condition(child, "Ready") for child in owned_by(kube, "tiny")))
    children = owned_by(kube, "tiny")
    assert [child["kind"] for child in children] == ["ProxyExperiment"] * (4 + 2) + ["TargetArm"] * 2
    assert {child["metadata"]["ownerReferences"][0]["uid"] for child in children} == {body["metadata"]["uid"]}
    assert min(child["status"]["loss"] for child in children[:4]) == body["status"]["loss"]
    assert [len(child["status"]["runs"]) for child in children] == [1] * (4 + 2) + [2] * 2
    for job in kube.get("jobs")["items"]:
        owner = job["metadata"]["ownerReferences"][0]["kind"]
        stage = job["metadata"]["annotations"]["mixclimb.dev/stage"]
        is_run = step_of(job).startswith(("anneal", "evaluate")) and stage != "bases"
        assert (owner != "MixtureRound") == is_run


def test_nothing_is_written_to_the_users_resource_or_copied_from_it(finished, kube):
    metadata = kube.get("mixtureround", "tiny")["metadata"]
    assert metadata["generation"] == 1
    assert "finalizers" not in metadata
    assert not [name for name in metadata["annotations"] if "kopf" in name or "mixclimb" in name]
    assert "gitops" not in str(kube.get("proxyexperiments,targetarms,jobs,pods"))


def test_every_attempt_is_in_the_ledger(finished, kube):
    store = Store(f"s3://operator/store/{kube.namespace}")
    eventually(lambda: all(store.attempts(step) for step in finished[1]))
    assert {tuple(attempt.result for attempt in store.attempts(step)) for step in finished[1]} == {("succeeded",)}


def test_a_deleted_round_takes_its_jobs_along_and_comes_back_without_training(finished, node, data):
    node.kube.run("kubectl", "delete", "mixtureround", "tiny")
    eventually(lambda: not node.kube.get("mixclimb,jobs,pods")["items"])
    node.ran.clear()
    again = node.settle(tiny_round(data))
    assert [step.partition("-")[0] for step in node.ran] == ["resolve"]
    assert again["status"]["selection"] == finished[0]["status"]["selection"]


def test_two_resources_pay_once_for_a_step_and_either_may_go(finished, node):
    first, second = (
        resource("ProxyExperiment", name, {"round": "tiny", "weights": {"c01": 0.5, "c02": 0.5}}) for name in "ab"
    )
    node.kube.apply(first)
    node.kube.apply(second)
    job = node.next_pod("anneal")["metadata"]["ownerReferences"][0]["name"]
    eventually(lambda: len(node.kube.get("job", job)["metadata"]["ownerReferences"]) == 2)
    node.kube.run("kubectl", "delete", "proxyexperiment", "a")
    node.ran.clear()
    assert condition(node.settle(second), "Ready")
    assert [step.partition("-")[0] for step in node.ran] == ["anneal"]
    assert job == f"{node.ran[0]}-1"


def test_an_edit_stops_the_work_that_is_no_longer_wanted(finished, node):
    node.kube.apply(resource("ProxyExperiment", "edited", {"round": "tiny", "weights": {"c00": 0.9, "c01": 0.1}}))
    before = step_of(node.next_pod("anneal"))
    edited = resource("ProxyExperiment", "edited", {"round": "tiny", "weights": {"c00": 0.1, "c01": 0.9}})
    node.kube.apply(edited)
    eventually(lambda: (steps := list(map(step_of, node.pending()))) and before not in steps)
    assert condition(node.settle(edited), "Ready")
    attempts = Store(f"s3://operator/store/{node.kube.namespace}").attempts(before)
    assert [attempt.result for attempt in attempts] == ["interrupted"]


def test_a_failed_proxy_stalls_the_round_until_it_is_asked_again(finished, node, data):
    edited = tiny_round(data, proxy={"tokens": 4096}, search={"iterations": [1]}, target=None)
    node.kube.apply(edited)
    node.work_until(lambda: node.pending("anneal"), hold=("anneal",))
    node.report(node.next_pod("anneal"), exited(2, "a block is damaged"))
    stalled = node.wait_for(edited, "Stalled")
    assert stalled["message"].startswith("ProxyExperiment tiny-proxy-000-")
    assert stalled["message"].endswith("a block is damaged")

    node.ran.clear()
    node.kube.run("kubectl", "annotate", "mixtureround", "tiny", "mixclimb.dev/request=again")
    node.wait_for(edited, "Reconciling")
    assert condition(node.settle(edited), "Ready")
    assert [step.partition("-")[0] for step in node.ran if step.startswith(TRAINING)] == ["anneal"]
    assert [child["kind"] for child in owned_by(node.kube, "tiny")] == ["ProxyExperiment"]


def test_each_shard_is_embedded_by_a_job_with_a_device_of_its_own(finished, node, data):
    clustering = {"embedder": {"maxTokens": 64}, "compute": {"profile": "npu", "devices": 1}}
    node.kube.apply(clustering_round(data, name="devices", clustering=clustering))
    node.work_until(lambda: len(node.pending("embed")) == 3, hold=("embed",))
    for pod in node.pending("embed"):
        (container,) = pod["spec"]["containers"]
        assert container["image"] == "engine-for-npus"
        assert container["resources"] == {side: {"huawei.com/Ascend910": "1"} for side in ("limits", "requests")}


def test_an_arm_waits_for_its_base_and_several_nodes_are_one_gang(finished, node, data):
    gang = tiny_arm(data, "second", base={"preset": None, "scratch": None, "arm": "first"}, compute={"nodes": 2})
    node.kube.apply(gang)
    node.wait_for(gang, "Reconciling", "WaitingForResource")
    assert condition(node.settle(tiny_arm(data, "first"), hold=("embed",)), "Ready")

    node.work_until(lambda: len(node.pending("anneal")) == 2, hold=("anneal", "embed"))
    pods = sorted(node.pending("anneal"), key=lambda pod: pod["spec"]["hostname"])
    master = {"name": "MIXCLIMB_MASTER", "value": f"{pods[0]['spec']['hostname']}.{pods[0]['spec']['subdomain']}"}
    assert all(master in pod["spec"]["containers"][0]["env"] for pod in pods)
    (service,) = eventually(lambda: node.kube.list("Service"))
    assert (service["metadata"]["name"], service["spec"]["clusterIP"]) == (pods[0]["spec"]["subdomain"], "None")
    assert all(service["spec"]["selector"].items() <= pod["metadata"]["labels"].items() for pod in pods)


def test_an_arm_never_starts_from_what_its_base_was_before_an_edit(new_node, data):
    node = new_node()
    assert condition(node.settle(tiny_arm(data, "first")), "Ready")
    second = tiny_arm(data, "second", base={"preset": None, "scratch": None, "arm": "first"})
    node.kube.apply(second)
    early = node.next_pod("resolve")
    node.kube.apply(tiny_arm(data, "first", tokens=4096, suspend=True))
    node.start(early)
    assert "first" in node.wait_for(second, "Reconciling", "WaitingForResource")["message"]
    eventually(lambda: not node.kube.read(early))

    edited = node.settle(tiny_arm(data, "first", tokens=4096))
    assert condition(node.settle(second), "Ready")
    resolved = Store(f"s3://operator/store/{node.kube.namespace}").manifest(step_of(early))
    assert edited["status"]["runs"][0]["checkpoint"] in json.dumps(resolved.results)
