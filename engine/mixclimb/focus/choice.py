"""Fits a scorer of documents to the tasks, and chooses from a sample of the pool by it."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import BinaryIO, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, vstack

from mixclimb.arrays import Floats, Integers, Vectors
from mixclimb.focus.coverage import Coverage, best_first, distribution
from mixclimb.focus.features import FEATURE_BITS, Words
from mixclimb.focus.fluency import WordOrder
from mixclimb.focus.near_copies import bands_of, near_copies
from mixclimb.focus.sizes import USUAL_BYTES_PER_TOKEN

Flags = NDArray[np.bool_]
SOUND, NEAR_COPY, NOT_RUNNING_TEXT = range(3)
"""A document's flaw. One is chosen only if those with a lesser flaw cannot fill the budget."""

_BATCH_CHARACTERS = 1 << 18
# Prose has a fluency of about 1, and its words shuffled about 0. A task with little, such as tables, ends the test.
_FLUENCY_SHARE, _LEAST_FLUENCY, _MOST_FLUENCY = 0.45, 0.15, 0.5
_UNSEEN_COUNT = 0.1
# The set's size moves in steps of this ratio, so that two tokenizers that count nearly alike give the same set.
_SIZE_STEP = 1.04


class Described(NamedTuple):
    """All that is needed of some documents to choose among them."""

    counts: csr_array
    costs: Integers
    running_text: Flags
    bands: Integers


@dataclass(frozen=True)
class Goal:
    """What the tasks ask for, against what is usual in the pool."""

    tasks: Floats
    pool: Floats
    features_per_byte: float
    order: WordOrder
    least_fluency: float
    sample_rate: float
    """The share of the pool that `order` was counted on."""

    @classmethod
    def of(cls, tasks: Sequence[Sequence[str]], weights: Sequence[float], sample: Sequence[str], rate: float) -> "Goal":
        pool = np.zeros(1 << FEATURE_BITS)

        def counted_sample() -> Iterator[Words]:
            for words in batches(sample):
                pool[...] += words.counts().sum(axis=0)
                yield words

        order = WordOrder.of(chain(counted_sample(), *map(batches, tasks)))
        # A task counts by its weight, and not by its size.
        shares = [distribution(_total_counts(examples)) for examples in tasks]
        fluency = _FLUENCY_SHARE * min(_mean_fluency(order, examples) for examples in tasks)
        return cls(
            tasks=np.average(shares, axis=0, weights=weights),
            pool=distribution(pool + _UNSEEN_COUNT),
            features_per_byte=pool.sum() / sum(len(text.encode()) for text in sample),
            order=order,
            least_fluency=min(fluency, _MOST_FLUENCY) if fluency >= _LEAST_FLUENCY else -math.inf,
            sample_rate=rate,
        )

    def describe(self, words: Words, draws: Floats) -> Described:
        """Describes documents. Their `draws` say which of them were in the sample."""
        fluency = self.order.fluency(words, draws < self.sample_rate)
        return Described(words.counts(), words.costs(), fluency >= self.least_fluency, bands_of(words))

    def describe_all(self, texts: Sequence[str], draws: Floats) -> Described:
        parts, first = [], 0
        for words in batches(texts):
            parts.append(self.describe(words, draws[first : first + words.count]))
            first += words.count
        counts, *others = zip(*parts, strict=True)
        return Described(vstack(counts, "csr"), *map(np.concatenate, others))

    def empty_set(self, size: float) -> Coverage:
        return Coverage.empty(self.tasks, self.pool, size * self.features_per_byte)


class Scorer(NamedTuple):
    """Scores any document by what it would add to the set that was chosen from a sample."""

    goal: Goal
    coverage: Coverage

    def save(self, path: Path) -> None:
        goal = vars(self.goal).copy()
        np.savez_compressed(path, **vars(goal.pop("order")), **goal, **vars(self.coverage))

    @classmethod
    def load(cls, file: BinaryIO) -> "Scorer":
        arrays = dict(np.load(file))
        order = WordOrder(*(arrays.pop(name) for name in ("pairs", "firsts", "seconds")))
        coverage = Coverage(arrays.pop("wanted"), arrays.pop("counts"))
        return cls(Goal(order=order, **arrays), coverage)


class Choice(NamedTuple):
    rows: Integers
    bytes_per_token: float
    """The chosen documents' bytes for each token, rounded up."""
    coverage: Coverage


def choose(
    goal: Goal,
    documents: Described,
    sizes: Integers,
    flaws: Integers,
    tokens: float,
    tokens_in: Callable[[Integers], float],
) -> Choice:
    """Chooses documents of at least this many tokens, if there are so many. A flaw of -1 rules a document out."""
    coverage = goal.empty_set(budget := tokens * USUAL_BYTES_PER_TOKEN)
    turns = (
        turn
        for flaw in (SOUND, NEAR_COPY, NOT_RUNNING_TEXT)
        for turn in coverage.grow(documents.counts, documents.costs, sizes, budget, np.flatnonzero(flaws == flaw))
    )
    rows, counted, bytes_per_token = np.empty(0, np.int64), 0.0, USUAL_BYTES_PER_TOKEN
    for turn in turns:
        rows, counted = np.concatenate([rows, turn]), counted + tokens_in(turn)
        size = sizes[rows].sum(dtype=np.int64)
        bytes_per_token = _SIZE_STEP ** math.ceil(math.log(size / counted, _SIZE_STEP))
        if size >= tokens * bytes_per_token:
            break
    return Choice(rows, bytes_per_token, coverage)


def flaws_of(running_text: Flags, bands: Integers, scores: Vectors, allowed: Flags, draws: Floats) -> Integers:
    """Gives each allowed document its flaw, and the others -1. Of near-copies, the best has none."""
    flaws = np.where(allowed, np.where(running_text, SOUND, NOT_RUNNING_TEXT), -1)
    sound = np.flatnonzero(flaws == SOUND)
    sound = sound[np.lexsort((draws[sound], -scores[sound]))]
    flaws[sound[near_copies(bands, sound)]] = NEAR_COPY
    return flaws


def least_score(scores: Vectors, sizes: Integers, amount: float) -> float | None:
    """Returns the score above which the documents' sizes reach `amount`, or None if all together do not."""
    return float(scores[best_first(scores, sizes, amount)[-1]]) if sizes.sum(dtype=np.int64) > amount else None


def batches(texts: Iterable[str]) -> Iterator[Words]:
    """Yields the words of the texts, a few texts at a time, since each character takes some fifty bytes meanwhile."""
    batch, characters = list[str](), 0
    for text in texts:
        batch.append(text)
        characters += len(text)
        if characters >= _BATCH_CHARACTERS:
            yield Words.of(batch)
            batch, characters = [], 0
    if batch:
        yield Words.of(batch)


def _total_counts(texts: Sequence[str]) -> Floats:
    return sum((words.counts().sum(axis=0) for words in batches(texts)), np.zeros(1 << FEATURE_BITS))


def _mean_fluency(order: WordOrder, examples: Sequence[str]) -> float:
    parts = [(order.fluency(words, np.ones(words.count, bool)), words.costs()) for words in batches(examples)]
    fluency, costs = map(np.concatenate, zip(*parts, strict=True))
    return float(np.average(fluency, weights=costs))
