"""Finds the currencies that a text names, by their symbols, codes and names in CLDR."""

import re
from collections import Counter
from dataclasses import dataclass
from functools import cache

from babel import Locale

from mixclimb.translate.languages import base_code, folded, locale_of

# Those of one name are one currency here, since "$" does not say which dollar it is.
_CODES = {
    "dollar": "USD CAD AUD NZD SGD HKD",
    "euro": "EUR",
    "pound": "GBP EGP GIP FKP",
    "yen": "JPY",
    "yuan": "CNY",
    "rupee": "INR PKR LKR NPR",
    "franc": "CHF FRF BEF",
    "ruble": "RUB BYN",
    "won": "KRW KPW",
    "peso": "MXN ARS CLP COP PHP",
    "krone": "NOK DKK SEK CZK",
    "lira": "TRY ITL",
    "zloty": "PLN",
    "shekel": "ILS",
    "hryvnia": "UAH",
    "baht": "THB",
    "real": "BRL",
}
_SYMBOLS = {
    "$": "dollar", "€": "euro", "£": "pound", "¥": "yen yuan", "₹": "rupee", "₽": "ruble", "₩": "won", "₺": "lira",
    "₪": "shekel", "₴": "hryvnia", "฿": "baht", "₱": "peso", "r$": "real", "円": "yen", "元": "yuan", "rmb": "yuan",
    "美金": "dollar", "sterling": "pound", "เหรียญ": "dollar", "đô la": "dollar", "rouble": "ruble", "renminbi": "yuan",
}  # fmt: skip
_WITHOUT_SPACES = ("zh", "yue", "ja", "th", "lo", "km", "my")
_STEM = 4


@dataclass(frozen=True)
class Currencies:
    """One language's ways to write currencies. The texts that it is given are folded."""

    forms: dict[str, set[str]]
    before: re.Pattern[str]
    after: re.Pattern[str]
    anywhere: re.Pattern[str]

    def beside(self, text: str, start: int, end: int) -> str | None:
        """Returns the symbol, code or name that stands at an amount."""
        found = self.before.search(text, max(0, start - 12), start) or self.after.match(text, end)
        return found[1] if found else None

    def named_in(self, text: str) -> set[str]:
        """Returns the currencies that a text names with a symbol or a whole word."""
        return {name for form in self.anywhere.findall(text) for name in self.forms[form]}

    def hints_at(self, text: str, names: set[str]) -> bool:
        """Says whether a text has any trace of one of these currencies, however it is inflected."""
        return any(form[:_STEM] in text for form, meant in self.forms.items() if meant & names)


def is_a_name(form: str) -> bool:
    """Tells a name, which may have another meaning as "pound" has, from a symbol or a code."""
    return form.isalpha() and not any(form.upper() in codes.split() for codes in _CODES.values())


@cache
def currencies_of(language: str) -> Currencies:
    forms = {folded(symbol): set(names.split()) for symbol, names in _SYMBOLS.items()}
    forms["$"] |= {"peso"} if base_code(language) == "es" else set()
    for name, codes in _CODES.items():
        own = _names(locale_of(language), name) | _names(Locale("en"), name)
        # These codes are also English words.
        for form in own | (set(codes.lower().split()) - {"try", "cop", "rub", "php", "cad"}):
            forms.setdefault(form, set()).add(name)
    longest_first = sorted(forms, key=lambda form: (-len(form), form))
    either = "|".join(map(re.escape, longest_first))
    signs = "|".join(re.escape(form) for form in longest_first if not is_a_name(form))
    return Currencies(
        forms,
        before=re.compile(rf"((?<![a-z])(?:{signs})|\$)(?<!\d.)(?<!\d .) ?$"),
        after=re.compile(rf"[ -]?(?:(?:de|di|d'|of|us|u\.s\.)[ -]?)?({either})(?![a-z]{{4}}|(?<=[$€£¥])\d)"),
        anywhere=re.compile(rf"((?<![a-z])(?:{either})(?![a-z])|[$€£¥])"),
    )


def _names(locale: Locale, unit: str) -> set[str]:
    """Returns the words that name the unit itself, such as "dollar" in "US dollar"."""
    codes, plurals = _CODES[unit].split(), locale._data["currency_names_plural"]
    names = [
        {folded(name) for name in (locale.currencies.get(code, ""), *plurals.get(code, {}).values())} - {""}
        for code in codes
    ]
    words = [{word for name in each for word in re.split(r"[ ()・-]+", name)} for each in names]
    if base_code(str(locale)) in _WITHOUT_SPACES:
        # The unit is the whole name, or the longest piece that most of the names share.
        counts = Counter(piece for each in words for piece in set().union(*map(_pieces, each)))
        shared = [piece for piece, count in counts.items() if count > max(1, len(codes) / 2)]
        return set().union(*names, sorted(shared, key=lambda piece: (len(piece), piece))[-1:]) - {"元"}
    stems = Counter(stem for each in words for stem in {word[:_STEM] for word in each})
    units = {word for word in words[0] if stems[word[:_STEM]] > len(codes) / 2 and (len(word) > 2 or word > "\u2e80")}
    # Of "Japanese yen", only "yen".
    return {word for word in units if word[:2] == unit[:2]} or units


def _pieces(word: str) -> set[str]:
    return {word[start:end] for end in range(len(word) + 1) for start in range(end)}
