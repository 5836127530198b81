import numpy as np
import pytest

from mixclimb.search import Search

START = np.array([0.1, 0.1, 0.8])


def losses(mixtures):
    return 2 - np.log(mixtures + 0.02) @ [0.6, 0.3, 0.1]


@pytest.mark.parametrize("ceiling", [1.0, 0.45])
def test_near_ties_go_towards_the_start_at_a_bounded_cost(ceiling):
    mixtures = np.random.default_rng(0).dirichlet(np.ones(3), 30)
    plain, started = Search(np.ones(3)), Search(np.ones(3), start=[START])
    for search in (plain, started):
        search.tell(mixtures, losses(mixtures))
    best, choice = plain.select(ceiling).weights, started.select(ceiling)
    assert choice.weights[2] > best[2] + 0.01
    assert choice.weights.max() <= ceiling + 1e-9
    assert losses(choice.weights) - losses(best) < 0.06 * losses(mixtures).std()
    assert "moved towards the first run" in choice.reason
