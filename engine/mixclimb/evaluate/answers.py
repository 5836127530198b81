"""Decides whether a generated answer is right. The kind of the right answer decides how a reply is read."""

import re
from fractions import Fraction
from typing import Any

from math_verify import parse, verify

from mixclimb.evaluate.final_answers import marked_answer, sentences, without_aside, without_reasons
from mixclimb.evaluate.notation import plain, with_decimal_points
from mixclimb.evaluate.quantities import WORD, Quantity, in_digits, last_quantity, symbols_clash, units_agree

_NUMBER = re.compile(r"[-+]?(?:\d{1,300}(?:\.\d{1,300})?|\.\d{1,300})(?:[eE][-+]?\d{1,3})?")
# Dates, times, ranges, scores, versions and names such as B12 are not sums or products.
_LITERAL = re.compile(r"\d+(?:[-:]\d+)+|\d+(?:[./]\d+){2,}|[A-Za-z.]+|[A-Z][A-Za-z]*-?\d\w*")
_TOKEN = re.compile(r"(?<![\w)])-?\d+(?:[.:/-]\d+)*|[^\W\d_]+|\d+(?:\.\d+)?|[^\w\s.,;:!?'()-]")
_ITEM_END = re.compile(r",? and |, |; |,(?=\d)")
_FOLLOWS_AN_ANSWER = {"is", "was", "are", "were"}
_LEADS_TO_AN_ANSWER = _FOLLOWS_AN_ANSWER | {"be", "s", "in", "on", "at", "by", "get", "called", "named", "option"}
_DOUBT = re.compile(r"\b(?:not|never|neither|or)\b|n't\b", re.IGNORECASE)
_DENIED = re.compile(r"(?:\bnot|n't|\b(?:more|less|fewer|greater) than|\d out of)(?: be)? $")
_NAME = r"(?!(?:So|Only|Just|About|Around|Then|Thus|Hence|Therefore|Total|Answer|[A-Z][a-z]{3,}ly) )[A-Z]\w+ $"
_LARGER_UNITS = {"minute": "hours?|hrs?|h", "second": "minutes?|min", "inch": "feet|foot|ft"}
# The brackets of "Iron (III)" and "sin (x)" are a part of the answer.
_REMARK = re.compile(r"(.*\w{2}) \((?![IVX]+\))[^()]*\w{2}[^()]*\)")
_CALCULATION = re.compile(r"\d ?[+*=] ?\$?\d")
_NEXT_QUESTION = re.compile(r"\n(?:Question|Q|Problem):")
_FORMULA = re.compile(r"(?<!\\)\$([^$]+)\$(?!\d)")
_BOLD = re.compile(r"\*\*([^*\n]+)\*\*")


def is_right(output: str, solution: str) -> bool:
    output = _NEXT_QUESTION.split(output)[0]
    if output.casefold().split() == solution.casefold().split():
        return not symbols_clash(output, solution)
    marked = marked_answer(solution)
    gold = _conclusion(solution) if marked is None else marked
    remark = _REMARK.fullmatch(gold)
    if remark and not _is_formula(gold) and "(" not in plain(output) and is_right(output, remark[1]):
        return True
    given = _statement(output, gold)
    if symbols_clash(given, gold):
        return False
    # A problem in mathematics takes its several solutions in any order.
    any_order = "\\boxed" in solution or " and " in gold
    return _agree(given, gold, any_order) or _agree(with_decimal_points(given), with_decimal_points(gold), any_order)


def _conclusion(solution: str) -> str:
    """Returns the result of a worked solution that does not mark it, and any other solution whole."""
    whole, parts = plain(solution), sentences(solution)
    is_sentence = solution.rstrip().endswith(".") and len(WORD.findall(whole)) >= 3
    is_worked = is_sentence or (_CALCULATION.search(whole) and WORD.search(whole))
    if not is_worked or (result := last_quantity(parts[-1])) is None:
        return whole
    is_name = re.search(rf"\b{_NAME}", result.before) and "=" not in result.value
    stated = parts[-1].removeprefix(result.before).removesuffix(result.after)
    return whole if is_name else stated.rpartition("=")[2].strip()


