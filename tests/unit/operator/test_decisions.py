import re
import threading
import time
from datetime import UTC, datetime, timedelta

import pytest

from mixclimb.driver.budget import Allowance, Load
from mixclimb.plan.plan import Plan
from mixclimb.store.records import Attempt, Charge
from mixclimb_operator import work_queue
from mixclimb_operator.cache import Cache
from mixclimb_operator.children import child_changes
from mixclimb_operator.objects import Custom, Job, Key, Object, child_name
from mixclimb_operator.pods import result_of
from mixclimb_operator.reconcile import Candidate, Observed, decide, next_in_line
from mixclimb_operator.retries import next_start
from mixclimb_operator.settings import Settings
from mixclimb_operator.work_queue import WorkQueue
from tests.support.made_up import small_step

NOW = datetime(2030, 1, 1, tzinfo=UTC)
SETTINGS = Settings.model_construct(
    max_jobs=3, max_failures=3, max_infrastructure_failures=5, retry_seconds=10, avoid_node_seconds=3600
)
ROUND = Custom({"kind": "MixtureRound", "metadata": {"name": "r", "namespace": "n", "uid": "u", "generation": 1}})


def attempt(result, request=ROUND.request):
    return Attempt(step="s", id="a", request=request, started=NOW, finished=NOW, result=result, message="why")


def job(step, stage, number=1):
    marks = {"labels": {"mixclimb.dev/step": step}, "annotations": {"mixclimb.dev/stage": stage}}
    return Job({"metadata": {"name": f"{step}-{number}"} | marks})


def wanting(*stages):
    plan = Plan(lambda step: None, "")
    for number, stage in enumerate(stages):
        plan.need(small_step(str(number)), stage)
    return plan


def decision_for(plan, live=(), attempts=()):
    candidates = [Candidate(work, [], list(attempts)) for work in next_in_line(plan, live, SETTINGS)]
    return decide(Observed(ROUND, ROUND, plan, list(live), [], candidates, None, NOW), SETTINGS)


def test_children_have_valid_and_distinct_names():
    rounds = ["a" * 63, "a" * 62 + "b", "1524-test", "prod.5", "a" * 46 + ".b" * 8, "a", "a-found"]
    names = [child_name(name, role) for name in rounds for role in ("proxy-000", "found", "found-2", "2", "b" * 24)]
    assert len(set(names)) == len(names)
    label = "[a-z0-9]([-a-z0-9]*[a-z0-9])?"
    assert all(len(name) <= 63 and re.fullmatch(rf"{label}(\.{label})*", name) for name in names)


@pytest.mark.parametrize(
    ("results", "seconds"), [(["failed"], 10), (["failed", "failed"], 20), (["interrupted"] * 50, 320)]
)
def test_the_wait_doubles_up_to_a_limit(results, seconds):
    assert next_start(list(map(attempt, results)), ROUND.request, SETTINGS) == NOW + timedelta(seconds=seconds)


def test_the_failures_of_an_earlier_request_do_not_count_but_keep_their_numbers():
    assert [number for _, number in decision_for(wanting("read"), attempts=[attempt("bad-input", "old")]).start] == [2]


def test_no_more_jobs_run_than_the_limit():
    plan = wanting(*["read"] * 9)
    steps = list(plan.wanted)
    assert [work.step.id for work, _ in decision_for(plan, [job(steps[7], "read")]).start] == steps[:2]


def test_after_a_failure_nothing_starts_and_only_what_has_begun_goes_on():
    plan = wanting("read", "read", "read")
    running, pending = (job(step, "read") for step in list(plan.wanted)[:2])
    running.body["status"] = {"ready": 1}
    decision = decision_for(plan, [running, pending], [attempt("bad-input")])
    assert (decision.problem.message, decision.start, decision.leave) == ("why", [], [pending])


@pytest.mark.parametrize(("stage", "stopped"), [("resolve", False), ("decks", False), ("bases", True)])
def test_training_is_spared_while_an_edit_may_still_want_it(stage, stopped):
    assert bool(decision_for(wanting(stage), [job("pretrain-1", "bases")]).leave) == stopped


def test_the_queue_merges_events_and_never_hands_out_one_key_twice_at_once():
    queue, first, second, taken = WorkQueue(), Key("k", "n", "a"), Key("k", "n", "b"), []

    def take():
        with queue.take() as key:
            taken.append(key)

    queue.add(first, delay=3600)
    queue.add(first)
    with queue.take() as held:
        for key in (first, first, second):
            queue.add(key)
        take()
        waiting = threading.Thread(target=take)
        waiting.start()
        waiting.join(0.1)
        assert (held, taken) == (first, [second])
    waiting.join()
    assert taken == [second, first]


def test_a_routine_look_waits_for_the_urgent_ones():
    queue, keys, taken = WorkQueue(), [Key("k", "n", name) for name in "abc"], []
    for key in keys:
        queue.add(key, routine=True)
    queue.add(keys[2])
    for _ in keys:
        with queue.take() as key:
            taken.append(key.name)
    assert taken == ["c", "a", "b"]


