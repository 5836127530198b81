"""What each fine cluster holds. Shards are tallied apart and added up, so nothing needs the whole pool."""

import numpy as np

from mixclimb.api.data import Quality
from mixclimb.arrays import Floats, Integers
from mixclimb.errors import BadInputError

DOCUMENTS, BYTES, _SCORES = 0, 1, 2


def tally(labels: Integers, count: int, sizes: Integers, scores: Floats) -> Floats:
    """Returns a row for each fine cluster: its documents, its bytes, then each column's sum and number of scores."""
    columns = [np.ones(len(labels)), sizes, *np.nan_to_num(scores).T, *(~np.isnan(scores)).T]
    return np.stack([np.bincount(labels, column, count) for column in columns], axis=1).astype(np.float64)


def good_enough(totals: Floats, quality: Quality, field: str = "spec.pool") -> np.typing.NDArray[np.bool_]:
    """Says which fine clusters pass. Each is judged on the scores that it has, and one with none at all is kept."""
    sums, counts = np.split(totals[:, _SCORES:], 2, axis=1)
    for column, total, count in zip(quality.columns, np.abs(sums).sum(axis=0), counts.sum(axis=0), strict=True):
        if not total:
            raise BadInputError(f"{field}.quality.columns: {column} holds {'only zeros' if count else 'no score'}")
    return passes(sums / np.maximum(counts, 1), counts > 0, quality)


def passes(means: Floats, scored: np.typing.NDArray[np.bool_], quality: Quality) -> np.typing.NDArray[np.bool_]:
    """Says which rows of scores pass. Where a row is not `scored` in a column, it has 0 there."""
    overall = means.sum(axis=1) / np.maximum(scored.sum(axis=1), 1)
    # Rounding keeps a mean that is exactly at its floor from falling under it by float error.
    good = (overall.round(6) >= quality.min_mean) & ((means.round(6) >= quality.min_each) | ~scored).all(axis=1)
    return np.asarray(good | ~scored.any(axis=1))
