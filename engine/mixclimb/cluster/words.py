"""What the words of a sample say about its cluster. It needs no centroids, which clusters from labels lack."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Sequence

import numpy as np

from mixclimb.arrays import Integers
from mixclimb.corpus.overlap import words_of

OPENING_CHARACTERS = 2000

_KEYWORDS = 8
_KEYWORD = re.compile(r"[^\W\d_]{3,24}")
_PASSAGES, _PASSAGE_CHARACTERS = 3, 300
_PRIOR_SHARE = 0.2
_MAP_WORDS = 3000


def keywords(samples: Sequence[Sequence[str]]) -> list[list[str]]:
    """For each group, the words that are in many more of its documents than of the other groups'."""
    counts = [Counter(word for text in texts for word in set(_KEYWORD.findall(text.lower()))) for texts in samples]
    everywhere, documents = sum(counts, Counter[str]()), sum(map(len, samples))

    def telling(inside: Counter[str], size: int) -> list[str]:
        def score(word: str) -> float:
            share, elsewhere = inside[word] / size, (everywhere[word] - inside[word] + 1) / (documents - size + 1)
            return math.sqrt(share) * math.log(share / elsewhere)

        return sorted(inside, key=lambda word: (-score(word), word))[:_KEYWORDS]

    return [telling(inside, len(texts)) for inside, texts in zip(counts, samples, strict=True)]


def passages(texts: Sequence[str]) -> list[str]:
    return [text[:_PASSAGE_CHARACTERS] for text in texts[:_PASSAGES]]


def likeliest_groups(samples: Sequence[Sequence[str]], texts: Iterable[str]) -> Integers:
    """Naive Bayes. Each group's words are smoothed towards those of all, so a small sample is not favoured."""
    counts = [Counter(word for text in sample for word in words_of(text)) for sample in samples]
    numbers = {word: number for number, word in enumerate(sorted(set[str]().union(*counts)))}
    rates = np.zeros((len(numbers), len(counts)), np.float32)
    for group, count in enumerate(counts):
        rates[[numbers[word] for word in count], group] = np.array(list(count.values())) / max(1, count.total())
    log_rates = np.log((1 - _PRIOR_SHARE) * rates + _PRIOR_SHARE * rates.mean(axis=1, keepdims=True))
    known = ([numbers[word] for word in words_of(text) if word in numbers] for text in texts)
    return np.array([log_rates[words].sum(axis=0).argmax() for words in known])


def places_on_a_map(samples: Sequence[Sequence[str]]) -> list[tuple[float, float]]:
    """Classical scaling of the Hellinger distances between the groups' words, each counted once in a document."""
    counts = [Counter(word for text in sample for word in set(words_of(text))) for sample in samples]
    # Sorted, or the order of a set would decide between words that are equally common.
    everywhere = sum((Counter(dict(sorted(each.items()))) for each in counts), Counter[str]())
    common = [word for word, _ in everywhere.most_common(_MAP_WORDS)]
    roots = np.sqrt([[count[word] / max(1, count.total()) for word in common] for count in counts])
    centred = roots - roots.mean(axis=0)
    values, vectors = np.linalg.eigh(centred @ centred.T)
    places = np.zeros((len(counts), 2))
    places[:, : len(counts)] = (vectors * np.sqrt(values.clip(0)))[:, ::-1][:, :2]
    return [(x, y) for x, y in (places / max(np.abs(places).max(), 1e-9)).round(3).tolist()]
