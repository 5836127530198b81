"""A store that the released code filled opens whole, and nothing that was paid for is done again."""

import json
import random
import shutil
from dataclasses import dataclass
from pathlib import Path

import pyarrow.parquet as pq
import pytest
from typer.testing import CliRunner

from mixclimb.cli.main import app
from mixclimb.store.store import Store
from tests.support.chat import Chat, serving
from tests.support.inline import Inline
from tests.support.released import Release
from tests.support.rounds import merged, read_jsonl, resource, tiny_round, write_jsonl
from tests.support.translations import news, rows_in, shard

COSTLY = {"embed", "tokenizer", "decks", "pretrain", "anneal", "evaluate", "calibrate", "grade"}


@dataclass
class Filled:
    folder: Path
    """It holds the store, and the folders that were delivered to."""
    documents: dict
    outcomes: dict
    """By name, as the released code printed them."""
    servers: list


def round_of(corpus, inputs, folder):
    sums = [{"question": f"What is {n} plus {n}?", "choices": [f"{n}", f"{2 * n}"], "answer": 1} for n in range(1, 13)]
    tasks = [
        {"name": "algebra", "uri": f"{corpus}/tasks/algebra.jsonl"},
        {"name": "sums", "uri": str(write_jsonl(inputs / "sums.jsonl", sums)), "type": "choice"},
    ]
    return tiny_round(corpus, evaluation={"tasks": tasks}, export={"tokens": "20K", "uri": f"{folder}/export"})


def translation_of(inputs, folder, chat, judge):
    draw = random.Random(0)
    source = write_jsonl(inputs / "news.jsonl", [{"id": at, "text": news(draw, 1 + at % 3)} for at in range(60)])
    labels = {"method": "judge", "endpoint": judge.endpoint, "model": "judge"}
    quality = {"labels": labels, "pilot": 60, "splits": [{"threshold": 0.5}]}
    return shard(source, chat.translator(), filter=quality, output={"uri": f"{folder}/translated"})


def grade(request):
    return "20" if "\n" in json.loads(request)["translation"] else "80"


@pytest.fixture(scope="module")
def filled_once(corpus, tmp_path_factory):
    release = Release.unpack(tmp_path_factory.mktemp("release"))
    inputs, folder = tmp_path_factory.mktemp("inputs"), tmp_path_factory.mktemp("filled")
    with serving(Chat()) as chat, serving(Chat(grade)) as judge:
        documents = {
            "tiny": round_of(corpus, inputs, folder),
            "mine": resource("ProxyExperiment", "mine", {"round": "tiny", "weights": {"c00": 0.4, "c01": 0.6}}),
            "shard": translation_of(inputs, folder, chat, judge),
        }
        printed = release.run(documents.values(), inputs, folder / "store")["resources"]
        filled = Filled(folder, documents, {outcome["name"]: outcome for outcome in printed}, [chat, judge])
        yield filled, shutil.copytree(folder, tmp_path_factory.mktemp("copy") / "filled")


@pytest.fixture
def filled(filled_once):
    """Puts everything back as the released code left it, and in the same place, since records hold paths."""
    filled, copy = filled_once
    shutil.rmtree(filled.folder)
    shutil.copytree(copy, filled.folder)
    for server in filled.servers:
        server.requests.clear()
    return filled


@pytest.fixture
def today(filled):
    return Inline(Store(str(filled.folder / "store")))


def command(*arguments):
    result = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout


