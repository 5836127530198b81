"""Whether a generated answer is right."""

import re
import string

from math_verify import parse, verify

_MARK = "####"
_WORD = re.compile(r"(?<![\\A-Za-z])[A-Za-z]{3,}")


def is_right(output: str, solution: str) -> bool:
    """An answer follows ####, or is boxed, or is the last number. One that is words is compared as words."""
    given, gold = _final(output), _final(solution)
    if _plain(given) == _plain(gold):
        return True
    if r"\boxed" not in gold and _WORD.search(gold):
        return False
    expected = parse(gold if r"\boxed" in gold else f"${gold.strip('$')}$")
    return bool(verify(expected, parse(given)))


def _final(text: str) -> str:
    return text.partition(_MARK)[2].strip().partition("\n")[0] if _MARK in text else text.strip()


def _plain(text: str) -> str:
    return " ".join(text.casefold().split()).rstrip(string.punctuation.replace("%", ""))
