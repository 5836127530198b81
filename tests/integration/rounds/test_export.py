import datetime
import json
import shutil
from collections import Counter
from pathlib import Path

import datasets
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from mixclimb.corpus.documents import Document
from mixclimb.corpus.tokenizer import Encoder
from mixclimb.errors import BadInputError
from mixclimb.store.locate import files_at
from tests.support.rounds import read_jsonl, tiny_round, write_jsonl


def exporting(data, name="tiny", **export):
    return tiny_round(data, name, target=None, export={"tokens": 30_000} | export)


def load(folder, tmp_path):
    return datasets.load_dataset(str(folder), cache_dir=str(tmp_path / "cache"))


@pytest.mark.parametrize("kind", ["parquet", "jsonl"])
def test_the_export_is_the_chosen_mixture_and_loads_in_datasets(inline, corpus, tmp_path, kind):
    found = inline.run(exporting(corpus, format=kind, uri=str(tmp_path / "out")))
    assert (found.export, inline.ran["anneal"]) == (str(tmp_path / "out"), 0)
    rows = load(found.export, tmp_path)["train"].to_list()
    assert len({row["text"] for row in rows}) == len(rows)
    assert [row["cluster"] for row in rows] != sorted(row["cluster"] for row in rows)
    for row in rows:
        file, line = row["id"].removeprefix("(general)/").split(":")
        source = read_jsonl(corpus / ("general" if row["id"].startswith("(general)/") else "pool") / file)[
            int(line) - 1
        ]
        assert row == source | {"id": row["id"], "cluster": row["cluster"]}

    encoder = Encoder(next(tmp_path.glob("store/steps/tokenizer-*/*/tokenizer.json")))
    about = json.loads((tmp_path / "out" / "weights.json").read_text())
    assert about["weights"] == found.selection.weights
    for name, share in (
        {each: 0.75 * weight for each, weight in about["weights"].items()} | {"(general)": 0.25}
    ).items():
        lengths = [len(ids) for ids in encoder.documents(row["text"] for row in rows if row["cluster"] == name)]
        assert -1 < sum(lengths) - 30_000 * share < max(lengths, default=1)
        assert about["taken"][name]["tokens"] == sum(lengths)


@pytest.fixture
def varied(corpus, tmp_path):
    """Many short documents, from writers that agree on little."""
    data = shutil.copytree(corpus, tmp_path / "data")
    shutil.rmtree(data / "pool")
    (data / "pool").mkdir()
    numbers = range(4000)
    columns = {
        "id": list(numbers),
        "body": [f"Sum {n} and {n} to get {2 * n}." for n in numbers],
        "source": pa.array(["sums"] * 4000).dictionary_encode(),
        "cluster": [7] * 4000,
        "seen": pa.array([datetime.datetime(2020, 1, 2)] * 4000, pa.timestamp("ms")),
        "meta": [{"stars": 3}] * 4000,
    }
    pq.write_table(pa.table(columns), data / "pool" / "a.parquet")
    extras = {"source": "tales", "text": "a title", "meta": {"url": "u"}, "tags": {}, "half": "\ud83d"}
    write_jsonl(data / "pool" / "b.jsonl", [{"id": f"t{n}", "body": f"Tale {n} is told."} | extras for n in numbers])
    return data


def of_varied(data, **export):
    document = exporting(data, **{"tokens": 60_000, "general": False} | export)
    changes = {"pool": document["spec"]["pool"] | {"textColumn": "body"}, "clustering": {"labelColumn": "source"}}
    return document | {"spec": document["spec"] | changes | {"search": {"iterations": [1], "floor": 0.45}}}


@pytest.mark.parametrize("kind", ["parquet", "jsonl"])
def test_source_columns_are_kept_under_one_schema_and_validation_is_apart(inline, varied, tmp_path, kind):
    folder = inline.run(of_varied(varied, format=kind)).export
    splits = load(folder, tmp_path)
    by_cluster = {row["cluster"]: row for row in splits["train"]}
    assert by_cluster["sums"]["text"].startswith(f"Sum {by_cluster['sums']['id']} ")
    assert (by_cluster["sums"]["source_cluster"], str(by_cluster["sums"]["seen"])) == (7, "2020-01-02 00:00:00")
    assert by_cluster["sums"]["meta"] == {"stars": 3, "url": None}
    assert (by_cluster["tales"]["source_text"], by_cluster["tales"]["tags"]) == ("a title", "{}")
    assert "tags, half." in Path(folder, "README.md").read_text()
    for split, held_out in (("train", False), ("validation", True)):
        assert {Document(0, text, text.encode(), {}).held_out for text in splits[split]["text"]} == {held_out}


