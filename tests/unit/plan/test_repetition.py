"""Runs repeat a group as often as the run that the mixture is for."""

import pytest

from mixclimb.errors import BadInputError
from mixclimb.plan.warm_start import WarmStart
from tests.support.made_up import GROUP_TOKENS, MadeUpStore
from tests.support.rounds import merged, tiny_round

ROUND = tiny_round("data", general=None, proxy={"tokens": "200K"}, search={"maxEpochs": 20}, target={"tokens": "400K"})


def run(store, **changes):
    """Runs all but the export, whose size is all that matters here. Returns the last plan and the runs."""
    document, done = merged(ROUND, {"spec": changes}), []
    while wanted := [work for work in store.plan(document).wanted.values() if work.stage != "export"]:
        for work in wanted:
            store.answer(work.step)
        done += wanted
    return store.plan(document), [work for work in done if work.step.kind == "anneal"]


@pytest.mark.parametrize(
    "changes",
    [{"export": {"tokens": "12M"}}, {"search": {"supplyTokens": "12M"}}, {"search": {"repeatTokens": "12M"}}],
    ids=str,
)
def test_proxies_and_arms_make_the_passes_of_the_largest_run(store, changes):
    plan, runs = run(store, **changes)
    assert {work.stage for work in runs} == {"search", "arms"}
    for step in (work.step for work in runs):
        for draw in step.draws:
            passes = draw.rows / step.schedule.rows * 12_000_000 / GROUP_TOKENS
            assert draw.rows * step.schedule.context / draw.distinct_tokens == pytest.approx(passes, rel=0.02)
    uniform = plan.findings.arms[1]
    assert list(uniform.passes.values()) == pytest.approx([4] * 3, rel=0.02)
    drawn = uniform.runs[0].account["c00"]
    assert drawn.wanted / drawn.selected == pytest.approx(4, rel=0.02)
    assert plan.record.search.passes == pytest.approx([12] * 3, rel=0.01)


def test_proxies_repeat_as_the_target_does_and_the_target_reads_whole_clusters(store):
    plan, runs = run(store, target={"tokens": "6M"})
    cut = {work.stage for work in runs if any(draw.distinct_tokens for draw in work.step.draws)}
    assert (cut, list(plan.findings.arms[1].passes.values())) == ({"search"}, pytest.approx([2] * 3, rel=0.01))


def test_no_run_passes_more_often_than_max_epochs(store):
    plan, _ = run(store, search={"maxEpochs": 2, "repeatTokens": "30M"})
    assert list(plan.findings.arms[1].passes.values()) == pytest.approx([2] * 3, rel=0.01)


@pytest.mark.parametrize(
    "changes",
    [
        {"export": {"tokens": "900K"}},
        {"export": {"tokens": "12M"}, "search": {"repeatTokens": 1}},
        {"export": {"tokens": "12M", "maxEpochs": 20}, "search": {"maxEpochs": 1}},
    ],
    ids=str,
)
def test_nothing_is_trained_again_for_a_run_that_does_not_repeat_or_is_not_to_be_matched(store, changes):
    run(store)
    assert run(store, **changes)[1] == []


def test_runs_that_did_not_repeat_are_no_warm_start_for_those_that_do(store):
    never = {"search": {"repeatTokens": 1}}
    plain, repeating = (run(MadeUpStore(), **each)[0].record.history for each in (never, {"export": {"tokens": "12M"}}))
    with pytest.raises(BadInputError, match=r"proxy.tokens was \d+ tokens, and is now \d+ tokens repeated as in"):
        WarmStart(repeating, {}).with_runs_of([plain])
