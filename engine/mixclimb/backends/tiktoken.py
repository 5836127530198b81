"""Reads nanochat's tokenizer.pkl, so that quotas count the very tokens that it will train on."""

import pickle
from pathlib import Path
from typing import Any

from tokenizers import Regex, Tokenizer, decoders, models, pre_tokenizers

from mixclimb.corpus.tokenizer import save_with_start
from mixclimb.errors import BadInputError

_START = "<|bos|>"
_PRINTABLE = [*range(33, 127), *range(161, 173), *range(174, 256)]
# Byte-level BPE spells each byte as one printable character.
_SPELLING = {byte: byte for byte in _PRINTABLE} | {
    byte: 256 + at for at, byte in enumerate(byte for byte in range(256) if byte not in _PRINTABLE)
}


class _Encoding:
    pat_str: str
    mergeable_ranks: dict[bytes, int]
    special_tokens: dict[str, int]


class _Reader(pickle.Unpickler):
    """It builds nothing but that plain record, so the file cannot run code."""

    def find_class(self, module: str, name: str) -> Any:
        if (module, name) != ("tiktoken.core", "Encoding"):
            raise BadInputError(f"nanochat's tokenizer.pkl must hold a tiktoken Encoding, but names {module}.{name}")
        return _Encoding


def convert_tokenizer(source: Path, destination: Path) -> None:
    with source.open("rb") as file:
        encoding: _Encoding = _Reader(file).load()
    ranks = encoding.mergeable_ranks

    def spelt(token: bytes) -> str:
        return token.decode("latin-1").translate(_SPELLING)

    # tiktoken joins any two neighbours that spell a token, the lowest rank first.
    pairs = (
        (token[:cut], token[cut:]) for token in sorted(ranks, key=ranks.__getitem__) for cut in range(1, len(token))
    )
    merges = [(spelt(left), spelt(right)) for left, right in pairs if left in ranks and right in ranks]
    vocabulary = {spelt(token): rank for token, rank in ranks.items()} | encoding.special_tokens
    tokenizer = Tokenizer(models.BPE(vocabulary, merges, ignore_merges=True))
    words = pre_tokenizers.Split(Regex(encoding.pat_str), "isolated")
    tokenizer.pre_tokenizer = pre_tokenizers.Sequence(
        [words, pre_tokenizers.ByteLevel(add_prefix_space=False, use_regex=False)]
    )
    tokenizer.decoder = decoders.ByteLevel()
    tokenizer.add_special_tokens(list(encoding.special_tokens))
    save_with_start(tokenizer, _START, destination)
