"""Recognises a measure that a translation gives in other units, such as miles in kilometres."""

import re

from mixclimb.translate.amounts import Amount

_FEET = (0.3048, 30.48, 0.0929)
# Lengths in metres or their multiples, areas where the unit may be squared, weights and volumes.
_METRIC = {
    "mile": (1.609, 2.59), "mph": (1.609,), "feet": _FEET, "foot": _FEET, "ft": _FEET, "inch": (2.54, 25.4),
    "yard": (0.9144,), "pound": (0.4536,), "lb": (0.4536,), "acre": (0.4047, 4047), "gallon": (3.785, 4.546),
    "ounce": (28.35,), "oz": (28.35,),
}  # fmt: skip
_DEGREES = ("degree", "°f", "° f")
_UNIT = re.compile(rf"(?: ?(?:to|and|or|-|–) ?[\d.,]+)?[ -]?(?:square |sq )?({'|'.join([*_METRIC, *_DEGREES])})")
_HEIGHT = re.compile(r"(\d)[ -](?:foot|feet|ft)[ -](\d\d?)\b")
_BRACKET = re.compile(r"[^\d(),;]{0,16}\([^\d()]{0,12}")
_IN_THE_EIGHTIES = re.compile(r"[4-9]0s\b")
_AFTER_METRIC = re.compile(r"(?:met(?:er|re)s?|kilos?|kilograms?|lit(?:er|re)s?) \($")
_ROUNDING = 0.1


def is_converted(amount: Amount, source: str, replied: list[Amount], reply: str) -> bool:
    """Says whether an amount of the source and one of the reply are the same measure. Both texts are folded."""
    pairs = [(in_metric(amount, source), each) for each in replied]
    pairs += [(in_metric(each, reply), amount) for each in replied]
    return any(
        abs(float(value) - metric) <= _ROUNDING * metric
        for candidates, other in pairs
        for metric in candidates
        for value in other.values
    )


def is_a_gloss(first: Amount, second: Amount, text: str) -> bool:
    """Says whether the second amount, in brackets, is the first in another currency or another unit."""
    if not _BRACKET.fullmatch(text, first.end, second.start):
        return False
    if first.currency and second.currency:
        return first.currency != second.currency
    return bool(in_metric(first, text) or in_metric(second, text))


def glosses_a_metric_measure(amount: Amount, text: str) -> bool:
    """Says whether an amount is like the 18 of "six metres (18 feet)"."""
    return bool(_AFTER_METRIC.search(text, max(0, amount.start - 16), amount.start) and in_metric(amount, text))


def in_metric(amount: Amount, text: str) -> list[float]:
    """Returns what an imperial measure may come to, and nothing for any other amount."""
    if height := _HEIGHT.search(text, max(0, amount.start - 7), amount.end + 9):
        centimetres = 2.54 * (12 * int(height[1]) + int(height[2]))
        return [centimetres, centimetres / 100]
    if _IN_THE_EIGHTIES.match(text, amount.start):
        return [(float(amount.written) - 32) / 1.8]
    if (unit := _UNIT.match(text, amount.end)) is None:
        return []
    if unit[1] in _DEGREES:
        # It may be a difference.
        return [abs(float(value) - zero) / 1.8 for value in amount.values for zero in (32, 0)]
    return [float(value) * factor for value in amount.values for factor in _METRIC[unit[1]]]
