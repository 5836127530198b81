"""Pools of named sources, and what a change in one of them costs."""

import json
import shutil
import time
from collections import Counter
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from mixclimb.api.load import parse_resource
from mixclimb.errors import BadInputError
from mixclimb.plan import parts
from mixclimb.plan.plan import Plan
from mixclimb.plan.prepare import plan_clustered_pool
from mixclimb.plan.train import plan_feed
from mixclimb.run.resolve.inputs import inputs_of
from mixclimb.store.files import sha256_of
from mixclimb.store.folder import LocalFiles
from mixclimb.store.garbage import find_garbage
from mixclimb.store.store import Store
from tests.support.inline import Inline
from tests.support.rounds import merged, read_jsonl, tiny_round, write_jsonl

LIBRARY = [f"library-{shelf}-score-q{number}" for shelf in ("(none)", "early", "late") for number in (1, 2)]
NAMES = ["web-c00", "web-c01", *LIBRARY, "notes"]
TRAINING = {"tokenizer", "pretrain", "fit", "quantiles"}


def write_sources(corpus, data):
    """Writes three sources with formats and columns of their own. One of the library's files has no shelves."""
    code, algebra, cloud = (
        [row["text"] for row in read_jsonl(corpus / "pool" / f"{name}.jsonl")]
        for name in ("cpp-code", "algebra", "cloud-services")
    )
    for number in range(2):
        write_jsonl(data / "web" / f"{number}.jsonl", [{"text": text} for text in code[number::2]])
    rows = [{"body": text, "score": float(at)} for at, text in enumerate(algebra)]
    (data / "library").mkdir()
    pq.write_table(pa.Table.from_pylist(rows[::3]), data / "library" / "a.parquet")
    for at, shelf in enumerate(("early", "late"), 1):
        write_jsonl(data / "library" / f"{shelf}.jsonl", [row | {"meta": {"shelf": shelf}} for row in rows[at::3]])
    write_jsonl(data / "notes" / "a.jsonl", [{"text": text, "edu": 1 + at % 5} for at, text in enumerate(cloud)])
    shutil.copytree(corpus / "tasks", data / "tasks")


def sources_of(data, **changes):
    sources = {
        "web": {"clusters": 2},
        "library": {"textColumn": "body", "labelColumns": ["meta.shelf"], "quantiles": {"score": 2}},
        "notes": {"quality": {"columns": ["edu"], "minMean": 2}},
    }
    return [{"name": name, "uri": f"{data}/{name}"} | fields for name, fields in merged(sources, changes).items()]


def round_of(data, sources=None, **changes):
    pool = {"uri": None, "domainColumn": None, "sources": sources or sources_of(data)}
    usual = {
        "general": None,
        "target": None,
        "search": {"iterations": [2]},
        "clustering": {"clusters": None, "fineClusters": 6},
    }
    return tiny_round(data, pool=pool, **usual | changes)


def clustering_of(data, sources=None):
    return round_of(data, sources, proxy=None, search=None, evaluation=None)


@pytest.fixture(scope="module")
def first(corpus, tmp_path_factory):
    folder = tmp_path_factory.mktemp("sources")
    write_sources(corpus, folder / "data")
    inline = Inline(Store(str(folder / "store")))
    return folder, inline.run(round_of(folder / "data", keep={"round": "tiny"}))


@pytest.fixture
def data(first):
    return first[0] / "data"


@pytest.fixture
def again(first, tmp_path):
    return Inline(Store(str(shutil.copytree(first[0] / "store", tmp_path / "store"))))


@pytest.fixture
def reads(monkeypatch):
    """Counts how often each local file is fetched or opened."""
    counts = Counter()
    for name in ("fetch", "open", "read"):

        def counting(self, uri, *rest, method=getattr(LocalFiles, name), **options):  # noqa: B008
            counts[uri] += 1
            return method(self, uri, *rest, **options)

        monkeypatch.setattr(LocalFiles, name, counting)
    return counts


def clustered(inline, document):
    resource = parse_resource(document)
    plan = Plan(inline.store.manifest, inline.store.root)
    return plan_clustered_pool(plan, resource.spec, inputs_of(resource, inline.store, Path())).clusters


def decks_of(inline, document):
    """Returns the blocks that a run with some of every cluster would draw on, by cluster."""
    feed = inline.plan(document).setups[0].feed
    decks = plan_feed(Plan(inline.store.manifest, inline.store.root), feed, feed.deck_rows).pool.decks
    return {name: [block.sha256 for block in decks[1, at].blocks] for at, name in enumerate(feed.stock.names)}


def report_of(inline, name="tiny"):
    return (Path(inline.store.root) / "reports" / name / "report.md").read_text()


