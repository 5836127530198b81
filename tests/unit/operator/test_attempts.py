"""What is made of an attempt's pods, and what the next attempt's Job does about it."""

import json
from datetime import UTC, datetime, timedelta

import pytest

from mixclimb.api.training import Compute
from mixclimb.errors import EXIT_CODES, BadInputError
from mixclimb.plan.plan import Work
from mixclimb.store.records import Attempt
from mixclimb_operator.children import failed_proxies
from mixclimb_operator.jobs import build_job
from mixclimb_operator.objects import Custom, Job, Object, timestamp
from mixclimb_operator.pods import (
    held_by_a_sidecar,
    is_still_stopping,
    nodes_to_blame,
    result_of,
    run_before_suspension,
)
from mixclimb_operator.resources import group_resources, pod_resources, times
from mixclimb_operator.retries import Precautions, next_start, precautions_after
from mixclimb_operator.settings import Profile, Settings
from mixclimb_operator.status import State, in_brief
from tests.support.released import pinned_steps

NOW, HOUR = datetime(2030, 1, 1, tzinfo=UTC), timedelta(hours=1)
FAULTY = EXIT_CODES["faulty-device"]
SIZES = {"requests": {"cpu": "500m", "memory": "1.5Gi"}, "limits": {"cpu": 2, "memory": "8Gi"}}
PROFILE = Profile.model_validate({"image": "i", "deviceResource": "npu", "resourcesPerDevice": SIZES})
OWNER = Custom(
    {"apiVersion": "v", "kind": "TargetArm", "metadata": {"name": "a", "namespace": "n", "uid": "u", "generation": 1}}
)


def settings(**changes):
    empty = dict.fromkeys(["env", "volumes", "volume_mounts", "image_pull_secrets"], ())
    names = dict.fromkeys(
        ["secret_name", "translation_secret_name", "hub_secret_name", "image_pull_policy", "store"], ""
    )
    limits = {"max_failures": 3, "max_infrastructure_failures": 5, "retry_seconds": 10}
    times = {"hung_seconds": 3600, "avoid_node_seconds": 3600}
    others = {"pod_security_context": {}, "profiles": {"cpu": PROFILE}}
    return Settings.model_construct(**empty | names | limits | times | others | changes)


def attempt(result, *nodes, ago=0, request="r"):
    when = NOW - ago * HOUR
    return Attempt(step="s", id="a", request=request, started=when, finished=when, result=result, nodes=list(nodes))


def pod(node, code=None, *, sidecar=False, second=0, **metadata):
    ended = {"terminated": {"exitCode": code, "finishedAt": f"2030-01-01T00:00:0{second}Z"}}
    containers = [{"name": "engine", "state": {"running": {}} if code is None else ended}]
    containers += [{"name": "proxy", "state": {"running": {}}}] * sidecar
    phase = "Running" if sidecar or code is None else "Failed" if code else "Succeeded"
    status = {"phase": phase, "containerStatuses": containers}
    return Object({"metadata": {"name": node} | metadata, "spec": {"nodeName": node}, "status": status})


def job(*conditions, nodes=1, suspend=False, **annotations):
    metadata = {"annotations": {f"mixclimb.dev/{name}": value for name, value in annotations.items()}}
    spec = {"completions": nodes, "suspend": suspend}
    return Job({"metadata": metadata, "spec": spec, "status": {"conditions": list(conditions)}})


def pod_of(step, precautions, **changes):
    work = Work(pinned_steps()[step], "search", Compute())
    return build_job(OWNER, work, 1, precautions, settings(**changes))["spec"]["template"]["spec"]


def test_only_a_step_that_reads_the_hub_is_given_its_token_and_only_by_reference():
    def tokens(step, secret="hub"):
        job = build_job(OWNER, Work(step, "read", Compute()), 1, Precautions(), settings(hub_secret_name=secret))
        return [each for each in job["spec"]["template"]["spec"]["containers"][0]["env"] if each["name"] == "HF_TOKEN"]

    scan, uri = pinned_steps()["scan"], "hf://datasets/team/web@c1/a.jsonl"
    on_the_hub = scan.changed(files=[scan.files[0].model_copy(update={"uri": uri})])
    reference = {"secretKeyRef": {"name": "hub", "key": "HF_TOKEN", "optional": True}}
    assert tokens(on_the_hub) == [{"name": "HF_TOKEN", "valueFrom": reference}]
    assert tokens(on_the_hub, secret="") == tokens(scan) == tokens(scan.changed(domain_column=f'"uri":"{uri}')) == []


