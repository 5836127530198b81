"""The words with which a language writes numbers: small ones, months, and powers of ten such as "million"."""

import re
from functools import cache

from mixclimb.translate.languages import base_code, folded, locale_of

_SPELLED = (*range(20), *range(20, 101, 10))
# The beginnings of the words for each of those, ordinals and words such as "both" included. CLDR's are not in Babel.
_BEGINNINGS = {
    "en": "zero|nil one|first|single two|second|both|twice|double three|third|triple four|quarter five|fifth six seven "
    "eight nin ten|decade eleven twel|dozen thirteen fourteen|fortnight fifteen sixteen seventeen eighteen nineteen "
    "twent thirt fort fift sixt sevent eight ninet hundred|centur",
    "de": "null ein|erst zwei|beide|doppel drei|dritt vier fünf sechs sieb acht neun zehn|jahrzehnt elf zwölf|dutzend "
    "dreizehn vierzehn fünfzehn sechzehn siebzehn achtzehn neunzehn zwanzig dreissig vierzig fünfzig sechzig siebzig "
    "achtzig neunzig hundert|einhundert|jahrhundert",
    "fr": "zéro un|premi deux|second|double trois|tiers|triple quatr|quart cinq six sept huit neu dix|décenn onz douz "
    "treiz quatorz quinz seiz dix-sept dix-huit dix-neu vingt trent quarant cinquant soixant soixante|septant "
    "quatre-vingt|huitant quatre-vingt|nonant cent|siècle",
    "es": "cero un|primer dos|segund|amb|doble tres|terc|triple cuatro|cuart cinco|quint seis|sext siete|séptim "
    "ocho|octav nueve|noven diez|décim|década once|undécim doce|duodécim trece catorce quince dieciséis diecisiete "
    "dieciocho diecinueve veint|vigésim treint|trigésim cuarent|cuadragésim cincuent|quincuagésim sesent|sexagésim "
    "setent|septuagésim ochent|octogésim novent|nonagésim cien|centésim|siglo",
    "pt": "zero um|primeir dois|duas|segund|amb|dobro três|terç|terceir quatro|quart cinco|quint seis|sext sete|sétim "
    "oit nove|non dez|décim|década onze doze|dúzia treze catorze|quatorze quinze dezesseis|dezasseis "
    "dezessete|dezassete dezoito dezenove|dezanove vinte trinta quarenta cinquenta sessenta setenta oitenta noventa "
    "cem|cent|século",
    "it": "zero un|prim due|second|entramb|doppi tre|terz quattr|quart cinqu|quint sei|sest sett ott nov|non diec|dec "
    "undic dodic|dozzin tredic quattordic quindic sedic diciassett diciott diciannov vent trent quarant cinquant "
    "sessant settant ottant novant cent|secol",
    "nl": "nul een|één|eerst twee|beide|dubbel drie|derde vier|kwart vijf zes zeven acht negen tien|decenni elf "
    "twaalf|dozijn dertien veertien vijftien zestien zeventien achttien negentien twintig dertig veertig vijftig "
    "zestig zeventig tachtig negentig honderd|eeuw",
    "ru": "нол|нул один|одн|перв дв|втор|об|вдво три|тре|трё|тро|втро четыр|четв пят шест сем|седьм восем|восьм девят "
    "десят одиннадцат двенадцат тринадцат четырнадцат пятнадцат шестнадцат семнадцат восемнадцат девятнадцат двадцат "
    "тридцат сорок пят шест сем восем|восьм девяност сто|ста|сот|век",
}
_MORE_POWERS = {
    "en": {"lakh": 5, "crore": 7, "bn": 9, "mn": 6, "mln": 6, "tn": 12, "hundred": 2},
    "de": {"tsd": 3, "mill": 6},
    "es": {"millardo": 9},
    "pt": {"mil milhões": 9},
    "it": {"mila": 3},
    "ar": {"ملايين": 6, "آلاف": 3, "بليون": 9, "تريليون": 12},
    "hi": {"मिलियन": 6, "बिलियन": 9, "ट्रिलियन": 12, "हजार": 3},
    "bn": {"মিলিয়ন": 6, "বিলিয়ন": 9, "ট্রিলিয়ন": 12, "লক্ষ": 5},
    "ko": {"십": 1, "백": 2},
    "vi": {"tỉ": 9, "ngàn": 3},
}
_WITH_AMOUNT_WORDS = ("ar", "bg", "cs", "da", "el", "hi", "hu", "id", "ko", "pl", "ro", "sv", "th", "tr", "uk", "vi")
HAN_POWERS = {"十": 1, "百": 2, "千": 3, "万": 4, "萬": 4, "亿": 8, "億": 8, "兆": 12}


def has_number_words(language: str) -> bool:
    return base_code(language) in (*_BEGINNINGS, "zh", "ja")


def has_amount_words(language: str) -> bool:
    """Says whether a language's words for "million" and "dollar" are known well enough to tell that one is missing."""
    return has_number_words(language) or base_code(language) in _WITH_AMOUNT_WORDS


def spells(text: str, number: int, language: str) -> bool:
    """Says whether a folded text spells a number up to 100 or a round hundred, or names the month of that number."""
    pattern = _pattern(number, language) if 0 <= number < 100 or number in range(100, 1000, 100) else None
    return bool(pattern and pattern.search(text))


@cache
def _pattern(number: int, language: str) -> re.Pattern[str] | None:
    words = dict(zip(_SPELLED, folded(_BEGINNINGS.get(base_code(language), "")).split(), strict=False))
    ways = []
    if number in words:
        ways.append(rf"\b(?:{words[number]})")
    elif words and number > 100:
        ways.append(rf"\b(?:{words[number // 100]}).{{0,3}}(?:{words[100]})")
    elif words:
        tens, units = words[number // 10 * 10], words[number % 10]
        # French counts on from sixty and from eighty, and German puts the units first.
        ways += [rf"\b(?:{tens}).{{0,9}}(?:{units}|{words[10 + number % 10]})", rf"\b(?:{units})\w{{2,4}}(?:{tens})"]
    if month := locale_of(language).months["format"]["wide"].get(number):
        ways.append(rf"\b{re.escape(folded(month)[: max(3, len(month) - 2)])}")
    return re.compile("|".join(ways)) if ways else None


@cache
def powers_of_ten(language: str) -> dict[str, int]:
    """Returns each folded word for a power of ten, such as "million", with its exponent."""
    powers = dict(HAN_POWERS)
    for length in ("short", "long"):
        for patterns in locale_of(language).compact_decimal_formats[length].values():
            for size, pattern in patterns.items():
                form = pattern.pattern.partition(";")[0]
                word = folded(re.sub(r"[0']", "", form)).strip(" .")
                # A single letter may as well be a unit.
                if "0" in form and (len(word) > 1 or word > "\u2e80"):
                    powers[word] = len(size) - form.count("0")
    return powers | {folded(word): power for word, power in _MORE_POWERS.get(base_code(language), {}).items()}
