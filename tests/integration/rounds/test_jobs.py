"""What a Job does around its step: it scores what it has trained, logs what its trainer prints, and keeps that."""

import json
import os
import subprocess
import sys
from pathlib import Path
from unittest.mock import Mock

import pytest

from mixclimb.api.load import parse_resource
from mixclimb.driver.report import stage_costs
from mixclimb.run import local
from mixclimb.run.handlers import train
from mixclimb.steps.base import Order
from mixclimb.store import paths
from mixclimb.store.records import Charge
from tests.support.rounds import mixclimb, mixclimb_here, tiny_arm

ARGPARSE = "import argparse; print('starting'); argparse.ArgumentParser().parse_args()"


def job(step, store, tmp_path, run=mixclimb_here):
    store.save(paths.ORDER.format(step=step.id), Order.of(step))
    return run("step", step.id, "--store", store.root, "--message-file", tmp_path / "message")


def logged(result):
    return [json.loads(line) for line in result.stderr.splitlines() if line.startswith("{")]


def broken(*arguments):
    raise KeyError("no luck")


def test_a_job_scores_what_it_has_trained_and_the_score_is_not_taken_for_a_reused_one(empty, corpus, tmp_path):
    anneal = empty.run(tiny_arm(corpus), until="anneal")
    assert job(anneal, empty.store, tmp_path).returncode == 0
    plan = empty.plan(tiny_arm(corpus))
    assert plan.outcome.runs[0].loss > 0
    for charges, reused in ([Charge(anneal.id, "a", "succeeded", "arms", 1, 0, 1.0)], 0), ([], 2):
        assert [cost.reused for cost in stage_costs(plan, charges) if cost.stage == "arms"] == [reused]


def test_a_scoring_that_fails_loses_no_training(empty, corpus, tmp_path, monkeypatch):
    anneal = empty.run(tiny_arm(corpus), until="anneal")
    with monkeypatch.context() as patch:
        patch.setattr(train, "evaluate", broken)
        result = job(anneal, empty.store, tmp_path)
    assert result.returncode == 0
    assert "left to a Job of its own: KeyError: 'no luck'" in result.stderr
    assert empty.run(tiny_arm(corpus)).runs
    assert dict(empty.ran) == {"evaluate": 1}


def test_a_trainers_output_is_in_the_pods_log_and_is_kept_when_it_fails(empty, corpus, tmp_path):
    step = empty.run(tiny_arm(corpus, backend="command", command=[sys.executable, "-c", ARGPARSE]), until="outsource")
    result = job(step, empty.store, tmp_path)
    printed = [line["message"] for line in logged(result) if line.get("program") == "the command"]
    assert (result.returncode, printed[0]) == (1, "starting")
    cause, quoted = (tmp_path / "message").read_text().split("\n", 1)
    assert "error: unrecognized arguments" in quoted
    assert Path(cause.partition("; its output is in ")[2]).read_text().splitlines() == printed
    assert empty.store.manifest(step.id) is None


def test_the_built_in_trainers_traceback_is_kept(empty, corpus, tmp_path, monkeypatch):
    anneal = empty.run(tiny_arm(corpus), until="anneal")
    monkeypatch.setattr(train, "anneal", broken)
    assert job(anneal, empty.store, tmp_path).returncode == 1
    (kept,) = Path(empty.store.root, "steps", anneal.id).glob("*/log.txt")
    assert "in broken" in kept.read_text()


@pytest.fixture
def without_a_driver(tmp_path):
    """The environment of the Ascend image on a node with no driver: torch loads torch_npu, which cannot be imported."""
    site = tmp_path / "site"
    (about := site / "torch_npu-2.10.0.dist-info").mkdir(parents=True)
    (about / "METADATA").write_text("Metadata-Version: 2.1\nName: torch-npu\nVersion: 2.10.0\n")
    (about / "entry_points.txt").write_text("[torch.backends]\ntorch_npu = torch_npu:_autoload\n")
    (site / "torch_npu.py").write_text("raise ImportError('libascend_hal.so: cannot open shared object file')")
    (site / "sitecustomize.py").write_text("THE_USERS_OWN = True")
    return os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, [str(site), os.environ.get("PYTHONPATH")]))}


def test_a_step_without_a_device_runs_where_torch_npu_cannot_load(empty, corpus, tmp_path, without_a_driver):
    anneal = empty.run(tiny_arm(corpus), until="anneal")
    result = job(anneal, empty.store, tmp_path, lambda *arguments: mixclimb(*arguments, env=without_a_driver))
    assert result.returncode == 0, result.stderr
    assert empty.plan(tiny_arm(corpus)).outcome


def test_a_worker_that_has_hidden_torch_npu_is_given_no_step_with_a_device(empty, corpus, tmp_path, monkeypatch):
    monkeypatch.setattr(local, "Worker", lambda *arguments, on_devices: Mock(on_devices=on_devices))
    executor = local.LocalExecutor(local.LocalPlanner(parse_resource(tiny_arm(corpus)), empty.store, Path()), workers=1)
    first, second, third = (executor._free_worker(tmp_path, on_devices=each) for each in (False, True, False))
    assert first is third is not second


def test_a_lone_worker_waits_for_no_plan_while_steps_are_ready(empty, corpus, monkeypatch):
    monkeypatch.setattr(local, "_WORK_PER_PLANNING", 10**6)
    planner = local.LocalPlanner(parse_resource(tiny_arm(corpus)), empty.store, Path())
    planner.plan = Mock(wraps=planner.plan)
    executor = local.LocalExecutor(planner, workers=1)
    assert executor.run().outcome
    assert planner.plan.call_count <= len(executor.ran)


def test_torch_npu_is_hidden_from_the_programs_that_such_a_step_starts(without_a_driver):
    child = "import importlib.util as u, sitecustomize; print(u.find_spec('torch_npu'), sitecustomize.THE_USERS_OWN)"
    step = (
        "import subprocess, sys; from mixclimb.run.runtime.without_npu import hide_torch_npu; "
        f"hide_torch_npu(); subprocess.run([sys.executable, '-c', {child!r}])"
    )
    assert subprocess.check_output([sys.executable, "-c", step], env=without_a_driver, text=True) == "None True\n"
