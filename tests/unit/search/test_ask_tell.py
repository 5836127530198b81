"""What every strategy promises."""

import subprocess
import sys

import numpy as np
import pytest
from scipy.spatial.distance import cdist, pdist

from mixclimb.errors import BadInputError
from mixclimb.search import Search
from mixclimb.search.strategies import STRATEGIES, published

SHARES = np.array([5, 3, 1, 0.5, 0.5]) / 10
HELPS = np.array([[0.02, 0.02, 0.9, 0.04, 0.02], [0.1, 0.3, 0.5, 0.05, 0.05]])
every_strategy = pytest.mark.parametrize("strategy", STRATEGIES)


@pytest.fixture(autouse=True)
def fewer_simulations(monkeypatch):
    monkeypatch.setattr(published, "_SIMULATED", 2000)


def losses_of(mixtures):
    return 2 - np.log(mixtures @ HELPS.T)


def some_mixtures(count, seed=0):
    return np.random.default_rng(seed).dirichlet(np.ones(5), count)


def told(count=14, **settings):
    search, mixtures = Search(SHARES, **settings), some_mixtures(count)
    search.tell(mixtures, losses_of(mixtures))
    return search


@every_strategy
def test_proposals_and_finalists_keep_to_the_limits(strategy):
    floor, ceiling = np.array([0.02, 0.02, 0.02, 0.02, 0.1]), np.array([1, 0.3, 0.25, 1, 0.1])
    search = Search(SHARES, strategy=strategy, floor=floor, ceiling=ceiling, start=[0, 0, 1, 0, 0])
    first = search.ask(12)
    outside = some_mixtures(4)
    search.tell(np.vstack([first, outside]), losses_of(np.vstack([first, outside])))
    rows = np.vstack([first, search.ask(6), search.select().finalists])
    assert (rows >= floor - 1e-9).all()
    assert (rows <= ceiling + 1e-9).all()
    assert rows.sum(axis=1) == pytest.approx(1)


@every_strategy
def test_answers_depend_on_neither_the_order_of_telling_nor_restarts(strategy):
    running = Search(SHARES, strategy=strategy, seed=3)
    mixtures = running.ask(12)
    losses = losses_of(mixtures)
    losses[4], losses[7, 0] = np.nan, np.nan
    for row in (11, 3, 5, 0, 7, 1, 2, 10, 4, 9, 8, 6):
        running.tell(mixtures[row], losses[row])
        if row == 7:
            running.best()
    restarted = Search(SHARES, strategy=strategy, seed=3)
    restarted.tell(mixtures, losses)
    assert np.array_equal(running.best(), restarted.best())
    assert np.array_equal(running.ask(5), restarted.ask(5))


@every_strategy
def test_another_seed_proposes_other_mixtures(strategy):
    assert not np.allclose(*(Search(SHARES, strategy=strategy, seed=seed).ask(4) for seed in (0, 1)))


@every_strategy
def test_a_sharp_peak_still_gets_distinct_untried_proposals(strategy):
    measured = np.vstack([some_mixtures(53), np.eye(5)[2]])
    search = Search(SHARES, strategy=strategy)
    search.tell(measured, -(measured[:, 2] ** 4))
    proposals = np.vstack([search.ask(18), search.ask(6)])
    assert pdist(proposals, "chebyshev").min() > 1e-5
    assert cdist(proposals, measured, "chebyshev").min() > 1e-5


@every_strategy
def test_candidates_are_handed_out_once_each(strategy):
    candidates = some_mixtures(16).round(3)
    search = Search(SHARES, candidates, strategy)
    search.tell(candidates[:5], losses_of(candidates[:5]))
    asked = np.vstack([search.ask(7), search.ask(4)])
    assert sorted(map(tuple, asked)) == sorted(map(tuple, candidates[5:]))
    assert tuple(search.best()) in set(map(tuple, candidates))
    with pytest.raises(BadInputError, match="only 0 that are untried"):
        search.ask(1)


@every_strategy
def test_failed_runs_are_never_scores(strategy):
    clean, search, failed = told(strategy=strategy), told(strategy=strategy), some_mixtures(3, seed=1)
    search.tell(failed, [[np.nan, np.nan], [-np.inf, np.inf], [None, None]])
    assert np.array_equal(search.predict(failed), clean.predict(failed))
    assert np.array_equal(search.best(), clean.best())
    assert cdist(search.ask(5), failed).min() > 0


