"""Tells running text from keyword lists and shuffled words, which have the tasks' words and teach nothing."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from mixclimb.arrays import Floats, Integers
from mixclimb.focus.features import Words, bucket, joined

_PAIR_BITS, _WORD_BITS = 22, 18
# Only pairs with a common word count. A list that is repeated all over a pool would otherwise vouch for itself.
_COMMON_SHARE = 1 / 1000
# How many pairs further on the words are that stand in for a shuffle.
_SHIFTS = (3, 7)


@dataclass(frozen=True)
class WordOrder:
    """How often words follow each other in a sample of text. A pair counts once in each document."""

    pairs: Integers
    firsts: Integers
    seconds: Integers

    @classmethod
    def of(cls, batches: Iterable[Words]) -> "WordOrder":
        order = cls(*(np.zeros(1 << bits, np.int32) for bits in (_PAIR_BITS, _WORD_BITS, _WORD_BITS)))
        for words in batches:
            first, second, _ = _distinct_pairs(words)
            np.add.at(order.pairs, _pair(first, second), np.int32(1))
            np.add.at(order.firsts, _word(first), np.int32(1))
            np.add.at(order.seconds, _word(second), np.int32(1))
        return order

    def fluency(self, words: Words, counted: NDArray[np.bool_]) -> Floats:
        """Gives how much better each text's words fit their neighbours than other words of it. Shuffled, that is 0.

        A text that was `counted` in this sample is judged without its own counts.
        """
        first, second, texts = _distinct_pairs(words)
        starts, sizes = np.searchsorted(texts, texts), np.bincount(texts, minlength=words.count)
        margins = self._association(first, second, counted[texts])
        for shift in _SHIFTS:
            other = starts + (np.arange(len(texts)) - starts + shift) % sizes[texts].astype(np.int64)
            margins -= self._association(first, second[other], False) / len(_SHIFTS)
        return np.asarray(np.bincount(texts, margins, words.count) / np.maximum(sizes, 1))

    def _association(self, first: Integers, second: Integers, own: NDArray[np.bool_] | bool) -> Floats:
        """Gives the pairs' pointwise mutual information, smoothed."""
        total = max(1, int(self.firsts.sum()))
        first_share, second_share = self.firsts[_word(first)] / total, self.seconds[_word(second)] / total
        found = np.maximum(self.pairs[_pair(first, second)] - np.asarray(own, np.int32), 0)
        information = np.log((found + 1) / (first_share * second_share * total + 1))
        return np.asarray(information * (np.maximum(first_share, second_share) >= _COMMON_SHARE))


def _distinct_pairs(words: Words) -> tuple[Integers, Integers, Integers]:
    """Returns the two words and the text of each pair that a shuffle would part, in an order that mixes a text's."""
    first, second, texts = words.hashes[words.apart - 1], words.hashes[words.apart], words.texts[words.apart]
    _, distinct = np.unique(texts << _PAIR_BITS | _pair(first, second), return_index=True)
    return first[distinct], second[distinct], texts[distinct]


def _pair(first: Integers, second: Integers) -> Integers:
    return bucket(joined(first, second), _PAIR_BITS)


def _word(hashes: Integers) -> Integers:
    return bucket(joined(hashes, np.uint64(0)), _WORD_BITS)
