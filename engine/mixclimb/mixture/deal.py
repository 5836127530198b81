"""Builds decks: each group's documents in a seeded order, as tokens, only as deep as is needed."""

from array import array
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from mixclimb.arrays import Integers
from mixclimb.corpus.sampling import Documents, SampleRequest
from mixclimb.mixture.blocks import block_spans

_FIRST_GUESS_BYTES_PER_TOKEN = 4.0
_MARGIN = 1.1


@dataclass(frozen=True)
class Demand:
    seed: int
    group: int
    tokens: int


@dataclass(frozen=True)
class Deck:
    """A group's documents up to and including the one that meets the demand, or all of them if none does."""

    positions: Integers
    lengths: Integers


@dataclass
class Dealer:
    """Tokenises each document at most once, however many decks hold it."""

    first_documents: Callable[[Sequence[SampleRequest]], list[Documents]]
    tokens_at: Callable[[Integers], Iterable[list[int]]]
    """Tokenises the documents at these positions, which are in rising order."""
    vocabulary: int
    scratch: Path
    """Where the tokens wait."""

    def __post_init__(self) -> None:
        self._dtype = token_type(self.vocabulary)
        nothing: Integers = np.empty(0, np.int64)
        self._positions = self._starts = self._lengths = nothing

    def deal(self, demands: Sequence[Demand]) -> list[Deck]:
        """Builds a deck for each demand. Tokens are known only once read, so too low a guess costs a second pass."""
        requests = {each: each.tokens * _FIRST_GUESS_BYTES_PER_TOKEN for each in demands if each.tokens}
        decks = dict.fromkeys(demands, Deck(np.empty(0, np.int64), np.empty(0, np.int64)))
        while requests:
            found = self.first_documents([SampleRequest(of.seed, of.group, size) for of, size in requests.items()])
            self._tokenise(np.setdiff1d(np.concatenate([each["position"] for each in found]), self._positions))
            for (demand, requested), documents in zip(list(requests.items()), found, strict=True):
                lengths = self._lengths[np.searchsorted(self._positions, documents["position"])]
                size, tokens = int(documents["size"].sum(dtype=np.int64)), int(lengths.sum())
                if tokens < demand.tokens and size >= requested:
                    requests[demand] = _MARGIN * size * demand.tokens / tokens
                    continue
                count = int(np.searchsorted(np.cumsum(lengths), demand.tokens)) + 1
                decks[demand] = Deck(documents["position"][:count], lengths[:count])
                del requests[demand]
        return [decks[demand] for demand in demands]

    def blocks(self, deck: Deck, depth: int) -> Iterator[Integers]:
        """Yields a deck's first `depth` tokens, in whole blocks. The last is short only if the documents ran out."""
        starts = self._starts[np.searchsorted(self._positions, deck.positions)]
        spans = block_spans(min(depth, int(deck.lengths.sum())))
        return cut_blocks(self.scratch, self._dtype, starts, deck.lengths, spans)

    def _tokenise(self, positions: Integers) -> None:
        added = append_tokens(self.scratch, self._dtype, self.tokens_at(positions))
        starts = self._lengths.sum() + np.cumsum(added) - added
        everything = np.concatenate([self._positions, positions])
        order = np.argsort(everything)
        self._positions = everything[order]
        self._starts = np.concatenate([self._starts, starts])[order]
        self._lengths = np.concatenate([self._lengths, added])[order]


def token_type(vocabulary: int) -> np.dtype[Any]:
    return np.dtype("<u2" if vocabulary <= 1 << 16 else "<u4")


def append_tokens(path: Path, dtype: np.dtype[Any], documents: Iterable[list[int]]) -> Integers:
    """Adds the documents' tokens to the end of a file, and returns how many each has."""
    lengths = array("q")
    with path.open("ab") as file:
        for tokens in documents:
            lengths.append(len(tokens))
            file.write(array(dtype.char, tokens))
    return np.array(lengths, np.int64)


def cut_blocks(
    path: Path, dtype: np.dtype[Any], starts: Integers, lengths: Integers, spans: Iterable[tuple[int, int]]
) -> Iterator[Integers]:
    """Yields spans of the tokens of some documents, as if they lay end to end. Each starts at its place in a file."""
    ends = np.cumsum(lengths)
    for start, end in spans:
        first, last = np.searchsorted(ends, [start, end - 1], side="right")
        tokens = np.memmap(path, dtype, "r").view(np.ndarray)
        documents = zip(starts[first : last + 1].tolist(), lengths[first : last + 1].tolist(), strict=True)
        offset = ends[first] - lengths[first]
        yield np.concatenate([tokens[at : at + length] for at, length in documents])[start - offset : end - offset]
