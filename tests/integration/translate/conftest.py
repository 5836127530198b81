import random

import pytest

from mixclimb.store.store import Store
from mixclimb.translate import server
from tests.support.chat import Chat, serving
from tests.support.inline import Inline
from tests.support.rounds import write_jsonl
from tests.support.translations import news


@pytest.fixture
def chat(monkeypatch):
    monkeypatch.setattr(server, "_FIRST_WAIT_SECONDS", 0.01)
    with serving(Chat()) as chat:
        yield chat


@pytest.fixture
def inline(tmp_path):
    return Inline(Store(str(tmp_path / "store")))


@pytest.fixture
def rows():
    draw = random.Random(0)
    return [
        {"id": f"d{at}", "cluster": "abc"[at % 3], "text": news(draw, 1 + at % 4), "meta": {"at": at}}
        for at in range(40)
    ]


@pytest.fixture
def source(rows, tmp_path):
    return write_jsonl(tmp_path / "corpus" / "a.jsonl", rows)
