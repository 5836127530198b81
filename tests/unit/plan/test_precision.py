"""A result that was not keyed on its precision or its trainer's code is reused only if both are as they were."""

from datetime import UTC, datetime

import pytest

from mixclimb.api.training import Compute
from mixclimb.plan.plan import Plan
from mixclimb.plan.precision import need_in_precision
from mixclimb.steps.refs import Precisions, TrainerCode
from mixclimb.store.records import Manifest
from tests.support.released import pinned_steps

STARTED = datetime(2026, 1, 1, tzinfo=UTC)
RESULTS = {"evaluate": {"tasks": []}}


def is_reused(step, old, device, training, scoring="float32", on_cpus="float32", failed=False):
    results = RESULTS.get(step.kind, {"tokens": 1, "streams": None, "curve": []})
    manifest = Manifest(
        step=old.id, attempt="a", files={}, results=results, started=STARTED, seconds=1, device=device, engine="0.1.0"
    )
    plan = Plan({old.id: manifest}.get, "store", {old.id: "it diverged"} if failed else {})
    precisions = Precisions(training=training, scoring=scoring, on_cpus=on_cpus)
    return need_in_precision(plan, step, "search", Compute(), precisions) is not None


@pytest.mark.parametrize(
    ("name", "device", "precisions", "reused"),
    [
        ("anneal", "8 x npu (aarch64)", ("bfloat16",), True),
        ("anneal", "8 x npu (aarch64)", ("float32",), False),
        ("anneal", "cpu (x86_64)", ("float32",), True),
        ("anneal", "cpu (x86_64)", ("bfloat16",), False),
        ("anneal", "2 x cpu (x86_64)", ("bfloat16", "float32", "bfloat16"), True),
        ("anneal", "cpu (x86_64)", ("float32", "float32", "bfloat16"), False),
        ("evaluate", "cpu (x86_64)", ("bfloat16", "float32", "bfloat16"), True),
        ("evaluate", "cpu (x86_64)", ("bfloat16", "bfloat16"), False),
        ("evaluate", "Ascend910B3 (aarch64)", ("bfloat16", "bfloat16"), True),
    ],
)
def test_by_the_device_in_its_manifest(name, device, precisions, reused):
    step = pinned_steps()[name]
    assert is_reused(step, step, device, *precisions) == reused


def test_a_failure_on_record_lets_no_result_of_another_precision_in():
    step = pinned_steps()["anneal"]
    assert not is_reused(step, step, "8 x npu (aarch64)", "float32", failed=True)


@pytest.mark.parametrize(("seconds_later", "reused"), [(-60, True), (60, False)])
def test_by_the_age_of_the_code(seconds_later, reused):
    old = pinned_steps()["outsource to a command"]
    code = TrainerCode(digest="d", files=[], changed=STARTED.timestamp() + seconds_later)
    step = old.changed(backend=old.backend.model_copy(update={"code": code}))
    assert is_reused(step, old, "cpu (x86_64)", "float32") == reused
