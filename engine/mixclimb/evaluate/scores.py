"""From the raw measurements of a run to the one loss that stands for it."""

from collections.abc import Sequence
from statistics import fmean

from mixclimb.api.fields import Record
from mixclimb.api.search import Objective


class Measurement(Record):
    loss: float | None
    """Bits per byte, or whatever the backend gives in their place."""
    accuracy: float | None = None


class TaskScale(Record):
    """What it takes to weigh one task's measurements against another's."""

    weight: float
    examples: int
    chance: float
    """The accuracy of guessing."""

    def centred(self, accuracy: float) -> float:
        return (accuracy - self.chance) / (1 - self.chance)


def task_loss(objective: Objective, measurement: Measurement, scale: TaskScale) -> float:
    """Returns one task's loss. The blend only ranks runs against each other, so a run alone is given by accuracy."""
    score = measurement.loss if objective == "loss" else measurement.accuracy
    assert score is not None
    return score if objective == "loss" else -scale.centred(score)


def run_loss(objective: Objective, measurements: Sequence[Measurement], scales: Sequence[TaskScale]) -> float:
    losses = [task_loss(objective, *task) for task in zip(measurements, scales, strict=True)]
    return fmean(losses, [scale.weight for scale in scales])
