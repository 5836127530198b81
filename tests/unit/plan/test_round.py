"""A whole round, planned on made-up manifests."""

import random
from collections import Counter

import pytest

from mixclimb.api.load import parse_resource
from mixclimb.errors import BadInputError
from mixclimb.plan.plan import Plan
from mixclimb.plan.resource import plan_resource
from mixclimb.steps.deliver import ExportFolder
from tests.support.made_up import GROUP_TOKENS, MadeUpStore, listed
from tests.support.refused import JUDGED, SERVED
from tests.support.rounds import merged, resource, tiny_round

TRANSLATION = {"languages": {"source": "en", "target": "de"}, "translator": SERVED, "shards": 2, "filter": JUDGED}
# The proxies are long enough that no two mixtures round to the same rows, which would share a run.
ROUND = tiny_round("data", proxy={"tokens": "500K"}, export={"tokens": "100K", "uri": "mix"}, translation=TRANSLATION)
# uniform runs on the proxy too. The made-up pick is one of the proxy runs already.
PROXIES, ARM_RUNS = 4, 4
TASK = {"name": "algebra", "uri": "data/tasks/algebra.jsonl"}


def edited(**changes):
    return merged(ROUND, {"spec": changes})


def wanted(plan, kind):
    return [work.step for work in plan.wanted.values() if work.step.kind == kind]


@pytest.fixture(scope="module")
def first_run():
    store = MadeUpStore()
    return store, store.run(ROUND)


@pytest.fixture
def finished(first_run):
    """A store in which the round has finished."""
    return MadeUpStore(dict(first_run[0].manifests))


def test_a_round_goes_through_its_stages_in_order(first_run):
    store, plan = first_run
    stages = [work.stage for work in store.done if work.stage != "report"]
    assert list(dict.fromkeys(stages)) == [
        *("read", "cluster", "decks", "bases", "search"),
        *("export", "translate", "arms", "filter"),
    ]
    assert all(finished == known for finished, known in plan.progress().values())


@pytest.mark.parametrize(
    "chain",
    [
        "scan match screen embed fit assign merge census affinity pretrain evaluate propose anneal select judge",
        "select export deliver",
        "export calibrate translate shortlist grade imitate score sieve assemble",
    ],
)
def test_each_kind_of_step_waits_for_the_one_before(first_run, chain):
    kinds = chain.split()
    assert [kind for kind in first_run[0].ran if kind in kinds] == kinds


def test_a_round_does_each_piece_of_work_once(first_run):
    store, plan = first_run
    assert len({work.step.id for work in store.done}) == len(store.done)
    # The proxy and the target have one base, which is scored on the search's examples and on the verdicts'.
    assert (store.ran["pretrain"], store.ran["anneal"]) == (1, PROXIES + 1 + ARM_RUNS)
    assert (store.ran["evaluate"], store.ran["embed"], store.ran["translate"]) == (3 + PROXIES + ARM_RUNS, 2, 2)
    assert Counter(child.kind for child in plan.children) == {
        "ProxyExperiment": 6,
        "TargetArm": 2,
        "TranslationShard": 2,
    }


def test_the_outcome_holds_what_the_steps_found(first_run):
    outcome = first_run[1].outcome
    assert [trial.iteration for trial in outcome.trials] == [1, 1, 1, 2]
    assert outcome.selection.weights == min(outcome.trials, key=lambda trial: trial.loss).weights
    found, uniform = outcome.arms
    assert (found.name, found.weights, uniform.name) == ("found", outcome.selection.weights, "uniform")
    assert outcome.verdicts[0].tasks == {"algebra": pytest.approx(uniform.loss - found.loss)}
    assert (outcome.export, outcome.translation.output) == ("mix", "translated/min-0.50")


def test_proxies_share_one_seed_that_no_arm_has(first_run):
    seeds = {
        stage: {work.step.seed for work in first_run[0].done if (work.stage, work.step.kind) == (stage, "anneal")}
        for stage in ("search", "arms")
    }
    assert (len(seeds["search"]), len(seeds["arms"] - seeds["search"])) == (1, 2)


def test_the_same_manifests_give_the_same_plan(first_run, finished):
    store, plan = first_run
    again = finished.run(ROUND)
    assert (finished.done, again.outcome, again.finished) == ([], plan.outcome, plan.finished)
    (other := MadeUpStore()).run(ROUND)
    assert other.done == store.done


def test_neither_the_order_in_which_steps_finish_nor_the_memo_changes_the_round(first_run, store):
    draw, memo = random.Random(0), {}
    while (plan := store.plan(ROUND, memo=memo)).wanted:
        assert plan.wanted == store.plan(ROUND).wanted
        for work in draw.sample(list(plan.wanted.values()), min(2, len(plan.wanted))):
            store.answer(work.step)
    assert (store.manifests, plan.outcome) == (first_run[0].manifests, first_run[1].outcome)


