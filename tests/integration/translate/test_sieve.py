"""A large translation's sieve is spread over steps. Here, each shard counts as large."""

import json
import random
import shutil
from collections import defaultdict
from pathlib import Path
from types import SimpleNamespace

import pytest

from mixclimb.errors import RunError
from mixclimb.plan import sieve
from mixclimb.run.execute import execute
from mixclimb.steps.base import Order
from mixclimb.store.store import Store
from tests.support.chat import Chat, serving
from tests.support.inline import Inline
from tests.support.released import Release
from tests.support.rounds import merged, resource, write_jsonl
from tests.support.translations import news


def translating(source, chat, **more):
    translation = {"languages": {"source": "en", "target": "de"}, "translator": chat.translator(), "shards": 3}
    return resource("MixtureRound", "pool", {"pool": {"uri": str(source)}, "translation": translation | more})


def files_in(folder):
    return {path: (path.read_bytes(), path.stat().st_mtime_ns) for path in Path(folder).rglob("part-*")}


def test_what_the_released_code_sieved_is_neither_translated_again_nor_changed(tmp_path, chat, monkeypatch):
    draw = random.Random(0)
    rows = [{"id": at, "cluster": "abc"[at % 3], "text": news(draw, 1 + at % 2)} for at in range(60)]
    source = write_jsonl(tmp_path / "news.jsonl", rows)
    (tmp_path / "release").mkdir()
    with serving(Chat(lambda text: "20" if "\n" in json.loads(text)["translation"] else "80")) as judge:
        labels = {"method": "judge", "endpoint": judge.endpoint, "model": "judge"}
        wanted = {"labels": labels, "pilot": 60, "splits": [{"threshold": 0.1, "tokens": 700}, {"threshold": 0.5}]}
        document = translating(source, chat, filter=wanted, output={"uri": str(tmp_path / "out")})
        released = Release.unpack(tmp_path / "release").run([document], tmp_path, tmp_path / "store")["translation"]
        written, asked = files_in(tmp_path / "out"), (len(chat.requests), len(judge.requests))
        today = Inline(Store(str(tmp_path / "store")))
        for batch, steps in (60, {}), (1, {"histogram": 3, "narrow": 1, "sift": 3, "settle": 1}):
            monkeypatch.setattr(sieve, "BATCH_DOCUMENTS", batch)
            found = today.run(document).translation.model_dump(mode="json")
            assert steps.items() <= today.ran.items()
            assert (found["splits"], found["buckets"]) == (released["splits"], released["buckets"])
            assert (files_in(tmp_path / "out"), (len(chat.requests), len(judge.requests))) == (written, asked)
    assert 0 < released["splits"][0]["documents"]["kept"] < 60


def test_each_batch_resumes_alone_reports_its_progress_and_checks_its_disk(inline, chat, source, monkeypatch):
    document, progress = translating(source, chat, output={"compute": {"profile": "big-disk"}}), defaultdict(list)
    # The profile is in no key, nor in the name of the output's folder.
    whole = inline.run(merged(document, {"spec": {"translation": {"output": None}}})).translation
    monkeypatch.setattr(sieve, "BATCH_DOCUMENTS", 1)
    assert (inline.run(document).translation, inline.ran.total()) == (whole, 8)
    for kind in ("histogram", "sift"):
        shutil.rmtree(next(Path(inline.store.uri("steps")).glob(f"{kind}-*")))
        (work,) = inline.plan(document).wanted.values()
        assert (work.step.kind, work.compute.profile) == (kind, "big-disk")
        execute(Order.of(work.step), inline.store, progress[kind].append)
    assert progress == {"histogram": [0.5, 1], "sift": [1]}
    assert not inline.plan(document).wanted
    shutil.rmtree(whole.output)
    monkeypatch.setattr("shutil.disk_usage", lambda path: SimpleNamespace(free=100))
    with pytest.raises(RunError, match=r"writing the output needs .* of scratch disk"):
        inline.run(document)
    assert not files_in(whole.output)
