"""The quality filter, and translation as a part of a round."""

import json
import random
import re
import subprocess
import sys
from pathlib import Path

import pyarrow.parquet as pq
import pytest

from mixclimb.errors import BadInputError, RunError
from tests.support.chat import Chat, in_german, serving
from tests.support.rounds import clustering_round, read_jsonl, resource, tiny_round, write_jsonl
from tests.support.translations import news, rows_in, shard

PAIR = {"source": "en", "target": "de"}


@pytest.fixture
def rows():
    """The bad ones shout, which the target alone shows, and all of them are in cluster a."""
    draw = random.Random(0)
    texts = [news(draw, draw.randint(1, 3)) for _ in range(120)]
    return [
        {"id": at, "cluster": "ab"[at % 2], "text": text.replace(" in ", " NOW AND HERE in ") if at % 4 == 0 else text}
        for at, text in enumerate(texts)
    ]


def score_of(text):
    return 0.2 if "HERE" in text else 0.8


@pytest.fixture
def judge():
    with serving(Chat(lambda text: str(round(100 * score_of(json.loads(text)["translation"]))))) as judge:
        yield judge


def filtered(source, chat, labels, *splits):
    return shard(source, chat.translator(), filter={"labels": labels, "pilot": 60, "splits": list(splits)})


def judged(judge):
    return {"method": "judge", "endpoint": judge.endpoint, "model": "judge"}


def test_a_judge_teaches_the_filter_and_a_new_threshold_asks_nobody(inline, chat, judge, source, rows):
    outcome = inline.run(filtered(source, chat, judged(judge), {"threshold": 0.5}))
    assert [row["id"] for row in rows_in(outcome.output)] == [row["id"] for row in rows if row["id"] % 4]
    assert dict(outcome.documents) == {"read": 120, "kept": 90, "filtered": 30, "quarantined": 0}
    assert [each.documents.filtered for each in outcome.splits[0].clusters] == [30, 0]
    assert 0.12 < outcome.splits[0].moved < 0.25
    assert (outcome.quality.labels, len(judge.requests)) == (60, 60)
    assert outcome.quality.pearson > 0.9 > outcome.quality.length_pearson
    asked = len(chat.requests)
    again = inline.run(filtered(source, chat, judged(judge), {"threshold": 0.1}, {"threshold": 0.55, "tokens": 2000}))
    assert (inline.ran, len(chat.requests), len(judge.requests)) == ({"sieve": 1, "assemble": 1}, asked, 60)
    everything, budgeted = again.splits
    assert len(rows_in(everything.output)) == 120
    assert 2000 <= budgeted.tokens < 2150
    assert len(kept := rows_in(budgeted.output)) == budgeted.documents.kept
    assert all(row["id"] % 4 for row in kept)
    for split, message in ({"threshold": 0.5, "tokens": "1M"}, "asks for 1,000,000"), ({"threshold": 0.99}, "go from"):
        with pytest.raises(BadInputError, match=message):
            inline.run(filtered(source, chat, judged(judge), split))


def test_a_judge_that_gives_no_scores_is_blamed(inline, chat, judge, source):
    judge.reply = lambda text: "It is 1 of the best, in my top 10."
    with pytest.raises(RunError, match="the judge gave no score"):
        inline.run(filtered(source, chat, judged(judge), {"threshold": 0.5}))


@pytest.mark.parametrize("suffix", ["jsonl", "csv"])
def test_a_user_labels_the_pilot(inline, chat, source, tmp_path, suffix):
    with pytest.raises(BadInputError, match="the pilot is in") as stop:
        inline.run(filtered(source, chat, {"method": "file"}, {"threshold": 0.5}))
    pilot = read_jsonl(Path(re.search(r"is in (\S+);", str(stop.value))[1]))
    path = write_jsonl(tmp_path / f"labels.{suffix}", [row | {"score": score_of(row["translation"])} for row in pilot])
    if suffix == "csv":
        lines = [f"{row['id']};{row['score']}".replace(".", ",") for row in read_jsonl(path)]
        path.write_text("\r\n".join(["\ufeffid;score", *lines]))
    document = filtered(source, chat, {"method": "file", "uri": str(path)}, {"threshold": 0.5})
    assert inline.run(document).documents.filtered == 30
    path.write_text("id,score\n1,85\n" if suffix == "csv" else '\n{"id": 1, "score": 85}\n')
    with pytest.raises(BadInputError, match="line 2: it needs an id and a score from 0 to 1"):
        inline.run(document)


