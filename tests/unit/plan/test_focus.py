"""A round with focus, planned on made-up manifests."""

import pytest

from mixclimb.api.search import focus_name
from mixclimb.errors import BadInputError
from mixclimb.plan import focus as planning
from tests.support.made_up import MadeUpStore, listed
from tests.support.refused import NANOCHAT, SERVED
from tests.support.rounds import merged, tiny_round

PLAIN = tiny_round("data", proxy={"tokens": "500K"}, target={"baselines": ["uniform", "affinity"]})
FOCUSED = merged(PLAIN, {"spec": {"focus": {"tokens": "500K"}}})


def edited(**changes):
    return merged(FOCUSED, {"spec": changes})


def done(store, kind):
    return [work.step for work in store.done if work.step.kind == kind]


@pytest.mark.parametrize("trainer", [{}, {"backend": "command", "command": ["train"]}, NANOCHAT])
def test_the_baselines_are_the_runs_of_the_round_without_focus(store, trainer):
    small = {"base": {"pretrainTokens": "16K"}, "tokens": "64K", "training": {"batchTokens": 8192}}
    model = {"spec": {"target": merged(trainer, small), "search": {"objective": "loss"}}}
    before = store.run(merged(PLAIN, model)).outcome
    after = store.run(merged(FOCUSED, model)).outcome
    assert after.arms[1:] == before.arms[1:]
    assert [work.stage for work in store.done if work.step.trained_tokens] == ["search"] * 4 + ["arms"] * 2
    assert after.arms[0].weights["focus"] > 0
    assert bool(after.focus.held_out) == (trainer is not NANOCHAT)


def test_the_search_starts_from_the_chosen_documents_and_from_affinity(store):
    store.run(PLAIN)
    (affinity,) = done(store, "propose")[0].search.start
    store.run(FOCUSED)
    assert done(store, "propose")[0].search.start[:2] == [[0, 0, 0, 1], [*affinity, 0]]


def test_the_bases_train_while_documents_are_chosen(store):
    document = edited(search={"bounds": {"focus": {"ceiling": 0.5}}})
    wanted = store.run(document, until="collect").wanted
    store.failures |= {step: "It never ends." for step, work in wanted.items() if work.stage == "focus"}
    store.run(document)
    assert (store.ran["pretrain"], store.ran["cover"], store.ran["anneal"]) == (1, 0, 0)


def test_a_selection_without_focus_is_trained_and_exported_from_the_whole_clusters(store):
    document = edited(export={"tokens": "100K"})
    (select,) = (
        work.step for work in store.run(document, until="select").wanted.values() if work.step.kind == "select"
    )
    store.answer(select, finalists=[[1 / 3, 1 / 3, 1 / 3, 1e-15]])
    found, uniform, _ = store.run(document).outcome.arms
    assert found.runs == uniform.runs
    (export,) = done(store, "export")
    assert (export.portions[0].grouping.chosen, export.focused) == (None, True)


@pytest.mark.parametrize(
    ("search", "floor", "ceiling"),
    [
        ({"floor": 0.1}, [0.1, 0.1, 0.1, 0], [1, 1, 1, 1]),
        ({"bounds": {"c01": {"ceiling": 0.2}}}, [0] * 4, [1, 0, 1, 0.8]),
        ({"bounds": {"c01": {"ceiling": 0.2}, "focus": {"ceiling": 0.4}}}, [0] * 4, [1, 0.1, 1, 0.4]),
        ({"ceiling": 0.6}, [0] * 4, [0, 0.4, 0.6, 0.8]),
    ],
)
def test_a_clusters_ceiling_covers_its_chosen_documents(store, search, floor, ceiling):
    (work,) = (
        each for each in store.run(edited(search=search), until="propose").wanted.values() if each.stage == "search"
    )
    assert work.step.search.floor == floor
    assert work.step.search.ceiling == pytest.approx(ceiling)


def test_a_floor_on_focus_that_a_clusters_ceiling_forbids_is_refused(store):
    with pytest.raises(BadInputError, match=r"focus has a floor of 0.9, but search.bounds.c01 allows it only 0.8"):
        store.run(edited(search={"bounds": {"c01": {"ceiling": 0.2}, "focus": {"floor": 0.9}}}))


@pytest.mark.parametrize(
    "changes",
    [{"target": {"tokens": "50K"}}, {"export": {"tokens": "100K"}}, {"search": {"bounds": {"c02": {"ceiling": 0.5}}}}],
)
def test_the_choice_is_not_made_again_for_an_edit_that_cannot_change_it(store, changes):
    store.run(FOCUSED)
    store.run(edited(**changes))
    assert store.done
    assert "focus" not in {work.stage for work in store.done}


def test_every_reading_of_a_large_pool_fans_out_on_cpus(monkeypatch):
    monkeypatch.setattr(planning, "SAMPLE_BYTES", 1_000_000)
    store = MadeUpStore()
    store.run(edited(clustering={"compute": {"devices": 1}}), until="propose", pool=listed("pool", 6))
    assert [len(step.candidates.clusters.corpus.shards) for step in done(store, "rate")] == [1] * 12
    assert not any(work.devices for work in store.done if work.stage == "focus")


def test_a_translation_is_accounted_for_by_the_groups_of_the_mixture(store):
    translation = {"languages": {"source": "en", "target": "de"}, "translator": SERVED}
    store.run(edited(export={"tokens": "100K"}, translation=translation))
    assert done(store, "scan")[-1].domain_column == "group"


def test_the_group_is_named_apart_from_the_pools_labels():
    assert [focus_name(labels) for labels in (["c00"], ["focus", "news"])] == ["focus", "focus-set"]
