"""Finds the documents that are nearly the same as a better one, by MinHash."""

import numpy as np
from numpy.typing import NDArray

from mixclimb.arrays import Integers
from mixclimb.focus.features import Words, bucket, joined

BANDS = 16
_BIN_BITS = 5  # Two bins to a band.
_NOTHING = np.iinfo(np.uint64).max
# Runs of 8 words: shorter ones are common to any two tables of digits.
_DOUBLINGS = (1, 2, 4)


def bands_of(words: Words) -> Integers:
    """Returns `BANDS` hashes for each text, of which near-copies share some. 0 is one that it is too short for."""
    runs = words.hashes
    for step in _DOUBLINGS:
        runs = joined(runs[:-step], runs[step:])
    texts = words.texts[: len(runs)]
    within = texts == words.texts[len(words.texts) - len(runs) :]
    least = np.full(words.count << _BIN_BITS, _NOTHING, np.uint64)
    np.minimum.at(least, texts[within] << _BIN_BITS | bucket(runs[within], _BIN_BITS), runs[within])
    first, second = least.reshape(words.count, BANDS, 2).transpose(2, 0, 1)
    return np.where((first == _NOTHING) | (second == _NOTHING), np.uint64(0), joined(first, second))


def near_copies(bands: Integers, order: Integers) -> NDArray[np.bool_]:
    """Tells, for each of the rows in `order`, whether it shares a band with one that comes before it there."""
    found = np.zeros(len(order), bool)
    for band in range(BANDS):
        hashes = bands[order, band]
        later = hashes != 0
        later[np.unique(hashes, return_index=True)[1]] = False
        found |= later
    return found
