"""What is found out about a model before it is used. It stands apart, so that planning stays light."""

from mixclimb.api.fields import Record


class Prompting(Record):
    """How a sentence-level model is told the languages."""

    words: str = ""
    source_tag: str | None = None
    target_tag: str | None = None
    """The first token of the reply."""


class Calibration(Record):
    alpha: float
    """The most tokens that a reply may have for each token of its source, before `beta` is added."""
    ratio: float | None
    """A translation's usual length over its source's, if the pilot had enough text to tell."""
    tokens_per_byte: float | None
    probes: list[str]
    """Passages that the model has translated well, with which to tell a sick server from a hard document."""
