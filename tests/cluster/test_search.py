"""A search under the operator: failed proxies, restarts, names, budgets and pauses."""

import json

import pytest

from mixclimb.store.locate import files_at
from tests.cluster.node import EVICTED, exited, step_of
from tests.support.kube import condition
from tests.support.rounds import tiny_arm, tiny_round
from tests.support.servers import eventually

SLOW_TO_END = json.dumps([{"op": "add", "path": "/metadata/finalizers/-", "value": "example.org/still-ending"}])


def searching(data, search, name="tiny", **changes):
    return tiny_round(data, name, **{"search": search, "target": None} | changes)


def report_of(body):
    uri = body["status"]["report"].replace("index.html", "report.json")
    return json.loads(files_at(uri).read(uri))


def pod_of(node, step):
    return eventually(lambda: node.pending(step))[0]


def test_proxies_that_fail_stay_out_of_the_fit_for_good(prepared, data):
    node, document = prepared, searching(data, {"iterations": [8, 1], "maxFailures": 3, "strategy": "random"})
    nan, infinite, silent, *_ = node.hold_at(document, "anneal", 8)
    node.report(nan, exited(65, "training diverged at step 3 of 8, with a loss of nan"))
    node.report(infinite, exited(65, "training diverged at step 5 of 8, with a loss of inf"))
    for _ in range(3):
        node.report(pod_of(node, step_of(silent)), exited(0))
    body = node.settle(document)
    assert condition(body, "Ready"), body["status"]
    findings = report_of(body)["findings"]
    assert len(findings["trials"]) == 6
    reasons = sorted(trial["reason"].split()[-1] for trial in findings["failedTrials"])
    assert reasons == ["inf", "manifest", "nan"]
    assert body["status"]["retries"] == {"diverged": 2, "failed": 3}
    assert sorted(child["status"]["phase"] for child in node.kube.list("ProxyExperiment")).count("Failed") == 3

    node.kube.run("kubectl", "delete", "mixtureround", "tiny", "--cascade=foreground")
    node.ran.clear()
    assert node.settle(document)["status"]["selection"] == body["status"]["selection"]
    assert [step.partition("-")[0] for step in node.ran] == ["resolve"]


def test_past_its_failure_budget_a_round_starts_nothing_and_keeps_what_it_has(prepared, data, store):
    node, document = prepared, searching(data, {"iterations": [12], "parallelism": 6, "maxFailures": 2})
    pods = node.hold_at(document, "anneal", 6)
    assert len(node.kube.list("ProxyExperiment")) == 6
    for pod in pods[3:5]:
        node.start(pod)
    eventually(lambda: sum(job["status"].get("ready", 0) for job in node.kube.list("Job")) == 2)
    for pod in pods[:3]:
        node.report(pod, exited(65, "it diverged"))
    assert "spec.search.maxFailures is 2" in node.wait_for(document, "Stalled", "TooManyFailures")["message"]
    node.run(pods[3])
    name = node.kube.get("job", pods[3]["metadata"]["labels"]["job-name"])["metadata"]["ownerReferences"][0]["name"]
    node.wait_for({"kind": "ProxyExperiment", "metadata": {"name": name}}, "Reconciling", "WaitingForResource")
    assert store.manifest(step_of(pods[3]))
    eventually(lambda: not node.pending())
    assert len(node.kube.list("ProxyExperiment")) <= 8
    assert node.kube.read(pods[4])["status"]["phase"] == "Running"


def test_proposals_are_distinct_and_outlast_a_restart(prepared, data, store, operator):
    weights = [(a / 11, b / 11, (11 - a - b) / 11) for a in range(12) for b in range(12 - a)][:54]
    rows = [f"r{at},{a},{b},{c},{2 + 9 * ((a - 0.3) ** 2 + (b - 0.4) ** 2)}" for at, (a, b, c) in enumerate(weights)]
    store.files.write(table := store.uri("runs.csv"), "\n".join(["run,c00,c01,c02,algebra", *rows]).encode())
    search = {"iterations": [18], "parallelism": 9, "warmStart": {"tables": [{"uri": table}]}}

    def proposed(count, **changes):
        prepared.kube.apply(searching(data, search | changes))
        children = prepared.work_until(
            lambda: len(found := prepared.kube.list("ProxyExperiment")) == count and found, ("anneal",)
        )
        return {child["metadata"]["name"]: child["spec"]["weights"] for child in children}

    before = proposed(9)
    with operator.restarted():
        after = proposed(18, parallelism=18)
    assert before.items() < after.items()
    distinct = {tuple(round(weight, 6) for weight in each.values()) for each in after.values()}
    assert len(distinct - {tuple(round(weight, 6) for weight in row) for row in weights}) == 18


def test_any_valid_name_gives_valid_children_and_gangs(prepared, data):
    names = ["a" * 63, "a" * 62 + "b", "1524-test", "prod.5"]
    target = {"seeds": 1, "baselines": [], "compute": {"nodes": 2}}
    for name in names:
        prepared.kube.apply(tiny_round(data, name, search={"iterations": [1]}, target=target))
    node = prepared

    def work():
        for pod in (pod for pod in node.pending() if "subdomain" not in pod["spec"]):
            node.run(pod)
        return [
            job
            for job in node.kube.list("Job")
            if job["spec"]["completions"] == 2 == len(job["metadata"]["ownerReferences"]) / 2
        ]

    (gang,) = eventually(work)
    assert len(node.kube.list("TargetArm")) == 4
    assert eventually(lambda: node.kube.list("Service"))[0]["metadata"]["name"] == gang["metadata"]["name"]


