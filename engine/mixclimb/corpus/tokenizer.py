"""Tokenising, and the byte-level BPE tokenizer of preset models."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from tokenizers import Tokenizer, decoders, models, pre_tokenizers, processors, trainers

START_OF_DOCUMENT = "<|document|>"
_BATCH_CHARACTERS = 1 << 18
# The library needs about a hundred times a text's size, so a book goes in pieces. No token spans such a seam.
_PIECE_CHARACTERS = 1 << 16
# Training takes time in the square of the longest word.
_TRAINING_PIECE_CHARACTERS = 2000
_SEAM = re.compile(r"(?<=[^\W\d_])[ \n，。]")  # noqa: RUF001


def train_tokenizer(texts: Iterable[str], vocabulary: int, path: Path) -> int:
    """Trains and saves a tokenizer, and returns its vocabulary's size, which is less if the text has few merges."""
    tokenizer = Tokenizer(models.BPE())
    tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    tokenizer.decoder = decoders.ByteLevel()
    alphabet = pre_tokenizers.ByteLevel.alphabet()
    trainer = trainers.BpeTrainer(
        vocab_size=vocabulary, special_tokens=[START_OF_DOCUMENT], initial_alphabet=alphabet, show_progress=False
    )
    pieces = (piece for text in texts for piece in _pieces(text, _TRAINING_PIECE_CHARACTERS))
    tokenizer.train_from_iterator(pieces, trainer)
    save_with_start(tokenizer, START_OF_DOCUMENT, path)
    return int(tokenizer.get_vocab_size())


def save_with_start(tokenizer: Tokenizer, start: str, path: Path) -> None:
    """Saves a tokenizer so that its one file also says which token starts a document."""
    tokenizer.post_processor = processors.TemplateProcessing(
        "start $A", special_tokens=[{"id": "start", "ids": [tokenizer.token_to_id(start)], "tokens": [start]}]
    )
    tokenizer.no_truncation()
    tokenizer.no_padding()
    tokenizer.save(str(path))


class Encoder:
    """Turns texts into tokens and back, with a stored tokenizer."""

    def __init__(self, path: Path) -> None:
        self._tokenizer = Tokenizer.from_file(str(path))
        # A document that spells out a special token must not become one.
        self._tokenizer.encode_special_tokens = True
        self.start: int = self._tokenizer.encode("").ids[0]
        self.vocabulary: int = self._tokenizer.get_vocab_size()

    def encode(self, texts: Iterable[str]) -> Iterator[list[int]]:
        batch, characters = list[str](), 0
        for text in texts:
            if len(text) > _PIECE_CHARACTERS:
                yield from self._encode_batch(batch)
                yield [token for piece in _pieces(text) for token in self._encode_batch([piece])[0]]
                batch, characters = [], 0
                continue
            batch.append(text)
            if (characters := characters + len(text)) > _BATCH_CHARACTERS:
                yield from self._encode_batch(batch)
                batch, characters = [], 0
        yield from self._encode_batch(batch)

    def documents(self, texts: Iterable[str]) -> Iterator[list[int]]:
        """Yields each text's tokens, after the token that starts a document."""
        return ([self.start, *ids] for ids in self.encode(texts))

    def decode(self, tokens: list[int]) -> str:
        return str(self._tokenizer.decode(tokens))

    def _encode_batch(self, texts: list[str]) -> list[list[int]]:
        return [each.ids for each in self._tokenizer.encode_batch_fast(texts, add_special_tokens=False)]


def _pieces(text: str, size: int = _PIECE_CHARACTERS) -> Iterator[str]:
    """Cuts a text at the ends of words. One with none for a long way, such as a genome, is cut all the same."""
    start = 0
    while len(text) - start > 2 * size:
        seam = _SEAM.search(text, start + size, start + 2 * size)
        end = seam.start() if seam else start + 2 * size
        yield text[start:end]
        start = end
    yield text[start:]
