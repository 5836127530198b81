"""What a round trains on, and what it keeps out."""

import gzip
import json
import shutil

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from tokenizers import Tokenizer

from mixclimb.corpus.documents import Document
from mixclimb.errors import BadInputError, RunError
from tests.support.rounds import clustering_round, read_jsonl, resource, tiny_round, write_jsonl

BY_LABEL = {"labelColumn": "source", "embedder": None, "fineClusters": None, "clusters": None}
BRIEF = {"search": {"iterations": [1]}, "target": None}


@pytest.fixture
def data(corpus, tmp_path):
    return shutil.copytree(corpus, tmp_path / "data")


def dealt_text(tmp_path):
    """Every deck of the store. In so small a pool, they hold all that can ever be trained on."""
    (path,) = (tmp_path / "store").glob("steps/tokenizer-*/*/tokenizer.json")
    decks = (sorted(folder.iterdir()) for folder in (tmp_path / "store").glob("steps/decks-*/*/seed-*/group-*"))
    return "".join(
        Tokenizer.from_file(str(path)).decode(np.concatenate(list(map(np.load, each))).tolist()) for each in decks
    )


@pytest.mark.parametrize("decontaminate", [True, False])
def test_a_leaked_example_is_counted_and_never_dealt(empty, data, outcome, tmp_path, decontaminate):
    example = read_jsonl(data / "tasks" / "algebra.jsonl")[0]["text"]
    for folder in ("pool", "general"):
        write_jsonl(
            data / folder / "leak.jsonl",
            [{"text": f"Leak {n} in the {folder}: {example}", "source": "x"} for n in range(5)],
        )
    found = empty.run(tiny_round(data, evaluation={"decontaminate": decontaminate}, **BRIEF))
    text = dealt_text(tmp_path)
    assert [" in the pool: " in text, " in the general: " in text] == [not decontaminate] * 2
    assert (
        found.pool.leaked
        == sum(cluster.leaked for cluster in found.clusters)
        == decontaminate * (outcome.pool.leaked + 5)
    )
    assert found.tasks[0].leaked == decontaminate * (outcome.tasks[0].leaked + 10)


@pytest.mark.parametrize(("duplicates", "counted"), [("keep", 2), ("drop", 1)])
def test_held_out_documents_and_their_copies_are_never_dealt(empty, data, outcome, tmp_path, duplicates, counted):
    texts = [f"Note number {number} ends here." for number in range(500)]
    held_out = {text for text in texts if Document(0, text, text.encode(), {}).held_out}
    write_jsonl(data / "pool" / "notes.jsonl", [{"text": text, "source": "notes"} for text in texts * 2])
    changes = BRIEF | {"proxy": {"tokens": 40_000}, "pool": {"duplicates": duplicates}}
    found = empty.run(tiny_round(data, clustering=BY_LABEL, **changes))
    text = dealt_text(tmp_path)
    assert {each for each in texts if each not in text} == held_out != set()
    assert found.pool.held_out == outcome.pool.held_out + counted * len(held_out)


def test_general_data_comes_from_the_end_and_the_rest_is_not_read(inline, data):
    rows = read_jsonl(data / "general" / "library.jsonl")
    shutil.rmtree(data / "general")
    for number in range(5):
        # Each is large enough for a step of its own, and holds enough for the round.
        padded = [
            row | {"text": f"{number} {copy} {row['text']}", "padding": "x" * 20_000}
            for copy in range(3)
            for row in rows
        ]
        write_jsonl(data / "general" / f"{number}.jsonl", padded)
    with (data / "general" / "2.jsonl").open("a") as file:
        file.write("damage that is never met")
    document = tiny_round(data, general={"fromEnd": True}, **BRIEF)
    assert inline.run(document).general.files == 1
    (child,) = inline.plan(document).children
    assert [each.shard.name for each in child.setup.feed.general.shards] == ["4.jsonl"]


def test_the_same_documents_in_other_files_train_nothing_again(inline, data, outcome):
    algebra, cloud, code = sorted((data / "pool").iterdir())
    pq.write_table(pa.Table.from_pylist(read_jsonl(algebra)), algebra.with_suffix(".parquet"))
    cloud.with_suffix(".jsonl.gz").write_bytes(
        gzip.compress(cloud.read_text().replace("\n", "\r\n").encode("utf-8-sig"))
    )
    algebra.unlink()
    cloud.unlink()
    code.write_text('{"text": null}\n{"cut\n' + code.read_text())
    found = inline.run(tiny_round(data, pool={"skipDamaged": True}))
    assert (found.pool.empty, found.pool.damaged_rows) == (1, 1)
    assert found.verdicts == outcome.verdicts
    assert not inline.ran["pretrain"] + inline.ran["anneal"]


