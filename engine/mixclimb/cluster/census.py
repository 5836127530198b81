"""How many tokens each group of documents holds, and what it is about, from a sample of it."""

import math
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from mixclimb.arrays import Integers

SAMPLE_BYTES = 500_000
SAMPLE_DOCUMENTS = 100
OPENING_CHARACTERS = 2000
_KEYWORDS = 8
_PASSAGES = 3
_PASSAGE_CHARACTERS = 300
_WORD = re.compile(r"[^\W\d_]{3,24}")


@dataclass(frozen=True)
class TokenCount:
    estimate: int
    assured: int
    """As many as can be counted on. Mixtures are held to this, so that a deck does not run out."""


def count_tokens(sample_tokens: Integers, sample_bytes: Integers, total_bytes: int) -> TokenCount:
    """The ratio estimator. It is exact when the sample is the whole group."""
    counted, covered = int(sample_tokens.sum()), int(sample_bytes.sum())
    if covered in (0, total_bytes):
        return TokenCount(counted, counted)
    ratio = counted / covered
    standard_error = math.sqrt(np.square(sample_tokens - ratio * sample_bytes).sum()) / covered
    cautious_ratio = max(0.0, 0.99 * ratio - 4 * standard_error)
    return TokenCount(round(ratio * total_bytes), counted + int(cautious_ratio * (total_bytes - covered)))


def keywords(samples: Sequence[Sequence[str]]) -> list[list[str]]:
    """For each group, the words that are in many more of its documents than of the other groups'."""
    counts = [Counter(word for text in texts for word in set(_WORD.findall(text.lower()))) for texts in samples]
    everywhere, documents = sum(counts, Counter[str]()), sum(map(len, samples))

    def telling(inside: Counter[str], size: int) -> list[str]:
        def score(word: str) -> float:
            share, elsewhere = inside[word] / size, (everywhere[word] - inside[word] + 1) / (documents - size + 1)
            return math.sqrt(share) * math.log(share / elsewhere)

        return sorted(inside, key=lambda word: (-score(word), word))[:_KEYWORDS]

    return [telling(inside, len(texts)) for inside, texts in zip(counts, samples, strict=True)]


def passages(texts: Sequence[str]) -> list[str]:
    return [text[:_PASSAGE_CHARACTERS] for text in texts[:_PASSAGES]]
