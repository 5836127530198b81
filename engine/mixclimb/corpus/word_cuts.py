"""Cuts texts into words that a tokenizer treats alike wherever they stand, so that each is tokenised only once.

A word starts with the last space before something that is no white space. The byte-level tokenizers that are known
here always start a piece there, and no piece depends on what lies beyond that space.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pyarrow as pa

from mixclimb.arrays import Integers

Bytes = np.typing.NDArray[np.bool_]
"""A set of bytes, as 256 flags."""

_SPACE = ord(" ")
# In UTF-8, all white space starts with one of these.
_WHITE_SPACE_STARTS = [*range(_SPACE + 1), 0xC2, 0xE1, 0xE2, 0xE3]
# How Llama 3 and Qwen split a text. They differ only in how many digits go together.
KNOWN_PATTERNS = [
    r"(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|"
    + digits
    + r"| ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+"
    for digits in (r"\p{N}{1,3}", r"\p{N}")
]


def word_starts(tokenizer: Mapping[str, Any]) -> Bytes | None:
    """Returns the bytes that may follow a word's first space, given a `tokenizer.json`. None means: do not cut."""
    normalizer = tokenizer["normalizer"]
    if normalizer not in (None, {"type": "NFC"}) or not _splits_at_words(tokenizer["pre_tokenizer"]):
        return None
    starts = np.ones(256, bool)
    starts[_WHITE_SPACE_STARTS] = False
    for token in tokenizer["added_tokens"]:
        if " " in token["content"]:
            return None
        if token["special"]:
            continue
        if token["lstrip"] or token["rstrip"] or token["single_word"] or (token["normalized"] and normalizer):
            return None
        # The text is split at such a token first, so the space before it belongs to what comes before.
        starts[token["content"].encode()[0]] = False
    return starts


def _splits_at_words(pre_tokenizer: Mapping[str, Any] | None) -> bool:
    match pre_tokenizer:
        case {"type": "ByteLevel", "use_regex": True}:
            return True
        case {"type": "Sequence", "pretokenizers": [{"type": "Split"} as split, {"type": "ByteLevel"}]}:
            isolates = split["behavior"] == "Isolated" and not split["invert"]
            return isolates and split["pattern"].get("Regex") in KNOWN_PATTERNS
    return False


def cut_into_words(texts: list[str], starts: Bytes) -> tuple[pa.Array, Integers]:
    """Returns the words of all the texts, and the number of each text's first word, and then the number of words."""
    _, offsets, content = pa.array(texts, pa.large_string()).buffers()
    edges = np.frombuffer(offsets, np.int64)[: len(texts) + 1]
    data = np.frombuffer(content, np.uint8)[: edges[-1]]
    is_cut = np.zeros(len(data) + 1, bool)
    is_cut[:-2] = (data[:-1] == _SPACE) & starts[data[1:]]
    # A space that ends a text starts no word of the next.
    is_cut[edges[edges > 0] - 1] = False
    is_cut[edges] = True
    cuts = np.flatnonzero(is_cut)
    words = pa.LargeStringArray.from_buffers(len(cuts) - 1, pa.py_buffer(cuts), content)
    return words, np.searchsorted(cuts, edges)
