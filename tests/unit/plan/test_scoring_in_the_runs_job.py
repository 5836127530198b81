"""Which runs carry their scoring, so that it needs no Job of its own."""

from typing import get_args

import pytest

from mixclimb.api.training import Backend
from mixclimb.steps.kinds import KINDS
from mixclimb.steps.train import CHECKPOINT, TrainingStep
from tests.support.rounds import tiny_round
from tests.unit.plan.test_backends import TASKS, arm, model


def runs_of(store, stage):
    return [work.step for work in store.done if isinstance(work.step, TrainingStep) and work.stage == stage]


@pytest.mark.parametrize("backend", get_args(Backend))
def test_a_run_carries_the_very_steps_that_the_plan_wants_next_and_keeps_its_key(store, backend):
    evaluation = TASKS | {"extra": [{"name": "more", "uri": "exam", "type": "choice"}]}
    models = dict.fromkeys(["proxy", "target"], model(backend, compute={"devices": 1}))
    store.run(tiny_round("data", evaluation=evaluation, **models), editions={"search": 2})
    for stage, each in (("search", 1), ("arms", 2)):
        carried = set()
        for run in runs_of(store, stage):
            assert run.id == run.changed(then=[]).id
            assert [order.devices for order in run.then] == [1] * each
            checkpoint = run.done(store.manifests[run.id]).files_under(CHECKPOINT)
            carried |= {order.step(KINDS).changed(checkpoint=checkpoint).id for order in run.then}
        scored = [
            work.step for work in store.done if work.step.kind in ("evaluate", "benchmark") and work.stage == stage
        ]
        assert carried == {step.id for step in scored} != set()


@pytest.mark.parametrize(
    ("backend", "compute", "carries"),
    [
        ("builtin", {}, True),
        ("builtin", {"devices": 8}, False),
        ("nanochat", {"devices": 8}, True),
        ("nanochat", {"devices": 4, "nodes": 2}, False),
    ],
)
def test_an_arm_is_scored_in_its_job_only_if_no_device_would_be_idle(store, backend, compute, carries):
    store.run(arm(backend, compute=compute))
    assert [bool(run.then) for run in runs_of(store, "arms")] == [carries]


def test_a_proxy_on_several_devices_is_scored_in_its_job(store):
    store.run(tiny_round("data", proxy={"compute": {"devices": 8}}, target=None))
    assert {len(run.then) for run in runs_of(store, "search")} == {1}
