"""The steps that find the documents of an export, and count their tokens."""

from mixclimb.api.fields import Record
from mixclimb.export.picks import Cut, Demand, Depths
from mixclimb.steps.base import Step
from mixclimb.steps.refs import Artifact, Grouping
from mixclimb.store import paths

CANDIDATES, TOTALS = "candidates.npy", "totals.npy"


def tokens_folder(tokenizer: Artifact) -> str:
    """Returns where the store keeps the documents that exports have tokenised with a tokenizer."""
    return paths.TOKENS.format(key=tokenizer.sha256[:32])


class Span(Record):
    """Consecutive documents of a corpus, which one step works on."""

    grouping: Grouping
    """It has only the shards that hold them."""
    first_shard: int
    before: int
    """The documents of the corpus before those shards."""
    total: int
    """The documents of the whole corpus."""
    start: int
    end: int
    """Where the span starts and ends among the documents of those shards."""


class Gauged(Record):
    sizes: list[int]
    """The bytes of each shard's text."""
    wanted: list[int]
    """The bytes of its candidates, each as often as its group is passed over."""


class Gauge(Step[Gauged]):
    """Measures, from their indexes, how much of some shards an export wants, so that its parts are of one size."""

    reports_progress = True

    span: Span
    seed: int
    depths: Depths
    passes: list[float]


class Tokenised(Record):
    candidates: int


class Tokenise(Step[Tokenised]):
    """Counts the tokens of a span's candidates. The tokens are kept in the store, where every export finds them."""

    reports_progress = True

    span: Span
    seed: int
    depths: Depths
    tokenizer: Artifact


class Offer(Record):
    """What an export wants of one corpus, and what was counted there."""

    demands: list[Demand]
    depths: Depths
    totals: list[Artifact]


class Picked(Record):
    """One of its fields has an entry for each corpus and group, and the others are empty."""

    cuts: list[list[Cut]] = []
    shortfalls: list[list[float]] = []
    """How many times its candidates each demand is, if one is more."""
    rooms: list[list[float]] = []
    """The bytes that shorter documents would have to fill, if long ones took the shares too far from the weights."""


class Pick(Step[Picked]):
    """Decides up to which rank the export takes each group, or says that more must be counted first."""

    offers: list[Offer]
    by_cluster: bool
    trainer_repeats: bool = False
    """Whether a group that is too small is taken only once."""
