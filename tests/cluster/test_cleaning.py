"""`gc` beside a round on a cluster."""

import time

import pytest

from mixclimb.errors import RunError
from mixclimb.store import garbage
from mixclimb.store.notices import starting_runs
from tests.support.rounds import tiny_round


def test_gc_spares_what_a_round_will_reuse_while_its_job_resolves(prepared, data, store, monkeypatch):
    monkeypatch.setattr(garbage, "_HEAD_START_SECONDS", 0)
    monkeypatch.setattr(garbage, "_PATIENCE_SECONDS", 0)

    def collect():
        return garbage.delete_garbage(store, garbage.find_garbage(store, [], time.time()))

    prepared.hold_at(document := tiny_round(data), "resolve", 1)
    with pytest.raises(RunError, match="tiny is starting"):
        collect()
    prepared.hold_at(document, "propose", 1)
    assert not starting_runs(store)
    assert not collect()
    assert [step.partition("-")[0] for step in prepared.ran] == ["resolve"]
