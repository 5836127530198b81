"""Turns a caller's arguments into checked arrays."""

import numpy as np
from numpy.typing import ArrayLike

from mixclimb.arrays import Floats
from mixclimb.errors import BadInputError

# Published tables round their weights to two or three decimals.
SUM_TOLERANCE = 0.03


def as_numbers(values: ArrayLike, name: str) -> Floats:
    try:
        return np.array(values, dtype=np.float64)
    except (TypeError, ValueError) as error:
        raise BadInputError(f"{name} must be an array of numbers: {error}") from error


def as_count(value: int, name: str, least: int = 0) -> int:
    if not isinstance(value, int | np.integer) or value < least:
        raise BadInputError(f"{name} must be a whole number of at least {least}, not {value!r}")
    return int(value)


def as_amounts(values: ArrayLike, count: int, name: str, of: str) -> Floats:
    amounts = as_numbers(values, name)
    if amounts.shape != (count,) or not (np.isfinite(amounts) & (amounts >= 0)).all():
        raise BadInputError(f"{name} must have a finite number of at least 0 for each of the {count} {of}")
    return amounts


def as_proportions(values: ArrayLike, name: str) -> Floats:
    """Checks a list of amounts, and scales it to add up to 1."""
    amounts = as_numbers(values, name)
    if amounts.ndim != 1 or not np.isfinite(amounts).all() or (amounts < 0).any() or not amounts.any():
        raise BadInputError(f"{name} must be a list of finite numbers, none negative and not all zero")
    return amounts / float(amounts.sum())


def as_mixtures(values: ArrayLike, clusters: int, name: str) -> Floats:
    """Checks mixtures, and returns one in each row, with the weights as given. A flat list is one mixture."""
    rows = as_numbers(values, name)
    rows = np.atleast_2d(rows) if rows.size else rows.reshape(0, clusters)
    if rows.ndim != 2 or rows.shape[1] != clusters:
        raise BadInputError(f"{name} must have one column for each of the {clusters} clusters, not shape {rows.shape}")
    if (bad := np.flatnonzero(~(np.isfinite(rows) & (rows >= 0)).all(axis=1))).size:
        raise BadInputError(f"row {bad[0]} of {name} has a weight that is negative or not finite")
    if (bad := np.flatnonzero(np.abs(rows.sum(axis=1) - 1) > SUM_TOLERANCE)).size:
        raise BadInputError(f"row {bad[0]} of {name} adds up to {rows[bad[0]].sum():.4g}, not 1")
    return rows


def normalised(mixtures: Floats) -> Floats:
    return np.asarray(mixtures / mixtures.sum(axis=-1, keepdims=True))


def sorted_rows(rows: Floats) -> Floats:
    """Sorts rows into an order that depends on the values alone, not on how they arrived."""
    return rows[np.lexsort(rows.T[::-1])]
