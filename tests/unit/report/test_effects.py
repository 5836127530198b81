"""The report's estimate of what each cluster does."""

import numpy as np
import pytest

from mixclimb.report.search import linear_effects


def test_effects_find_the_cluster_that_helps():
    draw = np.random.default_rng(0)
    weights = draw.dirichlet(np.ones(4), 40)
    changes, errors = linear_effects(weights, (3 - weights[:, [2]] + draw.normal(0, 0.01, (40, 1))))
    assert changes[2, 0] == pytest.approx(-0.1 * (1 - weights[:, 2].mean()), abs=3 * errors[2, 0])
    assert 0 < errors.max() < 0.002
    assert (np.delete(changes, 2) > 0).all()