def test_a_child_that_plans_itself_wants_the_steps_that_its_round_gave_it(store):
    child = store.run(ROUND, until="anneal").children[0]
    document = resource(child.kind, child.role, {"round": "tiny"} | child.spec)
    plan_resource(own := Plan(store.manifests.get, "store"), parse_resource(document), child.setup)
    assert tuple(own.wanted) == child.steps != ()


FILTERED = {"sieve": 1, "assemble": 2}
TRANSLATED = {"calibrate": 1, "translate": 2, "shortlist": 2, "grade": 1, "imitate": 1, "score": 2, **FILTERED}
EDITS = {
    "parallelism": ({"search": {"parallelism": 1}}, {}),
    "micro-batches": ({"proxy": {"training": {"microBatchTokens": 256}}}, {}),
    "another seed for the arms": ({"target": {"seeds": 3}}, {"decks": 2, "anneal": 2, "evaluate": 2, "judge": 1}),
    "another baseline": (
        {"target": {"baselines": ["uniform", "affinity"]}},
        {"anneal": 3, "evaluate": 3, "judge": 1},
    ),
    "a longer target": ({"target": {"tokens": 16384}}, {"anneal": 4, "evaluate": 4, "judge": 1}),
    "an extra task": (
        {"evaluation": {"extra": [{"name": "more", "uri": "more"}]}},
        {"split": 1, "screen": 3, "evaluate": 1 + ARM_RUNS},
    ),
    "another folder": ({"export": {"uri": "elsewhere"}}, {"deliver": 1}),
    "a larger export": ({"export": {"tokens": "200K"}}, {"export": 1, "deliver": 1, "scan": 1, **TRANSLATED}),
    "another language": ({"translation": {"languages": {"target": "fr"}}}, TRANSLATED),
    "another server": ({"translation": {"translator": {"endpoint": "http://other/v1"}}}, {}),
    "another threshold": ({"translation": {"filter": {"splits": [{"threshold": 0.7}]}}}, FILTERED),
}


def test_a_large_sieve_is_spread_over_steps_and_another_budget_keeps_its_first_pass(finished, monkeypatch):
    monkeypatch.setattr("mixclimb.plan.sieve.BATCH_DOCUMENTS", 1)
    assert finished.run(ROUND).outcome
    assert list(finished.ran.items())[:4] == [("histogram", 2), ("narrow", 1), ("sift", 2), ("settle", 1)]
    finished.run(edited(translation={"filter": {"splits": [{"threshold": 0.5, "tokens": 10}]}}))
    assert (finished.ran["histogram"], finished.ran["narrow"]) == (0, 1)


@pytest.mark.parametrize(("changes", "again"), EDITS.values(), ids=EDITS)
def test_an_edit_wants_only_the_steps_that_it_changes(finished, changes, again):
    assert finished.run(edited(**changes)).outcome
    # New verdicts are written into the export's card.
    assert dict(finished.ran) == again | ({"deliver": 1} if "judge" in again else {})


@pytest.mark.parametrize(
    ("changes", "kept", "proxies"),
    [
        ({"search": {"iterations": [3, 1, 2]}}, "scan embed merge pretrain", 2),
        ({"proxy": {"tokens": "600K"}}, "scan embed merge pretrain", PROXIES),
        ({"clustering": {"fineClusters": 24}}, "scan embed tokenizer pretrain", PROXIES),
        ({"tokenizer": {"vocabulary": 500}}, "scan embed merge", PROXIES),
        ({"evaluation": {"tasks": [TASK, {"name": "more", "uri": "more"}]}}, "scan embed merge pretrain", PROXIES),
    ],
)
def test_an_edit_before_the_selection_keeps_the_work_before_it(finished, changes, kept, proxies):
    finished.run(edited(**changes), until="select")
    assert not set(kept.split()) & set(finished.ran)
    assert finished.ran["anneal"] == proxies


def test_another_name_trains_nothing(finished):
    finished.run(merged(ROUND, {"metadata": {"name": "other"}}))
    assert dict(finished.ran) == {"deliver": 1}


def test_files_that_were_only_touched_are_read_and_nothing_more(finished):
    finished.run(ROUND, pool=listed("data/pool", 2, etag="2"))
    assert dict(finished.ran) == {"scan": 2}


def test_of_a_pool_that_has_grown_only_the_new_file_is_read_and_embedded(finished):
    finished.run(ROUND, until="fit", pool=listed("data/pool", 3))
    assert (finished.ran["scan"], finished.ran["screen"], finished.ran["embed"]) == (1, 1, 1)


@pytest.mark.parametrize("stage", ["read", "cluster", "decks", "bases", "search", "arms"])
def test_a_stage_that_is_done_again_with_the_same_results_changes_no_other(first_run, finished, stage):
    finished.run(ROUND, editions={stage: 1})
    first = Counter(work.step.kind for work in first_run[0].done if work.stage == stage)
    assert ({work.stage for work in finished.done}, finished.ran) == ({stage}, first)


