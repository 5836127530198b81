"""Rewrites an answer so that markup, and the ways to write a number or a date, make no difference."""

import re
import unicodedata

from mixclimb.corpus.words import with_ascii_digits

_MONTHS = "january february march april may june july august september october november december"
_MONTH_NUMBERS = {name[:3]: number for number, name in enumerate(_MONTHS.split(), 1)}
_MONTH = rf"(?P<month>{'|'.join([*_MONTHS.split(), 'sept', *_MONTH_NUMBERS])})\b\.?"
_DAY, _YEAR = r"(?P<day>\d\d?)(?:st|nd|rd|th)?\b", r"(?:,? (?P<year>\d{3,4})\b)?"
_DATES = (rf"\b(?:the )?{_DAY}\.? (?:of )?{_MONTH}{_YEAR}", rf"\b{_MONTH} (?:the )?{_DAY}{_YEAR}")
_SYMBOLS = str.maketrans(
    {chr(code): chr(code - 0xFEE0) for code in range(0xFF01, 0xFF5F)}
    | {chr(0x2080 + digit): str(digit) for digit in range(10)}
    | dict.fromkeys("\u2212\u2013\u2011", "-")
    | dict.fromkeys('"`\u201c\u201d\u201e\u00ab\u00bb\u300c\u300d', "")
    | {"\u2018": "'", "\u2019": "'", "\u3001": ", ", "\u060c": ", ", "\u2014": " ; "}
    | dict.fromkeys("\u3002\u0964\u06d4\u0589\u1362\u17d4\u104b", ". ")
    | {"\u00d7": r"\times ", "\u00f7": "/", "\u03c0": r"\pi ", "\u00bd": " 1/2", "\u00bc": " 1/4", "\u00be": " 3/4"}
)
_RAISED = "\u207b\u2070\u00b9\u00b2\u00b3\u2074\u2075\u2076\u2077\u2078\u2079"
_LOWERED = str.maketrans(_RAISED, "-0123456789")
_REWRITES = [
    (r"(?<!\\)\$+((?:\\\$|[^$])+?)(?<=[^\s\\])\$+(?!\d)|\$+ ([^$]+) \$+(?!\d)", r"\1\2"),
    (r"\\(?:text(?:bf|it|rm)?|math(?:bf|rm)|mbox)\{([^{}]*)\}", r" \1 "),
    (r"</?(?:b|i|u|p|em|strong|code|answer)>|\\left\b|\\right\b|(?<!\\)\\[()\[\]!]", ""),
    (r"(?<![A-Za-z\d)*_])(\*{1,3}|_{1,3})(?=[^\s*_])(.+?)(?<=\S)\1(?![A-Za-z\d])", r"\2"),
    (r"^[*_]+|(?<![\^_])[*_]{2,}(?=\W*$)|^(?:#+|>|\u2022) |^- (?=\D)", ""),
    (r"\\([$%])", r"\1"),
    (r"\^\{?\\circ\}?", "\u00b0"),
    (r"(?<!\\)\\[,;: ]|~", " "),
    (r"\{,\}", ","),
    (r"(?:(?<!\\)\bsqrt|\u221a) ?(?:\(([^()]*)\)|(\d+))", r"\\sqrt{\1\2}"),
    (r"(?<=\d) ?pi\b", r"\\pi"),
    (r"(?i)\b(?:minus|negative) (?=\$?\d)", "-"),
    (r"(?i)\b([ap])\.m\b", r"\1m"),
    (r"(?i):00(?= ?[ap]m\b)", ""),
    (r"(?<![\w./^])(\d+) +(\d+)/(\d+)\b", r"\1\\frac{\2}{\3}"),
    (r"(?<!\w)'(.+?)'(?!\w)", r"\1"),
    (r"\s+", " "),
    (r" ([.,])(?!\d)", r"\1"),
]
# In brackets, a comma parts the ends of an interval, as in (0,100).
_THOUSANDS = re.compile(
    r"(?<![\d.,(\[])[1-9]\d{0,2}(?:(?:,\d\d)*(?:,\d{3})+|(?:[ ']\d{3})+|(?:\.\d{3}){2,}|\.\d{3}(?=,\d))(?!\d)"
)
_DECIMAL_COMMA = re.compile(r"(?<![\d.,(\[{])(\d+),(\d{1,2})(?![\d)\]}]|,\d)")


def plain(text: str) -> str:
    """Returns one line without markup or thousands separators, and with dates as in 1990-03-05."""
    text = with_ascii_digits(" ".join(unicodedata.normalize("NFC", text).translate(_SYMBOLS).split()))
    text = re.sub(f"[{_RAISED}]+", lambda power: f"^{{{power[0].translate(_LOWERED)}}}", text)
    for pattern, replacement in _REWRITES:
        text = re.sub(pattern, replacement, text)
    for pattern in _DATES:
        text = re.sub(pattern, _iso_date, text, flags=re.IGNORECASE)
    text = _THOUSANDS.sub(lambda number: re.sub(r"\D", "", number[0]), text)
    # After a number, an exclamation mark may be a factorial.
    return re.sub(r"(?<![\d)!])!+$", "", text.lstrip(" :,").rstrip(" .,;"))


def with_decimal_points(text: str) -> str:
    """Reads 3,5 as 3.5."""
    return _DECIMAL_COMMA.sub(r"\1.\2", text)


def _iso_date(date: re.Match[str]) -> str:
    month = _MONTH_NUMBERS[date["month"][:3].casefold()]
    return f"{int(date['year'] or 0):04}-{month:02}-{int(date['day']):02}"
