"""Derives each task's loss from its raw measurements. Lower is better; NaN is "not measured"."""

from typing import get_args

import numpy as np
from numpy.typing import ArrayLike

from mixclimb.api.search import Objective
from mixclimb.arrays import Floats
from mixclimb.errors import BadInputError
from mixclimb.search.inputs import as_numbers

# However noisy accuracy is, it keeps half the vote: a search on likelihood alone can lower the accuracy.
_LEAST_ACCURACY_SHARE = 0.5
_TINY = 1e-12


def task_losses(
    objective: Objective, loss: ArrayLike, accuracy: ArrayLike, chance: ArrayLike, examples: ArrayLike
) -> Floats:
    """Returns a loss for each run and task, from (runs, tasks) measurements and each task's chance level and size.

    A blend is relative to the runs given: derive it again from all runs whenever one is added.
    """
    if objective not in get_args(Objective):
        raise BadInputError(f"there is no objective {objective!r}; choose from {', '.join(get_args(Objective))}")
    losses, raw = _measurements(loss, "loss"), _measurements(accuracy, "accuracy")
    chances, sizes = as_numbers(chance, "chance"), as_numbers(examples, "examples")
    if raw.shape != losses.shape or not chances.shape == sizes.shape == losses.shape[1:]:
        shapes = f"loss {losses.shape}, accuracy {raw.shape}, chance {chances.shape}, examples {sizes.shape}"
        raise BadInputError(f"the measurements do not cover the same runs and tasks: {shapes}")
    if objective == "loss":
        return losses
    graded = (~np.isnan(raw)).sum(axis=0) > 0
    if ((raw < 0) | (raw > 1)).any():
        raise BadInputError("an accuracy must lie between 0 and 1")
    if not ((chances >= 0) & (chances < 1) & (sizes >= 1))[graded].all():
        raise BadInputError("a task with an accuracy needs a chance level from 0 to below 1, and at least one example")
    centred = (raw - chances) / (1 - chances)
    if objective == "accuracy":
        return -centred
    blended = np.empty_like(losses)
    for task, has_accuracy in enumerate(graded):
        blended[:, task] = _standardised(losses[:, task])
        if has_accuracy:
            share = accuracy_share(centred[:, task], chances[task], sizes[task])
            by_accuracy, by_loss = -_standardised(centred[:, task]), blended[:, task]
            blended[:, task] = np.where(np.isnan(by_loss), by_accuracy, share * by_accuracy + (1 - share) * by_loss)
    return blended


def accuracy_share(centred: Floats, chance: float, examples: float) -> float:
    """Returns accuracy's part of a blend: larger when runs differ by more than the sampling of questions explains."""
    correct = np.clip(chance + (1 - chance) * np.nanmean(centred), 1e-4, 1 - 1e-4)
    noise = correct * (1 - correct) / (examples * (1 - chance) ** 2)
    signal = 1 - noise / (np.nanvar(centred) + _TINY)
    return float(np.clip((1 + signal) / 2, _LEAST_ACCURACY_SHARE, 1))


def _standardised(values: Floats) -> Floats:
    if np.isnan(values).all():
        return values
    return np.asarray((values - np.nanmean(values)) / (np.nanstd(values) + _TINY))


def _measurements(values: ArrayLike, name: str) -> Floats:
    table = as_numbers(values, name)
    if table.ndim != 2:
        raise BadInputError(f"{name} must have a row for each run and a column for each task, not shape {table.shape}")
    return np.where(np.isfinite(table), table, np.nan)
