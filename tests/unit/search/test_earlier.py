"""A search that learns from runs on an earlier pool, on losses that are known."""

import numpy as np
import pytest

from mixclimb.errors import BadInputError
from mixclimb.search import Search

WORTH = np.array([[0.6, 0.05, 0.3, 0.05, 0.0], [0.5, 0.4, 0.05, 0.05, 0.0]])
NOISE, SHIFT = 0.004, 0.3
EVEN = np.ones(5) / 5


def truth(mixtures, worth=WORTH):
    return 2 - 0.2 * np.log(np.sqrt(np.asarray(mixtures) + 1e-3) @ worth.T)


def earlier_runs(worth=WORTH, count=30, seed=0):
    rng = np.random.default_rng(seed)
    mixtures = rng.dirichlet(np.ones(worth.shape[1]), count)
    return mixtures, rng.normal(truth(mixtures, worth), NOISE) - SHIFT


def played(search, losses, schedule=(6, 3)):
    rng = np.random.default_rng(1)
    for count in schedule:
        batch = search.ask(count)
        search.tell(batch, rng.normal(losses(batch), NOISE))
    return search


def warm(changed=(0,), runs=None, **settings):
    search = Search(EVEN, **settings)
    search.tell_earlier(*(runs or earlier_runs()), changed=changed)
    return search


def spoilt(mixtures, harm=0.0):
    return truth(mixtures, WORTH * [0, 1, 1, 1, 1]) + harm * np.asarray(mixtures)[:, :1]


@pytest.fixture(scope="module")
def unharmed():
    return played(warm(), truth)


def test_a_change_that_did_nothing_leaves_the_cluster_in_the_mixture(unharmed):
    assert unharmed.best()[0] == pytest.approx(0.78, abs=0.1)
    assert unharmed.select().reason.endswith("It allows for the change to the pool since the 30 earlier runs.")


def test_reruns_measure_the_shift_and_predictions_are_at_todays_level(unharmed):
    shift, mixtures = unharmed.shift(), np.random.default_rng(2).dirichlet(np.ones(5), 200)
    assert (len(shift.mixtures), shift.mean) == (3, pytest.approx(SHIFT, abs=0.01))
    assert unharmed.predict(mixtures) == pytest.approx(truth(mixtures).mean(axis=1), abs=0.02)
    tasks = unharmed.predict_tasks(mixtures).tasks
    assert ((tasks.low < truth(mixtures)) & (truth(mixtures) < tasks.high)).mean() > 0.8
    assert (tasks.high - tasks.low).mean() < SHIFT / 5


def test_the_size_of_the_shift_changes_no_pick(unharmed):
    far = played(warm(), lambda batch: truth(batch) + 64)
    assert far.best() == pytest.approx(unharmed.best(), abs=1e-3)


@pytest.mark.parametrize("harm", [0, 1])
def test_earlier_runs_do_not_keep_a_cluster_that_has_turned_bad(harm):
    search = played(warm(), lambda batch: spoilt(batch, harm))
    choice = search.select()
    assert choice.weights[0] < 0.03
    assert search.ranges(choice.weights)[0][1] < 0.3


def test_earlier_runs_do_not_keep_a_source_of_many_clusters_that_has_turned_bad():
    worth = np.repeat([[0.2, 0.05], [0.15, 0.1]], 8, axis=1)
    search = Search(np.ones(16), sources=["web"] * 8 + ["code"] * 8)
    search.tell_earlier(*earlier_runs(worth, 48), changed=range(8))
    assert played(search, lambda batch: truth(batch, worth * np.repeat([0, 1], 8))).best()[:8].sum() < 0.1


@pytest.mark.parametrize("strategy", ["climb", "climbmix", "regmix", "random"])
def test_other_strategies_get_the_earlier_runs_as_they_would_score_today(strategy):
    search = played(warm(strategy=strategy, runs=earlier_runs(count=60)), spoilt, [9])
    much, little = search.predict([[0.6, 0.1, 0.1, 0.1, 0.1], [0.05, 0.35, 0.35, 0.15, 0.1]])
    assert much > little == pytest.approx(spoilt([[0.05, 0.35, 0.35, 0.15, 0.1]]).mean(), abs=0.06)