@pytest.mark.parametrize(
    ("changes", "message", "never"),
    [
        ({"clustering": {"fineClusters": 5000}}, "the pool has only 2,000 documents", "embed"),
        ({"proxy": {"tokens": "1B"}}, "spec.proxy.tokens needs 750,000,000 tokens of the pool", "embed"),
        ({"target": {"base": {"pretrainTokens": "1B"}}}, "spec.target.base.pretrainTokens needs", "embed"),
        ({"clustering": {"maxShare": 0.2}}, "spec.clustering.maxShare: c00 holds 33.3%", "pretrain"),
        ({"target": {"base": {"pretrainTokens": "2M"}}}, "the data to pretrain on has only 1,000,000", "pretrain"),
        ({"proxy": {"tokens": "5M"}}, "spec.proxy.tokens", "pretrain"),
        ({"target": {"tokens": "5M"}}, "spec.target.tokens", "pretrain"),
        ({"general": {"share": 0.9}, "target": {"tokens": "2M"}}, "spec.general.share asks for", "pretrain"),
        ({"export": {"tokens": 5 * GROUP_TOKENS}}, "spec.export.tokens needs 3,750,000 tokens", "pretrain"),
        ({"export": {"format": "nanochat", "ranks": 64}}, "64 ranks need 128 validation documents", "pretrain"),
        ({"proxy": {"base": {"expectedLoss": 9}}}, "spec.proxy.base.expectedLoss is 9", "anneal"),
    ],
)
def test_what_cannot_work_is_refused_before_the_costly_step(store, changes, message, never):
    with pytest.raises(BadInputError, match=message):
        store.run(edited(**changes))
    assert not {never, "anneal"} & set(store.ran)


def test_nothing_trains_for_a_folder_that_holds_another_rounds_export(store):
    with pytest.raises(BadInputError, match="mix holds the export of the round other"):
        store.run(ROUND, destination=ExportFolder(uri="mix", round="other", holds="export-1"))
    assert "pretrain" not in store.ran


def test_an_iteration_starts_only_when_the_one_before_has_every_result(store):
    plan = store.run(ROUND, until="anneal")
    *others, last = wanted(plan, "anneal")
    for step in others:
        store.answer(step)
    for step in wanted(store.plan(ROUND), "evaluate"):
        store.answer(step)
    assert list(store.plan(ROUND).wanted) == [last.id]


def test_proxies_beyond_the_parallelism_are_held(store):
    plan = store.run(edited(search={"parallelism": 2}), until="anneal")
    assert [child.state for child in plan.children] == ["running", "running", "held"]
    assert len(wanted(plan, "anneal")) == 2


def run_with_failed_proxies(store, count, allowed):
    document = edited(search={"maxFailures": allowed})
    for step in wanted(store.run(document, until="anneal"), "anneal")[:count]:
        store.failures[step.id] = "the loss is no number"
    return store.run(document)


def test_the_search_goes_on_without_a_failed_proxy_and_is_told_of_it(store):
    plan = run_with_failed_proxies(store, 1, allowed=1)
    (failed,) = plan.outcome.failed_trials
    assert (failed.name, failed.reason, len(plan.outcome.trials)) == ("proxy-000", "the loss is no number", 3)
    assert (plan.children[0].state, plan.record.abandoned) == ("abandoned", store.failures)
    (proposal,) = (work.step for work in store.done if work.step.kind == "propose")
    assert (len(proposal.search.runs), proposal.search.failed) == (2, [list(failed.weights.values())])


@pytest.mark.parametrize(
    ("count", "allowed", "limit"), [(2, 1, "spec.search.maxFailures is 1"), (3, 3, "no other ran")]
)
def test_too_many_failed_proxies_stop_the_round(store, count, allowed, limit):
    plan = run_with_failed_proxies(store, count, allowed)
    assert plan.problem.startswith(f"{count} proxy runs failed, and {limit}. proxy-000: the loss is no number")
    assert (plan.outcome, store.ran["propose"], store.ran["select"]) == (None, 0, 0)


def test_a_failed_arm_holds_up_the_verdict_and_not_the_export(first_run, store):
    failed = next(work.step.id for work in first_run[0].done if (work.stage, work.step.kind) == ("arms", "anneal"))
    store.failures[failed] = "the loss is no number"
    plan = store.run(ROUND)
    assert (list(plan.wanted), plan.outcome, plan.findings.verdicts, plan.findings.export) == (
        [failed],
        None,
        [],
        "mix",
    )


@pytest.mark.parametrize(
    ("sections", "last"),
    [("general evaluation proxy search target export translation", "census"), ("target export translation", "select")],
)
def test_a_round_runs_as_far_as_its_sections_reach(store, sections, last):
    assert store.run(edited(**dict.fromkeys(sections.split()))).outcome
    assert store.done[-1].step.kind == last
