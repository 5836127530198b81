"""The published methods do what their sources say."""

import numpy as np
import pytest

from mixclimb.search import Search
from mixclimb.search.models.trees import climbmix_settings
from mixclimb.search.strategies import STRATEGIES, published
from mixclimb.search.strategies.base import Pick

SHARES = np.ones(15)


@pytest.fixture(autouse=True)
def fewer_simulations(monkeypatch):
    monkeypatch.setattr(published, "_SIMULATED", 4000)


def told(strategy, runs, loss=lambda mixtures: -mixtures[:, 0], candidates=None):
    search = Search(SHARES, candidates, strategy)
    mixtures = np.random.default_rng(0).dirichlet(SHARES / 3, runs)
    search.tell(mixtures, loss(mixtures))
    return search, mixtures


def test_first_draws_are_as_sparse_as_the_published_ones():
    assert np.median(Search(SHARES, strategy="climb").ask(2000).max(axis=1)) == pytest.approx(0.638, abs=0.03)


def test_draws_centre_on_the_shares():
    assert Search([6, 3, 1], strategy="random").ask(2000).mean(axis=0) == pytest.approx([0.6, 0.3, 0.1], abs=0.04)


def test_climbmix_lets_no_weight_fall_to_zero():
    assert 0.008 < Search(SHARES, strategy="climbmix").ask(200).min() < 0.01


def test_climb_draws_from_the_best_eighth_of_the_candidates():
    candidates = np.random.default_rng(1).dirichlet(SHARES / 3, 400)
    search, _ = told("climb", 64, candidates=candidates)
    assert search.predict(search.ask(16)).max() <= np.sort(search.predict(candidates))[49]
    assert search.predict(search.best()) == search.predict(candidates).min()


@pytest.mark.parametrize(("strategy", "guided"), [("climb", True), ("climbmix", True), ("regmix", False)])
def test_only_the_iterative_methods_follow_their_model(strategy, guided):
    assert (told(strategy, 64)[0].ask(32)[:, 0].mean() > 0.2) == guided


def test_regmix_picks_by_its_model():
    choice = told("regmix", 100)[0].select()
    assert choice.weights.argmax() == 0
    assert not choice.measured


def test_regmix_says_when_it_has_too_few_runs_to_learn():
    assert "at least 40 runs" in told("regmix", 30)[0].select().reason


@pytest.mark.parametrize("strategy", STRATEGIES)
def test_no_strategy_claims_a_best_among_equal_scores(strategy):
    choice = told(strategy, 45, lambda mixtures: 2.1 * mixtures.sum(axis=1))[0].select()
    assert choice.reason.startswith("The runs show no signal")


@pytest.mark.parametrize(("strategy", "runs"), [("climb", 1), ("climb", 8), ("climb", 60), ("regmix", 60)])
def test_lightgbm_claims_no_best_from_noise_or_from_too_few_runs(strategy, runs):
    reason = told(strategy, runs, lambda _: np.random.default_rng(2).standard_normal(runs))[0].select().reason
    assert "finds no signal" in reason


@pytest.mark.parametrize("strategy", ["climb", "regmix"])
def test_lightgbm_claims_a_best_where_the_runs_bear_it_out(strategy):
    assert told(strategy, 60)[0].select().reason.endswith("that LightGBM predicts to be best.")


def test_climbmix_falls_back_on_the_best_measured_when_scores_are_shuffled():
    losses = np.random.default_rng(2).standard_normal(60)
    search, mixtures = told("climbmix", 60, lambda _: losses)
    assert np.array_equal(search.best(), mixtures[losses.argmin()])


def test_a_gain_equal_to_the_margin_does_not_win():
    measured, challenger = Pick(np.array([1.0, 0]), 1.0, "measured"), Pick(np.array([0, 1.0]), 0.5, "predicted")
    assert published.guarded(measured, challenger, margin=0.5) is measured
    assert published.guarded(measured, challenger, margin=0.49) is challenger


@pytest.mark.parametrize(
    ("runs", "clusters", "wanted"), [(35, 15, (3, 7, 3, 1)), (112, 15, (4, 15, 5, 1)), (89, 100, (3, 7, 4, 0.3))]
)
def test_climbmix_grows_its_trees_with_the_runs(runs, clusters, wanted):
    settings = climbmix_settings(runs, clusters)
    assert tuple(map(settings.get, ("max_depth", "num_leaves", "min_data_in_leaf", "feature_fraction"))) == wanted
