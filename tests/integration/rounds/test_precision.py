"""No round compares runs or scores of two precisions."""

import pytest

from mixclimb import devices
from mixclimb.errors import BadInputError
from mixclimb.run.resolve import precision
from tests.support.rounds import tiny_arm, tiny_round


def on_a_processor(monkeypatch, *, with_bfloat16):
    for module in (devices, precision):
        monkeypatch.setattr(module, "cpu_has_bfloat16", lambda: with_bfloat16)


def test_a_run_that_goes_on_on_another_processor_keeps_its_precision(empty, corpus, monkeypatch, tmp_path):
    arm = tiny_arm(corpus, tokens=2048)
    on_a_processor(monkeypatch, with_bfloat16=False)
    assert empty.run(arm, until="anneal").precision == "float32"
    on_a_processor(monkeypatch, with_bfloat16=True)
    resumed = empty.run(arm)
    assert empty.run(tiny_arm(corpus, tokens=2048, training={"precision": "float32"})) == resumed
    assert not empty.ran
    other = empty.run(tiny_arm(corpus, tokens=2048, training={"precision": "bfloat16"}))
    assert empty.ran == {"anneal": 1, "evaluate": 1}
    assert other.loss != resumed.loss
    assert other.protocol != resumed.protocol


def test_accelerators_reuse_no_run_or_score_in_float32(empty, corpus, monkeypatch):
    monkeypatch.setattr("mixclimb.run.local.accelerators_here", lambda: 1)
    empty.run(tiny_arm(corpus, tokens=2048, training={"precision": "float32"}))
    assert empty.run(tiny_arm(corpus, tokens=2048, compute={"devices": 1}), until="anneal").precision == "bfloat16"
    empty.run(tiny_arm(corpus, tokens=2048, compute={"devices": 1}, training={"precision": "float32"}))
    assert not empty.ran


def test_runs_of_another_precision_start_no_search(inline, corpus):
    other = {"float32": "bfloat16", "bfloat16": "float32"}[precision.cpu_precision(inline.store)]
    changes = {"proxy": {"training": {"precision": other}}, "search": {"warmStart": {"rounds": ["tiny"]}}}
    with pytest.raises(BadInputError, match=rf"proxy\.training\.precision was .*, and is now {other}"):
        inline.run(tiny_round(corpus, "next", **changes))
