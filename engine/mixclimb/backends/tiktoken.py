"""Reads nanochat's tokenizer.pkl, so that quotas count the very tokens that it will train on."""

import pickle
from pathlib import Path
from typing import Any

from tokenizers import Regex, Tokenizer, decoders, models, pre_tokenizers

from mixclimb.corpus.tokenizer import save_with_start
from mixclimb.errors import BadInputError

_START = "<|bos|>"
_PRINTABLE = [*range(33, 127), *range(161, 173), *range(174, 256)]
_UNPRINTABLE = [byte for byte in range(256) if byte not in _PRINTABLE]
# Byte-level BPE spells each byte as one printable character. Those that are printable already stay as they are.
_SPELLING = {byte: 256 + at for at, byte in enumerate(_UNPRINTABLE)}


class _Encoding:
    pat_str: str
    mergeable_ranks: dict[bytes, int]
    special_tokens: dict[str, int]


class _Reader(pickle.Unpickler):
    """An unpickler that builds nothing but an `_Encoding`, so that the file cannot run code."""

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
    by_rank = sorted(ranks, key=ranks.__getitem__)
    pairs = ((token[:cut], token[cut:]) for token in by_rank for cut in range(1, len(token)))
    merges = [(spelt(left), spelt(right)) for left, right in pairs if left in ranks and right in ranks]
    vocabulary = {spelt(token): rank for token, rank in ranks.items()} | encoding.special_tokens
    tokenizer = Tokenizer(models.BPE(vocabulary, merges, ignore_merges=True))
    words = pre_tokenizers.Split(Regex(encoding.pat_str), "isolated")
    as_bytes = pre_tokenizers.ByteLevel(add_prefix_space=False, use_regex=False)
    tokenizer.pre_tokenizer = pre_tokenizers.Sequence([words, as_bytes])
    tokenizer.decoder = decoders.ByteLevel()
    tokenizer.add_special_tokens(list(encoding.special_tokens))
    save_with_start(tokenizer, _START, destination)
