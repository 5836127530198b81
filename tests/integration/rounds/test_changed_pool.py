"""A warm start after a source was added, one re-filtered and one removed."""

import csv
import json
import shutil
from pathlib import Path

import pytest

from mixclimb.driver.report import find_report
from mixclimb.errors import BadInputError
from mixclimb.report.render import render_markdown
from mixclimb.report.sections import sections_of
from mixclimb.store.store import Store
from tests.support.inline import Inline
from tests.support.rounds import merged, mixclimb_here, read_jsonl, tiny_round, write_jsonl, write_resource

SEARCH = {"iterations": [4]}


def round_of(corpus, name, sources, **changes):
    pool = {
        "uri": None,
        "domainColumn": None,
        "sources": [{"name": each, "uri": str(uri)} for each, uri in sources.items()],
    }
    return merged(tiny_round(corpus, name, pool=pool, clustering=None, target=None, search=SEARCH), {"spec": changes})


@pytest.fixture(scope="module")
def months(corpus, tmp_path_factory):
    """In June, algebra has lost documents, notes is gone, and cloud is new, with some texts of the general data."""
    folder = tmp_path_factory.mktemp("months")
    code, algebra, cloud = (
        read_jsonl(corpus / "pool" / f"{name}.jsonl") for name in ("cpp-code", "algebra", "cloud-services")
    )
    shared, half = read_jsonl(corpus / "general" / "library.jsonl")[:3], len(cloud) // 2
    texts = {
        "may": {"code": code, "algebra": algebra, "notes": cloud[:half]},
        "june": {"code": code, "algebra": algebra[::2], "cloud": cloud[half:] + shared},
    }
    may, june = (
        {name: write_jsonl(folder / month / f"{name}.jsonl", rows) for name, rows in sources.items()}
        for month, sources in texts.items()
    )
    inline = Inline(Store(str(folder / "store")))
    first = inline.run(round_of(corpus, "may", may))
    later = round_of(corpus, "june", june, keep={"round": "may"}, search={"warmStart": {"rounds": ["may"]}})
    return first, inline.run(later), later, inline


@pytest.fixture
def again(months, tmp_path):
    return Inline(Store(str(shutil.copytree(months[3].store.root, tmp_path / "store"))))


def from_table(later, uri, **fields):
    return merged(later, {"spec": {"search": {"warmStart": {"rounds": None, "tables": [{"uri": str(uri), **fields}]}}}})


def test_earlier_runs_are_reused_and_the_report_says_what_changed_and_by_how_much(months):
    first, second, _, inline = months
    (pool,) = second.earlier_pools
    assert (pool.runs, pool.added, pool.changed, pool.removed) == (4, ["cloud"], ["algebra"], ["notes"])
    assert (inline.ran["pretrain"], inline.ran["anneal"], len(second.trials)) == (0, 4, 4)
    assert pool.shift.after == pytest.approx([trial.loss for trial in second.trials[:2]])
    assert [trial.weights["cloud"] for trial in second.trials[:2]] == [0, 0]
    assert {round(loss, 9) for loss in pool.shift.before} <= {round(trial.loss, 9) for trial in first.trials}
    report = render_markdown("june", sections_of(find_report(inline.store, "june")))
    assert "Added since: cloud. Changed: algebra. Removed: notes. Run again" in report
    assert "2 of their mixtures scored" in report


def test_predict_knows_the_earlier_runs(months):
    result = mixclimb_here("predict", "june", "--store", months[3].store.root, "--json")
    predicted = json.loads(result.stdout)
    assert predicted["runs"] == 8
    assert predicted["objective"]["loss"] == pytest.approx(min(trial.loss for trial in months[1].trials), abs=0.1)


def test_the_earlier_rounds_table_serves_as_the_round_does(months, again):
    first, second, later, _ = months
    outcome = again.run(from_table(later, first.table))
    assert (outcome.selection, again.ran["propose"], again.ran["anneal"]) == (second.selection, 0, 0)


@pytest.mark.parametrize("kind", ["round", "table"])
def test_a_third_round_gets_the_runs_of_both_pools_from_the_second(months, again, kind):
    _, second, later, _ = months
    third = merged(
        later, {"metadata": {"name": "july"}, "spec": {"search": {"warmStart": {"rounds": ["june", "may"]}}}}
    )
    step = again.run(from_table(third, second.table) if kind == "table" else third, until="propose")
    assert [run.weights for run in step.search.runs] == [list(trial.weights.values()) for trial in second.trials]
    assert [(pool.clusters, pool.changed, len(pool.runs)) for pool in step.search.earlier] == [([1, 0, None], [1], 4)]


def test_a_table_made_by_hand_says_what_has_changed(months, again, tmp_path):
    first, second, later, _ = months
    with Path(first.table).open() as file, (table := tmp_path / "runs.csv").open("w") as out:
        rows = list(csv.reader(file))
        csv.writer(out).writerows(
            [cell for cell, name in zip(row, rows[0], strict=True) if "protocol." not in name] for row in rows
        )
    with pytest.raises(BadInputError, match=r"the clusters were .* in the table's field changed"):
        again.run(from_table(later, table))
    assert again.run(from_table(later, table, changed=["algebra", "notes", "cloud"])).selection == second.selection


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"keep": None}, "their base was made for a pool that differs in cloud, notes"),
        ({"proxy": {"base": {"preset": "micro"}}}, "proxy.base was nano "),
        ({"proxy": {"base": {"pretrainTokens": "32K"}}}, "proxy.base.pretraining was 15360 tokens"),
        ({"proxy": {"tokens": 4096}}, "proxy.tokens was 8192 tokens, and is now 4096 tokens"),
        ({"general": {"share": 0.5}}, "general was share 0.25"),
    ],
)
def test_plan_refuses_another_base_or_protocol_before_the_new_source_is_read(months, corpus, tmp_path, changes, cause):
    _, _, later, inline = months
    sources = [
        *later["spec"]["pool"]["sources"][:2],
        {"name": "cloud", "uri": str(corpus / "pool" / "cloud-services.jsonl")},
    ]
    unread = merged(later, {"spec": changes | {"pool": {"sources": sources}}})
    result = mixclimb_here("plan", write_resource(tmp_path, unread), "--store", inline.store.root)
    assert result.returncode
    assert cause in " ".join(result.stderr.split())


def test_a_source_that_was_refiltered_without_keep_is_refused_before_any_training(months, again):
    later = months[2]
    sources = [
        *later["spec"]["pool"]["sources"][:2],
        {"name": "notes", "uri": later["spec"]["pool"]["sources"][2]["uri"]},
    ]
    with pytest.raises(BadInputError, match=r"proxy.base was nano .* unless spec.keep names"):
        again.run(merged(later, {"spec": {"keep": None, "pool": {"sources": sources}}}))
    assert not again.ran["pretrain"] + again.ran["anneal"]