def _statement(output: str, gold: str) -> str:
    """Returns the part of a reply that gives its answer."""
    if (marked := marked_answer(output)) is not None:
        return marked
    parts = sentences(output)
    if not parts or _words(plain(output)) == _words(gold):
        return plain(output)
    if _is_formula(gold) and not _NUMBER.fullmatch(gold) and _FORMULA.search(output):
        return plain(_FORMULA.findall(output)[-1])
    bold = [plain(each) for each in _BOLD.findall(output)]
    if len(bold) == 1 and not _bare(gold) and _words(bold[0]) == _words(gold) and not _DOUBT.search(output):
        return bold[0]
    opening = without_reasons(parts[0])
    if not re.search(r"\d", gold):
        return opening
    # An answer may come before its reasons. A list of steps, or a sum, is no answer.
    first = _bare(opening)
    is_followed = opening != parts[0] or (len(parts) > 1 and not re.match(r"\s*1\.\s", output))
    if first and _NUMBER.fullmatch(first.value) and is_followed and not _bare(parts[-1]):
        return opening
    last = next((part for part in reversed(parts) if re.search(r"\d", part)), parts[0])
    stressed = [each for each in bold if _bare(each) and each in last]
    return stressed[0] if len(stressed) == 1 and not _DOUBT.search(last) else without_aside(last)


def _agree(given: str, gold: str, any_order: bool) -> bool:
    if given.casefold() == gold.casefold():
        return bool(gold)
    wanted = _bare(gold) or _bare(in_digits(gold) if in_digits(gold).isdigit() else "")
    if wanted and not _LITERAL.fullmatch(wanted.value):
        found = last_quantity(given if re.search(r"\d", given) else in_digits(given))
        return found is not None and _same_quantity(found, wanted, any_order)
    if _is_formula(gold):
        return _same_formula(given, gold) or _same_formula(re.split(r"\b(?:is|are) ", given)[-1], gold)
    return _same_words(given, gold, any_order)


def _is_formula(text: str) -> bool:
    return "\\" in text or not (WORD.search(text) or _LITERAL.fullmatch(text))


def _bare(text: str) -> Quantity | None:
    """Returns the quantity, if the text is nothing else. "Apollo 11" and "12 Angry Men" are names."""
    found = last_quantity(re.sub(r"^(?:about|approximately|around) ", "", text, flags=re.IGNORECASE))
    if (
        found is None
        or found.before.strip()
        or found.after
        or re.search(r" (?!Celsius|Fahrenheit|Kelvin)[A-Z][a-z]{2}", text)
    ):
        return None
    return found


def _same_quantity(found: Quantity, wanted: Quantity, any_order: bool) -> bool:
    if not units_agree(found.unit, wanted.unit) or _DENIED.search(found.before):
        return False
    # "Route 66" is not 66 km, and "2 hours 30 minutes" is not 30 minutes.
    if wanted.unit and not found.unit and re.search(rf"(?:^|\b(?:is|was|on|[Tt]he) ){_NAME}", found.before):
        return False
    larger = _LARGER_UNITS.get(" ".join(found.unit))
    if larger and re.search(rf"\d ?(?:{larger}) (?:and )?$", found.before):
        return False
    value = found.value if "=" in wanted.value else found.value.rpartition("=")[2].strip()
    if _NUMBER.fullmatch(wanted.value):
        value = re.sub(r"^(\d{4})-\d\d-\d\d$", r"\1", value)  # A date gives its year.
        if found.before:
            # In prose, a comma between two numbers ends a clause, and an exclamation mark is no factorial.
            value = re.sub(r"^[\d.]+[,:;] (?=[-\d.]+$)|!$", "", value)
    items, wanted_items = _items(value), _items(wanted.value)
    if len(items) != len(wanted_items) or (" or " in value and " or " not in wanted.value):
        return False

    def same(one: str, other: str) -> bool:
        if _same_number(one, found.scale, other, wanted.scale):
            return True
        shares = [Fraction(1, 100) if each.unit == ("percent",) else 1 for each in (found, wanted)]
        return shares[0] != shares[1] and _same_number(one, found.scale * shares[0], other, wanted.scale * shares[1])

    if not any_order and " or " not in wanted.value:
        return all(map(same, items, wanted_items))
    has_all = all(any(same(one, other) for one in items) for other in wanted_items)
    return has_all and all(any(same(one, other) for other in wanted_items) for one in items)


