"""How well the search and the verdicts do, over many simulated rounds."""

import numpy as np
import pytest

from mixclimb.search import Search
from tests.benchmarks.search_claims import LAST_IS_NOISY, Trial
from tests.benchmarks.search_landscapes import Landscape, bowl, transfer


@pytest.mark.parametrize(
    "trial",
    [
        Trial(3, (0, 0, 0), "shared by a seed's arms"),
        Trial(3, (0,), max_seeds=(3,)),
        Trial(1, (0, 0, 0), LAST_IS_NOISY, max_seeds=(3,)),
        Trial(1, (0,), examples=3, max_seeds=(3, 6)),
    ],
    ids=str,
)
def test_at_most_one_round_in_twenty_claims_a_win_where_there_is_none(trial):
    assert trial.rates(1000).false_wins <= 0.05


@pytest.mark.parametrize("family", [transfer, bowl])
def test_it_ends_far_nearer_the_optimum_than_random_search(family):
    regrets = {"bayes": [], "random": []}
    for seed in range(4):
        landscape = Landscape(family, 10, np.random.default_rng(seed))
        for name, found in regrets.items():
            search = Search(landscape.shares, strategy=name, seed=seed)
            found.append(landscape.search_regret(search, (12, 8, 4), 0.2, np.random.default_rng(seed)))
    assert np.mean(regrets["bayes"]) < min(0.25, np.mean(regrets["random"]) / 2)
