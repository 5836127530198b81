"""How many tokens each group of documents holds, from a sample of it."""

import math
from dataclasses import dataclass

import numpy as np

from mixclimb.arrays import Floats, Integers

SAMPLE_BYTES = 500_000
SAMPLE_DOCUMENTS = 300
_EXCERPTS, _EXCERPT_CHARACTERS = 16, 2000


@dataclass(frozen=True)
class TokenCount:
    estimate: int
    assured: int
    """As many as can be counted on. Mixtures are held to this, so that a deck does not run out."""


def excerpt(text: str) -> str:
    """A long text's tokens are reckoned from stretches all through it."""
    if len(text) <= _EXCERPTS * _EXCERPT_CHARACTERS:
        return text
    starts = (part * len(text) // _EXCERPTS for part in range(_EXCERPTS))
    return "".join(text[start : start + _EXCERPT_CHARACTERS] for start in starts)


def count_tokens(tokens: Integers, read: Integers, sizes: Integers, chances: Floats, total_bytes: int) -> TokenCount:
    """From the tokens in the bytes that were read of each sampled document. It is exact if all were read whole."""
    if int(read.sum()) in (0, total_bytes):
        return TokenCount(int(tokens.sum()), int(tokens.sum()))
    rates, weights = tokens / read, sizes / chances
    rate = float(np.average(rates, weights=weights))
    standard_error = math.sqrt(((1 - chances) * np.square(weights * (rates - rate))).sum()) / weights.sum()
    return TokenCount(round(rate * total_bytes), int(max(0.0, 0.99 * rate - 4 * standard_error) * total_bytes))
