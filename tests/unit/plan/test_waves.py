"""The arms of a round without `seeds`, planned on made-up losses and judged by the real rule."""

from collections import Counter, defaultdict
from itertools import cycle

import numpy as np
import pytest

from mixclimb.api.load import parse_resource
from mixclimb.errors import BadInputError
from mixclimb.plan.plan import Plan
from mixclimb.plan.resource import plan_resource
from tests.support.rounds import merged, resource, tiny_round

TASKS = [{"name": "algebra", "uri": "a"}, {"name": "novels", "uri": "b", "weight": 0}]
ROUND = tiny_round(
    "data",
    evaluation={"tasks": TASKS},
    proxy={"tokens": "500K"},
    target={"tokens": "600K", "seeds": None, "baselines": None},
)
NOISE = 0.01


def edited(**changes):
    return merged(ROUND, {"spec": changes})


def run(store, document, losses, novels=None):
    """Gives each arm its loss, on the proxy and on the target. Its seeds err to either side in turn."""
    # Each arm starts at another turn, or the seeds' luck would cancel in every gain.
    lucks = vars(store).setdefault("lucks", defaultdict(lambda: cycle(np.roll([-NOISE, 0, NOISE], len(lucks)))))
    store.done = []
    while (plan := store.plan(document)).wanted.keys() - store.failures.keys():
        roles = {step: child.role.removeprefix("proxy-of-") for child in plan.children for step in child.steps}
        for step, work in plan.wanted.items():
            results = {}
            if work.step.kind == "evaluate" and (role := roles.get(step)) in losses:
                luck = next(lucks[role, work.stage])
                results = {"tasks": [{"loss": loss + luck} for loss in (losses[role], (novels or {}).get(role, 3))]}
            if work.step.kind == "census":
                # Clusters of different sizes, or natural would be uniform.
                store.answer(work.step)
                groups = store.manifests[step].results["groups"]
                results = {"groups": [each | {"tokens": (at + 1) * each["tokens"]} for at, each in enumerate(groups)]}
            store.answer(work.step, **results)
            store.done.append(work)
    return plan


def seeds_of(plan):
    return {arm.name: len(arm.runs) for arm in plan.outcome.arms}


def trained(store):
    return Counter(work.stage for work in store.done if work.step.kind == "anneal")


CLOSE = {"found": 2.0, "affinity": 2.02, "uniform": 3.0, "natural": 3.1}


def test_seeds_go_to_the_close_pair_and_distant_baselines_keep_one(store):
    plan = run(store, ROUND, CLOSE)
    assert seeds_of(plan) == {"found": 3, "uniform": 1, "natural": 1, "affinity": 3}
    assert [each.verdict for each in plan.outcome.verdicts[:2]] == ["better", "better"]
    assert [each.seeds for each in plan.outcome.verdicts] == [1, 1, 3]
    assert (trained(store)["arms"], list(plan.outcome.on_proxy)) == (8, ["found", "uniform", "natural", "affinity"])
    assert all(finished == known for finished, known in plan.progress().values())


def test_a_given_number_of_seeds_is_fixed(store):
    assert set(seeds_of(run(store, edited(target={"seeds": 2}), CLOSE)).values()) == {2}


def test_raising_max_seeds_keeps_every_run_and_buys_none_for_what_is_decided(store):
    run(store, ROUND, CLOSE | {"affinity": 2.03})
    plan = run(store, edited(target={"maxSeeds": 8}), CLOSE | {"affinity": 2.03})
    seeds = seeds_of(plan)
    assert (seeds["uniform"], seeds["natural"], trained(store)["search"]) == (1, 1, 0)
    assert trained(store)["arms"] == sum(seeds.values()) - 8


def test_strongest_is_the_proxys_best_free_baseline_and_the_only_one_on_the_target(store):
    losses = {"found": 2.0, "affinity": 4.0, "uniform": 3.5, "natural": 3.0, "strongest": 3.0}
    outcome = run(store, edited(target={"baselines": ["strongest"]}), losses).outcome
    assert [arm.name for arm in outcome.arms] == ["found", "strongest"]
    assert outcome.arms[1].notes[0] == "It is natural, which the proxy ranks best of natural, uniform, affinity."
    assert outcome.arms[1].weights == pytest.approx({"c00": 1 / 6, "c01": 2 / 6, "c02": 3 / 6})
    assert (trained(store)["arms"], outcome.verdicts[0].verdict) == (4, "better")


def test_a_baseline_that_fails_on_the_proxy_is_not_the_strongest_and_is_reported(store):
    document = edited(target={"baselines": ["strongest"]})
    plan = store.run(document, until="select")
    store.answer(next(work.step for work in plan.wanted.values() if work.step.kind == "select"))
    children = [child for child in store.plan(document).children if child.state == "running"]
    store.failures[children[-1].steps[0]] = "the loss is no number"
    plan = store.run(document)
    assert [trial.name for trial in plan.outcome.failed_trials] == ["proxy-of-affinity"]
    assert ("affinity" in plan.outcome.on_proxy, plan.record.abandoned) == (False, store.failures)


def test_no_strongest_is_named_if_every_free_baseline_fails(store):
    document = edited(target={"baselines": ["strongest"]})
    store.run(edited(target=None))
    for child in store.run(document, until="anneal").children:
        store.failures |= dict.fromkeys(child.steps, "the loss is no number")
    with pytest.raises(BadInputError, match="every free baseline failed on the proxy"):
        store.run(document)


def test_runs_that_are_all_paid_for_are_all_judged_and_nothing_is_bought(store):
    plan = run(store, edited(target={"seeds": 3}), CLOSE)
    on_proxy = [child for child in plan.children if child.role in ("proxy-of-uniform", "proxy-of-natural")]
    for child in on_proxy:
        plan_resource(own := Plan(store.manifests.get, "store"), parse_resource(_as_resource(child)), child.setup)
        store.manifests = {step: each for step, each in store.manifests.items() if own.finished.get(step) != "search"}
    plan = run(store, ROUND, CLOSE)
    assert (dict(store.ran), set(seeds_of(plan).values())) == ({"judge": 1}, {3})
    assert "uniform" not in plan.outcome.on_proxy


def _as_resource(child):
    return resource(child.kind, child.role, {"round": "tiny"} | child.spec)


def test_a_child_has_only_the_seeds_of_its_wave(store):
    plan = run(store, ROUND, CLOSE)
    child = next(child for child in plan.children if child.role == "uniform")
    plan_resource(own := Plan(store.manifests.get, "store"), parse_resource(_as_resource(child)), child.setup)
    assert (len(own.outcome.runs), child.setup.digest in {setup.digest for setup in plan.setups}) == (1, True)


@pytest.mark.parametrize(
    ("novels", "guard", "verdict"),
    [(3.0, "kept", "better"), (3.5, "not-shown", "trade-off"), (4, "broken", "trade-off")],
)
def test_a_win_is_plain_only_if_its_guard_is_shown_to_be_kept(store, novels, guard, verdict):
    document = edited(evaluation={"tasks": [TASKS[0], TASKS[1] | {"guard": 0.5}]}, target={"baselines": ["uniform"]})
    outcome = run(store, document, CLOSE, {"found": novels}).outcome
    assert [(each.baseline, each.verdict) for each in outcome.verdicts] == [("uniform", verdict), ("natural", verdict)]
    assert [(each.task, each.verdict) for each in outcome.verdicts[0].guards] == [("novels", guard)]
    search = next(work.step.search for work in store.done if work.step.kind == "select")
    assert (search.guards, search.natural) == ([None, 0.5], search.shares)
