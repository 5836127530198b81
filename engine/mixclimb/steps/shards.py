"""The step that writes a run's data as text, for a trainer that does its own tokenising."""

from mixclimb.steps.base import NoResults, Step
from mixclimb.steps.decks import Draw
from mixclimb.steps.refs import Artifact


class Decode(Step[NoResults]):
    """Writes some of the shards of one run, from the tokens that it draws."""

    draws: list[Draw]
    context: int
    seed: int
    tokenizer: Artifact
    ranks: int
    longest_document: int | None
    files: int
    """How many training shards the run has."""
    numbers: list[int]
    """Those of them that this step writes."""
    validation: list[Draw] | None
    """The draws of the validation shard, for the step that writes it."""
