"""Which verdicts hold for an export."""

import pytest

from mixclimb.api.export_findings import DataSet, Taken
from mixclimb.api.run_findings import Arm, Verdict
from mixclimb.export.standing import repeated_beyond, standing_of

FOUND, UNIFORM = {"a": 0.8, "b": 0.2}, {"a": 0.5, "b": 0.5}
ARMS = [
    Arm(name=name, weights=weights, passes=passes, loss=1, runs=[], protocol="")
    for name, weights, passes in [("found", FOUND, {"a": 2}), ("uniform", UNIFORM, {}), ("natural", UNIFORM, {})]
]
VERDICTS = [
    Verdict(arm="found", baseline=name, verdict=verdict, gain=0.1, interval=None, seeds_needed=None)
    for name, verdict in [("uniform", "better"), ("natural", "trade-off")]
]


def standing(weights, passes=1.0, general=0.3, named="found", **fields):
    taken = {"a": Taken(wanted=1, tokens=1, documents=1, distinct_documents=1, passes=passes)}
    data_set = DataSet(format="parquet", weights=weights, general_share=general, taken=taken, **fields)
    return standing_of(data_set, ARMS, VERDICTS, 0.3, named)


@pytest.mark.parametrize(
    ("passes", "tested", "beyond"),
    [(0.9, 0.01, False), (1.09, 0.01, False), (1.2, 0.01, True), (5.2, 1, True), (2.15, 2, False), (2.3, 2, True)],
)
def test_an_export_may_repeat_as_much_as_the_runs_did_and_a_tenth_more(passes, tested, beyond):
    assert repeated_beyond({"a": passes, "b": 0.5}, {"a": tested}) == ["a"] * beyond


def test_the_verdicts_are_those_of_the_arm_with_the_same_weights():
    assert standing({"a": 0.803, "b": 0.197, "c": 0}, passes=2).verdicts == VERDICTS
    assert standing(UNIFORM).verdicts == VERDICTS[:1]
    assert standing(UNIFORM, named="natural").verdicts == VERDICTS[1:]


@pytest.mark.parametrize(
    ("changes", "reason"),
    [
        ({"weights": {"a": 0.79, "b": 0.21}}, "no arm was trained on these weights"),
        ({"passes": 5.2}, "it passes over a 5.2 times, and the runs of found passed over it 2.0 times"),
        ({"weights": UNIFORM, "passes": 2}, "it passes over a 2.0 times, and the runs of uniform did not repeat it"),
        ({"general": 0}, "it has 0% general data, and the runs of found had 30%"),
        ({"achieved_weights": {"a": 0.7, "b": 0.3}}, "whole documents made a 70% of it, and its weight is 80%"),
    ],
)
def test_an_export_that_differs_from_what_was_tested_carries_no_verdict(changes, reason):
    found = standing(**{"weights": FOUND} | changes)
    assert (found.verdicts, found.reason) == ([], reason)
