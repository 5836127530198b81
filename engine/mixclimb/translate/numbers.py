"""Checks that a translation has the numbers and the currencies of its source."""

import re
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property
from itertools import pairwise
from typing import Literal

from mixclimb.api.translation import Languages
from mixclimb.translate.amounts import Amount, amounts_in, han_numbers, with_plain_digits
from mixclimb.translate.currencies import currencies_of, is_a_name
from mixclimb.translate.languages import base_code, folded
from mixclimb.translate.measures import glosses_a_metric_measure, in_metric, is_a_gloss, is_converted
from mixclimb.translate.number_words import has_amount_words, has_number_words, powers_of_ten, spells

NumberFault = Literal["numbers", "currency"]

_HALF_OF_THE_DAY = re.compile(r" ?[ap]\.?m\b| o'clock")
_HOUR = re.compile(r" ?(?:h\b|h\d|uhr|uur|heure|hora|час|時|时|点|點|시)")
_QUARTER = re.compile("hal[fb]|demi|media|meia|mezz|[qc]uart|kwart|viertel|полов|четверт|半|刻")
_CENTURY = re.compile(" ?世[纪紀]|(?:st|nd|rd|th)[ -]centur")
_ROMAN = re.compile(r"\b(X{0,3})(IX|IV|V?I{0,3})(?<=[IVX])(?:e|er|ème)?\b")
_ROMAN_UNITS = ("", "I", "II", "III", "IV", "V", "VI", "VII", "VIII", "IX")
_BUDDHIST_ERA = 543
# Other names, such as "won" and "real", are too often other words.
_PLAIN_NAMES = {"dollar", "euro", "pound", "yen", "rupee"}


def number_fault(source: str, reply: str, languages: Languages) -> NumberFault | None:
    """Finds a number or a currency of the source that the reply has lost or changed."""
    before = _Text(source, languages.source, is_reply=False)
    after = _Text(reply, languages.target, is_reply=True)
    kept = {amount for amount in before.amounts if _is_kept(amount, before, after)}
    # Of "$200 (£150)" or "6 metres (18 feet)", a translation may give only the one that its readers use.
    glosses = [{first, second} for first, second in pairwise(before.amounts) if is_a_gloss(first, second, before.text)]
    if set(before.amounts).difference(kept, *(pair for pair in glosses if pair & kept)):
        return "numbers"
    return "currency" if _changes_currency(before, after, kept) else None


@dataclass(frozen=True)
class _Text:
    original: str
    language: str
    is_reply: bool

    @cached_property
    def text(self) -> str:
        return with_plain_digits(folded(self.original))

    @cached_property
    def amounts(self) -> list[Amount]:
        return amounts_in(self.text, self.language, either_separator=self.is_reply)

    @cached_property
    def values(self) -> set[Decimal]:
        """The values of all its numbers that are not words, with the parts of its dates and times."""
        values = {value for amount in self.amounts for value in amount.values} | set(han_numbers(self.text))
        values.update(part for amount in self.amounts if self._is_several(amount) for part in amount.parts)
        romans = _ROMAN.findall(self.original)
        return values | {Decimal(10 * len(tens) + _ROMAN_UNITS.index(units)) for tens, units in romans}

    def _is_several(self, amount: Amount) -> bool:
        """Tells a date, a time or two numbers side by side from a number with separators."""
        return not amount.bare or bool(re.fullmatch(r"\d\d?\.\d\d?|\d+ [1-9]\d*", amount.written))

    def has(self, value: Decimal) -> bool:
        return value in self.values or (value == int(value) and spells(self.text, int(value), self.language))

    def has_word_for(self, power: int) -> bool:
        return any(word in self.text for word, each in powers_of_ten(self.language).items() if each == power)


def _is_kept(amount: Amount, source: _Text, reply: _Text) -> bool:
    if amount.values & reply.values:
        return True
    alike = [each for each in reply.amounts if each.written == amount.written or each.bare & amount.bare]
    if any(_has_the_same_power(amount, each, source, reply) for each in alike):
        return True
    if _is_a_time(amount, source):
        hour, *rest = amount.parts
        hours = (hour, (hour + 12) % 24, hour - 12, *([hour % 12 + 1] if rest and rest[0] >= 30 else []))
        if any(_has_or_may_spell(each, source, reply) for each in hours if each >= 0):
            in_quarters = _QUARTER.search(reply.text) or not has_number_words(reply.language)
            return all(part == 0 or reply.has(part) or (part % 15 == 0 and in_quarters) for part in rest)
    if not amount.bare:
        return all(_has_or_may_spell(part, source, reply) for part in amount.parts)
    for value in amount.values:
        if _has_or_may_spell(value, source, reply) or _is_restated(value, amount, source, reply):
            return True
    metric = (round(each) for each in in_metric(amount, source.text) if each > 1.5)
    if any(spells(reply.text, each, reply.language) for each in metric):
        return True
    return glosses_a_metric_measure(amount, source.text) or is_converted(amount, source.text, reply.amounts, reply.text)


