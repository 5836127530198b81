"""Reads numbers and formulas, with their units, out of text in plain notation."""

import re
from dataclasses import dataclass
from itertools import takewhile

_SCALES = {"hundred": 100, "thousand": 10**3, "million": 10**6, "billion": 10**9, "trillion": 10**12}
_SCALES |= {"mn": 10**6, "bn": 10**9, "lakh": 10**5, "crore": 10**7, "millionen": 10**6, "milliarden": 10**9}
_SCALES |= {"万": 10**4, "亿": 10**8}
_CURRENCIES = "dollar $ usd|euro € eur|pound £ gbp lb lbs|yen ¥|rupee ₹|cent ¢"
_OTHER_UNITS = (
    "percent % prozent|degree °|celsius c|fahrenheit f|kelvin|per / an a|square sq|cubic|am|pm|bc bce|ad ce|"
    "kilometre kilometer km|metre meter m|centimetre centimeter cm|millimetre millimeter mm|mile mi|yard yd|"
    "foot feet ft|inch inches|kilogram kg|gram g|milligram mg|ton tonne|ounce oz|litre liter l|"
    "millilitre milliliter ml|gallon|second sec s|minute min|hour hr h|day|week|month|year yr|kb|mb|gb|tb|kw|kwh|hz"
)
_UNITS = {name: names.split()[0] for names in f"{_CURRENCIES}|{_OTHER_UNITS}".split("|") for name in names.split()}
_MONEY = {names.split()[0] for names in _CURRENCIES.split("|")}
_SPELT_OUT = {"mph": "mile per hour", "kph": "km per hour", "per cent": "percent", "^{2}": " square", "^2": " square"}
_SPELT_OUT |= {"^{3}": " cubic", "^3": " cubic", "squared": "square", "cubed": "cubic"}
_AFTER_A_UNIT = re.compile(
    r"in|on|at|of|to|for|from|by|with|and|or|so|is|are|was|were|each|every|left|total|altogether|more|now|remain|"
    r"remaining|after|before|if|when|that|than|exactly|st|nd|rd|th"
)
_SMALL = "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen"
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_NUMBERS = {word: number for number, word in enumerate(f"{_SMALL} seventeen eighteen nineteen".split())}
_NUMBERS |= {word: 10 * number for number, word in enumerate(_TENS.split(), 2)}
_NUMERAL = "|".join(_NUMBERS)
_IN_WORDS = re.compile(rf"\b(?:{_NUMERAL})\b(?:[ -](?:{_NUMERAL}|hundred(?: and)?|thousand(?: and)?)\b)*", re.I)

# A word is no variable and no command or function of a formula. One that is joined to a number is a known unit.
_SUFFIXES = {*_UNITS, *_SCALES, "mph", "st", "nd", "rd", "th"} - {"ad", "an", "bc", "ce", "mn"}
_LONG_UNITS = "|".join(sorted(name for name in _SUFFIXES if len(name) > 1))
WORD = re.compile(
    rf"(?<![\\\w{{])[A-Za-z]{{2,}}(?![\w(])(?:'\w+)?|\b[A-Z][a-z]*'\w+|(?<=\d)(?i:{_LONG_UNITS})\b|"
    r"[A-Za-z]*(?:(?![\u0370-\u03ff])[^\W\d_A-Za-z][A-Za-z]*)+|\b[aI](?= [A-Za-z]{2})|"
    r"(?<=\d )[mgslhCF](?=$|[/^.,]| \w)|[%°]"
)
_JOINING = ("and", "or")
_SYMBOL = re.compile("[$€£¥₹¢]")
_CASED_SYMBOL = re.compile(r"\d ?([mM](?:[mgWVJ]|Wh|Hz|Pa)|[MGT][bB])\b")


@dataclass(frozen=True)
class Quantity:
    value: str
    """A number, a formula or a list."""
    scale: int
    unit: tuple[str, ...]
    """The currency and the words after the value, with each known unit under one name."""
    before: str
    after: str
    """What follows the unit."""


