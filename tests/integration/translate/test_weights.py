"""What a server says it serves, and the names of files, against servers whose replies the tests decide."""

import asyncio
import json
import re
import time
from pathlib import Path

import pytest

from mixclimb.api.translation import Served
from mixclimb.errors import BadInputError, RunError
from mixclimb.run.runtime.served import OtherWeightsError, WeightsRecord
from mixclimb.store.garbage import find_garbage
from mixclimb.translate.server import connect
from tests.support.chat import Chat, in_german, serving
from tests.support.rounds import read_jsonl, write_jsonl
from tests.support.translations import rows_in, shard


def in_other_words(text):
    return in_german(text).replace("Zeit", "Haus")


def texts_in(outcome):
    return [row["text"] for row in rows_in(outcome.output)]


def delete_journals(store):
    journals = find_garbage(store, [], time.time() + 1).items
    store.files.delete([entry.uri for name in journals if "journal" in name for entry in journals[name]], store.root)


@pytest.mark.parametrize(
    ("cards", "pages", "named", "expected"),
    [
        ([{"id": "m", "root": "/models/a/", "created": 1}, {"id": "n", "root": "b"}], {}, "m", "/models/a"),
        ([{"id": "m", "root": "/lora", "parent": "n"}, {"id": "n", "root": "b"}], {}, "m", "/lora at b"),
        (
            [{"id": "m", "root": "m", "owned_by": "sglang"}],
            {"/get_model_info": {"model_path": "a", "weight_version": "7"}},
            "m",
            "a at 7",
        ),
        ([{"id": "org/a", "owned_by": "org/a"}], {"/info": {"model_sha": "f00"}}, "org/a", "org/a at f00"),
        ([{"id": "m", "owned_by": "gateway"}], {}, "m-2024-08-06", "m-2024-08-06"),
        ([{"id": "m", "owned_by": "org"}], {}, "m@main", None),
        ("nonsense", {}, "m", None),
    ],
    ids=["vLLM", "adapter", "SGLang", "TGI", "gateway", "transformers", "none"],
)
def test_each_kind_of_server_is_read(chat, cards, pages, named, expected):
    chat.pages, chat.named = pages | {"/v1/models": {"data": cards}}, named

    async def ask():
        async with connect(Served(endpoint=chat.endpoint), "m", "NO_KEY") as server:
            return await server.weights_before_any_reply(None)

    assert asyncio.run(ask()) == expected


def test_other_weights_translate_anew_but_a_restart_a_move_or_a_stop_does_not(inline, chat, source, rows):
    chat.serve("/models/a")
    first = texts_in(inline.run(shard(source, chat.translator())))
    with serving(Chat()) as moved:
        moved.serve("/models/a")
        inline.run(document := shard(source, moved.translator()))
        assert not moved.requests
        moved.serve("/models/b")
        moved.reply = in_other_words
        before = inline.store.files.list(inline.store.uri("servers"))
        assert inline.plan(document).outcome is None
        assert inline.store.files.list(inline.store.uri("servers")) == before
        assert (second := texts_in(inline.run(document))) == [in_other_words(row["text"]) for row in rows] != first
        moved.pages["/v1/models"] = 503
        assert texts_in(inline.run(document)) == second
        assert not inline.ran
    chat.requests.clear()
    assert texts_in(inline.run(shard(source, chat.translator()))) == first
    assert not chat.requests


def test_weights_that_only_the_replies_name_are_noticed(inline, chat, source, rows):
    chat.named = "a"
    inline.run(document := shard(source, chat.translator()))
    chat.named, chat.reply = "b", in_other_words
    assert texts_in(inline.run(document)) == [in_other_words(row["text"]) for row in rows]


def test_a_server_that_names_no_weights_is_not_asked_again(inline, chat, source):
    chat.pages, chat.named = {"/v1/models": {"data": [{"id": "translator"}]}}, "translator"
    inline.run(document := shard(source, chat.translator()))
    chat.requests.clear()
    inline.run(document)
    assert (chat.requests, inline.ran) == ([], {})


def test_weights_that_are_swapped_during_a_run_are_not_journalled(inline, chat, source, rows, monkeypatch):
    monkeypatch.setenv("MIXCLIMB_SNAPSHOT_SECONDS", "0")
    chat.serve("/models/a")
    inline.run(document := shard(source, chat.translator(concurrency=1)), until="translate")
    chat.requests.clear()

    def reply(text):
        if len(chat.requests) < 25:
            return in_german(text)
        chat.serve("/models/b")
        return in_other_words(text)

    chat.reply, chat.latency = reply, 0.03
    with pytest.raises(RunError, match="now serves /models/b"):
        inline.run(document)
    chat.serve("/models/a")
    chat.reply, chat.latency = in_german, 0
    chat.requests.clear()
    assert texts_in(inline.run(document)) == [in_german(row["text"]) for row in rows]
    assert 16 <= len(chat.requests) < 40


def test_only_the_first_weights_are_unmarked(inline):
    one, other, silent = (WeightsRecord(inline.store, "use", endpoint) for endpoint in "xyz")
    assert [one.in_keys("a"), other.in_keys("b"), silent.in_keys(None)] == [None, None, None]
    one.confirm("a", None)
    assert silent.in_keys(None) is None
    with pytest.raises(OtherWeightsError):
        other.confirm("b", None)
    assert [each.in_keys(None) for each in (one, other, silent)] == [None, "b", "unknown"]


def test_a_judge_with_other_weights_labels_anew(inline, chat, source):
    with serving(Chat(lambda text: "20" if "\n" in json.loads(text)["translation"] else "80")) as judge:
        labels = {"method": "judge", "endpoint": judge.endpoint, "model": "judge"}
        document = shard(source, chat.translator(), filter={"labels": labels, "splits": [{"threshold": 0}]})
        asked = []
        for weights in "aaba":
            judge.serve(weights, "judge")
            inline.run(document)
            asked.append(len(judge.requests))
    assert asked == [40, 40, 80, 80]


def test_a_renamed_file_has_its_new_name_everywhere_and_is_not_translated_again(inline, chat, rows, tmp_path):
    def run(**changes):
        return inline.run(shard(tmp_path / "corpus", chat.translator(), **changes))

    def pilot_ids():
        with pytest.raises(BadInputError, match="the pilot is in") as stop:
            run(filter={"labels": {"method": "file"}, "splits": [{"threshold": 0.5}]})
        return [row["id"] for row in read_jsonl(Path(re.search(r"is in (\S+);", str(stop.value))[1]))]

    write_jsonl(tmp_path / "corpus" / "part=old" / "a.jsonl", [{"text": row["text"]} for row in rows])
    chat.reply = lambda text: re.sub(r"\d", "", in_german(text)) if text == rows[4]["text"] else in_german(text)
    output, before = {"uri": str(tmp_path / "out")}, pilot_ids()
    assert run(output=output).reasons == {"numbers": 1}
    delete_journals(inline.store)
    (tmp_path / "corpus" / "part=old").rename(tmp_path / "corpus" / "part=new")
    chat.requests.clear()
    outcome = run(output=output)
    (record,) = read_jsonl(Path(outcome.quarantine[0]))
    assert (record["id"], record["file"]) == ("part=new/a.jsonl:5", "part=new/a.jsonl")
    assert {sample.id.partition(":")[0] for sample in outcome.samples} == {"part=new/a.jsonl"}
    assert {row["part"] for row in rows_in(outcome.output)} == {"new"}
    assert pilot_ids() == [name.replace("old", "new") for name in before] != before
    assert not chat.requests
