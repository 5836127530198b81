"""The steps that turn documents into tokens."""

from mixclimb.api.fields import Record
from mixclimb.steps.base import Step
from mixclimb.steps.refs import Artifact, Corpus, Grouping

TOKENIZER = "tokenizer.json"


class Vocabulary(Record):
    size: int


class Tokenizer(Step[Vocabulary]):
    corpus: Corpus
    vocabulary: int
    seed: int


class DeckSizes(Record):
    tokens: list[list[int]]
    """By seed and group. A deck is shorter than its depth only if it holds its whole group."""


class Decks(Step[DeckSizes]):
    """For each seed, a deck of each group."""

    grouping: Grouping
    depths: list[int]
    seeds: list[int]
    tokenizer: Artifact


class Draw(Record):
    """The first rows of one deck, and only the blocks that hold them."""

    stream: int
    blocks: list[Artifact]
    rows: int
