"""A rehearsal of the production round in real pods, with the stand-in for nanochat and devices that are made up."""

import base64
import json
import os
import re
from collections import Counter
from io import BytesIO

import pyarrow.parquet as pq
import pytest

from mixclimb.api.report import RoundReport
from mixclimb.store import paths
from mixclimb.store.locate import files_at
from mixclimb.store.store import Store
from tests.e2e.production import BASE_TOKENS, DOCUMENTS, Production
from tests.support.chat import Chat, in_varied_german, serving
from tests.support.kube import condition
from tests.support.relays import relay

DEVICE, STAND_IN = "mixclimb.dev/made-up-device", "localhost/mixclimb-stand-in:dev"


@pytest.fixture(scope="module")
def production(shared, bucket):
    with serving(Chat(in_varied_german)) as chat, relay(chat.endpoint, os.environ["E2E_HOST"]) as way_in:
        chat.serve("made-up weights")
        production = Production(shared, bucket.replace("s3://", "obs://"), f"{way_in.url}/v1")
        production.upload()
        yield production


@pytest.fixture(scope="module")
def more_values(production):
    """The chart's own `ascend` profile, made small, with processes on the CPU for its devices."""
    items = [{"key": path.replace("/", "."), "path": path} for path in production.nanochat_inputs]
    ascend = {
        "image": STAND_IN,
        "deviceResource": DEVICE,
        "deviceKind": "cpu",
        "gangDevices": 2,
        "threads": 1,
        "resourcesPerDevice": {"requests": {"cpu": "50m", "memory": "250Mi", "ephemeral-storage": "10Mi"}},
        "env": [{"name": "NANOCHAT_BASE_DIR", "value": "/nanochat"}],
        "volumes": [{"name": "nanochat", "configMap": {"name": "nanochat", "items": items}}],
        "volumeMounts": [{"name": "nanochat", "mountPath": "/nanochat"}],
    }
    return {"profiles": {"ascend": ascend}}


@pytest.fixture(scope="module")
def devices(kube):
    """Has a node offer devices, as a device plugin would. There are enough for every gang at once."""
    node = kube.get("nodes")["items"][-1]["metadata"]["name"]

    def offer(count):
        patch = {"status": {"capacity": {DEVICE: count}, "allocatable": {DEVICE: count}}}
        kube.run("kubectl", "patch", "node", node, "--subresource=status", "--type=merge", "--patch", json.dumps(patch))

    offer("32")
    yield
    offer(None)


@pytest.fixture(scope="module")
def status(kube, production, devices):
    files = production.nanochat_inputs.items()
    data = {path.replace("/", "."): base64.b64encode(content).decode() for path, content in files}
    kube.apply({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "nanochat"}, "binaryData": data})
    body = kube.settle(production.document)
    assert condition(body, "Ready"), body["status"]
    return body["status"]


@pytest.fixture(scope="module")
def store(kube, bucket):
    return Store(f"{bucket}/store/{kube.namespace}")


@pytest.fixture(scope="module")
def found(status, store):
    uri = status["report"].replace(paths.REPORT_PAGE, paths.REPORT_DATA)
    return RoundReport.model_validate_json(store.files.read(uri)).findings


@pytest.fixture(scope="module")
def jobs(status, kube):
    """The Jobs, by the kind of their step."""
    by_kind = {}
    for job in kube.list("Job"):
        by_kind.setdefault(step_of(job).partition("-")[0], []).append(job)
    return by_kind


@pytest.fixture(scope="module")
def exported(status, production):
    return rows_under(production.document["spec"]["export"]["uri"], "train-")


def step_of(job):
    return job["metadata"]["labels"]["mixclimb.dev/step"]


def placing_of(job):
    """Returns whether a Job had the profile's image, its pods, and the devices of each."""
    (container,) = job["spec"]["template"]["spec"]["containers"]
    devices = int(container["resources"]["requests"].get(DEVICE, 0))
    return container["image"] == STAND_IN, job["spec"]["completions"], devices


def rows_under(folder, prefix):
    files = files_at(folder)
    named = (each.uri for each in files.list(folder.rstrip("/")) if each.uri.rpartition("/")[2].startswith(prefix))
    return [row for uri in named for row in pq.read_table(BytesIO(files.read(uri))).to_pylist()]


def test_it_succeeds_with_one_job_for_each_step(status, jobs):
    assert (status["phase"], status.get("retries") or {}) == ("Succeeded", {})
    assert set(Counter(step_of(job) for each in jobs.values() for job in each).values()) == {1}
    assert 0 < status["deviceHours"] < 4000


