"""`mixclimb run`, as a user meets it."""

import json
import signal
import subprocess
from functools import partial

import psutil
import pytest

from mixclimb.api.load import parse_resource
from mixclimb.cli.demo import write_demo
from mixclimb.run.local import LocalExecutor, LocalPlanner
from mixclimb.run.worker import Worker
from mixclimb.steps.base import Order
from tests.support.rounds import (
    MIXCLIMB,
    clustering_round,
    mixclimb,
    run_json,
    tiny_round,
    upload_folder,
    write_resource,
)
from tests.support.servers import alive, eventually


def published(store, kind=""):
    return list(store.glob(f"steps/{kind}*/manifests/*.json"))


def stop_after(kind, number, file, store):
    command = [MIXCLIMB, "run", file, "--store", store, "--workers", "2"]
    # What a shell starts in the background ignores Ctrl-C.
    heed = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, preexec_fn=heed) as process:
        eventually(lambda: published(store, kind), seconds=180, pause=0.01)
        workers = psutil.Process(process.pid).children()
        process.send_signal(number)
        eventually(lambda: not any(map(alive, workers)), seconds=10)
        return process.wait(), process.stderr.read()


def test_a_round_that_is_killed_again_and_again_ends_the_same(corpus, first_run, outcome, tmp_path):
    file, store = write_resource(tmp_path, tiny_round(corpus)), tmp_path / "store"
    status, messages = stop_after("scan", signal.SIGINT, file, store)
    assert status == 130
    assert "run the same command to resume" in messages
    assert "Traceback" not in messages
    for kind in ("merge", "anneal"):
        assert stop_after(kind, signal.SIGKILL, file, store)[0] == -signal.SIGKILL
    before, steps = len(published(store)), first_run[0].ran.total()

    result = run_json(file, store)
    assert result["phase"] == "Succeeded"
    assert result["steps"] == {"ran": steps - before, "reused": before}
    assert len(published(store)) == steps
    assert result["selection"]["weights"] == outcome.selection.weights
    assert [arm["loss"] for arm in result["arms"]] == [arm.loss for arm in outcome.arms]
    assert run_json(file, store)["steps"] == {"ran": 0, "reused": steps}


def test_the_summary_gives_the_mixture_the_verdicts_and_the_report(inline, corpus, outcome, tmp_path):
    result = mixclimb("run", write_resource(tmp_path, tiny_round(corpus)), "--store", inline.store.root)
    assert f"{outcome.selection.weights['c00']:.1%}" in result.stdout
    assert f"{outcome.verdicts[0].verdict}: found " in result.stdout
    assert f"Report: {inline.store.root}/reports/tiny/index.html" in result.stdout


def test_a_store_in_a_bucket_serves_like_a_folder(first_run, corpus, bucket, outcome, tmp_path):
    store = upload_folder(first_run[0].store.root, f"{bucket}/store")
    result = run_json(write_resource(tmp_path, tiny_round(upload_folder(corpus, f"{bucket}/data"))), store)
    assert result["selection"]["weights"] == outcome.selection.weights
    assert result["report"].startswith(f"{store}/")


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"search": {"iteration": [2]}}, "spec.search.iteration: unknown field"),
        ({"general": {"share": -0.1}}, "spec.general.share: "),
        ({"pool": {"uri": "absent"}}, "spec.pool.uri: there are no files at absent"),
        ({"pool": {"textColumn": "content"}}, "spec.pool.textColumn: "),
        ({"pool": {"domainColumn": "origin"}}, "spec.pool.domainColumn: "),
        ({"evaluation": {"tasks": [{"name": "a", "uri": "absent.jsonl"}]}}, "spec.evaluation.tasks[0].uri: "),
        ({"clustering": {"embedder": {"model": "./absent"}}}, "spec.clustering.embedder.model: "),
        ({"suspend": True}, "spec.suspend is true"),
    ],
)
def test_bad_input_exits_2_before_any_work(corpus, tmp_path, changes, message):
    result = mixclimb("run", write_resource(tmp_path, tiny_round(corpus, **changes)), "--json", cwd=tmp_path)
    assert (result.returncode, result.stdout) == (2, "")
    assert message in result.stderr
    assert len(result.stderr.splitlines()) == 1
    assert not (tmp_path / ".mixclimb").exists()


def test_bad_input_that_a_step_finds_also_exits_2(corpus, tmp_path):
    (tmp_path / "pool.jsonl").write_text('{"text": "fine", "source": "a"}\n{"text": "cut o')
    result = mixclimb("run", write_resource(tmp_path, tiny_round(corpus, pool={"uri": "pool.jsonl"})), cwd=tmp_path)
    assert result.returncode == 2
    assert "pool.jsonl, line 2: " in result.stderr
    assert "Traceback" not in result.stderr


def test_the_demo_writes_a_valid_round_whose_tasks_are_not_in_its_pool(tmp_path):
    write_demo(tmp_path / "demo")
    assert mixclimb("validate", tmp_path / "demo" / "round.yaml").stdout.endswith("is valid\n")
    pool, tasks = (
        {json.loads(line)["text"] for path in (tmp_path / "demo" / folder).iterdir() for line in path.open()}
        for folder in ("pool", "tasks")
    )
    assert len(pool) > 10 * len(tasks) > 1000
    assert not pool & tasks


@pytest.mark.parametrize("folder", [".", ".notes"])
def test_the_demo_is_not_written_over_a_users_file(tmp_path, folder):
    (tmp_path / ".notes").write_text("mine")
    result = mixclimb("demo", "--folder", folder, cwd=tmp_path)
    assert (result.returncode, "choose another --folder" in result.stderr) == (2, True)


def test_steps_get_devices_of_their_own_and_no_more_run_than_there_are(inline, corpus, tmp_path, monkeypatch):
    monkeypatch.setenv("MIXCLIMB_DEVICE", "cpu")
    monkeypatch.setattr("mixclimb.run.local.accelerators_here", lambda: 2)
    clustering = {"embedder": {"maxTokens": 16}, "compute": {"devices": 1}}
    planner, held = (
        LocalPlanner(parse_resource(clustering_round(corpus, clustering=clustering)), inline.store, tmp_path),
        [],
    )

    def observe(situation):
        held.append(sorted(device for running in situation.running for device in running.devices))

    assert LocalExecutor(planner, workers=3, observe=observe).run().outcome
    assert max(held, key=len) == [0, 1]
    assert all(len(set(devices)) == len(devices) for devices in held)


def test_a_worker_that_was_killed_while_idle_says_so(empty, corpus, tmp_path):
    before = set(psutil.Process().children())
    worker = Worker(empty.store, 1, tmp_path)
    (process,) = set(psutil.Process().children()) - before
    process.kill()
    eventually(lambda: not alive(process))
    worker.start(Order.of(empty.run(tiny_round(corpus), until="scan")), 0)
    assert worker.receive().kind == "out-of-memory"
    worker.ask_to_stop()
    worker.wait()
