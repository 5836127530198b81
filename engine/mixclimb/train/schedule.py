"""How long a model trains, and at what rate."""

import math

import numpy as np

from mixclimb.api.fields import Record

_CURVE_POINTS = 50


class Schedule(Record):
    context: int
    batch_rows: int
    steps: int
    learning_rate: float
    warm_up_steps: int
    warm_down_steps: int
    final_rate_share: float

    @property
    def rows(self) -> int:
        return self.steps * self.batch_rows

    @property
    def tokens(self) -> int:
        return self.rows * self.context

    def rate(self, step: int) -> float:
        if step < self.warm_up_steps:
            return self.learning_rate * (step + 1) / self.warm_up_steps
        left = min(1.0, (self.steps - step) / self.warm_down_steps) if self.warm_down_steps else 1.0
        return self.learning_rate * (left + (1 - left) * self.final_rate_share)


def pretraining(tokens: int, context: int, batch_tokens: int, learning_rate: float) -> Schedule:
    """Returns the schedule of a base. It ends at its full rate: the decay is left to the runs that anneal it."""
    steps = tokens // batch_tokens
    return Schedule(
        context=context,
        batch_rows=batch_tokens // context,
        steps=steps,
        learning_rate=learning_rate,
        warm_up_steps=steps // 20,
        warm_down_steps=0,
        final_rate_share=1.0,
    )


def annealing(
    tokens: int, context: int, batch_tokens: int, peak_rate: float, final_rate_share: float, warm_up_share: float = 0.0
) -> Schedule:
    """Returns the schedule of a run that anneals a base. Its rate decays over the last nine tenths at most."""
    steps = tokens // batch_tokens
    warm_up_steps = math.ceil(steps * warm_up_share)
    return Schedule(
        context=context,
        batch_rows=batch_tokens // context,
        steps=steps,
        learning_rate=peak_rate,
        warm_up_steps=warm_up_steps,
        warm_down_steps=min(steps * 9 // 10, steps - warm_up_steps),
        final_rate_share=final_rate_share,
    )


def curve_of(losses: list[float]) -> list[float]:
    """Shortens a run's losses to a curve, whose points are the means of equal stretches."""
    return [float(stretch.mean()) for stretch in np.array_split(losses, _CURVE_POINTS) if len(stretch)]
