"""An edit runs only the steps whose result it can change."""

import shutil
from collections import Counter
from pathlib import Path

import pytest

from mixclimb.api.load import parse_resource
from mixclimb.errors import BadInputError
from mixclimb.run.execute import execute
from mixclimb.run.local import LocalPlanner
from mixclimb.steps.base import Order
from mixclimb.store.store import Store
from tests.support.rounds import clustering_round, read_jsonl, resource, tiny_round, write_jsonl


def test_names_placement_and_parallelism_train_nothing(inline, corpus, outcome):
    changes = {"search": {"parallelism": 1}, "proxy": {"compute": {"profile": "large"}}}
    assert inline.run(tiny_round(corpus, "other", **changes)).verdicts == outcome.verdicts
    assert not inline.ran


def test_moved_data_is_read_again_but_nothing_else_runs(inline, corpus, tmp_path):
    inline.run(tiny_round(shutil.copytree(corpus, tmp_path / "moved")))
    assert set(inline.ran) <= {"scan", "split", "report"}


def test_an_added_iteration_runs_only_itself(inline, corpus, outcome):
    longer = inline.run(tiny_round(corpus, search={"iterations": [3, 1, 2]}, target=None))
    # At this size, two proposals can come to the same rows, and then share one run.
    assert inline.ran <= Counter(propose=1, anneal=2, evaluate=2, select=1, tabulate=1, explain=1)
    assert len(longer.trials) == 6
    assert longer.trials[:4] == outcome.trials


def test_a_new_target_budget_repeats_no_search(inline, corpus, outcome):
    assert inline.run(tiny_round(corpus, target={"tokens": 16384})).trials == outcome.trials
    assert (inline.ran["propose"], inline.ran["pretrain"], inline.ran["anneal"]) == (0, 0, 4)


def test_one_more_seed_trains_only_that_seed(inline, corpus):
    inline.run(tiny_round(corpus, target={"seeds": 3}))
    assert inline.ran["anneal"] == 2


def test_a_task_for_the_verdicts_trains_nothing(inline, corpus, tmp_path):
    tasks = tiny_round(corpus)["spec"]["evaluation"]["tasks"]
    more = write_jsonl(tmp_path / "more.jsonl", [{"text": "A verse that is in no pool."}])
    tasks.append({"name": "more", "uri": str(more), "use": "verdict"})
    verdicts = inline.run(tiny_round(corpus, evaluation={"tasks": tasks})).verdicts
    assert (inline.ran["embed"], inline.ran["anneal"], inline.ran["evaluate"]) == (0, 0, 4 + 1)
    assert list(verdicts[0].tasks) == ["algebra", "more"]


def test_an_extra_task_is_only_scored_and_its_overlap_only_counted(inline, corpus, outcome, tmp_path):
    rows = read_jsonl(corpus / "pool" / "cpp-code.jsonl")[:5]
    extra = [{"name": "code", "uri": str(write_jsonl(tmp_path / "code.jsonl", rows))}]
    found = inline.run(tiny_round(corpus, evaluation={"extra": extra}))
    assert inline.ran == {"split": 1, "screen": 2, "evaluate": 4 + 1}
    assert (found.verdicts, found.pool) == (outcome.verdicts, outcome.pool)
    assert (found.tasks[1].extra, found.tasks[1].verdict) == (True, 5)
    assert found.tasks[1].leaked >= 5
    assert found.arms[0].runs[0].extra[0].loss > found.arms[1].runs[0].extra[0].loss
    assert "code (extra)" in Path(found.report).read_text()


def test_a_new_target_base_with_its_own_tokenizer_repeats_no_search(inline, corpus, outcome, tiny_gpt2):
    base = {"preset": None, "pretrainTokens": None, "checkpoint": str(tiny_gpt2)}
    found = inline.run(tiny_round(corpus, target={"base": base, "seeds": 1, "tokens": 4096}))
    assert found.trials == outcome.trials
    assert (inline.ran["propose"], inline.ran["census"], inline.ran["anneal"]) == (0, 1, 2)


def test_a_base_that_does_not_score_as_expected_stops_the_round(inline, corpus, outcome):
    loss = outcome.bases["target"].loss
    assert loss > max(arm.loss for arm in outcome.arms)
    assert inline.run(tiny_round(corpus, target={"base": {"expectedLoss": loss + 0.001}})).verdicts == outcome.verdicts
    with pytest.raises(BadInputError, match=rf"spec\.target\.base\.expectedLoss is .* has {loss:.6f}"):
        inline.run(tiny_round(corpus, target={"base": {"expectedLoss": loss + 0.003}, "tokens": 4096}))
    assert not inline.ran["anneal"]


def test_a_shard_that_is_added_is_the_only_one_embedded(inline, corpus, tmp_path):
    data = shutil.copytree(corpus, tmp_path / "data")
    write_jsonl(data / "pool" / "between.jsonl", [{"text": "One more.", "source": "new"}])
    inline.run(clustering_round(data))
    assert inline.ran["embed"] == 1


def test_other_clusters_or_columns_embed_nothing(inline, corpus):
    inline.run(clustering_round(corpus, pool={"domainColumn": None}, clustering={"fineClusters": 9, "clusters": 4}))
    assert (inline.ran["embed"], inline.ran["fit"]) == (0, 1)


def test_a_mixture_by_hand_shares_the_rounds_runs(inline, outcome):
    trial, arm = outcome.trials[1], outcome.arms[1]
    assert inline.run(resource("ProxyExperiment", "a", {"round": "tiny", "weights": trial.weights})).loss == trial.loss
    assert not inline.ran
    assert inline.run(resource("TargetArm", "a", {"round": "tiny", "weights": arm.weights})).loss == arm.loss
    assert not inline.ran["anneal"]


def test_a_file_that_changes_after_the_start_is_an_error(corpus, tmp_path):
    data, store = shutil.copytree(corpus, tmp_path / "data"), Store(str(tmp_path / "store"))
    plan = LocalPlanner(parse_resource(tiny_round(data)), store, tmp_path).plan()
    with (data / "pool" / "algebra.jsonl").open("a") as file:
        file.write('{"text": "late"}\n')
    with pytest.raises(BadInputError, match=r"algebra\.jsonl changed"):
        execute(Order.of(next(iter(plan.wanted.values())).step), store, lambda share, **gauges: None)


def test_a_damaged_artifact_is_named_and_made_again_once_deleted(inline, corpus, tmp_path):
    (optimiser,) = (tmp_path / "store").glob("steps/pretrain-*/*/optimiser.safetensors")
    optimiser.write_bytes(b"damaged")
    by_hand = resource("ProxyExperiment", "a", {"round": "tiny", "weights": {"c00": 0.3, "c01": 0.7}})
    with pytest.raises(BadInputError, match=f"delete {optimiser.parents[1]} "):
        inline.run(by_hand)
    shutil.rmtree(optimiser.parents[1])
    inline.run(tiny_round(corpus))
    assert inline.ran == {"pretrain": 1}
    assert inline.run(by_hand).loss > 0