def _items(value: str) -> list[str]:
    """Returns the items of a list. What is in brackets, such as a point or an interval, is one value."""
    return [value] if re.search(r"[(\[]|\\\{", value) else re.split(r",? (?:and|or) |[,;] ?", value)


def _same_number(one: str, scale: Fraction | int, other: str, other_scale: Fraction | int) -> bool:
    # math-verify would round both to six places.
    if _NUMBER.fullmatch(one) and _NUMBER.fullmatch(other):
        return Fraction(one) * scale == Fraction(other) * other_scale
    if one != other and re.fullmatch(r"\d+(?:[-:]\d+)+", one):
        return False
    if scale != other_scale:
        one, other = rf"({one}) \cdot {scale}", rf"({other}) \cdot {other_scale}"
    return one == other or _same_formula(one, other)


def _same_formula(given: str, gold: str) -> bool:
    def value(formula: str) -> Any:
        # math-verify would take the letter of "2m" for a unit, and drop it.
        return parse("$" + re.sub(r"(?<=\d) ?([A-Za-z]+)$", r"{\1}", formula) + "$")

    # A weak model repeats itself to the last token, and that takes seconds to parse.
    return len(given) <= 100 + 4 * len(gold) and bool(verify(value(gold), value(given)))


def _same_words(given: str, gold: str, any_order: bool) -> bool:
    said, wanted = _words(given), _words(gold)
    if not wanted or said == wanted:
        return bool(wanted)
    if any_order and sorted(map(_words, _ITEM_END.split(given))) == sorted(map(_words, _ITEM_END.split(gold))):
        return True
    # As in "Yes, it is" and "(B) Oxygen".
    if wanted in (["yes"], ["no"], ["true"], ["false"]) or re.fullmatch(r"\(?[A-Z]\)?", gold):
        opening = re.match(r"\(?(\w+)(?:[).:]|,(?= \w\w))", given)
        if opening and not re.search(r"\bor\b", given):
            return [opening[1].casefold()] == wanted
    if _DOUBT.search(given) and not _DOUBT.search(gold):
        return False
    before, after = said[: -len(wanted)], said[len(wanted) :]
    if said[-len(wanted) :] == wanted and before[-1] in _LEADS_TO_AN_ANSWER:
        return True
    if said[: len(wanted)] != wanted or "than" in after:
        return False
    # A name that ends in a number, as in "Apollo 11 landed", cannot be the start of a longer one.
    return after[0] in _FOLLOWS_AN_ANSWER or (wanted[-1].isdigit() and all(map(str.isalpha, after)))


def _words(text: str) -> list[str]:
    """Returns a text's words without case, punctuation, a list's "and" or articles. The A of "vitamin A" stays."""
    text = text.replace(" & ", " and ")
    text = re.sub(r"\b(?:[Tt]he|[Aa]n|a|^A|and) (?!is\b)(?=\w)", "", re.sub(r"(?<=\b\w)\.(?=[^\W\d]\b)", "", text))
    return _TOKEN.findall(re.sub(r"\b0(?=\d:\d\d)", "", text).casefold())
