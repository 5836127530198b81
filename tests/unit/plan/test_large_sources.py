"""No step of a large round is handed more than a part of the pool to read."""

from collections import Counter

from mixclimb.api.load import parse_resource
from mixclimb.plan import parts
from tests.support.made_up import MadeUpStore, pool_files
from tests.support.rounds import tiny_round

READING = {"weigh", "deal", "sample", "extract"}


def round_of(*names):
    sources = [{"name": name, "uri": name, "quantiles": {"score": 2}} for name in names]
    pool = {"uri": None, "domainColumn": None, "sources": sources}
    return tiny_round("data", pool=pool, clustering=None, target=None, search={"iterations": [2]})


def run(store, document, **inputs):
    return store.run(document, pool=pool_files(parse_resource(document).spec, 9), **inputs)


def test_large_sources_are_read_in_parts_and_one_more_source_adds_only_its_own(monkeypatch):
    monkeypatch.setattr(parts, "PART_SHARDS", 4)
    store = MadeUpStore()
    first = run(store, round_of("a", "b"))
    assert first.outcome
    steps = [work.step for work in store.done]
    assert all(len(step.part.grouping.corpus.shards) <= 4 for step in steps if step.kind in READING)
    assert all(step.sampled for step in steps if step.kind in ("census", "tokenizer"))
    assert [len(step.grouping.corpus.shards) for step in steps if step.kind == "decks"] == [1, 1]

    assert run(store, round_of("new", "a", "b"), kept=first.record.keepable).outcome
    read = (work.step.part.grouping.corpus.shards for work in store.done if work.step.kind in READING)
    assert Counter(shard.origin.source for shards in read for shard in shards) == {"new": 9 * len(READING)}
