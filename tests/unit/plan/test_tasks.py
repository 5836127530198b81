"""Which of a task's examples the training data is screened for."""

import pytest

from tests.support.rounds import tiny_arm

BASE = {"preset": None, "scratch": None, "checkpoint": "base"}


@pytest.mark.parametrize(
    ("backend", "limit", "shots", "screens_all"),
    [("nanochat", 3, 0, True), ("nanochat", None, 2, True), ("nanochat", None, 0, False), ("builtin", 3, 2, False)],
)
def test_all_are_screened_for_where_nanochat_picks_its_own(store, backend, limit, shots, screens_all):
    evaluation = {"tasks": [{"name": "exam", "uri": "exam", "type": "choice", "shots": shots}], "limit": limit}
    store.run(tiny_arm("data", backend=backend, base=BASE, evaluation=evaluation))
    assert [work.step.screens_all for work in store.done if work.step.kind == "split"] == [screens_all]
