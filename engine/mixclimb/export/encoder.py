"""Tokenises documents for an export, whose ids must be those that the trainer's own tokenizer would give."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from mixclimb.corpus.tokenizer import Encoder

_BATCH_CHARACTERS = 1 << 18


class WholeEncoder(Encoder):
    """An encoder that never cuts a text. A SentencePiece tokenizer would put a space into each cut."""

    def __init__(self, path: Path) -> None:
        super().__init__(path)
        # Ids need not be consecutive.
        self.vocabulary = max(self._tokenizer.get_vocab().values()) + 1
        self.start_text: str = self._tokenizer.id_to_token(self.start)

    def encode(self, texts: Iterable[str]) -> Iterator[list[int]]:
        batch, characters = list[str](), 0
        for text in texts:
            batch.append(text)
            if (characters := characters + len(text)) > _BATCH_CHARACTERS:
                yield from self._encode_batch(batch)
                batch, characters = [], 0
        yield from self._encode_batch(batch)