@pytest.mark.parametrize(("worth", "least", "most"), [(1.0, 0.5, 0.9), (0.0, 0.0, 0.05)])
def test_an_added_cluster_is_tried_and_weighed_by_its_worth(worth, least, most):
    search = Search(EVEN)
    search.tell_earlier(*earlier_runs(WORTH[:, :4]), clusters=[0, 1, 2, 3])
    batch = search.ask(6)
    assert (batch[:2, 4] == 0).all()
    assert (batch[2:, 4] > 0.1).all()
    now = WORTH + np.array([0, 0, 0, 0, worth])
    search.tell(batch, truth(batch, now))
    assert least <= played(search, lambda batch: truth(batch, now), [3]).best()[4] <= most


def test_runs_that_drew_on_a_removed_cluster_still_teach_about_the_others():
    search = Search(np.ones(4))
    search.tell_earlier(*earlier_runs(), clusters=[None, 3, 2, 1, 0])
    best = played(search, lambda batch: truth(batch, WORTH[:, :0:-1]), [4]).best()
    assert best[:2].sum() < 0.1 < best[2:].min()


def test_guards_are_kept_at_todays_worths():
    def now(mixtures):
        return truth(mixtures, WORTH * [[1, 1, 1, 1, 1], [0, 1, 1, 1, 1]])

    best = played(warm(task_weights=[1, 0], guards=[None, 0.02]), now).best()
    assert np.diff(now([EVEN, best]), axis=0)[0, 1] < 0.025
    assert np.diff(now([EVEN, best]), axis=0)[0, 0] < -0.03


def test_a_third_of_the_first_runs_are_earlier_mixtures_with_much_and_little_of_what_changed():
    mixtures, search = earlier_runs()[0], warm()
    asked = np.vstack([search.ask(count) for count in (1, 2, 3, 6)])
    again = np.flatnonzero(np.abs(asked[:, None] - mixtures).sum(axis=2).min(axis=1) < 1e-9)
    assert again.tolist() == [0, 3, 6]
    assert asked[0, 0] > asked[6, 0] > asked[3, 0]
    assert search.shift() is None


def test_the_order_of_the_pools_and_of_their_runs_changes_nothing():
    pools = [(*earlier_runs(count=8), None, [0]), (*earlier_runs(WORTH[:, :4], 8, seed=1), [0, 1, 2, None], [0, 1])]
    searches = Search(EVEN), Search(EVEN)
    for search, step in zip(searches, (1, -1), strict=True):
        for mixtures, losses, clusters, changed in pools[::step]:
            search.tell_earlier(mixtures[::step], losses[::step], clusters, changed)
    first, second = (played(search, truth, [4]) for search in searches)
    assert np.array_equal(first.best(), second.best())
    assert (first.shift().pool, second.shift().pool) == (0, 1)


@pytest.mark.parametrize("strategy", ["bayes", "climb"])
@pytest.mark.parametrize("losses", [[[2, 2]], [[2, np.nan], [3, np.nan]], [[np.nan, np.nan]], [[2, 1], [2, 1], [2, 1]]])
def test_few_or_failed_earlier_runs_do_no_harm(losses, strategy):
    search = warm(runs=(np.eye(5)[: len(losses)], losses), strategy=strategy)
    assert played(search, truth, [1, 2]).best().sum() == pytest.approx(1)


def test_earlier_runs_alone_select_and_predict_nothing():
    for call in (warm().best, lambda: warm().predict([EVEN]), lambda: warm().predict_tasks([EVEN])):
        with pytest.raises(BadInputError, match="at least one run with a loss on the pool as it is now"):
            call()


@pytest.mark.parametrize(
    ("clusters", "changed", "message"),
    [
        ([0, 1, 2, 3], [], "one column for each of the 4 clusters"),
        ([0, 1, 2, 3, 3], [], "numbers from 0 to 4 with none twice"),
        ([0, 1, 2, 3, -1], [], "numbers from 0 to 4"),
        (list("abcde"), [], "numbers from 0 to 4"),
        ([None] * 5, [], "none of the earlier runs' clusters is left"),
        ([0, 1, 2, 3, None], [4], "changed has 4"),
        (None, [True, False], "changed has True"),
    ],
)
def test_clusters_that_make_no_sense_are_refused(clusters, changed, message):
    with pytest.raises(BadInputError, match=message):
        Search(EVEN).tell_earlier(*earlier_runs(), clusters, changed)


def test_todays_runs_must_have_the_earlier_runs_tasks():
    with pytest.raises(BadInputError, match="have 1 tasks, but the earlier losses have 2"):
        warm().tell([EVEN], [2.0])
