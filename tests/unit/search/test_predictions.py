"""Predictions for each task, guards and repetition, on losses that are known."""

import numpy as np
import pytest

from mixclimb.errors import BadInputError
from mixclimb.search import Search
from mixclimb.search.alternatives import with_weights

SHARES = np.array([0.1, 0.5, 0.3, 0.1])
# The first cluster serves the first task, and the second the second.
WORTH = np.array([[0.85, 0.05, 0.05, 0.05], [0.02, 0.8, 0.16, 0.02]])
NOISE = 0.005


def truth(mixtures):
    return 2 - 0.2 * np.log(np.asarray(mixtures) @ WORTH.T)


def played(schedule=(8, 4), losses=truth, **settings):
    search, rng = Search(SHARES, **settings), np.random.default_rng(0)
    for count in schedule:
        batch = search.ask(count)
        search.tell(batch, rng.normal(losses(batch), NOISE))
    return search


def harm(mixture):
    return (truth(mixture) - truth(SHARES))[..., 1]


@pytest.fixture(scope="module")
def free():
    return played(task_weights=[1, 0])


@pytest.fixture(scope="module")
def guarded():
    return played(task_weights=[1, 0], guards=[None, 0.1])


def test_intervals_hold_most_new_runs_and_are_far_narrower_than_the_runs_spread(free):
    rng = np.random.default_rng(1)
    mixtures = rng.dirichlet(np.ones(4), 300)
    losses, (tasks, objective) = rng.normal(truth(mixtures), NOISE), free.predict_tasks(mixtures)
    assert ((tasks.low < losses) & (losses < tasks.high)).mean(axis=0).min() > 0.8
    assert ((tasks.high - tasks.low).mean(axis=0) < losses.std(axis=0)).all()
    assert objective.mean == pytest.approx(tasks.mean[:, 0])


def test_a_gain_is_positive_where_the_loss_is_lower_and_a_mixture_gains_nothing_on_itself(free):
    more = [0.4, 0.3, 0.2, 0.1]
    mean, low, high = free.predict_tasks([more, SHARES], against=SHARES).tasks
    assert mean[0] == pytest.approx(truth(SHARES) - truth(more), abs=0.02)
    assert low[0, 0] > 0 > high[0, 1]
    assert [*low[1], *high[1]] == pytest.approx([0] * 4, abs=1e-6)


def test_a_task_without_scores_has_no_prediction_and_too_few_runs_are_refused():
    search = Search(SHARES)
    batch = search.ask(4)
    search.tell(batch[:2], truth(batch[:2]) * [1, np.nan])
    with pytest.raises(BadInputError, match="at least 3 different mixtures"):
        search.predict_tasks(SHARES)
    search.tell(batch[2:], truth(batch[2:]) * [1, np.nan])
    assert np.isnan(search.predict_tasks(SHARES).tasks.mean).tolist() == [[False, True]]


def test_a_guard_is_kept_with_room_for_the_noise_where_the_free_pick_breaks_it(free, guarded):
    choice = guarded.select()
    assert harm(free.best()) > 0.3
    assert -0.02 < harm(choice.weights) < 0.1 - 2 * NOISE
    assert choice.reason.startswith("The best mixture that keeps the guards")
    assert (harm(np.array(choice.finalists)) < 0.1).all()


def test_noisier_runs_keep_further_from_the_guard(guarded):
    rng = np.random.default_rng(2)
    noisy = played(losses=lambda batch: rng.normal(truth(batch), 0.04), task_weights=[1, 0], guards=[None, 0.1])
    expected = [-each.predict_tasks(each.best(), against=SHARES).tasks.mean[0, 1] for each in (noisy, guarded)]
    assert expected[0] < expected[1] - 0.01


@pytest.mark.parametrize("strategy", ["random", "climb"])
def test_every_strategy_keeps_a_guard(strategy):
    search = played((14,), strategy=strategy, task_weights=[1, 0], guards=[None, 0.02])
    assert harm(search.best()) < 0.02


def test_a_guard_that_nothing_can_tell_about_or_that_the_limits_forbid_is_said_to_be_so():
    early = played((2,), task_weights=[1, 0], guards=[None, 0.1]).select()
    assert (early.weights == pytest.approx(SHARES), early.reason[:12]) == (True, "Too few runs")
    confined = played((8,), task_weights=[1, 0], guards=[None, 0.01], floor=[0.8, 0, 0, 0]).select()
    assert confined.reason.startswith("No mixture within the limits keeps the guards")


def test_a_looser_guard_buys_a_lower_loss(guarded):
    mixtures = guarded.trade_off(1, [0.02, 0.1, 0.3])
    assert (np.diff(truth(mixtures)[:, 0]) < -0.02).all()
    assert (harm(mixtures) < [0.02, 0.1, 0.3]).all()


def test_each_range_holds_the_pick_and_nearly_the_true_optimum():
    search, grid = played(), np.random.default_rng(3).dirichlet(np.full(4, 0.3), 20_000)
    low, high = np.array(search.ranges(search.best())).T
    optimum = grid[truth(grid).mean(axis=1).argmin()]
    assert ((low <= search.best()) & (search.best() <= high) & (high - low < 0.5)).all()
    assert ((low - 0.03 <= optimum) & (optimum <= high + 0.03)).all()


def test_a_pick_at_its_guards_edge_still_has_ranges_and_something_to_gain(guarded):
    low, high = guarded.ranges(guarded.best())[0]
    assert (high - low > 0.005, guarded.expected_gain(12) > 1e-4) == (True, True)


def test_more_runs_are_worth_less_the_more_there_are():
    early, late = played((4,)).expected_gain(4), played((8, 8, 8)).expected_gain(4)
    assert early > 3 * late >= 0
    assert played((4,), strategy="random").expected_gain(4) is None


def test_the_search_learns_what_repetition_costs():
    passes = np.array([40, 0.5, 0.5, 0.5])

    def repeated(mixtures):
        return truth(mixtures)[..., :1] + 0.15 * np.log(np.maximum(mixtures[..., :1] * passes[0] / 6, 1)) ** 2

    grid = np.random.default_rng(4).dirichlet(np.ones(4), 5000)
    assert repeated(played(losses=repeated, passes=passes).best())[0] < repeated(grid).min() + 0.01


def test_other_weights_make_room_in_proportion():
    assert with_weights(np.array([0.2, 0.6, 0.2]), {0: 0.4}) == pytest.approx([0.4, 0.45, 0.15])
    assert with_weights(np.array([1.0, 0, 0]), {0: 0.5}) == pytest.approx([0.5, 0.25, 0.25])


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"guards": [0.1], "task_weights": [1, 1]}, "guards must have .* each of the 2 tasks"),
        ({"guards": [-0.1]}, "guards must have a finite number of at least 0"),
        ({"passes": [1, 2]}, "passes must have .* each of the 4 clusters"),
        ({"natural": [SHARES, SHARES]}, "natural must be one mixture"),
    ],
)
def test_bad_settings_are_named(settings, message):
    with pytest.raises(BadInputError, match=message):
        Search(SHARES, **settings)
