"""The planning of an export: its mixture, its card, and its parts at full size."""

import math

import pytest

from mixclimb.errors import BadInputError
from mixclimb.plan.first_export import FirstExport
from mixclimb.steps import export_parts
from mixclimb.steps.refs import Artifact, Corpus, Grouping, IndexedShard, Shard
from tests.support.released import read_pins
from tests.support.rounds import merged, tiny_round

ROUND = tiny_round("data", export={"tokens": "100K", "uri": "mix"}, target={"topK": 2})


def edited(**export):
    return merged(ROUND, {"spec": {"export": export}})


def test_the_data_is_delivered_before_the_arms_end_and_then_only_the_card(store):
    store.run(ROUND, until="deliver")
    (first,) = (work.step for work in store.plan(ROUND).wanted.values() if work.step.kind == "deliver")
    assert first.card.data_set.standing.pending
    # While it runs, the arms end, and no second delivery starts beside it.
    store.failures[first.id] = "it is still running"
    assert list(store.run(ROUND).wanted) == [first.id]
    store.failures.clear()
    store.answer(first)
    outcome = store.run(ROUND).outcome
    assert [work.step.card.data_set.standing.verdicts for work in store.done] == [outcome.verdicts[:1]]


@pytest.mark.parametrize("arm", ["found-2", "uniform"])
def test_any_arm_is_exported_with_its_own_verdicts(store, arm):
    outcome = store.run(edited(arm=arm)).outcome
    assert outcome.data_set.weights == next(each.weights for each in outcome.arms if each.name == arm)
    assert outcome.data_set.standing.arm == arm


def test_the_users_weights_are_exported_or_refused_before_any_training(store):
    with pytest.raises(BadInputError, match=r"spec\.export\.weights: there is no cluster 'c9'; there are c00, c01"):
        store.run(edited(weights={"c9": 1}))
    with pytest.raises(BadInputError, match=r"needs 1,500,000 tokens of c01, .* or allow repetition"):
        store.run(edited(weights={"c01": 1}, tokens="2M"))
    assert not store.ran["pretrain"]
    data_set = store.run(edited(weights={"c01": 0.66, "c02": 0.33})).outcome.data_set
    assert [taken.wanted for taken in data_set.taken.values()] == [0, 50_000, 25_000, 25_000]
    assert data_set.standing.reason == "no arm was trained on these weights"


def test_the_export_of_the_first_release_is_looked_for_under_its_key():
    fields = {"weights": {"c00": 0.25, "c01": 0.75}, "generalShare": 0, "screenedWords": 13}
    settings = read_pins("steps.yaml")["steps"]["export"] | fields | {"keywords": {"c00": ["ring"], "c01": ["cloud"]}}
    assert FirstExport.model_validate(settings).id == "export-19562c62c2b7c96004e12e1e9a96eab9"


@pytest.mark.parametrize("shards", [1, 100, 6500])
def test_no_part_of_700b_tokens_is_too_much_for_a_step_however_the_pool_is_cut(shards):
    file, documents = Artifact(path="", sha256=""), 116_000_000 // shards
    shard = IndexedShard(shard=Shard(uri="", name="", sha256="", documents=documents), index=file)
    grouping = Grouping(corpus=Corpus(shards=[shard] * shards, reading={"text_column": "text"}), groups=1)
    part = export_parts.part_tokens_for(700 * 10**9)
    # All that the mixture wants lies in the first tenth of the shards.
    wanted = math.ceil(shards / 10)
    loads = [[700e9 / wanted / part * (number < wanted)] for number in range(shards)]
    spans = list(export_parts._divided(grouping, loads, 256e6 / part))
    starts, ends = ([span.before + getattr(span, side) for span in spans] for side in ("start", "end"))
    assert [*starts, documents * shards] == [0, *ends]
    tokens = [
        700e9 * max(0, min(end, wanted * documents) - start) / (wanted * documents)
        for start, end in zip(starts, ends, strict=True)
    ]
    assert max(tokens) < 257e6
    assert len(spans) < 5000
