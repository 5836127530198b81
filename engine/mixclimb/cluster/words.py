"""What the words of a sample say about its cluster. It needs no centroids, which clusters from labels lack."""

import math
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from mixclimb.arrays import Integers
from mixclimb.cluster.terms import is_unspaced, overlap, terms_of
from mixclimb.corpus.words import SOUTHEAST_ASIAN, marks_between, words_of

OPENING_CHARACTERS = 2000

_KEYWORDS = 8
_CANDIDATES = 20_000
_WHOLE_WORD_SHARE = 0.8
_PASSAGES, _PASSAGE_CHARACTERS = 3, 300
_PRIOR_SHARE = 0.2
_MAP_WORDS = 3000
_MARKS = marks_between(0x300, 0x2000)
_LETTER = r"[^\W_\u3040-\u30ff\u3400-\u9fff]"
_WRITTEN_WORD = re.compile(rf"{_LETTER}+(?:[{_MARKS}]+{_LETTER}*)*|[\u3040-\u30ff\u3400-\u9fff]")
_UNSPACED_OR_POINTED = re.compile(f"[{SOUTHEAST_ASIAN}\u05b0-\u05bc\u064b-\u0652]")


@dataclass(frozen=True)
class WordTable:
    """The commonest terms of a group."""

    stretches: int
    shares: dict[str, float]
    """For each term, the share of the group's tokens that are in a stretch of text which has it."""

    @classmethod
    def of(cls, stretches: Sequence[str], tokens: Sequence[float]) -> "WordTable":
        """Counts the terms in stretches of text, each of which stands for some of the group's tokens."""
        shares, total = defaultdict[str, float](float), sum(tokens)
        for text, weight in zip(stretches, tokens, strict=True):
            for term in set(terms_of(text)):
                shares[term] += weight / total
        return cls(len(stretches), {term: shares[term] for term in _commonest(shares, _CANDIDATES)})

    def whole(self, term: str) -> str:
        """Returns the longest term that a piece of a word nearly always stands in."""
        if not is_unspaced(term):
            return term
        least = _WHOLE_WORD_SHARE * self.shares[term]
        return max((other for other, share in self.shares.items() if share >= least and term in other), key=len)


def keywords(groups: Sequence[WordTable]) -> list[list[str]]:
    """Returns, for each group, the terms that are in much more of its text than of the other groups'."""
    everywhere, stretches = _pooled(groups), sum(group.stretches for group in groups)

    def telling(group: WordTable) -> list[str]:
        def score(term: str) -> float:
            share = group.shares[term]
            elsewhere = (everywhere[term] - share * group.stretches + 1) / (stretches - group.stretches + 1)
            return round(math.sqrt(share) * math.log(share / elsewhere), 9)

        chosen: list[str] = []
        for term in sorted(group.shares, key=lambda term: (-score(term), term)):
            if not any(overlap(term, other) for other in chosen):
                chosen.append(group.whole(term))
            if len(chosen) == _KEYWORDS:
                break
        return chosen

    return [telling(group) for group in groups]


def passages(stretches: Sequence[str], tokens: Sequence[float]) -> list[str]:
    """Returns the starts of the stretches that lie at even steps through the group's tokens."""
    steps = (np.arange(_PASSAGES) + 0.5) / _PASSAGES * sum(tokens)
    picks = dict.fromkeys([*np.searchsorted(np.cumsum(tokens), steps).tolist(), *range(_PASSAGES)])
    return [stretches[at][:_PASSAGE_CHARACTERS] for at in picks if at < len(stretches)][:_PASSAGES]


def likeliest_groups(samples: Sequence[Sequence[str]], texts: Iterable[str]) -> Integers:
    """Returns the group whose words each text fits best.

    A text goes by its words as they are written, unless it has vowel points, or a script in which they run together.
    """
    texts = list(texts)
    groups = np.zeros(len(texts), np.int64)
    by_terms = np.array([bool(_UNSPACED_OR_POINTED.search(text)) for text in texts])
    for split, chosen in ((_written_words, np.flatnonzero(~by_terms)), (terms_of, np.flatnonzero(by_terms))):
        if len(chosen):
            groups[chosen] = _naive_bayes(samples, [texts[at] for at in chosen], split)
    return groups


def places_on_a_map(groups: Sequence[WordTable]) -> list[tuple[float, float]]:
    """Places the groups on a plane, by classical scaling of the Hellinger distances between their terms."""
    common, totals = _commonest(_pooled(groups), _MAP_WORDS), [sum(group.shares.values()) or 1 for group in groups]
    roots = np.sqrt([[group.shares.get(term, 0) / totals[at] for term in common] for at, group in enumerate(groups)])
    centred = roots - roots.mean(axis=0)
    values, vectors = np.linalg.eigh(centred @ centred.T)
    places = np.zeros((len(groups), 2))
    places[:, : len(groups)] = (vectors * np.sqrt(values.clip(0)))[:, ::-1][:, :2]
    return [(x, y) for x, y in (places / max(np.abs(places).max(), 1e-9)).round(3).tolist()]


def _naive_bayes(samples: Sequence[Sequence[str]], texts: list[str], split: Callable[[str], Iterable[str]]) -> Integers:
    """Classifies the texts. Each group's words are smoothed towards those of all, so no small sample is favoured."""
    numbers = {word: number for number, word in enumerate(sorted({word for text in texts for word in split(text)}))}
    rates = np.zeros((len(numbers), len(samples)), np.float32)
    for group, sample in enumerate(samples):
        count = Counter(word for text in sample for word in split(text))
        rates[:, group] = np.array([count[word] for word in numbers]) / max(1, count.total())
    seen = rates.sum(axis=1) > 0
    rates[~seen] = 1
    log_rates = np.log((1 - _PRIOR_SHARE) * rates + _PRIOR_SHARE * rates.mean(axis=1, keepdims=True))
    known = ([numbers[word] for word in split(text) if seen[numbers[word]]] for text in texts)
    return np.array([log_rates[words].sum(axis=0).argmax() for words in known])


def _written_words(text: str) -> list[str]:
    return words_of(text) if text.isascii() else _WRITTEN_WORD.findall(unicodedata.normalize("NFKC", text).casefold())


def _pooled(groups: Sequence[WordTable]) -> dict[str, float]:
    """Returns how many stretches of all groups have each term."""
    counts = defaultdict[str, float](float)
    for group in groups:
        for term, share in group.shares.items():
            counts[term] += share * group.stretches
    return counts


def _commonest(amounts: dict[str, float], count: int) -> list[str]:
    return sorted(amounts, key=lambda term: (-amounts[term], term))[:count]