def test_labels_that_cannot_be_used_are_refused_with_the_cause(inline, chat, source, tmp_path):
    for name, content, message in [
        ("labels.jsonl", b'{"id": 1, "sco', r"labels\.jsonl, line 1: not one JSON object on one line: [^;]*$"),
        ("others.csv", b"id,score\nd1,0.5\n", r"has 0 .* only if its id is that of a translated document"),
        ("labels.csv", b"id,score\n1,0.5,6\n", rf"^{tmp_path}/labels\.csv, line 2: 3 cells"),
    ]:
        (path := tmp_path / name).write_bytes(content)
        with pytest.raises(BadInputError, match=message):
            inline.run(filtered(source, chat, {"method": "file", "uri": str(path)}, {"threshold": 0.5}))


COMET = """
import os
from types import SimpleNamespace
def download_model(name):
    assert name == "Unbabel/wmt22-cometkiwi-da"
    return "model.ckpt"
def load_from_checkpoint(path):
    def predict(samples, batch_size, gpus, progress_bar):
        assert not gpus or os.environ["CUDA_VISIBLE_DEVICES"] == "5"
        return SimpleNamespace(scores=[0.2 if "HERE" in each["mt"] else 0.8 for each in samples if each["src"]])
    return SimpleNamespace(predict=predict)
"""


@pytest.mark.parametrize("compute", [{}, {"devices": 1}])
def test_cometkiwi_runs_in_a_python_of_its_own_and_on_its_device(inline, chat, source, tmp_path, monkeypatch, compute):
    """With a stand-in for the comet package, whose weights cannot be had without a licence."""
    document = filtered(source, chat, {"method": "cometkiwi", "compute": compute}, {"threshold": 0.5})
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "4,5")
    monkeypatch.setenv("MIXCLIMB_FIRST_DEVICE", "1")
    with pytest.raises(BadInputError, match="MIXCLIMB_COMET_PYTHON"):
        inline.run(document)
    assert not chat.requests
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", tmp_path / "comet"], check=True)
    (next(tmp_path.glob("comet/lib/*/site-packages")) / "comet.py").write_text(COMET)
    monkeypatch.setenv("MIXCLIMB_COMET_PYTHON", str(tmp_path / "comet" / "bin" / "python"))
    assert inline.run(document).documents.filtered == 30


def test_a_round_with_only_a_pool_translates_it(inline, chat, judge, source, rows):
    wanted = {"labels": judged(judge), "pilot": 60, "splits": [{"threshold": 0.5}]}
    translation = {"languages": PAIR, "translator": chat.translator(), "shards": 3, "parallelism": 2, "filter": wanted}
    document = resource("MixtureRound", "pool", {"pool": {"uri": str(source)}, "translation": translation})
    inline.run(document, until="translate")
    assert [child.state for child in inline.plan(document).children] == ["running", "running"]
    outcome = inline.run(document)
    assert rows_in(outcome.translation.output) == [
        row | {"text": in_german(row["text"])} for row in rows if row["id"] % 4
    ]
    text = Path(outcome.report).with_name("report.md").read_text()
    assert "| a | 60 | 30 | 30 | 0 |" in text
    assert outcome.translation.samples[0].translation[:20] in text


def test_a_clustered_pool_is_accounted_for_by_its_clusters(inline, chat, source, tmp_path):
    translation = {"languages": PAIR, "translator": chat.translator(), "shards": 2}
    pool = {"uri": str(source), "domainColumn": None}
    outcome = inline.run(clustering_round(tmp_path, pool=pool, translation=translation))
    accounts = [(each.name, each.documents.read) for each in outcome.translation.splits[0].clusters]
    assert accounts == [(each.name, each.documents) for each in outcome.clusters]


def test_a_round_translates_its_export(inline, chat, corpus):
    translation = {"languages": PAIR, "translator": chat.translator(), "shards": 2, "maxQuarantinedShare": 1}
    changes = {"search": {"iterations": [2]}, "target": None, "export": {"tokens": "20K"}, "translation": translation}
    outcome = inline.run(tiny_round(corpus, **changes))
    (train,) = Path(outcome.export).glob("train-*")
    exported = {row["id"]: row for row in pq.read_table(train).to_pylist()}
    kept, documents = rows_in(outcome.translation.output), outcome.translation.documents
    assert documents.read == len(exported) == len(kept) + documents.quarantined
    assert len(kept) > 0.8 * len(exported)
    assert all(row | {"text": ""} == exported[row["id"]] | {"text": ""} for row in kept)