def test_each_source_is_cut_in_its_own_way_and_none_is_copied(first, again, data):
    outcome = first[1]
    assert [cluster.name for cluster in outcome.clusters] == list(outcome.selection.weights) == NAMES
    documents, (web, library, notes) = {each.name: each.documents for each in outcome.clusters}, outcome.sources
    rows = read_jsonl(data / "notes" / "a.jsonl")
    assert (documents["notes"], notes.merge.pruned_documents) == (len(rows) - len(rows[::5]), len(rows[::5]))
    assert documents["web-c00"] + documents["web-c01"] == web.account.documents
    (edge,), early = library.quantiles["score"], read_jsonl(data / "library" / "early.jsonl")
    assert edge == pytest.approx(library.account.documents / 2, abs=1)
    assert documents["library-early-score-q1"] == sum(row["score"] < edge for row in early)
    assert sum(documents[name] for name in LIBRARY) == library.account.documents
    assert outcome.kept is None
    assert "| library | 3 |" in report_of(again)
    stored = {sha256_of(path) for path in Path(again.store.root).rglob("*") if path.is_file()}
    assert stored.isdisjoint(sha256_of(path) for path in data.glob("*/*"))
    again.run(round_of(data, keep={"round": "tiny"}))
    assert not again.ran


def test_a_changed_pool_costs_what_changed(again, corpus, data, tmp_path, reads):
    before = round_of(data, keep={"round": "tiny"})
    digests, decks = dict(zip(NAMES, clustered(again, before).digests, strict=True)), decks_of(again, before)
    write_jsonl(tmp_path / "new" / "a.jsonl", read_jsonl(corpus / "general" / "library.jsonl"))
    write_jsonl(tmp_path / "notes" / "a.jsonl", read_jsonl(data / "notes" / "a.jsonl")[10:])
    sources = [{"name": "new", "uri": f"{tmp_path}/new"}, *sources_of(data, notes={"uri": f"{tmp_path}/notes"})]
    after = round_of(data, sources, keep={"round": "tiny"})

    reads.clear()
    outcome = again.run(after)
    outside = {Path(uri).parent.name for uri in reads if not uri.startswith(again.store.root)}
    assert outside == {"new", "notes", "tasks"}
    assert not again.ran.keys() & {*TRAINING, "embed", "assign", "merge"}
    assert [again.ran[kind] for kind in ("scan", "screen", "classify", "census", "decks")] == [2] * 5
    assert all(thing.kept and not thing.fit for thing in outcome.kept.things)
    assert "Kept from the round tiny: the centroids of web, the quantiles of library, the tokenizer" in report_of(again)
    now, now_decks = dict(zip(["new", *NAMES], clustered(again, after).digests, strict=True)), decks_of(again, after)
    assert [name for name in now if now[name] != digests.get(name)] == ["new", "notes"]
    assert [name for name in now if now_decks[name] != decks.get(name)] == ["new", "notes"]

    garbage = find_garbage(again.store, [], time.time() + 60).items
    assert any(path.startswith("steps/anneal") for path in garbage)
    for path in garbage:
        (shutil.rmtree if path.startswith("steps/") else Path.unlink)(Path(again.store.uri(path)))
    assert again.run(after) == outcome
    assert not again.ran


def test_new_files_join_the_clusters_that_exist_and_leave_the_others_as_they_were(first, again, corpus, data, tmp_path):
    before, moved = round_of(data, search=None), shutil.copytree(data, tmp_path / "data")
    digests, decks = clustered(again, before).digests, decks_of(again, before)
    prose = read_jsonl(corpus / "general" / "library.jsonl")
    write_jsonl(moved / "web" / "2.jsonl", prose[1:])
    write_jsonl(moved / "library" / "0.jsonl", [{"body": prose[0]["text"], "score": 1e6, "meta": {"shelf": "late"}}])
    after = round_of(moved, name="next", search=None, keep={"round": "tiny"})
    outcome = again.run(after)
    assert (again.ran["embed"], again.ran.keys() & TRAINING) == (1, set())
    assert [cluster.name for cluster in outcome.clusters] == NAMES
    assert outcome.sources[1].quantiles == first[1].sources[1].quantiles
    fit = outcome.kept.things[0].fit
    assert (fit.files, fit.documents) == (1, len(prose) - 1)
    assert fit.cosine < fit.cosine_before
    assert f"in 1 new file went to the centroids of web, with a mean cosine of {fit.cosine:.2f}" in report_of(
        again, "next"
    )
    now, now_decks = clustered(again, after).digests, decks_of(again, after)
    changed = [name for name, old, new in zip(NAMES, digests, now, strict=True) if old != new]
    assert [name for name in changed if not name.startswith("web")] == ["library-late-score-q2"]
    assert all(now_decks[name] == decks[name] for name in NAMES if name not in changed)

    garbage = find_garbage(again.store, ["tiny"], time.time() + 60).items
    assert not [path for path in garbage if path.startswith(("rounds/", "steps/pretrain", "steps/fit", "steps/token"))]
    assert again.run(merged(after, {"spec": {"keep": {"clusters": False}}}), until="fit").kind == "fit"
    assert again.run(after, until="pretrain", redo=["bases"]).kind == "pretrain"


