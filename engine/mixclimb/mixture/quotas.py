"""Turns weights into whole rows. A row is one training sequence, cut from one deck."""

import math
from collections.abc import Sequence


def apportion(weights: Sequence[float], rows: int) -> list[int]:
    """Shares out `rows` by largest remainders: the counts add up, and each is within one row of its exact share."""
    total = math.fsum(weights)
    # Rounding keeps a share that is whole but for float error from taking one row more than its supply.
    shares = [round(weight / total * rows, 6) for weight in weights]
    counts = [math.floor(share) for share in shares]
    by_remainder = sorted(range(len(shares)), key=lambda index: counts[index] - shares[index])
    for index in by_remainder[: rows - sum(counts)]:
        counts[index] += 1
    return counts


def split_rows(rows: int, general_share: float) -> tuple[int, int]:
    """Returns how many of the rows come from the pool, and how many from the general data."""
    general = min(round(rows * general_share), rows - 1)
    return rows - general, general


def tokens_for(rows: int, context: int) -> int:
    """Returns the tokens that these rows need. A row's last token is only predicted, and is the next row's first."""
    return rows * context + 1 if rows else 0


def rows_in(tokens: int, context: int, epochs: float = 1.0) -> int:
    return math.floor(max(0, tokens - 1) // context * epochs)
