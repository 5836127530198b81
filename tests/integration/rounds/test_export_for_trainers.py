"""What trainers get: token files that their own readers open, blends, and weights alone."""

import json
import os
import re
import shutil
from collections import Counter
from pathlib import Path

import datasets
import numpy as np
import pyarrow.parquet as pq
import pytest
from transformers import AutoTokenizer

from mixclimb.corpus.tokenizer import Encoder
from mixclimb.errors import BadInputError
from mixclimb.steps import export_parts
from tests.support.peers import PACKAGES, read_with
from tests.support.rounds import read_jsonl, tiny_round, write_jsonl

PEERS = os.environ.get("PEER_ENVIRONMENTS")
"""A folder for the environments of all three readers. Without it, only the lightest runs."""


def exporting(corpus, folder, **export):
    return tiny_round(corpus, target=None, export={"tokens": 30_000, "uri": str(folder)} | export)


def about(folder):
    return json.loads((folder / "weights.json").read_text())


def texts_by_folder(folder):
    texts = {}
    for path in sorted(folder.rglob("train-*")):
        own = texts.setdefault("train" if path.parent == folder else path.parent.name, [])
        own += [row["text"] for row in read_jsonl(path)]
    return texts


@pytest.mark.parametrize("peer", PACKAGES if PEERS else ["datatrove"])
def test_a_trainers_own_reader_decodes_the_documents_and_blends_the_weights(
    inline, corpus, outcome, tmp_path, monkeypatch, peer
):
    monkeypatch.setattr(export_parts, "_FEWEST_DOCUMENTS_IN_A_FILE", 4)
    monkeypatch.setattr("mixclimb.plan.export.part_tokens_for", lambda tokens: 15_000)
    smallest, *others = sorted(outcome.clusters, key=lambda cluster: cluster.tokens)
    weights = {smallest.name: 0.7, others[0].name: 0.25, others[1].name: 0.05}
    export = {"weights": weights, "tokens": 2 * smallest.tokens, "byCluster": True, "maxEpochs": 4}
    export["general"] = 0.5 * smallest.tokens < 30_000
    inline.run(exporting(corpus, tmp_path / "text", format="jsonl", **export))
    inline.run(exporting(corpus, tmp_path / "out", format=peer, **export))
    found, described = read_with(peer, tmp_path / "out", Path(PEERS or tmp_path)), about(tmp_path / "out")

    tokenizer, texts = AutoTokenizer.from_pretrained(tmp_path / "out" / "tokenizer"), texts_by_folder(tmp_path / "text")
    ended = {name: [text + tokenizer.eos_token for text in own] for name, own in texts.items()}
    decoded = {name: tokenizer.batch_decode(own) for name, own in found["documents"].items()}
    assert all(len(set(own)) == len(own) for own in texts.values())
    if peer == "datatrove":
        # nanotron repeats no folder, so each must last for the whole run.
        assert {name: set(own) for name, own in decoded.items()} == {name: set(own) for name, own in ended.items()}
        assert all(each["tokens"] >= each["wanted"] for each in described["taken"].values())
        (stated,) = re.findall(r"sequences: (\d+) of 1,024,", (tmp_path / "out" / "README.md").read_text())
        assert found["sequences"] - 1 <= int(stated) <= found["sequences"]
    else:
        assert decoded == ended
    assert described["taken"][smallest.name]["passes"] > 1
    assert len(described["paths"][smallest.name]) > 1
    shares = {described["paths"][name][0].split("/")[0]: share for name, share in described["shares"].items()}
    assert found["shares"] == pytest.approx(shares, rel=0.01, abs=0.001)


