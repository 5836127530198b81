"""The terms of a text that could be keywords. Where a script has no spaces, any short stretch could be a word."""

import re
import unicodedata
from collections.abc import Iterator

from mixclimb.corpus.words import HAN, LETTER, MARK, SOUTHEAST_ASIAN, without_optional_marks

_TIBETAN = "\u0f40-\u0fbc"
_LETTER = rf"(?![\d{_TIBETAN}]){LETTER}"
_WORD = re.compile(f"{_LETTER}(?:{_LETTER}|{MARK})*|[\u30a1-\u30fa\u30fc]+")
_ASCII_WORD = re.compile("[a-z]+")
_HANGUL = re.compile("[\uac00-\ud7a3]{2}")
_SHORTEST, _LONGEST = 3, 24
# What no word ends inside: a letter with its vowels and marks, and the letters that are stacked on it or close it.
_LETTER_CLUSTER = (
    f"[\u0e40-\u0e44\u0ec0-\u0ec4]?[{SOUTHEAST_ASIAN}]"
    f"(?:[\u1039\u17d2].|[\u1000-\u1021]\u1037?\u103a|[\u0e31\u0eb1]{MARK}?[{SOUTHEAST_ASIAN}]|{MARK}|"
    "[\u0e30\u0e32\u0e33\u0eb0\u0eb2\u0eb3])*"
)
_UNSPACED = [
    (re.compile(run), re.compile(unit), joint, lengths)
    for run, unit, joint, lengths in (
        (f"[{HAN}]+", ".", "", range(2, 5)),
        (f"[{SOUTHEAST_ASIAN}]+", _LETTER_CLUSTER, "", range(2, 8)),
        (f"[{_TIBETAN}\u0f0b]+", f"[{_TIBETAN}]+", "\u0f0b", range(1, 4)),
    )
]


def terms_of(text: str) -> Iterator[str]:
    if text.isascii():
        yield from (word for word in _ASCII_WORD.findall(text.lower()) if _SHORTEST <= len(word) <= _LONGEST)
        return
    text = without_optional_marks(unicodedata.normalize("NFC", text).lower())
    yield from (word for word in _WORD.findall(text) if _SHORTEST <= len(word) <= _LONGEST or _HANGUL.fullmatch(word))
    for run, unit, joint, lengths in _UNSPACED:
        for units in map(unit.findall, run.findall(text)):
            for length in lengths:
                yield from (joint.join(units[at : at + length]) for at in range(len(units) - length + 1))


def is_unspaced(term: str) -> bool:
    return any(run.match(term) for run, *_ in _UNSPACED)


def overlap(term: str, other: str) -> bool:
    """Says whether two stretches of a script without spaces look like pieces of one phrase."""
    if not is_unspaced(term):
        return False
    shorter, longer = sorted((term, other), key=len)
    half = (len(shorter) + 1) // 2
    return shorter[:half] in longer or shorter[-half:] in longer
