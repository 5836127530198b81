"""What the search benchmarks share: playing a search against known losses, and printing tables."""

import os
import platform
import time
from contextlib import contextmanager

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


def mean_and_error(*samples):
    """The mean of the samples' means, with its standard error."""
    variance = sum(np.var(sample, ddof=1) / len(sample) for sample in samples)
    return f"{np.mean([np.mean(sample) for sample in samples]):.3f} ± {np.sqrt(variance) / len(samples):.3f}"


def print_row(*cells):
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


@contextmanager
def table(title, *header):
    print(f"\n{title}\n")
    print_row(*header)
    print("|---" * len(header) + "|")
    started = time.process_time()
    yield
    print(f"\n{time.process_time() - started:.0f} CPU-seconds on {platform.machine()}, {os.cpu_count()} cores")
