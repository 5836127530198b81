"""Tokenises many documents at once, into the very ids that the tokenizer gives for each whole text."""

import json
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa

from mixclimb.arrays import Integers
from mixclimb.corpus.tokenizer import Encoder
from mixclimb.corpus.word_cuts import cut_into_words, word_starts

_BATCH_CHARACTERS, _CHARACTERS_CUT_AT_ONCE = 1 << 16, 1 << 22
_MOST_KNOWN_BYTES = 32_000_000
_IDS = pa.large_list(pa.uint32())
_NO_WORDS, _NO_IDS = pa.nulls(0, pa.large_string()), pa.nulls(0, _IDS)


class WholeEncoder(Encoder):
    """An encoder that cuts a text only where no id can change. A SentencePiece tokenizer puts a space into any cut."""

    def __init__(self, path: Path) -> None:
        super().__init__(path)
        # Ids need not be consecutive.
        self.vocabulary = max(self._tokenizer.get_vocab().values()) + 1
        self.start_text: str = self._tokenizer.id_to_token(self.start)
        self._word_starts = word_starts(json.loads(self._tokenizer.to_str()))
        self._known, self._known_ids = _NO_WORDS, _NO_IDS

    def encode_in_batches(self, texts: Iterable[str]) -> Iterator[tuple[Integers, Integers]]:
        """Yields, for some of the texts at a time, each one's number of tokens and all their ids end to end."""
        for batch in _batches(texts, _CHARACTERS_CUT_AT_ONCE):
            if self._word_starts is not None:
                words, firsts = cut_into_words(batch, self._word_starts)
                ids = self._ids_of_words(words)
            else:
                ids, firsts = self._ids_of(batch), np.arange(len(batch) + 1)
            yield np.diff(ids.offsets.to_numpy()[firsts]), ids.values.to_numpy()

    def _ids_of(self, texts: list[str]) -> pa.LargeListArray:
        lists = (pa.array(self._encode_batch(batch), _IDS) for batch in _batches(texts, _BATCH_CHARACTERS))
        return pa.concat_arrays([_NO_IDS, *lists])

    def _ids_of_words(self, words: pa.Array) -> pa.LargeListArray:
        if self._known.nbytes + self._known_ids.nbytes > _MOST_KNOWN_BYTES:
            self._known, self._known_ids = _NO_WORDS, _NO_IDS
        # A dictionary is in the order of first appearance, so the known words keep their numbers.
        known, numbered = len(self._known), pa.concat_arrays([self._known, words]).dictionary_encode()
        new_ids = self._ids_of(numbered.dictionary[known:].to_pylist())
        self._known, self._known_ids = numbered.dictionary, pa.concat_arrays([self._known_ids, new_ids])
        return self._known_ids.take(numbered.indices[known:])


def _batches(texts: Iterable[str], size: int) -> Iterator[list[str]]:
    batch, characters = list[str](), 0
    for text in texts:
        batch.append(text)
        if (characters := characters + len(text)) > size:
            yield batch
            batch, characters = [], 0
    if batch:
        yield batch
