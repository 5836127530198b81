"""Which documents a data set holds, and in what order."""

import math
from collections.abc import Sequence

import numpy as np

from mixclimb.arrays import Floats, Integers
from mixclimb.corpus.order import priorities
from mixclimb.errors import BadInputError
from mixclimb.mixture.deal import Deck, Demand
from mixclimb.mixture.quotas import apportion

PICK = np.dtype([("portion", "u1"), ("group", "<i4"), ("position", "<i8"), ("tokens", "<i8")])
Picks = np.ndarray[tuple[int, ...], np.dtype[np.void]]

_VALIDATION_SHARE, _MOST_VALIDATION_TOKENS = 0.01, 1_000_000
_SHORTEST = 32
_SHUFFLE_STREAM = 1 << 20
NEAR, TOO_FAR = 0.01, 0.05
"""How far a cluster's share of the tokens may be from its weight: before documents are passed over, and at all."""


def validation_demand(seed: int, group: int, quota: int, total: int, fewest_documents: int) -> Demand:
    """Returns one group's demand for the validation part, which has the weights of the whole."""
    tokens = min(total * _VALIDATION_SHARE, _MOST_VALIDATION_TOKENS) * quota / total
    return Demand(seed, group, math.ceil(tokens), math.ceil(fewest_documents * quota / total))


def held_out_quotas(quotas: list[int], focus_shares: list[float] | None) -> list[int]:
    """Moves the chosen documents' quota to the clusters that they came from, since none of them is held out."""
    if focus_shares is None:
        return quotas
    moved = apportion(focus_shares, quotas[-1])
    return [*(own + more for own, more in zip(quotas[:-1], moved, strict=True)), 0]


def fill_quota(deck: Deck, quota: int, max_epochs: float, name: str) -> Deck:
    """Takes whole documents, up to and including the one that reaches the quota. A short deck is repeated."""
    supply = int(deck.lengths.sum())
    if quota > supply * max_epochs:
        raise BadInputError(f"spec.export.tokens needs {quota:,} tokens of {name}, which has only {supply:,}")
    passes = math.ceil(quota / supply) if quota else 0
    lengths = np.tile(deck.lengths, passes)
    count = int(np.searchsorted(np.cumsum(lengths), quota)) + 1
    return Deck(np.tile(deck.positions, passes)[:count], lengths[:count])


def largest_gap(tokens: Sequence[int], quotas: Sequence[int]) -> tuple[float, int]:
    """Returns the largest difference between a group's share of the tokens and of the quotas, and that group."""
    gaps = np.abs(np.array(tokens) / max(1, sum(tokens)) - np.array(quotas) / sum(quotas))
    return float(gaps.max()), int(gaps.argmax())


def worth_counting(estimates: Floats, room: int) -> Integers:
    """Returns the numbers of the next documents that may fit into `room` tokens, going by estimates of their tokens.

    They are enough to fill it several times, and few enough that no library of books is tokenised in vain.
    """
    short = np.flatnonzero(estimates <= 3 * room)
    count = int(np.searchsorted(np.cumsum(estimates[short]), 8 * room)) + 1
    return np.union1d(short[:count], np.argsort(estimates, kind="stable")[:_SHORTEST])


def fit_quota(filled: Deck, later: Deck, quota: int) -> Deck:
    """Comes as near to the quota as whole documents allow, by passing over those that would go beyond it.

    `filled` ends in the document that reaches the quota. `later` has that one and some of those that follow it.
    """
    room = quota - int(filled.lengths[:-1].sum())
    chosen, passed = [], []
    for number, length in enumerate(later.lengths.tolist()):
        if length <= room:
            chosen.append(number)
            room -= length
        else:
            passed.append((length, number))
    if passed and min(passed)[0] - room < room:
        chosen.append(min(passed)[1])
    positions = np.concatenate([filled.positions[:-1], later.positions[chosen]])
    return Deck(positions, np.concatenate([filled.lengths[:-1], later.lengths[chosen]]))


def as_picks(portion: int, group: int, deck: Deck) -> Picks:
    picks = np.zeros(len(deck.positions), PICK)
    picks["portion"], picks["group"], picks["position"], picks["tokens"] = portion, group, deck.positions, deck.lengths
    return picks


def shuffle(groups: Sequence[Picks], seed: int) -> Picks:
    picks = np.concatenate(groups)
    return picks[np.argsort(priorities(np.arange(len(picks)), seed, _SHUFFLE_STREAM), kind="stable")]


def even_cuts(tokens: Integers, parts: int) -> Integers:
    """Returns the starts of `parts` stretches of about equal tokens, and the end of the last. None is empty."""
    ends, numbers = np.cumsum(tokens), np.arange(parts + 1)
    cuts = np.searchsorted(ends, ends[-1] * numbers / parts, side="right")
    cuts[0], cuts[-1] = 0, len(tokens)
    return np.asarray(np.minimum(np.maximum.accumulate(cuts - numbers), len(tokens) - parts) + numbers)
