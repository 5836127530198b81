"""The number of steps in a run, and the learning rate at each."""

import numpy as np
import pytest

from mixclimb.train.schedule import annealing


def test_training_never_passes_its_budget_and_anneals_linearly():
    schedule = annealing(100_000, 128, 1024, 0.01, 0.05)
    assert (schedule.steps, schedule.tokens) == (97, 99_328)
    rates = [schedule.rate(step) for step in range(schedule.steps + 1)]
    assert rates[:11] == [0.01] * 11
    assert np.diff(rates[10:]) == pytest.approx(np.full(87, -0.0095 / 87))


def test_a_warm_up_rises_to_the_full_rate_before_the_decay():
    schedule = annealing(100 * 1024, 128, 1024, 0.01, 0.05, warm_up_share=0.2)
    assert [schedule.rate(step) for step in (0, 19, 20, 100)] == pytest.approx([0.0005, 0.01, 0.01, 0.0005])