@every_strategy
@pytest.mark.parametrize("losses", [[2.0], [2.0, 1.0], [2.0] * 12], ids=["one run", "two runs", "all equal"])
def test_a_history_with_nothing_to_learn_from_still_gives_answers(strategy, losses):
    search, mixtures = Search(SHARES, strategy=strategy), some_mixtures(len(losses))
    search.tell(mixtures, losses)
    assert np.vstack([search.ask(3), search.best()]).sum(axis=1) == pytest.approx(1)
    assert search.predict(mixtures) == pytest.approx(losses, abs=0.6)


@every_strategy
def test_selection_under_a_ceiling_says_what_it_ruled_out(strategy):
    search = told(60, strategy=strategy)
    free, capped = search.select(), search.select([1, 1, 0.1, 1, 1])
    assert free.ruled_out is None
    assert np.array_equal(capped.ruled_out, free.weights)
    assert "ruled out a better mixture" in capped.reason
    assert max(finalist[2] for finalist in capped.finalists) <= 0.1 + 1e-9


def test_selection_finds_a_mixture_when_no_measured_one_fits_the_ceiling():
    choice = told(strategy="random").select([0.2] * 5)
    assert choice.weights == pytest.approx([0.2] * 5)
    assert not choice.measured
    assert "No measured mixture is allowed" in choice.reason


def test_finalists_lie_apart_and_near_ones_only_fill_places():
    mixtures = [[0.5, 0.5], [0.52, 0.48], [0.7, 0.3], [0.9, 0.1]]
    search = Search([1, 1], strategy="random")
    search.tell(mixtures, [1, 2, 3, 4])
    assert [finalist[0] for finalist in search.select(top=3).finalists] == [0.5, 0.7, 0.9]
    assert [finalist[0] for finalist in search.select(top=8).finalists] == [0.5, 0.7, 0.9, 0.52]


def test_a_run_does_not_win_by_lacking_the_hard_task():
    search = Search([1, 1], strategy="random")
    search.tell([[1, 0], [0, 1], [0.5, 0.5]], [[0.1, np.nan], [1.0, 9.0], [1.1, 9.5]])
    assert search.best().tolist() == [0, 1]


def test_repeats_of_a_mixture_are_averaged():
    search = Search([1, 1], strategy="random")
    search.tell([[1, 0], [1, 0], [0, 1]], [1.0, 5.0, 2.0])
    assert search.best().tolist() == [0, 1]


def test_a_search_whose_runs_all_failed_selects_nothing():
    search = Search(SHARES)
    search.tell(some_mixtures(7), [np.nan] * 7)
    with pytest.raises(BadInputError, match="all 7 runs told so far failed"):
        search.best()


def test_limits_that_leave_one_mixture_cannot_fill_a_batch():
    with pytest.raises(BadInputError, match="floors and ceilings leave only 1"):
        Search(SHARES, floor=0.2).ask(2)


@pytest.mark.parametrize(
    ("action", "message"),
    [
        (lambda: Search([1]), "at least 2 clusters"),
        (lambda: Search([1, -1]), "none negative"),
        (lambda: Search(["a", "b"]), "array of numbers"),
        (lambda: Search(SHARES, strategy="grid"), "no strategy 'grid'"),
        (lambda: Search(SHARES, seed=-1), "seed must be a whole number"),
        (lambda: Search(SHARES, floor=0.3), "floors add up to 1.5"),
        (lambda: Search(SHARES, ceiling=[1, 1]), "one for each of the 5 clusters"),
        (lambda: Search(SHARES, np.eye(5), ceiling=0.5), "none of the 5 candidates"),
        (lambda: Search(SHARES).ask(1.5), "whole number"),
        (lambda: Search(SHARES).predict(SHARES), "none has been told yet"),
        (lambda: Search(SHARES).tell([[0.5, 0.5]], [1]), "one column for each of the 5 clusters"),
        (lambda: Search(SHARES).tell([SHARES * 100], [1]), "adds up to 100"),
        (lambda: Search([1, 1]).tell([[1.5, -0.5]], [1]), "negative or not finite"),
        (lambda: Search(SHARES).tell(np.eye(5), [1, 2]), "one row for each of 5 mixtures"),
        (lambda: told().tell([SHARES], [1.0]), "1 tasks, but the earlier losses have 2"),
        (lambda: told(task_weights=[1, 1, 1]), "task_weights has 3"),
    ],
)
def test_bad_input_is_named(action, message):
    with pytest.raises(BadInputError, match=message):
        action()


def test_importing_the_search_loads_no_heavy_library():
    code = "import sys, mixclimb.search; print(*{'torch', 'pyarrow', 'lightgbm', 'faiss'} & set(sys.modules))"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout == "\n"
