"""Places texts in clusters, and clusters on a map, by their words. Clusters from labels have no centroids."""

from collections import Counter
from collections.abc import Iterable, Sequence

import numpy as np

from mixclimb.arrays import Integers
from mixclimb.corpus.overlap import words_of

_PRIOR_SHARE = 0.2
_MAP_WORDS = 3000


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
    common = [
        word
        for word, _ in sum((Counter(dict(sorted(each.items()))) for each in counts), Counter[str]()).most_common(
            _MAP_WORDS
        )
    ]
    roots = np.sqrt([[count[word] / max(1, count.total()) for word in common] for count in counts])
    centred = roots - roots.mean(axis=0)
    values, vectors = np.linalg.eigh(centred @ centred.T)
    places = np.zeros((len(counts), 2))
    places[:, : len(counts)] = (vectors * np.sqrt(values.clip(0)))[:, ::-1][:, :2]
    return [(x, y) for x, y in (places / max(np.abs(places).max(), 1e-9)).round(3).tolist()]