def test_in_a_gang_the_node_with_the_faulty_device_is_blamed_even_if_it_ends_last():
    pods, failed = [pod("a", 1), pod("b", FAULTY, second=5)], job({"type": "Failed", "status": "True"}, nodes=2)
    assert result_of(failed, pods, published=False)[0] == "faulty-device"
    assert [nodes_to_blame(result, pods) for result in ("faulty-device", "hung", "failed")] == [["b"], ["a", "b"], []]


@pytest.mark.parametrize(
    ("result", "count", "dropped"), [("faulty-device", 5, False), ("hung", 3, False), ("failed", 3, True)]
)
def test_only_its_own_failures_drop_a_mixture(result, count, dropped):
    assert isinstance(next_start([attempt(result)] * (count - 1), "r", settings()), datetime)
    problem = next_start([attempt(result, "b")] * count, "r", settings())
    metadata = {"name": "p", "namespace": "n", "generation": 1, "annotations": {"mixclimb.dev/request": OWNER.request}}
    status = {"observedGeneration": 1, "lastHandledRequest": OWNER.request, "failedStep": problem.step}
    status["conditions"] = [{"reason": problem.reason}]
    proxy = Custom({"kind": "ProxyExperiment", "metadata": metadata, "status": status})
    assert bool(failed_proxies(OWNER, [proxy])) == dropped
    assert problem.message.endswith("(on b)")


def test_a_faulty_node_is_barred_for_a_while_and_then_only_suspect():
    attempts = [
        attempt("faulty-device", "mended", request="before"),
        attempt("faulty-device", "old", ago=2),
        attempt("hung", "a", "new"),
        attempt("faulty-device", "new"),
    ]
    assert precautions_after(attempts, "r", settings(), NOW) == Precautions(("new",), ("a", "old"), hangs=1)


def test_a_barred_node_is_excluded_from_every_term_of_the_profiles_affinity():
    required, terms = "requiredDuringSchedulingIgnoredDuringExecution", [{"matchExpressions": [z]} for z in "xy"]
    profile = PROFILE.model_copy(update={"affinity": {"nodeAffinity": {required: {"nodeSelectorTerms": terms}}}})
    before = json.dumps(profile.affinity)
    affinity = pod_of("anneal", Precautions(("a",)), profiles={"cpu": profile})["affinity"]["nodeAffinity"]
    barred = {"matchFields": [{"key": "metadata.name", "operator": "NotIn", "values": ["a"]}]}
    assert affinity[required]["nodeSelectorTerms"] == [term | barred for term in terms]
    assert json.dumps(profile.affinity) == before


@pytest.mark.parametrize(
    ("step", "hangs", "limit", "seconds"),
    [
        ("anneal", 0, 3600, "3600"),
        ("anneal", 2, 3600, "14400"),
        ("translate", 0, 3600, "4500"),
        ("translate", 0, 0, None),
    ],
)
def test_the_patience_doubles_after_a_hang_and_allows_for_a_servers_own(step, hangs, limit, seconds):
    variables = pod_of(step, Precautions(hangs=hangs), hung_seconds=limit)["containers"][0]["env"]
    assert {each["name"]: each["value"] for each in variables}.get("MIXCLIMB_HUNG_SECONDS") == seconds


