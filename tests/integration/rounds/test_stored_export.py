"""Real exports: damage to the stored one, long documents, and copies that are kept."""

import json
import random
import shutil
from pathlib import Path

import pytest

from mixclimb.corpus.documents import Document
from mixclimb.errors import BadInputError
from mixclimb.store import delivery
from tests.support.rounds import read_jsonl, tiny_round, write_jsonl
from tests.support.translations import news, shard


def exporting(corpus, **export):
    return tiny_round(corpus, target=None, export={"tokens": 30_000, "format": "jsonl"} | export)


@pytest.mark.parametrize("delivered", [False, True])
def test_an_export_that_is_damaged_in_the_store_is_made_again(inline, corpus, tmp_path, monkeypatch, delivered):
    document = exporting(corpus, uri=str(tmp_path / "out") if delivered else None)
    inline.run(document)

    def stored():
        found = Path(inline.store.root).glob("exports/*/train-*")
        return max(found, key=lambda path: path.stat().st_mtime_ns)

    whole = stored().read_bytes()
    for damage in (
        lambda path: path.write_bytes(whole[:-9]),
        lambda path: path.write_bytes(whole.upper()),
        lambda path: shutil.rmtree(path.parent),
    ):
        damage(stored())
        assert inline.plan(document).outcome is None
        folder = Path(inline.run(document).export)
        assert inline.ran["export"] == 1
        assert stored().read_bytes() == (folder / stored().name).read_bytes() == whole
    inline.run(document)
    stored().touch()
    inline.run(document)
    assert inline.ran == {"verify": 1}
    monkeypatch.delattr(delivery, "_sha256_at")
    inline.run(document)
    assert not inline.ran


def labelled_round(corpus, tmp_path, rows, tokens, **pool):
    data = shutil.copytree(corpus, tmp_path / "data", dirs_exist_ok=True)
    shutil.rmtree(data / "pool")
    write_jsonl(data / "pool" / "a.jsonl", rows)
    document = exporting(data, tokens=tokens, general=False)
    document["spec"]["pool"] |= pool
    document["spec"] |= {"clustering": {"labelColumn": "source"}, "search": {"iterations": [1], "floor": 0.3}}
    return document


def test_long_documents_do_not_take_an_export_far_from_its_weights(inline, corpus, tmp_path):
    draw = random.Random(0)
    rows = [{"text": news(draw, 1), "source": "notes"} for _ in range(1500)]
    rows += [{"text": news(draw, 200 if number % 3 == 0 else 2), "source": "books"} for number in range(240)]
    folder = Path(inline.run(labelled_round(corpus, tmp_path, rows, 3000)).export)
    about, card = json.loads((folder / "weights.json").read_text()), (folder / "README.md").read_text()
    total = sum(taken["tokens"] for taken in about["taken"].values())
    assert f"were left out of the sources: {about['copies']:,}. Near-duplicates are not looked for." in card
    assert total == pytest.approx(3000, rel=0.02)
    for name, weight in about["weights"].items():
        assert about["achievedWeights"][name] == about["taken"][name]["tokens"] / total
        assert about["achievedWeights"][name] == pytest.approx(weight, abs=0.01)
        assert f"| {name} | {weight:.2%} | {about['achievedWeights'][name]:.2%} |" in card
    assert {row["text"] for row in read_jsonl(next(folder.glob("train-*")))} <= {row["text"] for row in rows}
    with pytest.raises(BadInputError, match=r"spec\.export\.tokens: the documents are too long .* raise it to about"):
        inline.run(labelled_round(corpus, tmp_path, rows, 20))


def test_copies_that_are_kept_count_once_and_stay_out_of_validation(inline, corpus, tmp_path):
    draw = random.Random(0)
    texts = [news(draw, 1) for _ in range(40)]
    rows = [
        {"text": text + "\n" * copy, "source": "ab"[number % 2]}
        for number, text in enumerate(texts)
        for copy in range(100)
    ]
    assert any(Document(0, row["text"], row["text"].encode(), {}).held_out for row in rows)
    folder = Path(inline.run(labelled_round(corpus, tmp_path, rows, 60_000, duplicates="keep")).export)
    about = json.loads((folder / "weights.json").read_text())
    assert [(taken["distinctDocuments"], taken["documents"] > 20) for taken in about["taken"].values()] == [
        (20, True)
    ] * 2
    assert about["copies"] is None
    assert not list(folder.glob("validation-*"))


@pytest.mark.parametrize("place", ["file", "file/under"])
def test_a_file_in_the_way_is_blamed_on_the_field_that_names_it(empty, corpus, tmp_path, place):
    source, uri = write_jsonl(tmp_path / "a.jsonl", [{"text": "Good day."}]), str(tmp_path / place)
    (tmp_path / "file").touch()
    with pytest.raises(BadInputError, match=r"^spec\.export\.uri: the export, .* is a file"):
        empty.run(exporting(corpus, uri=uri))
    translator = {"backend": "ctranslate2", "model": str(write_jsonl(tmp_path / "model" / "config.json", [{}]).parent)}
    with pytest.raises(BadInputError, match=r"^spec\.output\.uri: the output, .* is a file"):
        empty.run(shard(source, translator, output={"uri": uri}))
