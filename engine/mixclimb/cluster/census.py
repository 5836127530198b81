"""How many tokens each group of documents holds, from a sample of it."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from mixclimb.arrays import Floats, Integers
from mixclimb.cluster.sizes import SAMPLE_DOCUMENTS

_EXCERPTS, _EXCERPT_CHARACTERS = 16, 2000
_DOMAINS_SHOWN = 5
_CUT_WORD = re.compile(r"\A\S{0,24}\s+|\s+\S{0,24}\Z")


@dataclass(frozen=True)
class TokenCount:
    estimate: int
    assured: int
    """The tokens that can be counted on. Mixtures are held to this, so that a deck does not run out."""


def excerpt(text: str) -> str:
    """Returns a short text whole, and of a long one stretches from all through it, to estimate its tokens from."""
    if len(text) <= _EXCERPTS * _EXCERPT_CHARACTERS:
        return text
    starts = (part * len(text) // _EXCERPTS for part in range(_EXCERPTS))
    return "".join(text[start : start + _EXCERPT_CHARACTERS] for start in starts)


def stretches_of(text: str, share: float) -> list[str]:
    """Returns stretches from all through a text, more of them the larger the share of its group that it stands for."""
    count = min(math.ceil(share * SAMPLE_DOCUMENTS), _EXCERPTS, len(text) // _EXCERPT_CHARACTERS)
    if count <= 1:
        return [text.strip()[:_EXCERPT_CHARACTERS]]
    # From the middle of each part, since a book starts with its title page.
    starts = ((2 * part + 1) * len(text) // (2 * count) - _EXCERPT_CHARACTERS // 2 for part in range(count))
    return [_CUT_WORD.sub("", text[start : start + _EXCERPT_CHARACTERS]) for start in starts]


def domain_shares(
    sizes: Mapping[str, int], total_bytes: int, domains: Sequence[str | None], sampled_bytes: Floats, tokens: Floats
) -> dict[str, float]:
    """Returns the largest domains' shares of a group's tokens.

    Each domain's bytes are known. Its tokens to the byte are those of its documents in the sample, of which the last
    three arguments give the domain, and the bytes and tokens that each stands for.
    """
    labels = np.array([domain if domain in sizes else "" for domain in domains], object)

    def tokens_in(domain: str, size: int) -> float:
        among = labels == domain if domain in labels else slice(None)
        return float(size * tokens[among].sum() / sampled_bytes[among].sum())

    if not sizes:
        return {}
    amounts = {domain: tokens_in(domain, size) for domain, size in sizes.items()}
    total = sum(amounts.values()) + tokens_in("", total_bytes - sum(sizes.values()))
    return {each: amounts[each] / total for each in sorted(amounts, key=lambda each: -amounts[each])[:_DOMAINS_SHOWN]}


def count_tokens(tokens: Integers, read: Integers, sizes: Integers, chances: Floats, total_bytes: int) -> TokenCount:
    """Estimates a group's tokens from the bytes read of each sampled document. It is exact if all were read whole."""
    if int(read.sum()) in (0, total_bytes):
        return TokenCount(int(tokens.sum()), int(tokens.sum()))
    rates, weights = tokens / read, sizes / chances
    rate = float(np.average(rates, weights=weights))
    standard_error = math.sqrt(((1 - chances) * np.square(weights * (rates - rate))).sum()) / weights.sum()
    return TokenCount(round(rate * total_bytes), int(max(0.0, 0.99 * rate - 4 * standard_error) * total_bytes))
