import json
import random
from collections import Counter

import numpy as np
import pyarrow.parquet as pq
import pytest

from mixclimb.driver.report import find_report
from mixclimb.errors import BadInputError
from mixclimb.evaluate.examples import Example, split_examples
from mixclimb.plan import focus as planning
from mixclimb.report.render import render_markdown
from mixclimb.report.sections import sections_of
from tests.support.junk import junk_like
from tests.support.rounds import read_jsonl, resource, tiny_round, write_jsonl

FOCUS = {"tokens": 12288}
BY_LABEL = {"labelColumn": "source", "embedder": None, "fineClusters": None, "clusters": None}
# The bound on a step's text decides the way: all at once, through a shortlist, or by scorers alone.
WAYS = {"at once": 12_000_000, "shortlist": 150_000, "scorers": 60_000}


def test_a_round_with_focus_reuses_its_baselines_and_exports_what_it_chose(inline, outcome, corpus, tmp_path):
    export = {"tokens": 12288, "format": "jsonl", "uri": str(tmp_path / "mix")}
    search = {"bounds": {"focus": {"floor": 0.5}}, "warmStart": {"rounds": ["tiny"]}}
    found = inline.run(tiny_round(corpus, "focused", focus=FOCUS, export=export, search=search))
    assert [run.tasks for run in found.arms[1].runs] == [run.tasks for run in outcome.arms[1].runs]
    assert inline.ran["anneal"] <= 4 + 1 + 2  # The proxies, and the selection on the proxy and on the target.
    assert [trial.weights["focus"] for trial in found.trials[:4]] == [0] * 4
    assert found.focus.group.domains["algebra"] > 0.7
    assert found.verdicts[0].gain > 0

    rows = read_jsonl(next((tmp_path / "mix").glob("train-*")))
    assert len({row["text"] for row in rows}) == len(rows)
    assert all(row["cluster"] == row["group"] for row in rows if row["group"] != "focus")
    origins = {row["cluster"] for row in rows if row["group"] == "focus"}
    assert origins
    assert origins <= {name for name, share in found.focus.clusters.items() if share}
    held_out = read_jsonl(next((tmp_path / "mix").glob("validation-*")))
    assert origins & {row["cluster"] for row in held_out}

    assert list(found.focus.held_out) == ["found", "uniform"]
    report = render_markdown("focused", sections_of(find_report(inline.store, "focused")))
    assert all(words in report for words in ("The chosen documents", "From the domain", "pool's held-out text"))

    by_hand = inline.run(resource("TargetArm", "hand", {"round": "focused", "weights": outcome.arms[1].weights}))
    assert (by_hand.loss, inline.ran["anneal"]) == (outcome.arms[1].loss, 0)
    proxy = inline.run(resource("ProxyExperiment", "hand", {"round": "focused", "weights": {"focus": 0.7, "c00": 0.3}}))
    assert set(proxy.runs[0].account) == {"focus", "c00"}


@pytest.fixture
def rows(corpus):
    return [row for path in sorted(corpus.glob("pool/*")) for row in read_jsonl(path)]


@pytest.fixture
def examples(corpus):
    texts = [Example(text=row["text"]) for row in read_jsonl(corpus / "tasks" / "algebra.jsonl")]
    return {part: [each.text for each in members] for part, members in split_examples(texts, "both", None).items()}


@pytest.fixture
def chosen(empty, tmp_path_factory, examples):
    """Gives the rows that are chosen from a pool of these files, before any model trains."""

    def choose(files, verdict=examples["verdict"], **changes):
        data = tmp_path_factory.mktemp("data")
        for number, file in enumerate(files):
            write_jsonl(data / "pool" / f"{number}.jsonl", file)
        tasks = []
        for use, texts in (("search", examples["search"]), ("verdict", verdict)):
            path = write_jsonl(data / f"{use}.jsonl", [{"text": text} for text in texts])
            tasks.append({"name": use, "use": use, "uri": str(path)})
        settings = {"focus": {"tokens": 8192}, "clustering": BY_LABEL, "evaluation": {"tasks": tasks}}
        proxy = {"base": {"pretrainTokens": None, "scratch": True}}
        document = tiny_round(data, general=None, target=None, proxy=proxy, **settings | changes)
        empty.run(document, until="propose")
        plan, found = empty.plan(document), []
        grouping = plan.setups[0].feed.stock.grouping
        for shard, positions in zip(grouping.corpus.shards, grouping.chosen, strict=True):
            file = files[int(shard.shard.name.removesuffix(".jsonl"))]
            found += [file[at] for at in np.load(empty.store.uri(positions.path))] if positions else []
        assert plan.findings.focus.group.documents == len(found)
        return sorted(found, key=json.dumps)

    return choose


