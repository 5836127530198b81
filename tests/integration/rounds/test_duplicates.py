"""Copies that differ only in spacing are one document."""

import gzip
import shutil
from pathlib import Path

import pytest

from mixclimb.errors import BadInputError
from mixclimb.plan import duplicates
from tests.support.rounds import clustering_round, read_jsonl, tiny_arm, tiny_round, write_jsonl

BY_SOURCE = {"labelColumn": "source", "embedder": None, "fineClusters": None, "clusters": None}


def spaced(rows):
    return [row | {"text": row["text"].replace(" ", "  ") + "\n"} for row in rows]


@pytest.fixture
def data(corpus, tmp_path):
    return shutil.copytree(corpus, tmp_path / "data")


def test_a_shard_that_is_there_three_times_gives_the_round_of_the_clean_pool(inline, outcome, data):
    shard = data / "pool" / "algebra.jsonl"
    shard.with_suffix(".jsonl.gz").write_bytes(gzip.compress(shard.read_bytes()))
    write_jsonl(data / "pool" / "more.jsonl", spaced(rows := read_jsonl(shard)))
    found = inline.run(tiny_round(data))
    assert (found.clusters, found.verdicts) == (outcome.clusters, outcome.verdicts)
    assert found.pool == outcome.pool.model_copy(update={"files": 5, "duplicates": 2 * len(rows)})
    assert not inline.ran.keys() & {"embed", "tokenizer", "decks", "pretrain", "anneal"}
    assert f"{2 * len(rows)} duplicates" in Path(found.report).with_name("report.md").read_text()


def test_no_text_is_exported_twice_from_within_a_shard_or_from_the_general_data(empty, data, tmp_path):
    rows = read_jsonl(data / "pool" / "algebra.jsonl")
    write_jsonl(data / "pool" / "algebra.jsonl", rows + spaced(rows) + rows)
    write_jsonl(data / "general" / "copies.jsonl", spaced(rows))
    search = {"iterations": [1], "floor": 0.3}
    export = {"uri": str(tmp_path / "out"), "tokens": "100K", "format": "jsonl"}
    found = empty.run(tiny_round(data, clustering=BY_SOURCE, target=None, search=search, export=export))
    assert (found.pool.duplicates, found.general.duplicates) == (2 * len(rows), len(rows))
    assert found.clusters[0].documents == len(rows)
    texts = [" ".join(row["text"].split()) for path in (tmp_path / "out").glob("*.jsonl") for row in read_jsonl(path)]
    assert len(set(texts)) == len(texts) > 100


def test_copies_draw_no_centroid_and_count_in_no_cluster(inline, outcome, data):
    rows = read_jsonl(data / "pool" / "algebra.jsonl")
    write_jsonl(data / "pool" / "algebra.jsonl", rows + rows[:1] * 500)
    found = inline.run(clustering_round(data))
    assert sum(cluster.documents for cluster in found.clusters) == outcome.pool.documents
    assert max(found.merge.shares) < 0.5


def test_a_large_pool_is_searched_in_partitions_with_the_same_result(empty, data, monkeypatch):
    rows = read_jsonl(data / "pool" / "algebra.jsonl")
    write_jsonl(data / "pool" / "mixed.jsonl", [*spaced(rows[::2]), {"text": "New.", "source": "algebra"}])
    whole = empty.run(clustering_round(data, clustering=BY_SOURCE))
    monkeypatch.setattr(duplicates, "_STEP_DOCUMENTS", 60)
    assert empty.run(clustering_round(data, clustering=BY_SOURCE)) == whole
    assert whole.pool.duplicates == len(rows[::2])
    assert empty.ran["scatter"] > 2 < empty.ran["match"]
    assert not empty.ran.keys() - {"scatter", "match", "mark"}


def test_a_corpus_may_repeat_on_purpose(empty, outcome, data):
    shutil.copy(data / "pool" / "algebra.jsonl", data / "pool" / "again.jsonl")
    found = empty.run(clustering_round(data, pool={"duplicates": "keep"}, clustering=BY_SOURCE))
    assert found.pool.duplicates is None
    assert found.pool.documents == outcome.pool.documents + len(read_jsonl(data / "pool" / "again.jsonl"))


@pytest.mark.parametrize("from_end", [False, True])
def test_general_data_that_is_the_pool_again_is_refused(empty, data, from_end):
    with pytest.raises(BadInputError, match=r"spec\.general\.uri holds only copies .*general\.duplicates to keep"):
        empty.run(tiny_round(data, general={"uri": f"{data}/pool", "fromEnd": from_end}))


def test_an_arm_on_a_data_set_counts_its_copies(empty, data):
    shutil.copy(data / "pool" / "algebra.jsonl", data / "pool" / "again.jsonl")
    assert empty.run(tiny_arm(data)).data.duplicates == len(read_jsonl(data / "pool" / "again.jsonl"))