def test_one_stream_is_the_text_export_in_the_tokens_of_a_named_tokenizer(inline, corpus, tiny_gpt2, tmp_path):
    tokenizer = AutoTokenizer.from_pretrained(tiny_gpt2)
    tokenizer.add_special_tokens({"bos_token": "<start>"})
    tokenizer.save_pretrained(named := tmp_path / "named")
    inline.run(exporting(corpus, tmp_path / "text", format="jsonl", tokenizer=str(named)))
    inline.run(exporting(corpus, tmp_path / "out", format="datatrove", tokenizer=str(named)))
    (path,) = (tmp_path / "out" / "train").glob("*.ds")
    documents = np.split(np.fromfile(path, "<u2"), np.fromfile(f"{path}.index", "<u8")[:-1])
    expected = tokenizer(texts_by_folder(tmp_path / "text")["train"], add_special_tokens=False).input_ids
    assert [ids.tolist() for ids in documents] == [[*ids, tokenizer.eos_token_id] for ids in expected]
    assert sum(map(len, documents)) == pytest.approx(30_000, rel=0.05)
    assert AutoTokenizer.from_pretrained(tmp_path / "out" / "tokenizer").get_vocab() == tokenizer.get_vocab()

    (named / "tokenizer.json").write_text("{")
    with pytest.raises(BadInputError, match=r"spec\.export\.tokenizer does not load"):
        inline.run(exporting(corpus, tmp_path / "out", format="datatrove", tokenizer=str(named)))


def test_text_by_cluster_loads_in_datasets_group_by_group(inline, corpus, tmp_path):
    inline.run(exporting(corpus, tmp_path / "out", format="jsonl", byCluster=True))
    for name, (path,) in about(tmp_path / "out")["paths"].items():
        rows = datasets.load_dataset(str(tmp_path / "out"), path.split("/")[0], cache_dir=str(tmp_path / "cache"))
        assert set(rows["train"]["cluster"]) == {name}


def test_weights_alone_tell_a_sampler_of_documents_all_that_it_needs(inline, corpus, tmp_path):
    data = shutil.copytree(corpus, tmp_path / "data")
    rows, example = read_jsonl(data / "pool" / "algebra.jsonl"), read_jsonl(data / "tasks" / "algebra.jsonl")[0]
    words = [{"text": f"Word {number} is short.", "source": "words", "id": number} for number in range(2000)]
    write_jsonl(data / "pool" / "more.jsonl", [rows[0], {"text": ""}, example, *words])
    weights = {"algebra": 0.5, "cpp-code": 0.1, "words": 0.4}
    document = exporting(data, tmp_path / "out", format="weights", tokens="1T", weights=weights)
    document["spec"] |= {"clustering": {"labelColumn": "source"}, "search": {"iterations": [1]}}
    inline.run(document)

    table, described = pq.read_table(tmp_path / "out" / "documents").to_pylist(), about(tmp_path / "out")
    sources = {str(path): read_jsonl(path) for path in (*data.glob("pool/*"), *data.glob("general/*"))}
    assert len(table) == sum(map(len, sources.values())) - 1
    more = [(row["row"], row["id"], row["left_out"]) for row in table if row["path"].endswith("more.jsonl")]
    assert more[:3] == [(1, "more.jsonl:1", "duplicate"), (3, "more.jsonl:3", "overlaps-a-task"), (4, "0", None)]
    assert {reason for _, _, reason in more[2:]} == {None, "held-out"}

    encoder, groups = Encoder(max(tmp_path.glob("store/steps/tokenizer-*/*/tokenizer.json"), key=os.path.getmtime)), {}
    for name, taken in described["taken"].items():
        own = [row for row in table if row["group"] == name and row["left_out"] is None]
        lengths = [len(ids) for ids in encoder.documents(sources[row["path"]][row["row"] - 1]["text"] for row in own)]
        assert (taken["documents"], taken["tokens"]) == (len(own), pytest.approx(sum(lengths), rel=0.02))
        assert taken["passes"] == pytest.approx(1e12 * described["shares"][name] / sum(lengths), rel=0.02)
        assert described["paths"][name] == sorted({row["path"] for row in own})
        groups[name] = datasets.Dataset.from_dict({"group": [name] * len(own), "tokens": lengths}).repeat(20)
    probabilities = described["documentProbabilities"]
    mixed = datasets.interleave_datasets([groups[name] for name in probabilities], [*probabilities.values()], seed=0)
    drawn = Counter(mixed.to_pandas().groupby("group")["tokens"].sum().to_dict())
    shares = {name: share for name, share in described["shares"].items() if share}
    assert {name: count / drawn.total() for name, count in drawn.items()} == pytest.approx(shares, abs=0.02)
