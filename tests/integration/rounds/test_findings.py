"""What a round finds, and what it refuses to claim or to spend."""

import csv
from pathlib import Path

import numpy as np
import pytest

from mixclimb.errors import BadInputError, RunError
from tests.support.rounds import clustering_round, resource, tiny_round, write_jsonl


def weights_of(trials):
    return np.array([list(trial.weights.values()) for trial in trials])


def test_the_clusters_hold_the_whole_pool_and_tell_its_sources_apart(outcome, corpus):
    lines = sum(len(path.read_text().splitlines()) for path in (corpus / "pool").iterdir())
    assert sum(cluster.documents for cluster in outcome.clusters) == lines
    assert {next(iter(cluster.domains)) for cluster in outcome.clusters} == {"algebra", "cpp-code", "cloud-services"}


def test_the_search_starts_from_affinity_and_finds_the_tasks_cluster(outcome):
    (home,) = (cluster.name for cluster in outcome.clusters if next(iter(cluster.domains)) == "algebra")
    assert outcome.trials[0].weights[home] > 0.6
    assert outcome.selection.weights[home] > 0.5
    assert outcome.verdicts[0].gain == pytest.approx(outcome.arms[1].loss - outcome.arms[0].loss)
    assert outcome.verdicts[0].gain > 0


def test_every_token_of_a_run_is_accounted_for(outcome):
    for run in (run for arm in outcome.arms for run in arm.runs):
        assert (run.tokens, run.general_tokens) == (12288, 3072)
        assert sum(drawn.trained for drawn in run.account.values()) == 12288 - 3072
        assert all(
            abs(drawn.trained - drawn.wanted) <= 128 and drawn.selected == drawn.trained
            for drawn in run.account.values()
        )


def test_verdicts_use_fresh_seeds_and_unseen_examples(inline, corpus):
    children = {child.kind: child.setup for child in inline.plan(tiny_round(corpus)).children}
    setups = children["ProxyExperiment"], children["TargetArm"]
    assert not set(setups[0].feed.seeds) & set(setups[1].feed.seeds)
    seen, unseen = (
        set(inline.store.files.read(inline.store.uri(each.tasks[0].examples.path)).splitlines()) for each in setups
    )
    assert seen
    assert unseen
    assert not seen & unseen


def test_one_seed_shows_nothing(inline, corpus):
    (verdict,) = inline.run(tiny_round(corpus, target={"seeds": 1})).verdicts
    assert (verdict.verdict, verdict.interval) == ("not-shown", None)
    assert verdict.seeds_needed >= 2


def test_finalists_meet_every_kind_of_baseline(inline, corpus):
    domains = {"code": {"cpp-code": 0.75, "algebra": 0.25}}
    target = {"topK": 2, "seeds": 1, "baselines": ["natural", "affinity"], "domainMixtures": domains}
    found = inline.run(tiny_round(corpus, target=target))
    assert [arm.name for arm in found.arms] == ["found", "found-2", "natural", "affinity", "code"]
    assert len(found.verdicts) == 6
    assert found.arms[1].weights in [trial.weights for trial in found.trials]
    assert {name: drawn.trained for name, drawn in found.arms[4].runs[0].account.items()} == {
        "cpp-code": 6912,
        "algebra": 2304,
    }


@pytest.mark.parametrize("strategy", ["bayes", "climb", "climbmix", "regmix", "random"])
def test_every_proposal_keeps_to_the_limits(inline, corpus, strategy):
    search = {"strategy": strategy, "iterations": [3, 1], "floor": 0.1, "bounds": {"c01": {"ceiling": 0.2}}}
    found = inline.run(tiny_round(corpus, search=search, proxy={"tokens": 2048}, target=None))
    weights = np.vstack([weights_of(found.trials), list(found.selection.weights.values())])
    assert weights.min() >= 0.1 - 1e-9
    assert weights[:, 1].max() <= 0.2 + 1e-9
    assert weights.sum(axis=1) == pytest.approx(np.ones(5))


def test_the_selection_can_be_trained_at_the_targets_budget(inline, corpus, outcome):
    supply = {cluster.name: cluster.tokens for cluster in outcome.clusters}
    tokens = int(1.5 * max(supply.values()) / 0.75)
    found = inline.run(tiny_round(corpus, target={"tokens": tokens, "seeds": 1, "baselines": []}))
    assert found.trials == outcome.trials
    assert all(drawn.trained <= supply[name] for name, drawn in found.arms[0].runs[0].account.items())
    assert "ruled out" in found.selection.reason


@pytest.mark.parametrize(
    ("search", "field"),
    [
        ({"supplyTokens": "100K"}, "search.supplyTokens"),
        ({"ceiling": 0.4}, "search.ceiling"),
        ({"bounds": {name: {"ceiling": 0.4} for name in ("c00", "c01", "c02")}}, "search.bounds.c0"),
    ],
)
def test_a_limit_that_held_the_search_back_from_a_baseline_is_named(inline, corpus, search, field):
    target = {"seeds": 1, "baselines": ["affinity"]}
    found = inline.run(tiny_round(corpus, search=search | {"iterations": [1]}, target=target))
    name, weight = max(found.arms[1].weights.items(), key=lambda each: each[1])
    assert f"It takes as much as {field}" in found.selection.reason
    opening = Path(found.report).with_name("report.md").read_text().split("\n## ")[1]
    assert f"affinity: It takes {weight:.0%} of {name}, where {field}" in opening
    assert f"held the search to {found.selection.weights[name]:.0%}" in opening


