"""An export that is large enough to be made, copied and checked by many steps."""

import json
import os
import random
import shutil
import signal
from collections import Counter
from datetime import datetime
from itertools import count
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from mixclimb.corpus.tokenizer import Encoder
from mixclimb.corpus.whole_encoder import WholeEncoder
from mixclimb.errors import BadInputError, RunError
from mixclimb.export import picks
from mixclimb.export.pieces import read_piece
from mixclimb.run.execute import execute
from mixclimb.steps import export_parts
from mixclimb.steps.base import Order
from mixclimb.store import delivery
from mixclimb.store.folder import LocalFiles
from mixclimb.store.garbage import find_garbage
from mixclimb.store.locate import files_at
from mixclimb.store.store import Store
from tests.support.inline import Inline
from tests.support.rounds import merged, tiny_round, upload_folder, write_jsonl
from tests.support.translations import news

WEIGHTS = {"few": 0.5, "many": 0.3, "more": 0.2}


@pytest.fixture(autouse=True)
def small_parts(monkeypatch):
    monkeypatch.setattr("mixclimb.plan.export.part_tokens_for", lambda tokens: 25_000)
    monkeypatch.setattr("mixclimb.plan.delivery.PART_BYTES", 60_000)
    monkeypatch.setattr(picks, "ROUNDED_FROM", 500)


@pytest.fixture(scope="module")
def searched(corpus, tmp_path_factory):
    """A store in which a round has searched a pool of short documents, and that round."""
    data, draw = shutil.copytree(corpus, tmp_path_factory.mktemp("parts") / "data"), random.Random(0)
    shutil.rmtree(data / "pool")
    rows = [{"text": f"{number} {news(draw, 1)[:90]}", "source": "many"} for number in range(2400)]
    write_jsonl(data / "pool" / "a.jsonl", [row | {"score": 2**60} for row in rows[:1200]])
    write_jsonl(data / "pool" / "b.jsonl", [row | {"source": "more", "meta": {"a": 1}} for row in rows[1200:2100]])
    extras = {"source": "few", "score": 0.5, "meta": {"b": "x"}, "seen": datetime(2020, 1, 2)}
    pq.write_table(pa.Table.from_pylist([row | extras for row in rows[2100:]]), data / "pool" / "c.parquet")
    document = tiny_round(data, target=None, general=None, search={"iterations": [1]})
    document["spec"]["clustering"] = {"labelColumn": "source"}
    (inline := Inline(Store(str(data.with_name("store"))))).run(document)
    return inline.store, document


@pytest.fixture
def start(searched, tmp_path):
    """Returns a function that gives a copy of that store, and the round with an export."""

    def copy(name, store=None, **export):
        store = store or str(tmp_path / f"{name}-store")
        upload_folder(searched[0].root, store)
        export = {"tokens": 100_000, "weights": WEIGHTS, "maxEpochs": 8, "uri": str(tmp_path / name)} | export
        return Inline(Store(store)), merged(searched[1], {"spec": {"export": export}})

    return copy


def files_in(folder):
    entries = delivery.entries_in(Store(str(folder)), str(folder))
    return {name: files_at(entry.uri).read(entry.uri) for name, entry in entries.items()}


def edited(document, **export):
    return merged(document, {"spec": {"export": export}})