def test_work_that_is_in_no_hurry_waits_for_the_look_in_hand(monkeypatch):
    monkeypatch.setattr(work_queue, "_BUSY_SECONDS", 3600)
    queue, went_on = WorkQueue(), []

    def look():
        with queue.take():
            went_on.append("routine look")

    def listing():
        queue.wait_for_urgent(until=time.monotonic() + 3600)
        went_on.append("listing")

    queue.add(Key("k", "n", "a"))
    queue.add(Key("k", "n", "b"), routine=True)
    with queue.take():
        for thread in (threads := [threading.Thread(target=each, daemon=True) for each in (look, listing)]):
            thread.start()
            thread.join(0.1)
        queue.wait_for_urgent(until=time.monotonic())
        assert not went_on
    for thread in threads:
        thread.join(30)
    assert sorted(went_on) == ["listing", "routine look"]


def test_a_look_that_hangs_holds_up_no_other(monkeypatch):
    monkeypatch.setattr(work_queue, "_BUSY_SECONDS", 0.05)
    queue = WorkQueue()
    queue.add(Key("k", "n", "a"))
    queue.add(Key("k", "n", "b"), routine=True)
    with queue.take(), queue.take() as second:
        assert second.name == "b"


def body(kind, version, uid="u"):
    metadata = {"name": "a", "namespace": "n", "uid": uid, "resourceVersion": str(version), "generation": version}
    marks = {"labels": {"mixclimb.dev/step": "s"}, "annotations": {"mixclimb.dev/account": "MixtureRound/r"}}
    return {"apiVersion": "v", "kind": kind, "metadata": metadata | marks, "spec": {}}


def test_the_cache_never_goes_back():
    cache, key = Cache(lambda before, after: None), Key("TargetArm", "n", "a")
    for version in (5, 4):
        cache.put(body("TargetArm", version))
    cache.drop_unlisted("TargetArm", "", set(), 4)
    assert cache.get(key, Custom).version == 5
    cache.drop_unlisted("TargetArm", "", set(), 5)
    cache.put(body("TargetArm", 6))
    assert cache.get(key, Custom) is None
    cache.put(body("TargetArm", 7, uid="another"))
    cache.drop(Custom(body("TargetArm", 6)))
    assert cache.get(key, Custom).uid == "another"


def test_a_job_that_vanishes_stays_until_it_is_in_the_ledger():
    (cache := Cache(lambda before, after: None)).put(body("Job", 1))
    cache.drop_unlisted("Job", "n", set(), 2)
    (vanished,) = cache.jobs_for("n", "s")
    assert not vanished.live
    cache.forget(vanished)
    assert not cache.jobs_for("n", "s")


def charge(step, result, hours, stage="search", tokens=100):
    return Charge(f"anneal-{step}", step + result, result, stage, tokens, 8, hours * 3600)


@pytest.mark.parametrize(
    ("hours", "charges", "answers"),
    [
        (20, [], ["start", "start", "wait"]),
        (1, [], ["start", "wait", "wait"]),
        (50, [charge("a", "succeeded", 2)], ["start", "start", "wait"]),
        (50, [charge("a", "interrupted", 1), charge("a", "succeeded", 1)], ["start", "start", "wait"]),
        (50, [charge("a", "succeeded", 2), charge("b", "failed", 3)], ["exhausted"] * 3),
        (50, [charge("a", "succeeded", 1, "bases", 10)], ["exhausted"] * 3),
    ],
)
def test_a_budget_admits_what_will_fit(hours, charges, answers):
    allowance = Allowance(hours, charges, [])
    assert [allowance.admit(Load(f"anneal-{at}", "search", 100, 8)) for at in range(3)] == answers
    assert allowance.admit(Load("propose-x", "search", 0, 0)) == "start"


def test_a_run_that_resumes_is_priced_at_what_it_has_left():
    charges = [charge("a", "succeeded", 10), charge("b", "interrupted", 9)]
    assert [Allowance(170, charges, []).admit(Load(f"anneal-{step}", "search", 100, 8)) for step in "bc"] == [
        "start",
        "exhausted",
    ]


@pytest.mark.parametrize(("stage", "deleted"), [("decks", ""), ("search", "P"), ("arms", "PTT"), ("export", "PT")])
def test_a_child_is_spared_until_the_plan_has_come_to_its_stage(stage, deleted):
    children = [Custom(body(kind, 1)) for kind in ("ProxyExperiment", "TargetArm", "TranslationShard")]
    assert "".join(child.key.kind[0] for child in child_changes(ROUND, wanting(stage), children).delete) == deleted


def test_a_step_that_fills_its_node_is_not_retried_for_ever():
    failed = Job({"metadata": {}, "status": {"conditions": [{"type": "Failed", "status": "True"}]}})
    status = {
        "reason": "Evicted",
        "message": "low on memory",
        "conditions": [{"type": "DisruptionTarget", "status": "True"}],
    }
    assert result_of(failed, [Object({"status": status})], published=False) == (
        "infrastructure",
        "Evicted: low on memory",
    )
