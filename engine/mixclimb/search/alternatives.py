"""What else the search might have picked: other weights that may be as good, and other guards."""

from collections.abc import Callable

import numpy as np

from mixclimb.arrays import Floats
from mixclimb.mixture.limits import Limits

_POINTS_EACH_WAY = 24


def with_weights(mixture: Floats, changed: dict[int, float]) -> Floats:
    """Sets some weights, and shares what is left among the others: in proportion or, if all are zero, equally."""
    result, others = mixture.copy(), np.ones(len(mixture), dtype=bool)
    others[list(changed)] = False
    result[list(changed)] = list(changed.values())
    shares = mixture[others] if mixture[others].any() else np.ones(others.sum())
    result[others] = shares / (shares.sum() or 1) * max(1 - sum(changed.values()), 0)
    return result


def plausible_ranges(
    pick: Floats, limits: Limits, plausible: Callable[[Floats], np.typing.NDArray[np.bool_]]
) -> list[tuple[float, float]]:
    """Moves one weight at a time to either limit, and returns how far it gets while the mixture stays plausible."""
    # Small steps first, as a small weight often has a narrow range.
    way = np.linspace(0, 1, _POINTS_EACH_WAY + 1)[1:] ** 2

    def furthest(cluster: int, limit: float) -> float:
        weights = pick[cluster] + way * (limit - pick[cluster])
        mixtures = limits.fit(np.array([with_weights(pick, {cluster: weight}) for weight in weights]))
        kept = np.logical_and.accumulate(plausible(mixtures))
        return float([pick[cluster], *mixtures[kept, cluster]][-1])

    return [(furthest(at, limits.floor[at]), furthest(at, limits.ceiling[at])) for at in range(len(pick))]