def test_the_parts_make_one_shuffled_mixture_under_one_schema(start, tmp_path, monkeypatch):
    inline, document = start("out", compute={"profile": "disks"})
    found = inline.run(document).data_set
    assert min(inline.ran[kind] for kind in ("tokenise", "spread", "pack", "transfer")) > 1
    tables = [pq.read_table(path) for path in sorted((tmp_path / "out").glob("train-*"))]
    rows = pa.concat_tables(tables).to_pylist()
    encoder = Encoder(next(Path(inline.store.root).glob("steps/tokenizer-*/*/tokenizer.json")))
    for name, weight in WEIGHTS.items():
        own = [row["text"] for row in rows if row["cluster"] == name]
        tokens, taken, times = sum(map(len, encoder.documents(own))), found.taken[name], Counter(own).values()
        assert (taken.tokens, taken.documents, taken.distinct_documents) == (tokens, len(own), len(times))
        assert 0 <= tokens - 100_000 * weight < 300
        assert set(times) == {max(1, int(taken.passes)), int(taken.passes) + 1}
    assert found.taken["few"].passes > 2
    for table in tables:
        clusters = np.array(table["cluster"])
        assert np.mean(clusters[: len(table) // 2] == "few") == pytest.approx(0.5, abs=0.12)
    by_cluster = {row["cluster"]: (row["score"], row["meta"], row["seen"]) for row in rows}
    assert by_cluster == {
        "many": (str(2**60), None, None),
        "more": (None, {"a": 1, "b": None}, None),
        "few": ("0.5", {"a": None, "b": "x"}, datetime(2020, 1, 2)),
    }

    inline.run(document)
    assert not inline.ran
    garbage = {item.split("/")[1].split("-")[0] for item in find_garbage(inline.store, (), 2e10).items}
    assert {"spread", "tokenise"} <= garbage
    assert not any(item.startswith(("exports/", "tokens/")) for item in find_garbage(inline.store, (), 2e10).items)

    # The same rows in the same order, from one step.
    monkeypatch.setattr("mixclimb.plan.export.part_tokens_for", lambda tokens: tokens)
    inline.run(document)
    assert (inline.ran["export"], inline.ran["pack"]) == (1, 0)
    assert pq.read_table(tmp_path / "out" / "train-00000-of-00002.parquet").to_pylist()[:500] == rows[:500]


def test_a_document_is_tokenised_once_whatever_is_exported(start, monkeypatch):
    inline, document = start("out", format="jsonl")
    texts, encode = Counter(), WholeEncoder.encode_in_batches

    def counting(self, given):
        texts.update(given := list(given))
        return encode(self, given)

    monkeypatch.setattr(WholeEncoder, "encode_in_batches", counting)
    inline.run(document)
    first = len(texts)
    inline.run(edited(document, format="olmo", byCluster=True))
    assert len(texts) == first
    inline.run(edited(document, format="megatron", tokens=130_000))
    assert len(texts) > first
    assert set(texts.values()) == {1}


def test_too_low_a_guess_of_the_depth_changes_no_quota(start, monkeypatch):
    def half_as_deep(portion, demands, usual=export_parts._first_depths):
        depths = usual(portion, demands)
        return depths.model_copy(update={"ranks": [rank / 2 for rank in depths.ranks]})

    monkeypatch.setattr(export_parts, "_first_depths", half_as_deep)
    inline, document = start("out")
    taken = inline.run(document).data_set.taken
    assert inline.ran["pick"] > 1
    assert all(0 <= each.tokens - each.wanted < 300 for each in taken.values())


@pytest.mark.filterwarnings("ignore:.*fork")
def test_killed_twenty_times_an_export_is_the_same_and_repeats_one_part_each_time(start, tmp_path):
    inline, document = start("out")
    inline.run(document)
    expected, steps = files_in(tmp_path / "out"), inline.ran.total()
    shutil.rmtree(tmp_path / "out")
    inline, log, draw = start("killed")[0], tmp_path / "log", random.Random(0)

    def run_until_killed(writes):
        calls, move = count(), Path.replace

        def dying(source, target):
            if next(calls) == writes:
                os.kill(os.getpid(), signal.SIGKILL)
            return move(source, target)

        def logged(order, *arguments):
            with log.open("a") as file:
                print(order.id, file=file)
            return execute(order, *arguments)

        patch = pytest.MonkeyPatch()
        patch.setattr("tests.support.inline.execute", logged)
        # Writing the report would take most of each short life.
        patch.setattr("mixclimb.driver.records.Recorder.save", lambda *arguments: None)
        patch.setattr(Path, "replace", dying)
        inline.run(document)

    for _ in range(20):
        writes = draw.randint(6, 11)
        if not (child := os.fork()):
            try:
                run_until_killed(writes)
            finally:
                os._exit(1)
        assert os.waitpid(child, 0)[1] == signal.SIGKILL
    inline.run(document)
    assert files_in(tmp_path / "out") == expected
    started = log.read_text().split()
    assert len({step.split("-")[0] for step in started}) >= 7
    # A new run clears the destination again, which copies nothing.
    assert sum(not step.startswith("deliver") for step in started) + inline.ran.total() <= steps + 20 + 1


def test_only_a_damaged_part_is_checked_and_made_again(start, tmp_path):
    inline, document = start("out", format="megatron", uri=None)
    folder = Path(inline.run(document).export)
    whole, (first, second, *_) = files_in(folder), sorted(folder.glob("train/*.idx"))
    first.write_bytes(first.read_bytes()[::-1])
    second.touch()
    for tokens in Path(inline.store.root).glob("tokens/*/*/*"):
        tokens.write_bytes(tokens.read_bytes()[:-50])
    inline.run(document)
    assert inline.ran == {"verify": 1, "pack": 1, "export": 1, "deliver": 1}
    assert files_in(folder) == whole
    (folder / "blend.json").unlink()
    inline.run(document)
    assert (inline.ran["deliver"], inline.ran["export"], files_in(folder)) == (1, 0, whole)
    # Damaged tokens are only made again.
    other = Path(inline.run(edited(document, format="olmo")).export)
    assert [path.read_bytes() for path in sorted(other.glob("train/*.npy"))] == [
        content for name, content in whole.items() if name.startswith("train/") and name.endswith(".bin")
    ]


@pytest.mark.parametrize("kind", ["jsonl", "olmo"])
def test_a_part_none_of_whose_candidates_is_taken_writes_empty_pieces(start, kind):
    inline, document = start("out", format=kind)
    step = inline.run(document, until="spread")
    step = step.changed(
        cuts=[picks.Cut()] * len(step.cuts), spreading=step.spreading.model_copy(update={"compares_texts": True})
    )
    done = step.done(execute(Order.of(step), inline.store, lambda share: None))
    with Path(inline.store.uri(done.file("pieces").path)).open("rb") as file:
        assert {len(read_piece(file, number).entries) for number in range(2 * step.spreading.files + 1)} == {0}


def test_a_damaged_piece_is_named_and_never_exported(start):
    inline, document = start("out")
    inline.run(document, until="pack")
    piece = next(Path(inline.store.root).glob("steps/spread-*/*/pieces"))
    piece.write_bytes(piece.read_bytes()[:1000] + piece.read_bytes()[1000:].swapcase())
    with pytest.raises(BadInputError, match=f"is missing or damaged; delete {piece.parents[1]} to"):
        inline.run(document)
    shutil.rmtree(piece.parents[1])
    assert inline.run(document).export


def test_a_copy_goes_on_without_reading_what_it_has_copied_and_its_card_comes_last(start, tmp_path, monkeypatch):
    inline, document = start("out")
    inline.run(edited(document, format="jsonl"))
    step = inline.run(document, until="transfer")
    execute(Order.of(step), inline.store, lambda share: None)
    assert files_in(tmp_path / "out").keys() == step.files.keys()
    monkeypatch.delattr(delivery, "_sha256_at")
    copied, upload = [], LocalFiles.upload
    monkeypatch.setattr(LocalFiles, "upload", lambda self, source, uri: copied.append(uri) or upload(self, source, uri))
    inline.run(document)
    assert not {Path(uri).name for uri in copied} & step.files.keys()
    assert [path.name for path in (tmp_path / "out").glob(".*")] == [".mixclimb-export.json"]


def test_a_bucket_gives_the_same_bytes(start, bucket, tmp_path):
    for name, places in {"out": {}, "far": {"store": f"{bucket}/store", "uri": f"{bucket}/out"}}.items():
        inline, document = start(name, **places)
        inline.run(document)
    assert inline.ran["transfer"] > 1
    assert files_in(f"{bucket}/out") == files_in(tmp_path / "out")
    inline.run(document)
    assert not inline.ran


@pytest.mark.parametrize("kind", ["tokenise", "spread", "pack", "transfer"])
def test_a_part_has_the_profile_checks_its_disk_first_and_shows_progress(start, monkeypatch, kind):
    inline, document = start("out", compute={"profile": "disks"})
    step, shares = inline.run(document, until=kind), []
    assert {work.compute.profile for work in inline.plan(document).wanted.values()} == {"disks"}
    with monkeypatch.context() as patch:
        patch.setattr(shutil, "disk_usage", lambda path: shutil._ntuple_diskusage(0, 0, 100))
        with pytest.raises(RunError, match=r"export needs .* of scratch disk"):
            execute(Order.of(step), inline.store, shares.append)
    assert not shares
    execute(Order.of(step), inline.store, shares.append)
    assert shares == sorted(shares)
    assert 0.9 < shares[-1] <= 1


def test_the_card_follows_the_verdicts_and_the_data_stays(inline, corpus, outcome, tmp_path):
    def card():
        return (tmp_path / "out" / "README.md").read_text()

    export = {"tokens": 20_000, "uri": str(tmp_path / "out"), "arm": "uniform"}
    document = tiny_round(corpus, export=export)
    found = inline.run(document)
    assert (found.data_set.weights, found.data_set.standing.verdicts) == (outcome.arms[1].weights, outcome.verdicts)
    assert "the mixture of the arm uniform, so the verdicts on that arm apply" in card()
    (data,) = (tmp_path / "out").glob("train-*")
    written = data.stat().st_ctime_ns

    document["spec"]["target"]["seeds"] = 3
    found = inline.run(document)
    assert (inline.ran["export"], data.stat().st_ctime_ns) == (0, written)
    assert f"{found.verdicts[0].gain:.4f}" in card()
    assert json.loads((tmp_path / "out" / "weights.json").read_text())["standing"]["arm"] == "uniform"

    inline.run(edited(document, tokens=sum(each.tokens for each in found.clusters) * 2, general=False, maxEpochs=9))
    report = Path(inline.store.uri("reports/tiny/report.md")).read_text()
    assert "No verdict applies to this data set: it passes over" in card()
    assert report.count("No verdict applies to this data set: it passes over") == 2
