"""Of what the released code translated, only the documents whose result changes are translated again."""

import random
import shutil

import pytest

from mixclimb.store.store import Store
from tests.support.chat import Chat, in_german, serving
from tests.support.inline import Inline
from tests.support.released import Release
from tests.support.rounds import write_jsonl
from tests.support.translations import news, rows_in, shard

PRICE = "The council wanted to buy the old bridge for $50 because it was cheap."
WRAPPED = "The new government has finally sold 312 of the houses and\nthe old bridge, although nobody had asked for it."
CITED = "Nobody had asked them to buy it. The poem was printed in vol. 4 of the collected works. "
CITED += " ".join(news(random.Random(1), 3).splitlines())
REFUSED = "Our teacher never liked this beautiful garden at all."


def faulty(text):
    return "" if REFUSED in text else in_german(text).replace("$50", "50 Euro")


@pytest.fixture(scope="module")
def filled(tmp_path_factory):
    release, folder = Release.unpack(tmp_path_factory.mktemp("release")), tmp_path_factory.mktemp("filled")
    draw = random.Random(0)
    texts = [*(news(draw, 1 + at % 3) for at in range(30)), PRICE, WRAPPED, CITED, REFUSED]
    source = write_jsonl(folder / "news.jsonl", [{"id": at, "text": text} for at, text in enumerate(texts)])
    chunking = {"short": {"upToTokens": 64}, "medium": {"chunkTokens": 20}}
    with serving(Chat(faulty)) as chat:
        document = shard(source, chat.translator(), chunking=chunking)
        outcome = release.run([document], folder, folder / "store")
        assert (outcome["documents"]["kept"], outcome["reasons"]) == (33, {"empty": 1})
        yield folder / "store", document, chat, texts[:-1]


@pytest.mark.parametrize("lost", ["journal", "translate"], ids=["finished and collected", "unfinished"])
def test_only_what_fails_or_is_cut_differently_is_asked_for_again(filled, tmp_path, lost):
    released, document, chat, texts = filled
    store = shutil.copytree(released, tmp_path / "store")
    for folder in [*store.glob(f"steps/{lost}-*"), store / "translations"]:
        shutil.rmtree(folder)
    today, chat.reply = Inline(Store(str(store))), in_german
    chat.serve("/models/a")
    chat.requests.clear()
    outcome = today.run(document)
    assert [row["text"].split() for row in rows_in(outcome.output)] == [in_german(text).split() for text in texts]
    assert outcome.reasons == {"empty": 1}
    assert {text for text in chat.texts if text not in CITED} == {PRICE}
    assert any("vol. 4" in text for text in chat.texts)
    chat.serve("/models/b")
    assert today.run(document).documents.kept == 34
    assert texts[0] in chat.texts