def test_the_nanochat_layout_ends_in_its_validation_shard(inline, varied):
    shards = sorted(Path(inline.run(of_varied(varied, format="nanochat")).export).glob("*.parquet"))
    assert [(path.name, pq.ParquetFile(path).num_row_groups) for path in shards] == [
        ("shard_00000.parquet", 16),
        ("shard_00001.parquet", 16),
    ]
    assert pq.read_schema(shards[0]).field("text").type == pa.string()
    with pytest.raises(BadInputError, match=r"spec\.export\.ranks: 64 ranks need 128 validation documents"):
        inline.run(of_varied(varied, format="nanochat", ranks=64))


def test_a_mixture_is_never_bent_to_fit_and_repeats_only_on_request(inline, corpus, outcome, tmp_path):
    tokens = int(0.8 * sum(cluster.tokens for cluster in outcome.clusters))
    with pytest.raises(
        BadInputError, match=r"spec\.export\.tokens: the chosen mixture needs .* lower it to ([\d,]+)"
    ) as caught:
        inline.run(exporting(corpus, tokens=tokens, general=False))
    assert inline.run(
        exporting(corpus, general=False, tokens=int(str(caught.value).split("to ")[1].split(", ")[0].replace(",", "")))
    )
    rows = load(inline.run(exporting(corpus, tokens=tokens, general=False, maxEpochs=4)).export, tmp_path)["train"]
    assert 1 < max(Counter(rows["id"]).values()) <= 4


@pytest.mark.parametrize(
    ("export", "source"), [({"tokens": "1M"}, "pool"), ({"tokens": "1M", "maxEpochs": 50}, "general data")]
)
def test_a_budget_that_nothing_can_fill_is_refused_before_training(inline, corpus, export, source):
    with pytest.raises(BadInputError, match=rf"spec\.export\.tokens needs [\d,]+ tokens of the {source}"):
        inline.run(tiny_round(corpus, seed=3, export=export))
    assert not inline.ran["pretrain"]


@pytest.mark.parametrize("place", ["folder", "bucket"])
def test_the_destination_follows_the_round_and_nothing_else_in_it_is_touched(inline, corpus, tmp_path, request, place):
    uri = f"{request.getfixturevalue('bucket') if place == 'bucket' else tmp_path}/out"
    files = files_at(uri)

    def data_files():
        return [entry.uri for entry in files.list(uri) if "/train-" in entry.uri]

    inline.run(exporting(corpus, uri=uri))
    inline.run(exporting(corpus, uri=uri))
    assert not inline.ran
    files.delete(data_files(), uri)
    inline.run(exporting(corpus, uri=uri))
    assert inline.ran == {"deliver": 1}
    inline.run(exporting(corpus, uri=uri, format="jsonl"))
    assert data_files() == [f"{uri}/train-00000-of-00001.jsonl"]

    with pytest.raises(BadInputError, match="holds the export of the round tiny"):
        inline.run(exporting(corpus, "other", uri=uri))
    with pytest.raises(BadInputError, match="holds the export of the round tiny"):
        inline.run(tiny_round(corpus, "other", proxy={"tokens": 4096}, export={"tokens": 1000, "uri": uri}))
    assert not inline.ran["anneal"]
    files.write(f"{uri}/notes.txt", b"mine")
    with pytest.raises(BadInputError, match=r"spec\.export\.uri: .* did not write, such as notes\.txt"):
        inline.run(exporting(corpus, uri=uri))
    assert data_files() == [f"{uri}/train-00000-of-00001.jsonl"]


@pytest.mark.parametrize("pool", ["pool", "pool/**/*.jsonl", "pool/*"])
def test_an_export_into_the_pool_is_refused(inline, corpus, pool):
    export = {"tokens": 1000, "uri": f"{corpus}/pool/mixed"}
    with pytest.raises(BadInputError, match="lie one in the other"):
        inline.run(tiny_round(corpus, pool={"uri": f"{corpus}/{pool}"}, export=export))
