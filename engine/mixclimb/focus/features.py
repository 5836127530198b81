"""Describes texts by hashed counts of their words and pairs of words.

No tokenizer is involved. One that is trained on the pool would make the choice depend on the pool's order.
"""

import re
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np
from scipy.sparse import csr_array

from mixclimb.arrays import Integers
from mixclimb.corpus.words import LETTER, MARK

FEATURE_BITS = 18
_SPACE, _LETTER, _SIGN, _UNSPACED = range(4)
_END = "\0"
_ODD = np.uint64(0x9E3779B97F4A7C15)
_POWERS = np.cumprod(np.full(64, _ODD))
_STEM, _ENDING = 4, 3
_LETTERS_PER_TOKEN = 4


@dataclass(frozen=True)
class Words:
    """The words of several texts, end to end, as hashes.

    A digit, a sign, a line break and a letter of a script without spaces are each a word, and so is a text's start.
    """

    hashes: Integers
    stems: Integers
    endings: Integers
    lengths: Integers
    texts: Integers
    """The number of the text that each word is in."""
    apart: Integers
    """The words that could be moved away from the one before: after a space, or in a script without spaces."""
    count: int

    @classmethod
    def of(cls, texts: Sequence[str]) -> "Words":
        joined = "".join(_END + text.replace(_END, " ") for text in texts)
        points = np.frombuffer(joined.encode("utf-32-le"), "<u4")
        kinds = _kinds_of(points)
        goes_on = np.zeros(len(points) + 1, bool)
        goes_on[1:-1] = (kinds[1:] == _LETTER) & (kinds[:-1] == _LETTER)
        starts = np.flatnonzero((kinds != _SPACE) & ~goes_on[:-1])
        ends = np.flatnonzero((kinds != _SPACE) & ~goes_on[1:]) + 1

        # Each letter is weighed by its place in its word, so a word's hash is a difference of two running sums.
        places = np.arange(len(points)) - np.repeat(starts, np.diff(starts, append=len(points)))
        sums = np.zeros(len(points) + 1, np.uint64)
        np.cumsum(points * _POWERS[places % len(_POWERS)], out=sums[1:])
        endings = np.zeros(len(starts), np.uint64)
        for back in range(1, _ENDING + 1):
            endings += points[np.maximum(ends - back, starts)] * _POWERS[back]

        opens = points[starts] == ord(_END)
        apart = (kinds[starts - 1] == _SPACE) | (points[starts - 1] == ord("\n")) | (kinds[starts] == _UNSPACED)
        return cls(
            hashes=sums[ends] - sums[starts],
            stems=sums[np.minimum(ends, starts + _STEM)] - sums[starts],
            endings=endings,
            lengths=ends - starts,
            texts=np.cumsum(opens) - 1,
            apart=np.flatnonzero(apart & ~opens),
            count=len(texts),
        )

    def counts(self) -> csr_array:
        """Counts, in a row for each text, its words, its pairs of words, and its long words' stems and endings."""
        long, paired = np.flatnonzero(self.lengths > _STEM), np.flatnonzero(np.diff(self.texts) == 0)
        kinds = [
            (self.texts, self.hashes),
            (self.texts[paired], joined(self.hashes[paired], self.hashes[paired + 1])),
            (self.texts[long], self.stems[long]),
            (self.texts[long], self.endings[long]),
        ]
        cells = [
            texts << FEATURE_BITS | bucket(joined(hashes, np.uint64(kind)), FEATURE_BITS)
            for kind, (texts, hashes) in enumerate(kinds)
        ]
        distinct, counts = np.unique(np.concatenate(cells), return_counts=True)
        rows = np.searchsorted(distinct, np.arange(self.count + 1) << FEATURE_BITS).astype(np.int32)
        columns = (distinct % (1 << FEATURE_BITS)).astype(np.int32)
        return csr_array((counts.astype(np.float32), columns, rows), shape=(self.count, 1 << FEATURE_BITS))

    def costs(self) -> Integers:
        """Estimates what each text takes of a budget. Digits and signs cost more tokens than their bytes suggest."""
        return np.bincount(self.texts, -(-self.lengths // _LETTERS_PER_TOKEN), self.count).astype(np.int64)


def joined(first: Integers, second: Integers | np.uint64) -> Integers:
    """Hashes pairs of hashes."""
    mixed = (first ^ first >> np.uint64(29)) * _ODD + second
    return np.asarray((mixed ^ mixed >> np.uint64(32)) * _ODD)


def bucket(hashes: Integers, bits: int) -> Integers:
    return np.asarray(hashes >> np.uint64(64 - bits)).astype(np.int64)


def _kinds_of(points: Integers) -> Integers:
    known = _known_kinds()
    for point in np.unique(points[known[points] < 0]).tolist():
        known[point] = _kind_of(chr(point))
    return np.asarray(known[points])


@cache
def _known_kinds() -> Integers:
    """Holds the kind of each character that has been met. Classing all of Unicode beforehand would take a second."""
    return np.full(sys.maxunicode + 1, -1, np.int8)


def _kind_of(character: str) -> int:
    if character.isspace() and character != "\n":
        return _SPACE
    if character.isdigit():
        return _SIGN
    if re.match(f"{LETTER}|{MARK}", character):
        return _LETTER
    return _UNSPACED if character.isalpha() else _SIGN
