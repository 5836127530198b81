"""The steps that turn documents into tokens."""

from typing import Annotated

from mixclimb.api.fields import Record
from mixclimb.mixture.bands import Band
from mixclimb.steps.base import NoResults, Step
from mixclimb.steps.keys import UNKEYED
from mixclimb.steps.refs import Artifact, Corpus, Grouping, Part
from mixclimb.steps.samples import Sampled, Sampling

TOKENIZER = "tokenizer.json"
PIECE = "piece.bin"

_SAMPLE_BYTES_PER_ENTRY = 2000


class Vocabulary(Record):
    size: int


class Tokenizer(Step[Vocabulary]):
    """Trains a tokenizer on a corpus."""

    corpus: Corpus
    vocabulary: int
    seed: int
    sampled: Annotated[Sampled | None, UNKEYED] = None
    """The sample that it would draw, if other steps have drawn it."""

    @property
    def sampling(self) -> Sampling:
        return Sampling(seed=self.seed, groups=1, bytes=_SAMPLE_BYTES_PER_ENTRY * self.vocabulary)


class DeckSizes(Record):
    tokens: list[list[int]]
    """Each deck's tokens, by seed and group. A deck is shorter than its depth only if it holds its whole group."""


class Decks(Step[DeckSizes]):
    """Tokenises a shuffled deck of each group, for each seed."""

    grouping: Grouping
    depths: list[int]
    seeds: list[int]
    tokenizer: Artifact


class Weighed(Record):
    documents: list[int]
    """By deck: each group's, and then each group's held-out ones."""
    bytes: list[int]


class Weigh(Step[Weighed]):
    """Adds up what one part of a large corpus has for each deck. It reads no text."""

    part: Part


class Dealt(Record):
    tokens: list[list[int]]
    """By lot and band."""


class Deal(Step[Dealt]):
    """Tokenises those of one part's documents that lie in some bands, each once however many bands hold it."""

    reports_progress = True

    part: Part
    lots: list[list[Band]]
    """The bands, in lists that each get one file."""
    tokenizer: Artifact


class BlockRange(Record):
    """Consecutive blocks of one deck, and a band that holds all their documents."""

    band: Band
    before: int
    """The deck's tokens before the band."""
    tokens: int
    """The band's own."""
    numbers: list[int]


class Stack(Step[NoResults]):
    """Sorts the documents that the parts have dealt, and cuts them into the blocks that `Decks` would write."""

    reports_progress = True

    ranges: list[BlockRange]
    pieces: list[Artifact]


class Draw(Record):
    """The first rows of one deck, and only the blocks that hold them."""

    stream: int
    blocks: list[Artifact]
    rows: int
    distinct_tokens: int | None = None
    """If the rows are to repeat sooner than the deck ends, the tokens of it that they go round in."""
