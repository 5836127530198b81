"""The default strategy, on losses whose optimum is known."""

import numpy as np
import pytest
from scipy.spatial.distance import cdist
from scipy.stats import spearmanr

from mixclimb.mixture.limits import Limits
from mixclimb.search import Search
from mixclimb.search.descent import descend
from mixclimb.search.models import surrogate
from tests.benchmarks.search_methods import METHODS
from tests.benchmarks.search_real_runs import PILE_CC, Runs, held_out_spearman

HELPS = np.array([[0.9, 0.04, 0.02, 0.02, 0.01, 0.01], [0.01, 0.01, 0.02, 0.02, 0.04, 0.9]])
UNSEEN = np.random.default_rng(99).dirichlet(np.ones(6), 200)


def losses_of(mixtures):
    return 2 - np.log(mixtures @ HELPS.T)


def history(runs, noise=0.02):
    rng = np.random.default_rng(0)
    mixtures = rng.dirichlet(np.ones(6), runs)
    return mixtures, rng.normal(losses_of(mixtures), noise)


def fitted(mixtures, losses, **settings):
    search = Search(np.ones(6), **settings)
    search.tell(mixtures, losses)
    return search


def agreement(search):
    return spearmanr(search.predict(UNSEEN), losses_of(UNSEEN).mean(axis=1)).statistic


def test_it_ranks_real_runs_from_32(shared):
    train, test = (Runs.read(shared / "data" / "regmix", part) for part in ("train_1m", "test_1m"))
    assert np.mean([held_out_spearman(METHODS["bayes"], train, [test], PILE_CC, 32, seed) for seed in range(4)]) >= 0.95


def test_predictions_are_in_the_unit_of_the_losses():
    mixtures, losses = history(30)
    predicted = fitted(mixtures, 1e4 + 1e3 * losses).predict(UNSEEN)
    assert np.abs(predicted - 1e4 - 1e3 * losses_of(UNSEEN).mean(axis=1)).mean() < 40


def test_task_weights_move_the_pick():
    even, uneven = (fitted(*history(24), task_weights=weights).best() for weights in ([1, 1], [4, 1]))
    assert even[[0, 5]] == pytest.approx([0.5, 0.5], abs=0.08)
    assert uneven[[0, 5]] == pytest.approx([0.8, 0.2], abs=0.08)


def test_the_start_is_run_first_and_once():
    start = [0.5, 0.5, 0, 0, 0, 0]
    search = Search(np.ones(6), start=start)
    first = search.ask(4)
    search.tell(first, losses_of(first))
    assert first[0].tolist() == start
    assert cdist(search.ask(4), [start]).min() > 0


def test_a_misleading_start_is_overruled_by_the_runs():
    assert fitted(*history(24), start=[0, 0, 1, 0, 0, 0]).best()[2] < 0.05


def test_shuffled_scores_yield_the_best_measured_mixture():
    mixtures, losses = history(40)
    shuffled = np.random.default_rng(0).permutation(losses)
    choice = fitted(mixtures, shuffled).select()
    assert np.array_equal(choice.weights, mixtures[shuffled.mean(axis=1).argmin()])
    assert choice.measured
    assert "little more than noise" in choice.reason


def test_a_diverged_run_does_not_drown_the_others():
    mixtures, losses = history(30)
    losses[3] = 1e6
    assert agreement(fitted(mixtures, losses)) > 0.8


def test_tasks_measured_on_different_runs_all_count():
    mixtures, losses = history(40)
    losses[:20, 0], losses[20:, 1] = np.nan, np.nan
    assert agreement(fitted(mixtures, losses)) > 0.95


def test_a_task_measured_once_only_shifts_the_level():
    mixtures, losses = history(20)
    losses[0, 1], losses[1:, 1] = 7.0, np.nan
    assert fitted(mixtures, losses).predict(mixtures) == pytest.approx((losses[:, 0] + 7) / 2, abs=0.05)


def test_a_history_too_long_to_fit_is_sampled(monkeypatch):
    monkeypatch.setattr(surrogate, "_MOST_RUNS", 40)
    search = fitted(*history(15_000))
    assert agreement(search) > 0.95
    assert search.ask(4).shape == (4, 6)


def test_descent_reaches_the_optimum_beside_a_ceiling_and_from_a_weight_of_zero():
    worth = np.array([100.0, 3.0, 1.0])
    found = descend(lambda rows: -np.log(rows + 1e-9) @ worth, np.array([0.2, 0, 0.8]), Limits.of(3, 0, [0.2, 1, 1]))
    assert found == pytest.approx([0.2, 0.6, 0.2], abs=0.01)