def test_a_baseline_that_is_the_chosen_mixture_says_so(inline, corpus):
    found = inline.run(tiny_round(corpus, search={"iterations": [1]}, target={"seeds": 1, "baselines": ["affinity"]}))
    assert found.arms[0].runs[0].checkpoint == found.arms[1].runs[0].checkpoint
    assert [arm.notes for arm in found.arms] == [[], ["It comes to the same data as found, and shares its runs."]]


def test_repetition_is_allowed_only_when_asked_for_and_is_stated(inline, corpus, outcome):
    tokens = int(1.1 * sum(cluster.tokens for cluster in outcome.clusters))
    changes = {"general": {"share": 0.0}, "target": {"tokens": tokens, "seeds": 1, "baselines": []}}
    with pytest.raises(BadInputError, match=r"spec\.target\.tokens needs .* search\.maxEpochs"):
        inline.run(tiny_round(corpus, **changes))
    assert not inline.ran["anneal"]
    found = inline.run(tiny_round(corpus, search={"maxEpochs": 2, "iterations": [2]}, **changes))
    assert any("is read up to" in note for note in found.arms[0].notes)
    assert any(drawn.trained > drawn.selected for drawn in found.arms[0].runs[0].account.values())


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"clustering": {"fineClusters": 5000}}, "spec.clustering.fineClusters is 5,000, but the pool has only"),
        ({"proxy": {"tokens": "1B"}}, "spec.proxy.tokens needs"),
        ({"target": {"base": {"pretrainTokens": "70K"}}}, "spec.target.base.pretrainTokens is 70,000, but"),
        ({"general": {"share": 0.9}, "target": {"tokens": "70K"}}, "spec.general.share asks for"),
        ({"search": {"supplyTokens": "1M"}}, "spec.search.supplyTokens needs"),
        ({"target": {"domainMixtures": {"mine": {"poems": 1}}}}, "has the domain 'poems'"),
    ],
)
def test_a_shortfall_is_refused_before_any_training(inline, corpus, changes, message):
    with pytest.raises(BadInputError, match=message):
        inline.run(tiny_round(corpus, seed=7, **changes))
    assert not inline.ran["pretrain"]


def test_too_few_devices_for_the_target_are_found_before_the_search(inline, corpus, monkeypatch):
    monkeypatch.setattr("mixclimb.run.local.accelerators_here", lambda: 2)
    with pytest.raises(RunError, match=r"spec\.target\.compute\.devices is 8, but this machine shows 2"):
        inline.run(tiny_round(corpus, seed=7, target={"compute": {"devices": 8}}))
    assert not inline.ran


def test_an_arm_by_hand_never_gives_two_seeds_the_same_random_weights(inline, corpus):
    inline.run(
        tiny_round(corpus, target={"base": {"pretrainTokens": None, "scratch": True}, "seeds": 1, "baselines": []})
    )
    with pytest.raises(BadInputError, match=r"spec\.seeds: the round has random weights for 1 seeds"):
        inline.run(resource("TargetArm", "a", {"round": "tiny", "weights": {"c00": 1}, "seeds": 2}))


def test_a_weight_for_no_cluster_is_refused(inline):
    with pytest.raises(BadInputError, match=r"spec\.weights\.c09 is not a cluster"):
        inline.run(resource("ProxyExperiment", "a", {"round": "tiny", "weights": {"c09": 1}}))


def test_a_round_runs_as_far_as_its_sections_reach(inline, corpus, outcome):
    found = inline.run(clustering_round(corpus))
    assert [each.samples for each in found.clusters] == [each.samples for each in outcome.clusters]
    assert (found.selection, found.verdicts) == (None, [])
    assert "The pool" in Path(found.report).read_text()


@pytest.mark.parametrize("objective", ["accuracy", "blend"])
def test_a_round_can_search_on_accuracy(inline, corpus, tmp_path, objective):
    rows = [{"question": f"{n} + 1?", "choices": [f"sum {n + 1}", "void"], "answer": 0} for n in range(30)]
    tasks = [{"name": "sums", "type": "choice", "uri": str(write_jsonl(tmp_path / "sums.jsonl", rows))}]
    found = inline.run(
        tiny_round(corpus, evaluation={"tasks": tasks}, search={"objective": objective, "iterations": [2, 1]})
    )
    for run in found.arms[0].runs:
        assert run.loss == pytest.approx(-(run.tasks[0].accuracy - 0.5) / 0.5)


def test_the_runs_are_exported_as_a_table(outcome):
    with Path(outcome.table).open() as file:
        rows = list(csv.DictReader(file))
    assert [float(row["metric.algebra"]) for row in rows] == [trial.loss for trial in outcome.trials]
    assert [[float(row[f"weight.c0{at}"]) for at in range(3)] for row in rows] == weights_of(outcome.trials).tolist()
