"""Plays a search against known losses."""

import numpy as np

# CLIMB's own schedule, its scaled-down form, and equal thirds for the small budgets.
SCHEDULES = {16: (6, 5, 5), 24: (8, 8, 8), 35: (20, 10, 5), 112: (64, 32, 16)}


def play(search, schedule, measure):
    for count in schedule:
        batch = search.ask(count)
        search.tell(batch, measure(batch))
    return search.best()


def with_noise(losses, deviation, rng):
    """Independent noise on each task, sized so that the noise of the tasks' mean is `deviation`."""
    return losses + deviation * np.sqrt(losses.shape[1]) * rng.standard_normal(losses.shape)