@pytest.mark.parametrize(
    ("pods", "held"),
    [
        ([pod("a", 0, sidecar=True), pod("b", 0, sidecar=True)], True),
        ([pod("a", sidecar=True), pod("b", 1, sidecar=True)], True),
        pytest.param([pod("a", sidecar=True), pod("b", 0, sidecar=True)], False, id="the first node still uploads"),
        pytest.param([pod("a", 0), pod("b", 0)], False, id="no sidecar"),
        pytest.param([pod("a", 75, sidecar=True, deletionTimestamp="")], False, id="told to stop"),
    ],
)
def test_a_gang_beside_sidecars_is_over_once_all_have_ended_or_one_has_failed(pods, held):
    assert held_by_a_sidecar(job(nodes=2), pods) == held


@pytest.mark.parametrize(
    ("suspended", "hours_ago", "hours"),
    [
        pytest.param(True, 0, 9, id="seen at once"),
        pytest.param(True, 5, 4 + 1 / 6, id="seen late"),
        pytest.param(False, 2, 7, id="seen only after it was admitted again"),
    ],
)
def test_a_suspended_job_is_charged_until_its_pods_must_have_ended(suspended, hours_ago, hours):
    condition = {"type": "Suspended", "status": str(suspended), "lastTransitionTime": timestamp(NOW - hours_ago * HOUR)}
    held = job(condition, suspend=suspended, started=timestamp(NOW - 9 * HOUR), admitted=timestamp(NOW - 10 * HOUR))
    started, finished = run_before_suspension(held, NOW)
    assert (held.preempted, (finished - started) / HOUR) == (True, pytest.approx(hours))
    saving = [pod("a", deletionTimestamp=timestamp(NOW + HOUR / 6))]
    assert [is_still_stopping(held, saving, now) for now in (NOW, NOW + HOUR)] == [True, False]


@pytest.mark.parametrize(("quantity", "eight"), [("500m", "4000m"), ("1.5Gi", "12.0Gi"), (0.1, "0.8"), ("1e9", "8e9")])
def test_a_quantity_is_multiplied_exactly(quantity, eight):
    assert times(quantity, 8) == eight


def test_a_pod_grows_with_its_devices_except_in_what_the_profile_fixes():
    fixed = PROFILE.model_copy(update={"resources": {"requests": {"memory": "100Gi"}}})
    assert pod_resources(PROFILE, 0) == {"requests": SIZES["requests"], "limits": {"cpu": "2", "memory": "8Gi"}}
    resources = pod_resources(fixed, 8)
    assert resources == {"requests": {"cpu": "4000m", "memory": "100Gi", "npu": 8}, "limits": {"cpu": "16", "npu": 8}}
    assert group_resources(resources, 4) == {"cpu": "16000m", "memory": "400Gi", "npu": "32"}


def test_a_profile_serves_only_its_namespaces_and_is_not_offered_to_others():
    shared = settings(profiles={"cpu": PROFILE, "urgent": PROFILE.model_copy(update={"namespaces": ["ours"]})})
    assert shared.profile_for("ours", Compute(profile="urgent")).namespaces == ["ours"]
    with pytest.raises(BadInputError, match=r"the namespace theirs may not use the profile urgent, only cpu$"):
        shared.profile_for("theirs", Compute(profile="urgent"))
    with pytest.raises(BadInputError, match=r"no profile named tpu, only cpu$"):
        shared.profile_for("theirs", Compute(profile="tpu"))


@pytest.mark.parametrize(
    ("message", "brief"),
    [
        (
            "Unschedulable: 0/40 nodes are available: 12 node(s) didn't match Pod's node affinity/selector, 28 "
            "Insufficient huawei.com/Ascend910. preemption: 0/40 nodes are available: 2 Insufficient cpu. (Job a-1)",
            "Unschedulable: 28 Insufficient huawei.com/Ascend910",
        ),
        (
            f'FailedCreate: Error creating: pods "anneal-{"0" * 32}-1-x" is forbidden: failed quota: must specify cpu',
            "failed quota: must specify cpu",
        ),
        (f"step anneal-{'0' * 32} will be tried again: the disk is full", "the disk is full"),
        (f"TargetArm a-found: step anneal-{'0' * 32} failed 3 times: the disk\nis full", "the disk is full"),
    ],
)
def test_the_waiting_column_shows_the_cause(message, brief):
    assert in_brief(State("Running", "Waiting", message)) == f"Waiting: {brief}"
