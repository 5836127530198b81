"""Splits text into words, in any script. Where a script has no spaces, each letter stands for part of a word."""

import re
import unicodedata
from itertools import groupby


def marks_between(start: int, end: int) -> str:
    """Returns the combining marks between two code points, as ranges for a character class."""
    stretches = groupby(map(chr, range(start, end)), lambda each: unicodedata.category(each).startswith("M"))
    return "".join(f"{marks[0]}-{marks[-1]}" for marks in (list(each) for is_mark, each in stretches if is_mark))


WHOLE_WORD = 6
"""Sizes are in sixths of a word. A Chinese or Japanese character is half of one, and a Thai letter a third."""

HAN = "\u3400-\u9fff\uf900-\ufaff\U00020000-\U0003ffff"
_SYLLABLES = f"\u3040-\u30ff\u3105-\u312f\ua000-\ua48c{HAN}"
SOUTHEAST_ASIAN = (
    "\u0e01-\u0e4e\u0e81-\u0ecf\u0edc-\u0edf\u1000-\u103f\u1050-\u108f\u1780-\u17d3\u1950-\u19cf\u1a20-\u1a7f"
    "\u1b00-\u1b4c\ua980-\ua9c0\ua9e0-\ua9ef\uaa60-\uaadd"
)
"""The letters of Thai, Lao, Myanmar, Khmer, the Tai scripts, Balinese and Javanese."""
# Python's \w leaves out combining marks, which are the vowels of Indic scripts. Ranges past U+FFFF are slow to try.
_RARE_MARK = f"[\U00010000-\U0001ffff](?<=[{marks_between(0x10000, 0x1F000)}])"
MARK = f"(?:[{marks_between(0x300, 0x2000)}{marks_between(0xA000, 0xFE00)}]|{_RARE_MARK})"
LETTER = rf"[^\W_{_SYLLABLES}{SOUTHEAST_ASIAN}]"
"""A letter or digit of a script that has spaces."""

_WORD = re.compile(rf"{LETTER}+(?:{MARK}+{LETTER}*)*|(?=\w)(?:[{_SYLLABLES}]|[{SOUTHEAST_ASIAN}]{MARK}*)")
_HALF_WORD, _THIRD_OF_A_WORD = re.compile(f"[{_SYLLABLES}]"), re.compile(f"[{SOUTHEAST_ASIAN}]")
_ASCII_WORDS = {code: chr(code).lower() if chr(code).isalnum() else " " for code in range(128)}
_POINTS = f"{marks_between(0x591, 0x74B)}{marks_between(0x8CA, 0x900)}\u0640"
_HINTS = "\u00ad\u200d\u2060\ufe00-\ufe0f\ufeff"
# The same word is written with and without these: the vowel points of Hebrew, Arabic and Syriac, hints to the
# typesetter, Russian stress, the dot that a Turkish capital I leaves, and the non-joiner of Indic scripts.
_OPTIONAL = re.compile(
    f"[{_POINTS}{_HINTS}\u0301\u0307\u200c](?<![^\u0400-\u04ff]\u0301)(?<![^i]\u0307)(?<![^\u0900-\u0dff]\u200c)"
)


def words_of(text: str) -> list[str]:
    """Returns a text's words. Case, punctuation, spacing, vowel points and Unicode's variants make no difference."""
    return split_words(folded(text))


def folded(text: str) -> str:
    if text.isascii():
        return text
    return with_ascii_digits(without_optional_marks(unicodedata.normalize("NFKC", text).casefold()))


def with_ascii_digits(text: str) -> str:
    return re.sub(r"[^\D0-9]", lambda digit: str(int(digit[0])), text)


def without_optional_marks(text: str) -> str:
    return _OPTIONAL.sub("", text)


def split_words(text: str) -> list[str]:
    """Returns the words of a text that is folded."""
    return text.translate(_ASCII_WORDS).split() if text.isascii() else _WORD.findall(text)


def size_of(word: str) -> int:
    if _HALF_WORD.match(word):
        return WHOLE_WORD // 2
    return WHOLE_WORD // 3 if _THIRD_OF_A_WORD.match(word) else WHOLE_WORD
