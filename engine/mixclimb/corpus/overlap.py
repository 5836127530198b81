"""Finds the documents that share a long run of words with an evaluation example."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from mixclimb.arrays import Integers

SHORTEST_RUN = 8
"""An example with fewer words than a run must be found whole, and one with fewer than this is not looked for."""

# Chinese and Japanese have no spaces, so each character is a token, and counts as half a word.
_UNSPACED = "\u3040-\u30ff\u3400-\u9fff"
# Python's \w leaves out combining marks, which are the vowels of Indic scripts.
_MARKS = "".join(mark for mark in map(chr, range(0x300, 0x2000)) if unicodedata.category(mark).startswith("M"))
_LETTER = rf"[^\W_{_UNSPACED}]"
_TOKEN = re.compile(rf"{_LETTER}+(?:[{_MARKS}]+{_LETTER}*)*|[{_UNSPACED}]")
_HALF_WORD = re.compile(f"[{_UNSPACED}]")
_ASCII_WORDS = {code: chr(code).lower() if chr(code).isalnum() else " " for code in range(128)}
# Runs of numbers or of one repeated word are in many texts that have nothing to do with each other.
_FEWEST_DISTINCT_WORDS = 4
_BATCH_WORDS = 200_000
_FILTER_BITS = 24


def words_of(text: str) -> list[str]:
    """Case, punctuation, spacing and Unicode's variant forms make no difference."""
    if text.isascii():
        return text.translate(_ASCII_WORDS).split()
    return _TOKEN.findall(unicodedata.normalize("NFKC", text).casefold())


class Overlaps:
    def __init__(self, tasks: Sequence[Iterable[str]], run_words: int) -> None:
        self._numbers: dict[str, int] = {}
        words: list[int] = []
        runs: list[tuple[int, int, int]] = []
        for task, texts in enumerate(tasks):
            for example in map(words_of, texts):
                runs += [(len(words) + start, len(words) + end, task) for start, end in _runs(example, run_words)]
                words += [self._numbers.setdefault(word, len(self._numbers) + 1) for word in example]
        self._words = np.array(words, np.uint64)
        spans = np.array(runs, np.int64).reshape(-1, 3)
        hashes = _opening_hashes(self._words)[spans[:, 0]]
        order = np.argsort(hashes)
        self._hashes, self._runs = hashes[order], spans[order]
        self._filter = np.zeros(1 << _FILTER_BITS, bool)
        self._filter[_top_bits(hashes)] = True

    def find(self, texts: Iterable[str]) -> Iterator[tuple[int, set[int]]]:
        """The position of each text that overlaps, and the tasks that it overlaps with."""
        words: list[int] = []
        starts: list[int] = []
        first = 0
        for text in texts:
            starts.append(len(words))
            # No example has word 0, so no run reaches across an unknown word, or from one text into the next.
            words += [self._numbers.get(word, 0) for word in words_of(text)]
            words.append(0)
            if len(words) > _BATCH_WORDS:
                yield from self._find_in_batch(np.array(words, np.uint64), starts, first)
                words, starts, first = [], [], first + len(starts)
        yield from self._find_in_batch(np.array(words, np.uint64), starts, first)

    def _find_in_batch(self, words: Integers, starts: list[int], first: int) -> Iterator[tuple[int, set[int]]]:
        hashes = _opening_hashes(words)
        likely = np.flatnonzero(self._filter[_top_bits(hashes)])
        lows, highs = (np.searchsorted(self._hashes, hashes[likely], side) for side in ("left", "right"))
        texts, found = np.searchsorted(starts, likely, "right") - 1, dict[int, set[int]]()
        for at, low, high, text in np.column_stack([likely, lows, highs, texts])[highs > lows].tolist():
            for start, end, task in self._runs[low:high].tolist():
                if task not in found.get(text, ()) and np.array_equal(
                    words[at : at + end - start], self._words[start:end]
                ):
                    found.setdefault(text, set()).add(task)
        return ((first + text, tasks) for text, tasks in found.items())


def _runs(words: list[str], run_words: int) -> Iterator[tuple[int, int]]:
    reach = np.cumsum([0, *(0.5 if _HALF_WORD.match(word) else 1 for word in words)])
    if reach[-1] < SHORTEST_RUN:
        return
    ends = np.searchsorted(reach, reach + min(run_words, reach[-1])).tolist()
    for start, end in enumerate(ends):
        if (
            end <= len(words)
            and len({word for word in words[start:end] if word[0].isalpha()}) >= _FEWEST_DISTINCT_WORDS
        ):
            yield start, end


def _opening_hashes(words: Integers) -> Integers:
    """A hash of the shortest run at each position."""
    count = max(0, len(words) - SHORTEST_RUN + 1)
    hashes = np.zeros(count, np.uint64)
    for offset in range(SHORTEST_RUN):
        hashes = (hashes + words[offset : offset + count].astype(np.uint64)) * np.uint64(0x9E3779B97F4A7C15)
    return hashes


def _top_bits(hashes: Integers) -> Integers:
    return (hashes.astype(np.uint64) >> np.uint64(64 - _FILTER_BITS)).astype(np.int64)
