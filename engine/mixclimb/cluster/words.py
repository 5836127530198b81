"""Places texts in clusters by their words, for clusters that came from labels and so have no centroids."""

from collections import Counter
from collections.abc import Iterable, Sequence

import numpy as np

from mixclimb.arrays import Integers
from mixclimb.corpus.overlap import words_of

_PRIOR_SHARE = 0.2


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