def in_digits(text: str) -> str:
    """Writes English numbers such as "two hundred and five" in digits."""

    def digits(number: re.Match[str]) -> str:
        thousands = rest = 0
        for word in re.split("[ -]", number[0].casefold()):
            if word == "thousand":
                thousands, rest = 1000 * rest, 0
            else:
                rest = 100 * rest if word == "hundred" else rest + _NUMBERS.get(word, 0)
        return str(thousands + rest)

    return _IN_WORDS.sub(digits, text)


def last_quantity(sentence: str) -> Quantity | None:
    """Returns the last stretch between words that has a digit. "7 or 8" is one stretch."""
    words = [word.span() for word in WORD.finditer(sentence) if word[0] not in _JOINING]
    stretches = zip([0, *(end for _, end in words)], [*(start for start, _ in words), len(sentence)], strict=True)
    # The 2 of "cm^2" belongs to the unit.
    numeric = [(start, end) for start, end in stretches if re.match(r"(?!\^).*\d", sentence[start:end])]
    if not numeric:
        return None
    start, end = numeric[-1]
    stretch = re.sub(r"(?:[\s,;:.]|\band\b|\bor\b|\($)+$", "", sentence[start:end])
    value = re.sub(r"^(?:[\s,;:=≈)]|\.(?!\d)|and\b|or\b|-(?= \D))+", "", stretch)
    before, rest = sentence[: start + len(stretch) - len(value)], sentence[start + len(stretch) :]
    scale, unit, after = _unit(rest)
    currency = [_UNITS[symbol] for symbol in _SYMBOL.findall(value)[-1:] if _UNITS[symbol] not in unit]
    return Quantity(_SYMBOL.sub("", value).strip(), scale, (*currency, *unit), before, after)


def units_agree(one: tuple[str, ...], other: tuple[str, ...]) -> bool:
    """Says whether two quantities can be of the same thing. A unit may be left out, but is never converted."""
    if not one or not other:
        return True
    first, second = _measure(one), _measure(other)
    # "5 apples" may be "5 red apples", but "5 km north" is not "5 km south".
    words, other_words = set(one[len(first) :]), set(other[len(second) :])
    if not (words <= other_words or other_words <= words):
        return False
    if first and second and ("per" in first) != ("per" in second) and first[0] in _MONEY:
        return first[0] == second[0]
    if ["degree"] in (first, second):
        return first[:1] == second[:1]
    return sorted(first) == sorted(second)


def symbols_clash(one: str, other: str) -> bool:
    """Says whether two texts have units that only their case tells apart, as mW and MW, or Mb and MB."""
    first, second = (set(_CASED_SYMBOL.findall(text)) for text in (one, other))
    return any(each.casefold() == rival.casefold() for each in first - second for rival in second - first)


def _measure(unit: tuple[str, ...]) -> list[str]:
    """Returns the known units that it starts with."""
    known = list(takewhile(lambda word: word in _UNITS, unit))
    return known[:-1] if known[-1:] == ["per"] else known


def _unit(text: str) -> tuple[int, list[str], str]:
    """Returns the scale and the unit that a text starts with, and the rest of it."""
    for short, long in _SPELT_OUT.items():
        text = text.replace(short, long)
    scale, unit = 1, list[str]()
    while (found := re.match(r"[ -]?([^\W\d_]+|[%°/])", text)) and not _AFTER_A_UNIT.fullmatch(found[1]):
        word, text = found[1].casefold(), text[found.end() :]
        word = word if word in _UNITS else word.removesuffix("s")
        if word in _SCALES and not unit:
            scale *= _SCALES[word]
        elif word[:1] in _SCALES and not unit:
            scale *= _SCALES[word[0]]
        else:
            unit.append(_UNITS.get(word, word))
    return scale, unit, re.sub(r"^(?:st|nd|rd|th)\b", "", text)