def _has_the_same_power(amount: Amount, alike: Amount, source: _Text, reply: _Text) -> bool:
    """Says whether two amounts have one power of ten. Its word may come first, or later as in "5 to 6 million"."""
    if amount.power and alike.power:
        return amount.power == alike.power
    if amount.power:
        return reply.has_word_for(amount.power) or not has_amount_words(reply.language)
    if not alike.power or not has_amount_words(source.language):
        return True
    return source.has_word_for(alike.power) or any(each.power for each in source.amounts)


def _is_a_time(amount: Amount, source: _Text) -> bool:
    marked = _HALF_OF_THE_DAY.match(source.text, amount.end) or _HOUR.match(source.text, amount.end)
    return amount.parts[0] <= 24 and bool(marked or re.fullmatch(r"\d\d?:\d\d(?::\d\d)?", amount.written))


def _has_or_may_spell(value: Decimal, source: _Text, reply: _Text) -> bool:
    """Says whether the reply has a value, or may have it in words."""
    if reply.has(value):
        return True
    for power in set(powers_of_ten(reply.language).values()):
        # As in "six million", where the six must not be a digit that belongs to another power.
        count = value.scaleb(-power)
        is_a_word = count == int(count) and 0 < count < 1000 and not any(count in each.bare for each in reply.amounts)
        if is_a_word and reply.has_word_for(power) and _has_or_may_spell(count, source, reply):
            return True
    often_spelled = value == int(value) and (value <= 20 or (value <= 100 and value % 10 == 0))
    if base_code(reply.language) == "ar" and value < 100:
        # Arabic spells its ordinals.
        often_spelled |= bool(re.search(rf"\b{value}(?:st|nd|rd|th)\b", source.text))
    # One is often an article, or no word at all, and zero is "no".
    if not (value in (0, 1) or (often_spelled and not has_number_words(reply.language))):
        return False
    # Where the language's words are not known, a number that is often spelled may be missing, but not replaced.
    are_from_the_source = (any(map(source.has, each.values)) or not each.bare for each in reply.amounts)
    return not has_number_words(source.language) or all(are_from_the_source)


def _is_restated(value: Decimal, amount: Amount, source: _Text, reply: _Text) -> bool:
    """Says whether the reply has it in another form: a year in full or in short, another era's year, or cents."""
    new = reply.values - source.values
    if amount.currency:
        return value < 1 and 100 * value in reply.values
    if len(amount.written) == 2:
        is_a_century = _CENTURY.match(source.text, amount.end) and any(each // 100 == value - 1 for each in new)
        return bool(is_a_century or {1900 + value, 2000 + value} & new)
    if len(amount.written) != 4 or not 1000 <= value < 2200:
        return False
    if source.text.startswith(("s", "'s", "er"), amount.end):
        return _has_or_may_spell(value % 100, source, reply)
    return value % 100 in new or (base_code(reply.language) in ("th", "lo", "km") and value + _BUDDHIST_ERA in new)


def _changes_currency(source: _Text, reply: _Text, kept: set[Amount]) -> bool:
    ours, theirs = currencies_of(source.language), currencies_of(reply.language)
    for amount in kept:
        if amount.currency is None:
            continue
        meant = ours.forms[amount.currency]
        beside = [each.currency for each in reply.amounts if each.values & amount.values]
        if beside and all(form and not theirs.forms[form] & meant for form in beside):
            return True
        # Less than one may have become cents.
        must_stay = not is_a_name(amount.currency) and max(amount.values, default=0) >= 1
        if must_stay and has_amount_words(reply.language) and not theirs.hints_at(reply.text, meant):
            return True
    if not (named := ours.named_in(source.text) & _PLAIN_NAMES):
        return False
    is_lost = not all(theirs.hints_at(reply.text, {name}) for name in named)
    added = theirs.named_in(reply.text) & _PLAIN_NAMES
    return is_lost and not all(ours.hints_at(source.text, {name}) for name in added)
