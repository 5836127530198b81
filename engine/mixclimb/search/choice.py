"""The mixture to use, why, and its runners-up."""

from dataclasses import dataclass

import numpy as np

from mixclimb.arrays import Floats

# Finalists nearer than this (L1) would spend target runs on telling twins apart.
FINALIST_DISTANCE = 0.15


@dataclass(frozen=True)
class Choice:
    """What a search selects. `ruled_out` is a better mixture that a further ceiling forbade, if there is one."""

    weights: Floats
    reason: str
    measured: bool
    expected_loss: float
    finalists: list[Floats]
    ruled_out: Floats | None


def finalists(chosen: Floats, ranked: Floats, top: int) -> list[Floats]:
    """Returns the chosen mixture, then the best of `ranked` that lie apart. Near ones only fill places left over."""
    kept = [chosen]
    for distance in (FINALIST_DISTANCE, 1e-6):
        for mixture in ranked:
            if len(kept) < top and np.abs(np.array(kept) - mixture).sum(axis=1).min() >= distance:
                kept.append(mixture)
    return [mixture.copy() for mixture in kept]
