"""Another trainer's shards are written by CPU steps, before its run and only for one that has yet to be trained."""

import pytest

from mixclimb.api.training import Compute
from mixclimb.plan.plan import Plan
from mixclimb.plan.precision import need_in_precision
from mixclimb.steps.refs import Precisions
from tests.support.released import pinned_steps
from tests.unit.plan.test_backends import arm

GANG = {"profile": "ascend", "devices": 4, "nodes": 2}


@pytest.mark.parametrize("backend", ["nanochat", "command"])
def test_a_run_is_wanted_only_with_its_shards_which_need_no_device(store, backend, monkeypatch):
    monkeypatch.setattr("mixclimb.plan.shards._FILE_TOKENS", 1024)
    document = arm(backend, compute=GANG, training={"batchTokens": 1024} if backend == "command" else {})
    before = store.run(document, until="decode").wanted.values()
    assert [(work.step.kind, work.step.ranks, work.compute) for work in before] == [("decode", 8, Compute())] * 3
    (work,) = store.run(document, until="outsource").wanted.values()
    assert sorted(work.step.shards) == [f"shard_{number:05}.parquet" for number in range(11)]
    assert work.step.id == work.step.changed(shards={}).id


@pytest.mark.parametrize("failed", [False, True])
def test_a_run_that_is_over_wants_no_shards(store, failed):
    (work,) = store.run(arm("nanochat"), until="outsource").wanted.values()
    if failed:
        store.failures[work.step.id] = "it diverged"
    else:
        store.answer(work.step)
    for step in [step for step in store.manifests if step.startswith("decode")]:
        del store.manifests[step]
    plan = store.plan(arm("nanochat"))
    assert work.step.id in (plan.wanted if failed else plan.finished)
    assert not [step for step in (*plan.wanted, *plan.finished) if step.startswith("decode")]


def test_a_base_that_nanochat_pretrained_on_uncut_documents_is_kept(store):
    old = pinned_steps()["outsource"]
    store.answer(old)
    plan, precisions = Plan(store.manifests.get, "store"), dict.fromkeys(Precisions.model_fields, "float32")
    assert need_in_precision(plan, old.changed(longest_document=128), "bases", Compute(), Precisions(**precisions))
    assert (list(plan.finished), plan.wanted) == ([old.id], {})
