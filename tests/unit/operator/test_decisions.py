import re
import threading
from datetime import UTC, datetime, timedelta

import pytest

from mixclimb.plan.board import Board
from mixclimb.plan.model_steps import Judge
from mixclimb.store.records import Attempt
from mixclimb_operator.objects import Custom, Job, Key, child_name
from mixclimb_operator.reconcile import Candidate, Observed, decide, next_in_line
from mixclimb_operator.retries import next_start
from mixclimb_operator.settings import Settings
from mixclimb_operator.work_queue import WorkQueue

NOW = datetime(2030, 1, 1, tzinfo=UTC)
SETTINGS = Settings.model_construct(max_jobs=3, max_failures=3, retry_seconds=10)
ROUND = Custom({"kind": "MixtureRound", "metadata": {"name": "r", "namespace": "n", "uid": "u", "generation": 1}})


def attempt(result, request=ROUND.request):
    return Attempt(step="s", id="a", request=request, started=NOW, finished=NOW, result=result, message="why")


def job(step, stage, number=1):
    marks = {"labels": {"mixclimb.dev/step": step}, "annotations": {"mixclimb.dev/stage": stage}}
    return Job({"metadata": {"name": f"{step}-{number}"} | marks})


def wanting(*stages):
    plan = Board(lambda step: None, "")
    for number, stage in enumerate(stages):
        plan.need(Judge(losses=[], baselines=[str(number)]), stage)
    return plan


def decision_for(plan, live=(), attempts=()):
    candidates = [Candidate(work, [], list(attempts)) for work in next_in_line(plan, live, SETTINGS)]
    return decide(Observed(ROUND, plan, list(live), [], candidates, NOW), SETTINGS)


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


def test_after_a_failure_nothing_starts_and_nothing_is_stopped():
    plan = wanting("read", "read")
    decision = decision_for(plan, [job(next(iter(plan.wanted)), "read")], [attempt("bad-input")])
    assert (decision.problem.message, decision.start, decision.leave) == ("why", [], [])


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
