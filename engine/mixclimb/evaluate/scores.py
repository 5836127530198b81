"""From the raw measurements of a run to the one loss that stands for it."""

from collections.abc import Sequence
from statistics import fmean

from mixclimb.api.fields import Record
from mixclimb.api.search import Objective


class Measurement(Record):
    loss: float
    """Bits per byte."""
    accuracy: float | None = None


class TaskScale(Record):
    """What it takes to weigh one task's measurements against another's."""

    weight: float
    examples: int
    chance: float
    """The accuracy of guessing."""


def task_loss(objective: Objective, measurement: Measurement, scale: TaskScale) -> float:
    """The blend only ranks runs against each other. A run on its own is given by its accuracy."""
    if objective == "loss":
        return measurement.loss
    assert measurement.accuracy is not None
    return (scale.chance - measurement.accuracy) / (1 - scale.chance)


def run_loss(objective: Objective, measurements: Sequence[Measurement], scales: Sequence[TaskScale]) -> float:
    losses = [task_loss(objective, *task) for task in zip(measurements, scales, strict=True)]
    return fmean(losses, [scale.weight for scale in scales])
