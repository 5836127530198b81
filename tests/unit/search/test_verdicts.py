import json
from dataclasses import asdict, replace

import numpy as np
import pytest
from scipy.stats import t

from mixclimb.errors import BadInputError
from mixclimb.search import compare
from mixclimb.search.intervals import UNPAIRED_RATE, ArmLosses, Family, TaskLosses, pulls_of
from mixclimb.search.verdicts import Contest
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
    assert Trial(gaps=(1.5,), seeds=small.seeds_needed).rates(400).shown > 0.75
    assert 3 < small.seeds_needed < 12 < smaller.seeds_needed


def by_example(gain, of_examples, of_seeds, examples=100):
    """Returns the losses of two arms, as three seeds of examples, which differ by exactly this gain."""
    rng = np.random.default_rng(0)
    found, uniform = rng.normal(0, of_examples, (2, 1, examples)) + rng.normal(0, of_seeds, (2, 3, 1))
    hardness = rng.normal(3, 1, examples)
    return hardness + found - found.mean(), hardness + uniform - uniform.mean() + gain


def test_a_gain_that_other_examples_might_not_repeat_is_not_shown_and_calls_for_examples():
    found, uniform = by_example(0.02, of_examples=0.1, of_seeds=0.001)
    of_totals, result = verdict(found.mean(axis=1), uniform.mean(axis=1)), verdict(found, uniform)
    assert (of_totals.verdict, of_totals.covers_examples) == ("better", False)
    assert (result.verdict, result.covers_examples, result.seeds_needed) == ("not-shown", True, None)
    assert 200 < result.examples_needed < 800
    assert verdict(*by_example(0.02, 0.1, 0.001, result.examples_needed)).verdict == "better"


def test_noise_between_seeds_calls_for_seeds():
    result = verdict(*by_example(0.02, of_examples=0.001, of_seeds=0.1))
    assert (result.seeds_needed > 3, result.examples_needed) == (True, None)


def test_the_variance_of_bits_per_byte_is_that_of_a_bootstrap():
    rng = np.random.default_rng(1)
    sizes = rng.integers(20, 2000, 300).astype(float)
    bits, drawn = sizes * rng.normal(2, 0.3, 300), rng.integers(0, 300, (2000, 300))
    assert (pulls_of(bits, sizes) ** 2).sum() == pytest.approx(
        (bits[drawn].sum(1) / sizes[drawn].sum(1)).var(), rel=0.1
    )


@pytest.mark.parametrize("overlap", [0, 20, 40])
def test_accuracies_alone_bound_the_variance_that_any_answers_could_have(overlap):
    right = np.zeros((2, 1, 100))
    right[0, 0, :50] = right[1, 0, 50 - overlap : 90 - overlap] = 1
    right, family = right.repeat(2, axis=1), Family(1, 1)
    losses = -(right - 0.25) / 0.75
    known = TaskLosses(losses.mean(axis=2), 100, pulls_of(losses, np.ones(100)))
    bounded = TaskLosses(losses.mean(axis=2), 100, chance=0.25)
    true, bound = (ArmLosses([task], [1]).comparison(0, 1, family).example_variance for task in (known, bounded))
    assert bounded.covers_examples
    assert bound > true if overlap else bound == pytest.approx(true)


def test_arms_that_share_their_runs_make_the_noise_no_better_known():
    alone = ArmLosses([TaskLosses(np.array([FOUND, UNIFORM]))], [1])
    twinned = ArmLosses([TaskLosses(np.array([FOUND, UNIFORM, UNIFORM, [*FOUND[:2], np.nan]]))], [1])
    assert twinned.comparison(0, 1, Family(1, 1)) == alone.comparison(0, 1, Family(1, 1))


def test_waves_take_far_fewer_runs_for_nearly_the_same_power():
    fixed = Trial(gaps=(4, 20, 20), examples=1.3)
    before, after = fixed.rates(200), replace(fixed, max_seeds=(3,)).rates(200)
    assert (after.runs < 9, after.shown > before.shown - 0.06) == (True, True)


def test_a_comparison_that_was_given_up_gets_no_more_runs():
    table = np.array([[2.0, 2.01, np.nan], [2.02, 2.03, np.nan]])
    contest = Contest(["found", "uniform"], 1, ArmLosses([TaskLosses(table)], [1]), max_seeds=3)
    assert (contest.next_wave([]), contest.next_wave([0])) == (([3, 3], []), ([2, 2], [0]))
    hopeless = replace(contest, losses=ArmLosses([TaskLosses(np.array([[2.0, 2.02], [2.02, 1.99]]))], [1]))
    assert hopeless.next_wave([]) == ([2, 2], [0])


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


@pytest.mark.parametrize(("trial", "least"), [(Trial(gaps=(3,)), 0.75), (Trial(gaps=(5, 5, 5)), 0.98)], ids=str)
def test_real_gains_are_shown(trial, least):
    assert trial.rates(300).shown >= least


@pytest.mark.parametrize(
    ("losses", "baselines", "message"),
    [
        ({"found": FOUND}, ["uniform"], "no losses for the baseline 'uniform'"),
        ({"found": FOUND, "uniform": UNIFORM}, "uniform", "must be a list"),
        ({"found": FOUND, "uniform": UNIFORM}, [], "at least one name"),
        ({"found": [np.nan], "uniform": UNIFORM}, ["uniform"], "at least one finite"),
        ({"found": [[1, 2]], "uniform": [[1, 2, 3]]}, ["uniform"], "the same examples"),
        ({"found": 2.3, "uniform": UNIFORM}, ["uniform"], "one for each seed"),
        ({"found": [1, np.nan], "uniform": [np.nan, 2]}, ["uniform"], "no seed on which both"),
    ],
)
def test_bad_input_is_named(losses, baselines, message):
    with pytest.raises(BadInputError, match=message):
        compare(losses, baselines)
