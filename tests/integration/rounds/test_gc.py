import json
import os
import time
from pathlib import Path

import pytest
from typer.testing import CliRunner

from mixclimb.cli.main import app
from mixclimb.errors import BadInputError
from mixclimb.store import garbage
from mixclimb.store.store import Store
from tests.support.inline import Inline
from tests.support.rounds import resource, tiny_arm, tiny_round, upload_folder

SHORTER = {"target": {"tokens": 4096, "seeds": 1}}


@pytest.fixture(autouse=True)
def no_waiting(monkeypatch):
    monkeypatch.setattr(garbage, "_HEAD_START_SECONDS", 0)


def gc(store, *options):
    result = CliRunner().invoke(app, ["gc", "--store", store.root, "--json", *options], catch_exceptions=False)
    return json.loads(result.stdout)


def let_two_days_pass(store):
    for entry in store.files.list(store.root):
        os.utime(entry.uri, (entry.modified - 48 * 3600,) * 2)


def kinds(found):
    return {path.split("/")[1].split("-")[0] for path in found["unreferenced"] if path.startswith("steps/")}


def test_it_lists_what_an_edit_left_behind_and_deletes_only_when_asked(inline, corpus):
    inline.run(tiny_round(corpus, **SHORTER))
    assert not kinds(gc(inline.store))
    let_two_days_pass(inline.store)
    before = inline.store.files.list(inline.store.root)
    listed = gc(inline.store)
    assert (
        {"anneal", "evaluate", "judge"} <= kinds(listed) <= {"anneal", "evaluate", "report", "decks", "judge", "select"}
    )
    assert inline.store.files.list(inline.store.root) == before

    assert gc(inline.store, "--delete") == listed | {"deleted": True}
    assert sum(entry.size for entry in set(before) - set(inline.store.files.list(inline.store.root))) == listed["bytes"]
    assert not gc(inline.store)["unreferenced"]
    found = inline.run(tiny_round(corpus, **SHORTER))
    assert not inline.ran
    assert Path(found.arms[0].runs[0].checkpoint, "model.safetensors").exists()


def test_while_an_edit_is_unfinished_all_that_it_may_reuse_is_kept(inline, corpus):
    assert inline.plan(tiny_round(corpus, evaluation={"overlapWords": 14})).wanted
    let_two_days_pass(inline.store)
    assert not gc(inline.store)["unreferenced"]


def test_a_forgotten_round_goes_but_for_what_a_mixture_by_hand_needs(inline):
    by_hand = resource("ProxyExperiment", "mine", {"round": "tiny", "weights": {"c00": 0.4, "c01": 0.6}})
    assert inline.plan(by_hand).wanted
    let_two_days_pass(inline.store)
    found = gc(inline.store, "--forget", "tiny", "--delete")
    assert found["kept"] == ["ProxyExperiment/mine"]
    assert {"embed", "anneal"} <= kinds(found)
    assert not {"pretrain", "split", "tokenizer"} & kinds(found)
    assert inline.plan(by_hand).wanted
    with pytest.raises(BadInputError, match="no resource named tiny; it has mine"):
        gc(inline.store, "--forget", "tiny")


def test_a_round_that_is_running_cannot_be_forgotten(inline, corpus):
    let_two_days_pass(inline.store)
    inline.plan(tiny_round(corpus, **SHORTER))
    with pytest.raises(BadInputError, match="tiny may still be running"):
        gc(inline.store, "--forget", "tiny", "--delete")


def test_what_is_claimed_after_the_listing_survives_the_deletion(inline, corpus):
    inline.run(tiny_round(corpus, **SHORTER))
    let_two_days_pass(inline.store)
    found = garbage.find_garbage(inline.store, [], time.time() - 3600)
    inline.run(tiny_round(corpus))
    assert any(item.startswith("steps/anneal") for item in found.items)
    # The report names its store, and this one is a copy.
    assert all(item.startswith("steps/report") for item in garbage.delete_garbage(inline.store, found))
    inline.run(tiny_round(corpus))
    assert not inline.ran


def test_an_abandoned_attempt_goes_and_a_users_file_stays(inline, tmp_path):
    step = next((tmp_path / "store" / "steps").glob("pretrain-*")).name
    for path in (f"steps/{step}/killed/checkpoint/model.safetensors", "rounds/mine.yaml"):
        inline.store.files.write(inline.store.uri(path), b"x")
    let_two_days_pass(inline.store)
    assert gc(inline.store, "--delete")["unreferenced"] == {f"steps/{step}/killed": 1}
    assert (tmp_path / "store" / "rounds" / "mine.yaml").exists()


def test_a_folder_that_is_no_store_is_refused(empty):
    empty.store.files.write(empty.store.uri("rounds/mine.json"), b"{}")
    with pytest.raises(BadInputError, match="is not a store"):
        gc(empty.store, "--delete", "--older-than", "0")


def test_an_arm_keeps_the_arm_that_it_started_from(empty, corpus):
    second = tiny_arm(corpus, "second", base={"preset": None, "scratch": None, "arm": "first"})
    for document in (tiny_arm(corpus, "first"), second):
        empty.run(document)
    assert kinds(gc(empty.store, "--forget", "first", "--delete", "--older-than", "0"))
    empty.run(second)
    assert not empty.ran


def test_in_a_bucket_too(first_run, bucket, corpus):
    store = Store(upload_folder(first_run[0].store.root, f"{bucket}/store"))
    assert not gc(store, "--older-than", "0", "--delete")["unreferenced"]
    (inline := Inline(store)).run(tiny_round(corpus))
    assert not inline.ran
    gc(store, "--older-than", "0", "--forget", "tiny", "--delete")
    assert [entry.uri for entry in store.files.list(store.root)] == [
        store.uri("precision.json"),
        store.uri("preflight"),
    ]