def test_only_the_steps_that_compute_hold_devices(jobs):
    placings = {kind: set(map(placing_of, each)) for kind, each in jobs.items()}
    assert {kind: each for kind, each in placings.items() if each != {(False, 1, 0)}} == {
        "resolve": {(True, 1, 0)},
        "convert": {(True, 1, 0)},
        "embed": {(True, 1, 1)},
        "affinity": {(True, 1, 1)},
        "outsource": {(True, 1, 1), (True, 2, 2)},
        "benchmark": {(True, 1, 1), (True, 1, 2)},
    }
    assert len(jobs["decode"]) == len(jobs["outsource"])


def test_each_quality_threshold_prunes_its_documents(found):
    # Whole fine clusters are dropped, and a few documents fall into one of another kind.
    assert found.merge.pruned_documents == pytest.approx(2 * DOCUMENTS, abs=6)
    tokens = Counter()
    for cluster in found.clusters:
        tokens.update({domain: share * cluster.tokens for domain, share in cluster.domains.items()})
    assert {domain for domain, count in tokens.items() if count > 0.05 * tokens.total()} == {
        "maths",
        "physics",
        "chemistry",
        "biology",
    }


def test_the_suite_scores_every_run_and_is_kept_out_of_the_data(found, production, exported):
    runs = [*found.bases.values(), *found.trials, *(run for arm in found.arms for run in arm.runs)]
    assert len(runs) == 2 + 3 + 5
    for run in runs:
        assert [task.name for task in run.tasks if 0 < task.accuracy < 1] == list(production.suite)
    assert {task.name: task.leaked for task in found.tasks if task.leaked} == {"gsm8k_cot": 1}
    assert production.pool[0]["id"] not in [row["id"] for row in exported]


def test_a_proxy_is_scored_by_the_job_that_trained_it(found, jobs, store):
    runs = {step_of(job) for job in jobs["outsource"] if job["spec"]["completions"] == 1}
    steps = {each.uri.split("/")[-3] for each in store.files.list(store.uri("steps")) if paths.is_manifest(each.uri)}
    assert {store.manifest(step).after for step in steps if step.startswith("benchmark")} == runs | {None}
    assert [trial.iteration for trial in found.trials] == [1, 1, 2]
    assert {store.manifest(run).results["tokens"] for run in runs} == {4096}
    assert max(trial.loss for trial in found.trials) < found.bases["proxy"].loss


def test_a_gang_anneals_the_target_for_each_arm(found, jobs, store, kube):
    assert [arm.name for arm in found.arms] == ["found", "uniform", "natural", "affinity", "maths-heavy"]
    assert [verdict.baseline for verdict in found.verdicts] == [arm.name for arm in found.arms[1:]]
    gangs = {step_of(job): job for job in jobs["outsource"] if job["spec"]["completions"] == 2}
    for (run,) in (arm.runs for arm in found.arms):
        counts = json.loads(store.files.read(f"{run.checkpoint}/model_000008.pt"))
        assert sum(counts.values()) == BASE_TOKENS["target"] + 8192
        assert run.general_tokens == pytest.approx(0.3 * 8192, abs=128)
        (step,) = (step for step in gangs if step in run.checkpoint)
        assert gangs[step]["status"]["succeeded"] == 2
    output = kube.run("kubectl", "logs", "--selector", f"mixclimb.dev/step={step}", "--tail=-1")
    assert "step 00007/00008" in output
    assert sorted(re.findall(r"rank (\d) of 4", output)) == list("0123")


def test_the_export_holds_the_chosen_mixture_and_the_end_of_the_general_data(status, production, exported):
    folder = production.document["spec"]["export"]["uri"]
    assert status["export"] == folder.rstrip("/")
    card = json.loads(files_at(folder).read(f"{folder}weights.json"))
    assert card["achievedWeights"] == pytest.approx(status["selection"]["weights"], abs=0.05)
    assert card["achievedGeneralShare"] == pytest.approx(0.3, abs=0.05)
    pool, general = (
        {row["text"] for row in exported if (row["cluster"] == "(general)") == wanted} for wanted in (False, True)
    )
    assert set() < pool <= {row["text"] for row in production.pool}
    assert set() < general <= {row["text"] for row in production.general[-1]}


def test_two_shards_translate_the_export(status, production, exported, kube):
    translated = rows_under(production.document["spec"]["translation"]["output"]["uri"], "part-")
    account = status["translation"]
    assert (account["read"], account["kept"]) == (len(exported), len(translated))
    assert account["finishedShards"] == len(kube.list("TranslationShard")) == 2
    assert len(translated) > 0.8 * len(exported)
    english = {row["id"]: row for row in exported}
    for row in translated:
        assert row["cluster"] == english[row["id"]]["cluster"]
        assert re.search(r"\b(und|der|die|nicht|mit)\b", row["text"])
        assert " the " not in row["text"]
