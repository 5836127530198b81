"""The steps that turn documents into tokens."""

from mixclimb.api.fields import Record
from mixclimb.steps.base import Step
from mixclimb.steps.refs import Artifact, Corpus, Grouping

TOKENIZER = "tokenizer.json"


class Vocabulary(Record):
    size: int


class Tokenizer(Step[Vocabulary]):
    """Trains a tokenizer on a corpus."""

    corpus: Corpus
    vocabulary: int
    seed: int


class DeckSizes(Record):
    tokens: list[list[int]]
    """Each deck's tokens, by seed and group. A deck is shorter than its depth only if it holds its whole group."""


class Decks(Step[DeckSizes]):
    """Tokenises a shuffled deck of each group, for each seed."""

    grouping: Grouping
    depths: list[int]
    seeds: list[int]
    tokenizer: Artifact


class Draw(Record):
    """The first rows of one deck, and only the blocks that hold them."""

    stream: int
    blocks: list[Artifact]
    rows: int
