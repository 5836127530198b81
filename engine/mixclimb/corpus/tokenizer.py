"""The byte-level BPE tokenizer of preset models."""

from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path

from tokenizers import Tokenizer, decoders, models, pre_tokenizers, trainers

START_OF_DOCUMENT = "<|document|>"
SAMPLE_BYTES_PER_ENTRY = 2000
_BATCH_TEXTS = 256


def train_tokenizer(texts: Iterable[str], vocabulary: int, path: Path) -> int:
    """Returns the size of the vocabulary, which is less than was asked for if the text has too few merges."""
    tokenizer = Tokenizer(models.BPE())
    tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    tokenizer.decoder = decoders.ByteLevel()
    trainer = trainers.BpeTrainer(
        vocab_size=vocabulary,
        special_tokens=[START_OF_DOCUMENT],
        initial_alphabet=pre_tokenizers.ByteLevel.alphabet(),
        show_progress=False,
    )
    tokenizer.train_from_iterator(texts, trainer)
    tokenizer.save(str(path))
    return int(tokenizer.get_vocab_size())


class Encoder:
    def __init__(self, path: Path) -> None:
        self._tokenizer = Tokenizer.from_file(str(path))
        # A document that spells out a special token must not become one.
        self._tokenizer.encode_special_tokens = True
        self.start: int = self._tokenizer.token_to_id(START_OF_DOCUMENT)
        self.vocabulary: int = self._tokenizer.get_vocab_size()

    def encode(self, texts: Iterable[str]) -> Iterator[list[int]]:
        remaining = iter(texts)
        while batch := list(islice(remaining, _BATCH_TEXTS)):
            yield from (each.ids for each in self._tokenizer.encode_batch_fast(batch, add_special_tokens=False))

    def documents(self, texts: Iterable[str]) -> Iterator[list[int]]:
        """Each text's tokens, after the token that starts a document."""
        return ([self.start, *ids] for ids in self.encode(texts))
