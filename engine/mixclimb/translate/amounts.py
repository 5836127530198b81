"""Reads the numbers of a text, each with every value that it can have in the text's language."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from decimal import Decimal
from functools import cache

from babel.numbers import get_decimal_symbol

from mixclimb.corpus.words import with_ascii_digits
from mixclimb.translate.currencies import currencies_of
from mixclimb.translate.languages import locale_of
from mixclimb.translate.number_words import HAN_POWERS, powers_of_ten

_NUMBER = re.compile(r"\d{1,3}(?:[ ']\d{3})+(?!\d)(?:[.,]\d+)?|\d+(?:[.,:]\d+)*")
_GROUPED = re.compile(r"([1-9]\d{0,2}(?:([.,' ])(?:\d{2,3}\2)*\d{3}))(?:(?!\2)[.,](\d+))?")
_DECIMAL = re.compile(r"\d+(?:[.,]\d+)?")
_LONE_POINT = re.compile(r"(?<![\w.])\.")
_LETTER = re.compile(r" ?(k|m|b|t)\b")
_LETTER_POWERS = {"k": 3, "m": 6, "b": 9, "t": 12}
_HAN_DIGITS = {digit: at for digits in ("〇一二三四五六七八九", "零壹两", "零壹兩") for at, digit in enumerate(digits)}
_HAN_NUMBER = re.compile(f"[{''.join(_HAN_DIGITS)}十百千][{''.join([*_HAN_DIGITS, *HAN_POWERS])}]{{0,20}}")
_SEPARATORS = str.maketrans("٫٬،’", ".,,'")
_LONGEST = 24


@dataclass(frozen=True)
class Amount:
    written: str
    """Its digits and separators."""
    start: int
    end: int
    bare: frozenset[Decimal]
    """What its digits can mean. A date or a version has no one value."""
    power: int = 0
    """The exponent of a word such as "million" after it."""
    others: frozenset[Decimal] = frozenset()
    """What it may also mean: "5m" may be five million, ".05" is 0.05, and the 1 of "1万5千" is part of 15,000."""
    currency: str | None = None

    @property
    def values(self) -> frozenset[Decimal]:
        return self.others | {value.scaleb(self.power) for value in self.bare}

    @property
    def parts(self) -> list[Decimal]:
        return list(map(Decimal, re.findall(r"\d+", self.written)))


def with_plain_digits(text: str) -> str:
    return with_ascii_digits(text.translate(_SEPARATORS))


def amounts_in(text: str, language: str, *, either_separator: bool) -> list[Amount]:
    """Reads a folded text with plain digits. With `either_separator`, "1,200" is both 1200 and 1.2."""
    decimal_signs = ".," if either_separator else get_decimal_symbol(locale_of(language))
    amounts = list[Amount]()
    for found in _NUMBER.finditer(text):
        bare = _readings(found[0], decimal_signs)
        power, end = _power_at(text, found.end(), language)
        amount = Amount(found[0], found.start(), end, bare, power)
        if found[0].isdecimal() and _LONE_POINT.search(text, max(0, found.start() - 1), found.start()):
            amount = replace(amount, others=frozenset([Decimal(f".{found[0]}").scaleb(power)]))
        elif not power and (letter := _LETTER.match(text, end)):
            scaled = frozenset(value.scaleb(_LETTER_POWERS[letter[1]]) for value in bare)
            amount = replace(amount, others=scaled, end=letter.end())
        amounts.append(replace(amount, currency=currencies_of(language).beside(text, amount.start, amount.end)))
    return _with_sums(amounts)


def han_numbers(text: str) -> Iterator[Decimal]:
    """Yields the values of the numbers that are written in Chinese characters."""
    for written in _HAN_NUMBER.findall(text):
        terms, digits = list[int](), 0
        for character in written:
            if character in _HAN_DIGITS:
                digits = 10 * digits + _HAN_DIGITS[character]
                continue
            unit = 10 ** HAN_POWERS[character]
            smaller = digits + sum(term for term in terms if term < unit)
            terms, digits = [*(term for term in terms if term >= unit), (smaller or 1) * unit], 0
        yield Decimal(sum(terms) + digits)


def _readings(written: str, decimal_signs: str) -> frozenset[Decimal]:
    if len(written) > _LONGEST:
        return frozenset()
    decimal = {Decimal(written.replace(",", "."))} if _DECIMAL.fullmatch(written) else set()
    if (grouped := _GROUPED.fullmatch(written)) is None:
        return frozenset(decimal)
    whole = {Decimal(f"{grouped[1].replace(grouped[2], '')}.{grouped[3] or 0}")}
    if not decimal or grouped[2] not in decimal_signs:
        return frozenset(whole)
    return frozenset(decimal | whole if len(decimal_signs) > 1 else decimal)


def _power_at(text: str, at: int, language: str) -> tuple[int, int]:
    """Returns the exponent of the words at a place, as in "5 thousand million", and where they end."""
    power = last = 0
    while (found := _power_pattern(language).match(text, at)) and powers_of_ten(language)[found[1]] > last:
        last = powers_of_ten(language)[found[1]]
        power, at = power + last, found.end()
    return power, at


@cache
def _power_pattern(language: str) -> re.Pattern[str]:
    """Matches a word for a power of ten. A long one may have a suffix, but "mil" begins too many other words."""
    words = sorted(powers_of_ten(language), key=len, reverse=True)
    ways = (re.escape(word) + (r"\b" if len(word) < 5 and word < "\u0530" else "") for word in words)
    return re.compile(rf"[ -]?(?:de |多|余)?({'|'.join(ways)})(?:[a-zа-я]{{1,4}}\b|(?<=[a-zа-я])\.(?= ))?")


def _with_sums(amounts: list[Amount]) -> list[Amount]:
    """Gives each part of "1億2000万" or "2 million 300 thousand" the value of the whole as well."""
    runs = list[list[Amount]]()
    for amount in amounts:
        last = runs[-1][-1] if runs else None
        if last and last.power and last.bare and amount.bare and amount.start - last.end <= 1:
            runs[-1].append(amount)
        else:
            runs.append([amount])
    summed = []
    for run in runs:
        if len(run) == 1:
            summed += run
            continue
        terms = list[Decimal]()
        for amount in run:
            unit = Decimal(1).scaleb(amount.power)
            # In "2천500만", the last word counts for what came before it too.
            terms = [*(term * unit if term < unit else term for term in terms), max(amount.bare) * unit]
        currency = run[0].currency or run[-1].currency
        summed += [replace(amount, others=frozenset([sum(terms, Decimal())]), currency=currency) for amount in run]
    return summed
