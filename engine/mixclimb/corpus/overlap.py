"""Finds the documents that share a long run of words with an evaluation example."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from mixclimb.arrays import Integers
from mixclimb.corpus.words import WHOLE_WORD, folded, size_of, split_words

SHORTEST_RUN = 8
"""An example with fewer words than a run must be found whole, and one with fewer than this is not looked for."""

_LONG_NUMBER = re.compile("[0-9][0-9]{3,}")
_LAKHS = re.compile(r",(?<=[0-9],)[0-9]{2}(?:,[0-9]{2})*,[0-9]{3}\b")
# Runs of numbers or of one repeated word are in many texts that have nothing to do with each other.
_FEWEST_DISTINCT_WORDS = 4
_SHORTEST_QUOTE = 4
_BATCH_WORDS = 200_000
_FILTER_BITS = 24


class Overlaps:
    """An index of the runs of words in the tasks' examples."""

    def __init__(self, tasks: Sequence[Iterable[str]], run_words: int) -> None:
        self._numbers: dict[str, int] = {}
        words: list[int] = []
        runs: list[tuple[int, int, int]] = []
        for task, texts in enumerate(tasks):
            for text in texts:
                example, sizes = _pieces(text)
                spans = _runs(example, sizes, run_words)
                runs += [(len(words) + start, len(words) + end, task) for start, end in spans]
                words += [self._numbers.setdefault(word, len(self._numbers) + 1) for word in example]
        self._words = np.array(words, np.uint64)
        table = np.array(runs, np.int64).reshape(-1, 3)
        hashes = _opening_hashes(self._words)[table[:, 0]]
        order = np.argsort(hashes)
        self._hashes, self._runs = hashes[order], table[order]
        self._filter = np.zeros(1 << _FILTER_BITS, bool)
        self._filter[_top_bits(hashes)] = True

    def find(self, texts: Iterable[str]) -> Iterator[tuple[int, set[int]]]:
        """Yields the position of each text that overlaps, and the tasks that it overlaps with."""
        words: list[int] = []
        starts: list[int] = []
        first = 0
        for text in texts:
            starts.append(len(words))
            # No example has word 0, so no run reaches across an unknown word, or from one text into the next.
            words += [self._numbers.get(word, 0) for word in split_words(_in_thousands(_plain(text)))]
            words.append(0)
            if len(words) > _BATCH_WORDS:
                yield from self._find_in_batch(np.array(words, np.uint64), starts, first)
                words, starts, first = [], [], first + len(starts)
        yield from self._find_in_batch(np.array(words, np.uint64), starts, first)

    def _find_in_batch(self, words: Integers, starts: list[int], first: int) -> Iterator[tuple[int, set[int]]]:
        hashes = _opening_hashes(words)
        likely = np.flatnonzero(self._filter[_top_bits(hashes)])
        lows, highs = (np.searchsorted(self._hashes, hashes[likely], side) for side in ("left", "right"))
        texts = np.searchsorted(starts, likely, "right") - 1
        found: dict[int, set[int]] = {}
        for at, low, high, text in np.column_stack([likely, lows, highs, texts])[highs > lows].tolist():
            for start, end, task in self._runs[low:high].tolist():
                example = self._words[start:end]
                if task not in found.get(text, ()) and np.array_equal(words[at : at + len(example)], example):
                    found.setdefault(text, set()).add(task)
        return ((first + text, tasks) for text, tasks in found.items())


class ShortExamples:
    """Finds the examples that `Overlaps` does not look for, which are short or mostly numbers.

    Many a text has one by chance, so this is too strict for a whole pool. But what is chosen for being like the
    examples would be just those texts.
    """

    def __init__(self, examples: Iterable[str], run_words: int) -> None:
        pieces = (_pieces(text) for text in examples)
        self._whole = {tuple(words) for words, sizes in pieces if not any(_runs(words, sizes, run_words))}
        self._by_opening = defaultdict[tuple[str, ...], list[tuple[str, ...]]](list)
        for words in self._whole:
            self._by_opening[words[:_SHORTEST_QUOTE]].append(words)

    def are_in(self, text: str) -> bool:
        """Tells whether a text has one of them whole. One of only a few words must be all of the text."""
        if not self._whole:
            return False
        words = tuple(split_words(_in_thousands(_plain(text))))
        openings = zip(*(words[offset:] for offset in range(_SHORTEST_QUOTE)), strict=False)
        starts = (at for at, opening in enumerate(openings) if opening in self._by_opening)
        quotes = ((at, example) for at in starts for example in self._by_opening[words[at : at + _SHORTEST_QUOTE]])
        return words in self._whole or any(words[at : at + len(example)] == example for at, example in quotes)


def _in_thousands(text: str) -> str:
    """Parts 1200 where its separator would stand, so that it has the words of 1,200, 1.200 and 1 200."""

    def parted(number: re.Match[str]) -> str:
        digits, first = number[0], len(number[0]) % 3 or 3
        return " ".join([digits[:first], *(digits[at : at + 3] for at in range(first, len(digits), 3))])

    return _LONG_NUMBER.sub(parted, text)


def _plain(text: str) -> str:
    """Folds a text, and removes the commas of India's way with numbers, which writes 1,20,000 for 120,000."""
    # The capital of Turkish's dotless i folds to a dotted one.
    return _LAKHS.sub(lambda digits: digits[0].replace(",", ""), folded(text).replace("\u0131", "i"))


def _pieces(example: str) -> tuple[list[str], list[int]]:
    """Returns an example's words with long numbers parted, and their sizes. A number counts once, at its end."""
    pieces, sizes = [], []
    for word in split_words(_plain(example)):
        parts = _in_thousands(word).split()
        pieces += parts
        sizes += [0 for _ in parts[1:]] + [size_of(word)]
    return pieces, sizes


def _runs(words: list[str], sizes: list[int], run_words: int) -> Iterator[tuple[int, int]]:
    totals = np.cumsum([0, *sizes])
    if totals[-1] < SHORTEST_RUN * WHOLE_WORD:
        return
    ends = np.searchsorted(totals, totals + min(run_words * WHOLE_WORD, totals[-1])).tolist()
    for start, end in enumerate(ends):
        if end > len(words) or (start and not sizes[start - 1]):
            continue
        if len({word for word in words[start:end] if word[0].isalpha()}) >= _FEWEST_DISTINCT_WORDS:
            yield start, end


def _opening_hashes(words: Integers) -> Integers:
    """Returns a hash of the shortest run that starts at each position."""
    count = max(0, len(words) - SHORTEST_RUN + 1)
    hashes = np.zeros(count, np.uint64)
    for offset in range(SHORTEST_RUN):
        hashes = (hashes + words[offset : offset + count].astype(np.uint64)) * np.uint64(0x9E3779B97F4A7C15)
    return hashes


def _top_bits(hashes: Integers) -> Integers:
    return (hashes.astype(np.uint64) >> np.uint64(64 - _FILTER_BITS)).astype(np.int64)
