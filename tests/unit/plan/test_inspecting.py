"""What a model's size and kind change in a plan."""

import pytest

from mixclimb.plan.memory import workloads_to_come
from tests.support.made_up import MadeUpStore
from tests.support.rounds import tiny_arm, tiny_round

CHECKPOINT = {"preset": None, "scratch": None, "checkpoint": "base"}


@pytest.mark.parametrize("scratch", [None, True])
def test_only_a_mixture_of_experts_is_keyed_on_its_balancing_loss(scratch):
    arm, runs = tiny_arm("data", base=CHECKPOINT | {"scratch": scratch}), []
    for weight in (None, 0.01):
        store = MadeUpStore()
        (work,) = (work for work in store.run(arm, until="inspect").wanted.values() if work.step.kind == "inspect")
        store.answer(work.step, balancing_weight=weight)
        runs += [work.step for work in store.run(arm, until="anneal").wanted.values()]
    assert [run.balancing_weight for run in runs] == [None, 0.01]
    assert runs[0].id == runs[1].changed(balancing_weight=None).id != runs[1].id


def test_the_size_of_a_target_is_known_before_any_step_takes_a_device_and_matters_until_it_is_trained(store):
    document = tiny_round("data", target={"base": {"preset": "mini"}, "compute": {"devices": 2}})
    ((compute, workload),) = workloads_to_come(store.run(document, until="embed")).values()
    assert (compute.devices, workload.size.layers, workload.context) == (2, 6, 256)
    assert not workloads_to_come(store.run(document))
