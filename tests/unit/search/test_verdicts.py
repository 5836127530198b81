import json
from dataclasses import asdict

import numpy as np
import pytest
from scipy.stats import t

from mixclimb.errors import BadInputError
from mixclimb.search import compare
from mixclimb.search.verdicts import UNPAIRED_RATE
from tests.benchmarks.search_claims import Trial

FOUND, UNIFORM = [2.35, 2.36, 2.34], [2.48, 2.47, 2.49]


def verdict(found, uniform):
    (only,) = compare({"found": found, "uniform": uniform}, ["uniform"])
    return only


def test_a_clear_gain_is_better_with_the_interval_of_a_t_test():
    result, margin = verdict(FOUND, UNIFORM), t.isf(UNPAIRED_RATE, 4) * 0.01 * np.sqrt(2 / 3)
    assert (result.arm, result.baseline, result.verdict, result.seeds_needed) == ("found", "uniform", "better", None)
    assert result.gain == pytest.approx(0.13)
    assert result.interval == pytest.approx((0.13 - margin, 0.13 + margin), abs=2e-5)


def test_a_clear_loss_is_worse():
    assert verdict(UNIFORM, FOUND).verdict == "worse"


def test_luck_that_a_seed_gives_both_arms_cancels():
    assert verdict([2.0, 2.5, 3.0], [2.1, 2.602, 3.099]).verdict == "better"


def test_a_small_gain_says_how_many_seeds_would_show_it():
    small, smaller = (verdict(FOUND, [2.35 + gain, 2.34 + gain, 2.36 + gain]) for gain in (0.015, 0.005))
    assert small.verdict == smaller.verdict == "not-shown"
    assert Trial(gap=1.5, seeds=small.seeds_needed).claim_rate(500) > 0.75
    assert 3 < small.seeds_needed < 12 < smaller.seeds_needed


def test_one_seed_shows_nothing():
    result = verdict([1.0], [9.0])
    assert (result.verdict, result.gain, result.interval, result.seeds_needed) == ("not-shown", 8.0, None, 3)


@pytest.mark.parametrize("losses", [FOUND, [2.0] * 3, [0.0] * 3])
def test_identical_arms_show_nothing_and_give_valid_json(losses):
    result = json.loads(json.dumps(asdict(verdict(losses, losses)), allow_nan=False))
    assert (result["verdict"], result["seeds_needed"]) == ("not-shown", None)


def test_a_failed_seed_is_left_out_of_both_arms():
    assert verdict([*FOUND, np.nan, 1.0], [*UNIFORM, 9.0, np.inf]) == verdict(FOUND, UNIFORM)


def test_every_finalist_meets_every_baseline_and_pays_for_the_others():
    results = compare({"a": FOUND, "uniform": UNIFORM, "b": FOUND, "natural": UNIFORM}, ["uniform", "natural"])
    pairs = [(result.arm, result.baseline) for result in results]
    assert pairs == [("a", "uniform"), ("a", "natural"), ("b", "uniform"), ("b", "natural")]
    assert results[0].interval[0] < 0.13 - t.isf(UNPAIRED_RATE, 8) * 0.01 * np.sqrt(2 / 3) - 0.005


@pytest.mark.parametrize(("trial", "least"), [(Trial(gap=3), 0.75), (Trial(baselines=3, gap=5), 0.99)], ids=str)
def test_real_gains_are_shown(trial, least):
    assert trial.claim_rate(600) >= least


@pytest.mark.parametrize(
    ("losses", "baselines", "message"),
    [
        ({"found": FOUND}, ["uniform"], "no losses for the baseline 'uniform'"),
        ({"found": FOUND, "uniform": UNIFORM}, "uniform", "must be a list"),
        ({"found": FOUND, "uniform": UNIFORM}, [], "at least one name"),
        ({"found": [np.nan], "uniform": UNIFORM}, ["uniform"], "at least one finite"),
        ({"found": 2.3, "uniform": UNIFORM}, ["uniform"], "one for each seed"),
        ({"found": [1, np.nan], "uniform": [np.nan, 2]}, ["uniform"], "no seed on which both"),
    ],
)
def test_bad_input_is_named(losses, baselines, message):
    with pytest.raises(BadInputError, match=message):
        compare(losses, baselines)
