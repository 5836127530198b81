"""Whether a generated answer is right."""

import re
from typing import Any

from math_verify import parse, verify

_MARK, _BOX = "####", "\\boxed{"
_WORD = re.compile(r"(?<![\\A-Za-z])[A-Za-z]{3,}")
_DIGIT = re.compile(r"\d")
_TEXT = re.compile(r"\\text(?:bf)?\{([^{}]*)\}")


def is_right(output: str, solution: str) -> bool:
    """An answer follows ####, or is boxed, or else is the whole text or, in prose, its last number."""
    given, gold = _final(output), _final(solution)
    if given.casefold() == gold.casefold():
        return True
    # Words are never read as products of variables.
    if _WORD.search(gold) and not _DIGIT.search(gold):
        return False
    return bool(verify(_value(gold), _value(given)))


def _final(text: str) -> str:
    if _MARK in text:
        text = text.partition(_MARK)[2].strip().partition("\n")[0]
    if _BOX in text:
        text = _up_to_closing_brace(text.rpartition(_BOX)[2])
    text = " ".join(text.split()).rstrip(".,;").strip("$ ")
    return words[1].strip() if (words := _TEXT.fullmatch(text)) else text


def _up_to_closing_brace(text: str) -> str:
    depth = 0
    for at, character in enumerate(text):
        if (depth := depth + (character == "{") - (character == "}")) < 0:
            return text[:at]
    return text


def _value(answer: str) -> Any:
    is_prose = _WORD.search(_TEXT.sub("", answer))
    return parse(answer if is_prose else f"${answer}$")