def files_in(folder):
    """Leaves out the hidden receipts."""
    found = (path for path in Path(folder).rglob("[!.]*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in found}


def cut_to(new, old):
    """Drops the fields that were added since the release."""
    if isinstance(new, dict) and isinstance(old, dict):
        return {field: cut_to(value, old[field]) for field, value in new.items() if field in old}
    if isinstance(new, list) and isinstance(old, list) and len(new) == len(old):
        return list(map(cut_to, new, old))
    return new


def assert_same_findings(found, released):
    # An arm's protocol now covers the precision too, so it has another digest.
    released = released | {"arms": [merged(arm, {"protocol": None}) for arm in released["arms"]]}
    # Judged again, an interval covers the examples too, and the verdict follows from it.
    if found["verdicts"][0]["coversExamples"]:
        kept = ("arm", "baseline", "gain", "tasks")
        released["verdicts"] = [{field: pytest.approx(each[field]) for field in kept} for each in released["verdicts"]]
    for field in ("bases", "trials", "selection", "arms", "verdicts"):
        assert released[field]
        assert cut_to(found[field], released[field]) == released[field]


def test_the_released_code_did_every_costly_kind_of_step(filled):
    assert {path.name.partition("-")[0] for path in (filled.folder / "store" / "steps").iterdir()} >= COSTLY


def test_its_report_is_fetched(filled, today, tmp_path):
    printed = command("report", "tiny", "--store", today.store.root, "--output", tmp_path, "--json")
    assert_same_findings(json.loads(printed)["findings"], filled.outcomes["tiny"])
    assert "uniform" in (tmp_path / "index.html").read_text()
    assert "uniform" in (tmp_path / "report.md").read_text()


def test_the_same_round_repeats_nothing_costly_and_finds_the_same(filled, today):
    outcome = today.run(filled.documents["tiny"])
    assert not COSTLY & today.ran.keys()
    assert_same_findings(outcome.model_dump(mode="json"), filled.outcomes["tiny"])
    today.run(filled.documents["tiny"])
    assert not today.ran


def test_its_export_is_not_made_again_unless_it_is_damaged(filled, today):
    delivered = files_in(filled.folder / "export")
    outcome = today.run(filled.documents["tiny"])
    assert (today.ran["export"], files_in(outcome.export)) == (0, delivered)
    assert outcome.export == filled.outcomes["tiny"]["export"] == str(filled.folder / "export")
    stored = today.run(merged(filled.documents["tiny"], {"spec": {"export": {"uri": None}}})).export
    assert stored.startswith(today.store.root)
    assert files_in(outcome.export) == files_in(stored)
    (train,) = Path(outcome.export).glob("train-*")
    assert pq.read_table(train).num_rows == sum(taken.documents for taken in outcome.data_set.taken.values())

    shutil.rmtree(outcome.export)
    next(Path(stored).glob("validation-*")).unlink()
    assert today.run(filled.documents["tiny"]).export
    assert today.ran["export"] == 1


@pytest.mark.parametrize("source", ["round", "table"])
def test_its_runs_warm_start_another_round(filled, today, source):
    released = filled.outcomes["tiny"]
    warm_start = {"rounds": ["tiny"]} if source == "round" else {"tables": [{"uri": released["table"]}]}
    changes = {"search": {"iterations": [1], "warmStart": warm_start}, "target": None, "export": None}
    trials = today.run(merged(filled.documents["tiny"], {"metadata": {"name": "warm"}, "spec": changes})).trials
    assert [trial.iteration for trial in trials] == [0, 0, 0, 0, 1]
    assert [trial.loss for trial in trials[:4]] == [trial["loss"] for trial in released["trials"]]
    assert COSTLY & today.ran.keys() <= {"decks", "anneal", "evaluate"}
    assert today.ran["anneal"] <= 1


def test_a_mixture_by_hand_reuses_its_run_on_the_old_setup(filled, today):
    runs = filled.outcomes["mine"]["runs"]
    assert cut_to(today.run(filled.documents["mine"]).model_dump(mode="json")["runs"], runs) == runs
    assert not today.ran


def test_a_mixture_by_hand_reuses_a_run_of_the_search(filled, today):
    trial = filled.outcomes["tiny"]["trials"][0]
    outcome = today.run(resource("ProxyExperiment", "again", {"round": "tiny", "weights": trial["weights"]}))
    assert outcome.loss == trial["loss"]
    assert not today.ran


def test_the_same_translation_asks_no_model_and_keeps_the_same_documents(filled, today):
    released = filled.outcomes["shard"]
    kept = rows_in(released["output"])
    outcome = today.run(filled.documents["shard"])
    assert not COSTLY & today.ran.keys()
    assert [server.requests for server in filled.servers] == [[], []]
    assert 0 < len(kept) < len(read_jsonl(Path(filled.documents["shard"]["spec"]["source"]["uri"])))
    assert rows_in(outcome.output) == kept


def test_gc_keeps_what_its_resources_refer_to(filled, today):
    # A finished translation has no more use for its journal.
    needed = {name for name in files_in(today.store.uri("steps")) if not name.startswith("journal-")}
    # So that there is something to delete.
    (stray := Path(today.store.uri(f"steps/anneal-{'0' * 32}/attempt/file"))).parent.mkdir(parents=True)
    stray.touch()
    printed = json.loads(command("gc", "--store", today.store.root, "--older-than", 0, "--delete", "--json"))
    assert printed["kept"] == ["MixtureRound/tiny", "ProxyExperiment/mine", "TranslationShard/shard"]
    assert files_in(today.store.uri("steps")).keys() == needed
    for name in ("mine", "tiny", "shard"):
        today.run(filled.documents[name])
        assert not COSTLY & today.ran.keys()
