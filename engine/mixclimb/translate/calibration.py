"""What is found out about a model before it is used. It stands apart, so that planning stays light."""

from typing import Annotated

from mixclimb.api.fields import OMITTED_IF_UNSET, Record


class Prompting(Record):
    """How a sentence-level model is told the languages."""

    words: str = ""
    source_tag: str | None = None
    target_tag: str | None = None
    """The first token of the reply."""
    tag_last: Annotated[bool | None, OMITTED_IF_UNSET] = None
    """Set where the source's tag follows the end of the text, as in the first mBART."""
    word_start: Annotated[bool | None, OMITTED_IF_UNSET] = None
    """Set where SentencePiece's mark for the start of a word comes before the source's tag."""

    def as_trained(self) -> "Prompting":
        """Marks MADLAD's tag, which was a part of the text in training, and so was tokenised as its first word."""
        return self.model_copy(update={"word_start": True}) if (self.source_tag or "").startswith("<2") else self

    def around(self, tokens: list[str]) -> list[str]:
        """Returns a model's whole input, given the tokens of `words` and of the text."""
        tag = [*(["▁"] if self.word_start else []), *filter(None, [self.source_tag])]
        return [*tokens, "</s>", *tag] if self.tag_last else [*tag, *tokens, "</s>"]


class Calibration(Record):
    alpha: float
    """The most tokens that a reply may have for each token of its source, before `beta` is added."""
    ratio: float | None
    """A translation's usual length over its source's, if the pilot had enough text to tell."""
    tokens_per_byte: float | None
    probes: list[str]
    """Passages that the model has translated well, with which to tell a sick server from a hard document."""
