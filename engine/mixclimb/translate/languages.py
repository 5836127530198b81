"""Language codes, and what a text shows of its language."""

import re
import unicodedata
from functools import cache

from babel import Locale, localedata
from babel.core import get_global
from py3langid.langid import MODEL_FILE, LanguageIdentifier

from mixclimb.errors import BadInputError

UNSPACED = re.compile(r"[\u3000-\u30ff\u3400-\u9fff\uff00-\uffef]")
_HAN, _SYLLABLES = re.compile(r"[\u3400-\u9fff]"), re.compile(r"[\u3040-\u30ff\uac00-\ud7af]")
_ACCENT = re.compile(r"[\u0300-\u036f\u200b\u200e\u200f]")
# Normalising would make "m2" of "m²", and eleven halves of "1½".
_NO_PLAIN_DIGIT = re.compile("[²³¹¼-¾⁰-₉⅐-⅞]")
# What the identifier calls the languages that have two codes.
_IDENTIFIED_AS = {"nb": "no", "fil": "tl"}


@cache
def base_code(code: str) -> str:
    """Returns a code's language alone: de, for any of de, deu, de-AT and deu_Latn."""
    first = re.split(r"[-_]", code)[0].lower()
    return str(get_global("language_aliases").get(first, first)).partition("_")[0]


def english_name(code: str) -> str:
    names = Locale("en")
    if (name := names.languages.get(base_code(code))) is None:
        raise BadInputError(f"{code} is not a language code; use one of ISO 639, such as de")
    parts = re.split(r"[-_]", code)[1:]
    details = [names.scripts.get(part.title()) or names.territories.get(part.upper(), part) for part in parts]
    return f"{name} ({', '.join(details)})" if details else str(name)


@cache
def locale_of(code: str) -> Locale:
    """Returns CLDR's data for a language, or English's where it has none."""
    base, details = base_code(code), re.split(r"[-_]", code)[1:]
    names = [f"{base}_{part.title() if len(part) == 4 else part.upper()}" for part in details]
    names += [get_global("likely_subtags").get(name, "") for name in names]
    return Locale.parse(next(filter(localedata.exists, [*filter(None, names), base, "en"])))


def folded(text: str) -> str:
    """Returns a text in small letters without accents, with one form for each character and for spaces."""
    if text.isascii():
        return text.lower()
    decomposed = unicodedata.normalize("NFKD", _NO_PLAIN_DIGIT.sub("^", text))
    return unicodedata.normalize("NFC", _ACCENT.sub("", decomposed)).casefold()


@cache
def in_latin_letters(code: str) -> bool:
    return "Latn" in f"{code} {get_global('likely_subtags').get(base_code(code), '')}" and "Cyrl" not in code


def weighed_length(text: str) -> int:
    """Counts characters, with a Chinese one as the three letters or so that it stands for."""
    return len(text) if text.isascii() else len(text) + 2 * len(_HAN.findall(text)) + len(_SYLLABLES.findall(text))


@cache
def identified_as(code: str) -> str | None:
    """Returns the identifier's label for a language, or None if it does not know the language."""
    label = _IDENTIFIED_AS.get(base_code(code), base_code(code))
    return label if label in _identifier().labels else None


def chances(text: str) -> dict[str, float]:
    """Returns the probability that a text is in each language, the likeliest first."""
    return dict(_identifier().rank(text))


@cache
def _identifier() -> LanguageIdentifier:
    return LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)
