"""Cuts a named source into clusters by its own columns: labels, quantiles of scores, and a rule for quality."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from mixclimb.arrays import Floats, Integers
from mixclimb.corpus.columns import NO_LABEL

Combination = tuple[str, ...]


def quantile_edges(scores: Floats, count: int) -> list[float | None]:
    """Returns the lowest score of each quantile after the first, or None for one that no score reaches.

    Equal scores stay together, in the quantile in which the middle one of them falls.
    """
    values, repeats = np.unique(scores[~np.isnan(scores)], return_counts=True)
    middles = (np.cumsum(repeats) - repeats / 2) * count
    firsts = np.searchsorted(middles, np.arange(1, count) * repeats.sum())
    return [float(values[at]) if at < len(values) else None for at in firsts]


def quantile_labels(scores: Floats, edges: Sequence[float | None]) -> pa.Array:
    """Names each score's quantile, from q1 for the lowest. A missing score has no label."""
    count = len(edges) + 1
    names = pa.array([f"q{number:0{len(str(count))}}" for number in range(1, count + 1)])
    numbers = np.searchsorted([edge for edge in edges if edge is not None], scores, side="right")
    return names.take(pa.array(numbers, mask=np.isnan(scores)))


def combinations_of(columns: Sequence[pa.Array], documents: int) -> tuple[list[Combination], Integers]:
    """Returns the combinations of labels that occur, and the number of each document's among them."""
    combinations: list[Combination] = [()]
    numbers: Integers = np.zeros(documents, np.int64)
    for column in columns:
        encoded = column.fill_null(NO_LABEL).dictionary_encode()
        values = encoded.dictionary.to_pylist()
        pairs, numbers = np.unique(numbers * len(values) + encoded.indices.to_numpy(), return_inverse=True)
        combinations = [(*combinations[pair // len(values)], values[pair % len(values)]) for pair in pairs.tolist()]
    return combinations, numbers
