"""What a translation needs of a model, whichever backend runs it."""

from dataclasses import dataclass
from typing import Literal, Protocol

Finish = Literal["stop", "cut", "refusal", "rejected", "unanswered"]


@dataclass(frozen=True)
class Request:
    text: str
    """One passage on each line."""
    max_tokens: int
    context: str = ""
    again: bool = False
    """Whether it has failed once, so that decoding should take another way."""


@dataclass(frozen=True)
class Reply:
    text: str
    finish: Finish
    tokens: int | None = None
    prompt_tokens: int | None = None
    log_probability: float | None = None
    """The mean over its tokens."""


@dataclass(frozen=True)
class Abilities:
    sentence_tokens: int | None
    """Set for a model that takes one sentence at a time, of at most this many tokens, and no context."""
    documents: int
    """How many documents must be under way to keep the model busy."""
    erratic: bool
    """Whether the same request may fail now and succeed later."""
    patience_seconds: float = 0.0
    """How long it may give no answers before it is given up."""


class TranslationModel(Protocol):
    abilities: Abilities

    def count(self, text: str) -> int:
        """Counts the tokens of a text."""

    def lacks(self, character: str) -> bool:
        """Says whether the model cannot write a character."""

    async def translate(self, request: Request) -> Reply: ...
