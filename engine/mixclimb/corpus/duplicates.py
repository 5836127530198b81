"""Finds the documents that are copies of an earlier one, but for their spacing. Near-duplicates are not looked for."""

import hashlib

import numpy as np

from mixclimb.arrays import Integers

# Among a billion documents, the chance that two different ones share a fingerprint is below 1e-20.
_FINGERPRINT_BYTES = 16
_INVISIBLE = "\ufeff\u200b"

FINGERPRINT = np.dtype([("high", "<u8"), ("low", "<u8")])
OCCURRENCE = np.dtype([*FINGERPRINT.descr, ("corpus", "u1"), ("shard", "<u4"), ("position", "<u4")])
"""A document's fingerprint, and where it stands. Corpus 0 is the pool."""

Occurrences = np.ndarray[tuple[int, ...], np.dtype[np.void]]


def fingerprint(text: str) -> bytes:
    """Hashes a text's words, so that the kind and amount of space between and around them make no difference."""
    for character in _INVISIBLE:
        text = text.replace(character, "")
    return hashlib.blake2b(" ".join(text.split()).encode(), digest_size=_FINGERPRINT_BYTES).digest()


def partition_of(occurrences: Occurrences, partitions: int) -> Integers:
    """Gives all copies of a text the same partition, so that each partition can be searched alone."""
    return np.asarray(occurrences["low"] % np.uint64(partitions), np.int64)


def copies_among(occurrences: Occurrences) -> Occurrences:
    """Returns the occurrences whose text stands earlier in their own corpus, or anywhere in the pool."""
    order = np.lexsort([occurrences[name] for name in ("position", "shard", "corpus", "low", "high")])
    rows = occurrences[order]
    new_text, new_corpus = np.ones((2, len(rows)), bool)
    new_text[1:] = (rows["high"][1:] != rows["high"][:-1]) | (rows["low"][1:] != rows["low"][:-1])
    new_corpus[1:] = rows["corpus"][1:] != rows["corpus"][:-1]
    in_the_pool = (rows["corpus"][new_text] == 0)[np.cumsum(new_text) - 1]
    is_first = new_text | (new_corpus & ~in_the_pool)
    return np.asarray(rows[~is_first])