def test_labels_serve_as_clusters_with_no_embedding(inline, corpus):
    search = {"iterations": [2], "bounds": {"cpp-code": {"floor": 0.2}}}
    found = inline.run(tiny_round(corpus, clustering=BY_LABEL, search=search, target=None))
    assert not inline.ran["embed"] + inline.ran["fit"]
    assert {cluster.name: cluster.documents for cluster in found.clusters} == {
        path.stem: len(read_jsonl(path)) for path in (corpus / "pool").iterdir()
    }
    assert found.trials[0].weights["algebra"] == pytest.approx(0.8)
    (run,) = inline.run(resource("ProxyExperiment", "a", {"round": "tiny", "weights": {"cloud-services": 1}})).runs
    assert run.account["cloud-services"].trained == 6144
    with pytest.raises(BadInputError, match=r"search\.bounds\.c00 is not a cluster; they are algebra, "):
        inline.run(tiny_round(corpus, clustering=BY_LABEL, search={"bounds": {"c00": {"floor": 0.1}}}))


def test_weights_keep_their_clusters_past_ten(inline, corpus):
    found = inline.run(tiny_round(corpus, clustering={"fineClusters": 40, "clusters": 15}, **BRIEF))
    assert [cluster.name for cluster in found.clusters] == sorted(found.selection.weights)
    weights = json.loads(json.dumps({"c10": 0.25, "c02": 0.75}, sort_keys=True))
    (run,) = inline.run(resource("ProxyExperiment", "a", {"round": "tiny", "weights": weights})).runs
    assert {name: drawn.trained for name, drawn in run.account.items()} == {"c02": 4608, "c10": 1536}


@pytest.mark.parametrize("clustering", [{"clusters": 2}, BY_LABEL], ids=["embedded", "labels"])
def test_fine_clusters_of_low_quality_are_pruned(inline, data, clustering):
    for path in (data / "pool").iterdir():
        scores = {"depth": 1.9, "form": 5} if path.stem == "cpp-code" else {"depth": 4, "form": "4"}
        write_jsonl(path, [row | {"scores": scores} for row in read_jsonl(path)])
    quality = {"columns": ["scores.depth", "scores.form"], "minEach": 2.5}
    found = inline.run(tiny_round(data, pool={"quality": quality}, clustering=clustering, **BRIEF))
    assert found.merge.pruned_documents == pytest.approx(len(read_jsonl(data / "pool" / "cpp-code.jsonl")), abs=3)
    assert sum(cluster.documents for cluster in found.clusters) == found.pool.documents - found.merge.pruned_documents
    assert all(cluster.domains.get("cpp-code", 0) < 0.05 for cluster in found.clusters)
    with pytest.raises(BadInputError, match=r"spec\.pool\.quality: only 0 of"):
        inline.run(clustering_round(data, pool={"quality": quality | {"minMean": 5}}, clustering=clustering))


def test_one_dominant_cluster_stops_the_round_before_training(inline, data):
    blob = [{"text": f"Click here to accept the cookies of site {n}. " * 60, "source": "x"} for n in range(400)]
    write_jsonl(data / "pool" / "blob.jsonl", blob)
    by_distance = {"merge": "distance", "fineClusters": 40, "clusters": 4}
    with pytest.raises(BadInputError, match=r"spec\.clustering\.maxShare: c00 holds .* use merge: balanced"):
        inline.run(tiny_round(data, clustering=by_distance))
    assert not inline.ran["pretrain"]
    assert inline.run(clustering_round(data, clustering=by_distance | {"maxShare": 1})).merge.fusions


def test_k_means_on_a_large_pool_reads_only_the_shards_samples(inline, data, tmp_path):
    rows = [{"text": f"{'rain wind' if n % 2 else 'bread cake'} {n}", "source": n % 2} for n in range(40_000)]
    shutil.rmtree(data / "pool")
    write_jsonl(data / "pool" / "a.jsonl", rows)
    document = clustering_round(data, clustering={"fineClusters": 2, "clusters": 2})
    assert [max(cluster.domains.values()) for cluster in inline.run(document).clusters] == [1, 1]

    (vectors,) = (path for path in tmp_path.glob("store/steps/embed-*/*/vectors.npy") if len(np.load(path)) == 40_000)
    vectors.write_bytes(vectors.read_bytes()[:-768])
    with pytest.raises(BadInputError, match=r"vectors\.npy is missing or damaged"):
        inline.run(document | {"spec": document["spec"] | {"seed": 1}})
    assert inline.ran["fit"] == 1


def test_a_device_that_is_not_there_fails_the_step(inline, corpus, monkeypatch):
    monkeypatch.setattr("torch.cuda.device_count", lambda: 0)
    with pytest.raises(RunError, match="sees 0 cuda devices"):
        inline.run(clustering_round(corpus, clustering={"embedder": {"maxTokens": 32}, "compute": {"devices": 1}}))