def test_what_is_asked_for_with_other_settings_is_made_anew(again, data):
    document = round_of(data, keep={"round": "tiny"}, tokenizer={"vocabulary": 300})
    assert again.run(document, until="tokenizer").vocabulary == 300
    with pytest.raises(BadInputError, match=r"spec\.keep\.round: .* has no round named other"):
        again.plan(round_of(data, keep={"round": "other"}))


def test_names_reach_the_bounds_the_domain_mixtures_the_focus_and_the_export(again, data):
    target = {"base": {"preset": "nano", "pretrainTokens": "16K"}, "tokens": 8192, "seeds": 1, "baselines": []}
    outcome = again.run(
        round_of(
            data,
            sources_of(data, library={"domainColumn": "meta.shelf"}),
            search={"iterations": [2], "bounds": {"notes": {"floor": 0.3}, "library-early-score-q1": {"ceiling": 0}}},
            target=target
            | {"baselines": ["uniform"], "domainMixtures": {"mine": {"web": 0.5, "late": 0.2, "library": 0.3}}},
            focus={"tokens": 8192},
            export={"tokens": 8192, "format": "jsonl"},
        )
    )
    assert outcome.selection.weights["notes"] >= 0.3 - 1e-9
    assert outcome.selection.weights["library-early-score-q1"] == 0
    assert list(outcome.focus.clusters) == NAMES
    assert "late" in outcome.focus.group.domains
    (mine,) = (arm for arm in outcome.arms if arm.name == "mine")
    assert mine.runs[0].account.keys() == {"web", "late", "library"}
    rows = [row for file in Path(outcome.export).glob("train-*.jsonl") for row in read_jsonl(file)]
    bodies = {row["body"] for row in read_jsonl(data / "library" / "late.jsonl")}
    assert {"library", "notes"} <= {row["cluster"].partition("-")[0] for row in rows} <= {"web", "library", "notes"}
    assert {row["text"] for row in rows if row["cluster"].startswith("library-late")} <= bodies
    assert not any("body" in json.dumps(list(row)) for row in rows)


def test_sources_cut_in_parts_have_the_same_clusters(empty, again, data, monkeypatch):
    document = clustering_of(data, sources_of(data, web={"clusters": None}))
    whole = again.run(document)
    monkeypatch.setattr(parts, "PART_SHARDS", 1)
    found = empty.run(document)
    assert (found.clusters, found.sources) == (whole.clusters, whole.sources)
    assert clustered(empty, document).digests == clustered(again, document).digests
    assert empty.ran["quantiles"] == 4


def test_quantiles_divide_the_documents_that_pass(again, data):
    notes = {"quality": {"minMean": 4}, "quantiles": {"edu": 2}}
    found = again.run(clustering_of(data, sources_of(data, web=None, library=None, notes=notes)))
    scores = Counter(row["edu"] for row in read_jsonl(data / "notes" / "a.jsonl"))
    assert {each.name: each.documents for each in found.clusters} == {
        "notes-edu-q1": scores[4],
        "notes-edu-q2": scores[5],
    }


def test_a_text_counts_in_the_first_source_that_has_it_unless_the_later_keeps_its_copies(again, data, tmp_path):
    rows = read_jsonl(data / "web" / "0.jsonl")[:5]
    write_jsonl(tmp_path / "more" / "a.jsonl", [*rows, {"text": "New."}])
    more = {"name": "more", "uri": f"{tmp_path}/more"}
    for fields, expected in (({}, (1, 5)), ({"duplicates": "keep"}, (6, None))):
        found = again.run(clustering_of(data, [*sources_of(data), more | fields]))
        assert (found.clusters[-1].documents, found.sources[-1].account.duplicates) == expected
        assert found.sources[0].account.duplicates == 0


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        (
            {"library": {"labelColumns": ["shelf"]}},
            r"sources\[1\]\.labelColumns: none of the files has a column 'shelf'",
        ),
        ({"library": {"textColumn": "text"}}, r"sources\[1\]\.textColumn: .* has no column 'text'"),
        ({"library": {"quantiles": {"body": 2}}}, "body: must be a number"),
        ({"notes": {"quality": {"minMean": 9}}}, r"sources\[2\]\.quality: no document of notes passes"),
        ({"web-c00": {"uri": "{data}/tasks"}}, "web and web-c00 both have a cluster web-c00"),
        ({"again": {"uri": "{data}/web"}}, r"sources\[3\]\.uri holds only copies"),
    ],
)
def test_a_source_that_cannot_serve_is_refused_by_its_field(again, data, changes, message):
    sources = [each | {"uri": each["uri"].format(data=data)} for each in sources_of(data, **changes)]
    with pytest.raises(BadInputError, match=message):
        again.run(clustering_of(data, sources))