@pytest.mark.parametrize("way", WAYS)
def test_the_choice_is_the_same_however_the_pool_is_cut_or_sorted(chosen, empty, rows, way, monkeypatch):
    monkeypatch.setattr(planning, "SAMPLE_BYTES", WAYS[way])
    monkeypatch.setattr("mixclimb.plan.read._BUNDLE_BYTES", 1)
    first = chosen([rows])
    assert (empty.ran["cover"], empty.ran["rate"]) == {"at once": (1, 0), "shortlist": (2, 1), "scorers": (2, 2)}[way]
    assert Counter(row["source"] for row in first)["algebra"] > 0.7 * len(first)
    mixed = random.Random(0).sample(rows, len(rows))
    assert chosen([mixed[at::3] for at in range(3)]) == first
    assert empty.ran["collect"] >= 3


@pytest.mark.parametrize("way", WAYS)
def test_junk_and_the_verdicts_examples_are_not_chosen(chosen, rows, examples, way, monkeypatch):
    monkeypatch.setattr(planning, "SAMPLE_BYTES", WAYS[way])
    planted = junk_like(examples["search"], 15) | {"leak": [f"See this. {text}" for text in examples["verdict"]]}
    junk = [{"text": text, "source": "algebra", "kind": kind} for kind, texts in planted.items() for text in texts]
    kinds = Counter(row.get("kind") for row in chosen([rows, junk]))
    assert kinds["leak"] == kinds["shuffled"] == kinds["keywords"] == 0
    assert kinds["copied"] <= 1


def test_an_example_that_is_too_short_to_count_as_an_overlap_is_not_chosen(chosen, rows):
    planted = [row | {"text": f"{row['text']} So 110 + 70 = 180, exactly."} for row in chosen([rows])[:3]]
    others = [row for row in rows if not any(each["text"].startswith(row["text"]) for each in planted)]
    assert any(row in planted for row in chosen([others, planted]))
    assert not any(row in planted for row in chosen([others, planted], verdict=["110 + 70 = 180 exactly"]))


def test_the_verdicts_examples_do_not_choose(chosen, rows):
    others = [f"Clouds keep {number} buckets of objects for each region and every account." for number in range(9)]
    assert chosen([rows], verdict=others) == chosen([rows], verdict=[text[::-1] for text in others])


def test_nothing_is_chosen_from_a_cluster_whose_ceiling_is_zero(chosen, rows):
    found = chosen([rows], search={"bounds": {"algebra": {"ceiling": 0}}})
    assert {row["source"] for row in found} <= {"cpp-code", "cloud-services"}


def test_a_set_that_the_pool_cannot_fill_is_refused_before_any_training(chosen, empty, rows):
    with pytest.raises(BadInputError, match=r"spec.focus.tokens needs 1,000,000 tokens .* lower it or add data"):
        chosen([rows], focus={"tokens": "1M"})
    assert not empty.ran["collect"]


def test_an_export_of_weights_lists_the_chosen_documents(inline, corpus, tmp_path):
    export = {"tokens": 8192, "format": "weights", "uri": str(tmp_path / "mix")}
    found = inline.run(tiny_round(corpus, focus=FOCUS, export=export, target=None, search={"iterations": [1]}))
    listed = pq.read_table(tmp_path / "mix" / "documents", filters=[("group", "=", "focus")]).to_pylist()
    assert len({row["id"] for row in listed}) == found.focus.group.documents
    assert {row["cluster"] for row in listed} == {name for name, share in found.focus.clusters.items() if share}