def test_a_budget_counts_failed_attempts_and_not_the_queue(prepared, data, monkeypatch):
    monkeypatch.setenv("MIXCLIMB_DEVICE", "cpu")
    changes = {"proxy": {"compute": {"profile": "npu", "devices": 1}}, "budget": {"deviceHours": 2.5}}
    node, document = prepared, searching(data, {"iterations": [4], "strategy": "random"}, **changes)
    first, second = node.hold_at(document, "anneal", 2)
    node.wait_for(document, "Reconciling", "Queued")
    node.report(second, exited(143) | EVICTED)
    node.start(first, hours_ago=3)
    eventually(lambda: "mixclimb.dev/started" in str(node.kube.list("Job")))
    node.report(first, exited(1, "it broke"))
    eventually(lambda: node.kube.read(document)["status"]["deviceHours"])
    for pod in node.pending():
        node.report(pod, exited(143) | EVICTED)
    assert (
        "spec.budget.deviceHours is 2.5; 3 are spent"
        in node.wait_for(document, "Stalled", "BudgetExhausted")["message"]
    )
    assert not node.pending()
    document["spec"]["budget"]["deviceHours"] = 100
    body = node.settle(document)
    assert condition(body, "Ready"), body["status"]
    assert body["status"]["deviceHours"] == pytest.approx(3, abs=0.02)
    assert sum(cost["failedDeviceHours"] for cost in report_of(body)["costs"]) == pytest.approx(3, abs=0.02)


def test_suspend_stops_the_pods_and_loses_nothing(prepared, data):
    node, document = prepared, searching(data, {"iterations": [3], "strategy": "random"})
    node.run(node.hold_at(document, "anneal", 3)[0])
    eventually(lambda: any(condition(child, "Ready") for child in node.kube.list("ProxyExperiment")))
    node.kube.apply(document | {"spec": document["spec"] | {"suspend": True}})
    eventually(lambda: not node.pending() and node.kube.read(document)["status"]["phase"] == "Suspended")
    assert "has not finished" in files_at(uri := node.kube.read(document)["status"]["report"]).read(uri).decode()
    node.ran.clear()
    assert condition(node.settle(document), "Ready")
    assert [kind for step in node.ran if (kind := step.partition("-")[0]) in ("resolve", "anneal")] == ["anneal"] * 2


def test_an_edit_stops_the_proxies_that_it_no_longer_wants(prepared, data):
    node, search = prepared, {"iterations": [3], "strategy": "random"}
    before = set(map(step_of, node.hold_at(searching(data, search), "anneal", 3)))
    node.kube.apply(searching(data, search, proxy={"tokens": 4096}))
    node.work_until(lambda: len(set(map(step_of, node.pending("anneal"))) - before) == 3, hold=("anneal",))
    eventually(lambda: before.isdisjoint(map(step_of, node.pending())))


def test_a_gang_ends_whole_before_it_starts_again(prepared, data, monkeypatch):
    monkeypatch.setenv("MIXCLIMB_DEVICE", "cpu")
    node = prepared
    document = tiny_arm(data, compute={"profile": "npu", "devices": 4, "nodes": 2})
    leader, follower = sorted(node.hold_at(document, "anneal", 2), key=lambda pod: pod["spec"]["hostname"])
    for pod in (leader, follower):
        node.start(pod, hours_ago=1)
        node.kube.run("kubectl", "patch", "pod", pod["metadata"]["name"], "--type=json", "--patch", SLOW_TO_END)
    eventually(lambda: "mixclimb.dev/started" in str(node.kube.list("Job")))
    node.report(follower, exited(143) | EVICTED)
    eventually(lambda: "deletionTimestamp" in node.kube.read(leader)["metadata"])
    assert not node.pending()
    node.report(leader, exited(1, "the connection was closed by its peer"))
    eventually(lambda: len(node.pending("anneal")) == 2)
    status = eventually(lambda: (status := node.kube.read(document)["status"]).get("retries") and status)
    assert (status["retries"], status["deviceHours"]) == ({"interrupted": 1}, pytest.approx(8, abs=0.1))


def test_an_arm_gets_its_later_seeds_as_the_same_child(prepared, data):
    node, target = prepared, {"seeds": None, "baselines": ["uniform"], "tokens": 32768}
    body = node.settle(tiny_round(data, target=target))
    assert condition(body, "Ready"), body["status"]
    seeds = {arm["name"]: len(arm["runs"]) for arm in report_of(body)["findings"]["arms"]}
    eventually(lambda: all(condition(child, "Ready") for child in node.kube.list("TargetArm")))
    children = node.kube.list("TargetArm")
    assert sorted(len(child["status"]["runs"]) for child in children) == sorted(seeds.values())
    # The first wave has two seeds. Whether there is a second turns on losses that differ between processors.
    assert [child["metadata"]["generation"] for child in children] == [count - 1 for count in seeds.values()]
    assert len(node.ran) == len(set(node.ran))
