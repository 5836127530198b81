"""Finds what must not be translated in running text: code, maths, addresses, markup and symbols."""

import re
from collections.abc import Callable, Iterator
from typing import Literal, NamedTuple

Role = Literal["wall", "word", "markup"]
"""A wall ends a passage. The others stay inside it, behind a placeholder."""

DOMAIN = r"(?<![\w.@-])(?:[a-z0-9-]{1,63}\.){1,5}(?:com|org|net|io|dev|edu|gov)\b"
"""With no path, it is a name like any other. The model sees it, and is checked to have copied it."""

_INLINE_TAGS = "a|abbr|b|cite|del|em|font|i|ins|mark|q|s|small|span|strong|sub|sup|u"
_MATHS = r"equation|align(?:at|ed)?|split|gather|multline|eqnarray|displaymath|math|array|cases|[pbvBV]?matrix"
_VERBATIM = r"verbatim|lstlisting|minted|tikzpicture|tabularx?|algorithmic"
_DECLARATIONS = "begin|end|documentclass|usepackage|newcommand|includegraphics|label"
_ADDRESS = r"[!#-'*-;=?-Z\\^_a-z~\u00c0-\u052f]|(?<=[/=#])\w+|\[\w{0,40}\](?=[=\[])|\([^\s()]{0,200}\)"
_PICTURES = r"\u2190-\u24ff\u25a0-\u2bff\U0001f000-\U0001faff\ufe0f\u20e3\U000e0020-\U000e007f"
_INVISIBLE = r"\u200b\u200e\u200f\u202a-\u202e\u2060-\u2069\ufeff\ufffd\ue000-\uf8ff"
_TERM = r"\({0,3}(?:\$?\d{1,20}(?:[.,]\d{1,20}){0,5}[a-z%]?|[A-Za-z]\d?)(?![^\W_])\){0,3}"
_SUFFIXES = "py|js|ts|cpp|rs|sh|json|ya?ml|toml|txt|md|csv|html?|pdf|png|jpg"
_NOT_BLANK = r"(?!\n[ \t\r]*\n)"
_IN_A_PARAGRAPH = rf"{_NOT_BLANK}(?!''[\s.,])[\s\S]"
_BRACES = r"\{(?:[^{}]|\{[^{}]{0,500}\}){0,1000}+\}"
_TARGET = r"\((?:[^()\n]|\([^()\n]{0,500}\)){0,2000}+\)"
_ATTRIBUTES = r"""(?:\s+(?:[^<>"']|"[^"]{0,100000}"|'[^']{0,2000}'){0,2000}+)?/?>"""
_RST_ROLE = r"(?::[\w:]{1,30}:)?"
_EQUATION = rf"(?<![\w.$])(?:{_TERM} ?[-+*/^×÷] ?){{0,20}}{_TERM} ?[=≤≥≠] ?-?{_TERM}(?: ?[-+*/^×÷=] ?{_TERM}){{0,40}}"

# The first that matches counts. Every repeat is bounded, so that an opening with no end costs little.
_PATTERNS: list[tuple[Role, str]] = [
    ("wall", r"<!--[\s\S]{0,20000}?-->|<!\[CDATA\[[\s\S]{0,20000}?\]\]>|<[!?][A-Za-z][^<>]{0,500}>"),
    ("wall", r"(?i:<(?P<sealed>script|style|pre|svg|textarea)\b(?:[^<]++|<(?!/?(?P=sealed)\b))*+</(?P=sealed)>)"),
    ("word", r"(?i:<(?P<coded>code|kbd|samp|tt|var|math)\b[\s\S]{0,5000}?</(?P=coded)>)"),
    ("word", rf"{_RST_ROLE}(?<![`\w])(?P<ticks>`{{1,8}})(?!`)(?:{_IN_A_PARAGRAPH}){{1,2000}}?(?<!`)(?P=ticks)(?!`)_*"),
    ("wall", r"\$\$[\s\S]{1,5000}?\$\$|(?<!\\)\\\[[\s\S]{1,5000}?\\\]"),
    ("wall", rf"\\begin\{{(?P<setting>(?:{_MATHS}|{_VERBATIM})\*?)\}}[\s\S]{{0,20000}}?\\end\{{(?P=setting)\}}"),
    ("word", r"\\\([\s\S]{1,1000}?\\\)|<<[^<>\n]{0,200}=[^<>\n]{0,50}>>(?:[\d.,]*\d)?"),
    # Pandoc's rule, by which "$5 and $6" is not maths. With spaces inside, it takes a sign of maths.
    ("word", rf"\$(?![\s$])(?:{_NOT_BLANK}[^$]){{0,1000}}+(?<![\s\\])\$(?!\d)"),
    ("word", r"\$ (?=[^$\n]{0,500}[\\^_=])[^$\n]{1,500}+\$(?!\d)"),
    # What chat templates and tokenizers give a meaning of their own.
    ("wall", r"<[|｜][^<>\n]{0,80}[|｜]>|\[/?(?:INST|SYS|SYSTEM_PROMPT|TOOL_\w+|g?MASK|CLS|SEP)\]|<</?SYS>>"),
    ("word", r"<(?:[a-z][a-z0-9+.-]{1,20}:[^\s<>]{1,2000}|[\w.+-]{1,64}@[\w.-]{1,255})>"),
    ("markup", rf"(?i:</?(?:{_INLINE_TAGS})){_ATTRIBUTES}"),
    ("wall", rf"</?[A-Za-z][\w:.-]{{0,60}}{_ATTRIBUTES}"),
    ("word", rf"!\[[^\]\n]{{0,500}}\]{_TARGET}|\[\^[^\]\s]{{1,40}}\]|\[\d{{1,4}}(?:[,-] ?\d{{1,4}})*\](?![(\[])"),
    ("word", r"\[\[[^\]\n]{1,300}\]\]|\{\{[^\n]{1,500}?\}\}|\{%[^\n]{1,500}?%\}|\$?\{[\w.:!]{0,60}\}"),
    ("word", r"\[![A-Z]{3,12}\]|\{#[\w-]{1,80}\}|(?<![\w:]):[a-z][\w+-]{1,30}:(?![\w:])"),
    ("markup", r"\[(?=(?:[^\[\]]|!\[[^\]]{0,500}\]){0,500}+\][(\[])" rf"|\]{_TARGET}|\]\[[^\]\n]{{0,100}}\]"),
    ("wall", rf"\\(?:{_DECLARATIONS})(?:\[[^\]\n]{{0,200}}\]|{_BRACES})+"),
    ("wall", r"\\item\b|\\\\"),
    ("markup", r"\\(?:(?:sub){0,2}section|chapter|paragraph|title|caption|footnote|emph|text(?:bf|it|sc))\*?\{"),
    ("markup", rf"\\(?:underline|abstract|href{_BRACES})\{{"),
    ("word", rf"\\[A-Za-z]{{1,40}}\*?(?:\[[^\]\n]{{0,100}}\](?=\{{))?(?:[_^]?{_BRACES})*|\\[^\w\s]"),
    ("word", rf"(?:\b[a-z][a-z0-9+]{{1,10}}://|\bwww\.|\bmailto:|\bdoi:)(?:{_ADDRESS})++"),
    ("word", r"(?<![\w.+-])[\w.+-]{1,64}+@[\w-]{1,63}(?:\.[\w-]{1,63})+"),
    ("word", r"&(?:\w{2,30}|#\w{1,8});|(?i:\b\w{0,40}ZXQ\w*|ZXQ)|\ufffc"),
    ("word", rf"{DOMAIN}(?=/)(?:{_ADDRESS})++"),
    # Sums, equations and inequalities with nothing around them.
    ("word", _EQUATION),
    # Paths, options, file names, calls and names of variables.
    ("word", r"(?<![\w/])(?:~|\.{1,2})?(?:/[\w.-]{1,100}){2,}/?|\b[A-Z]:(?:\\[\w.-]{1,100})+"),
    ("word", r"(?<![\w-])--[a-z][\w-]{1,60}(?:=\S+)?|%(?:\(\w+\))?[sd]\b"),
    ("word", rf"(?<![\w./-])[\w./-]{{1,200}}\.(?:{_SUFFIXES})\b(?![./]\w)"),
    ("word", r"(?<![\w.])[A-Za-z][\w.]{0,100}+\((?!e?s\))[^()\s]{0,40}(?:, [^()\s]{1,40}){0,5}\)"),
    ("word", r"\b(?:__[a-z]{2,20}__(?=[.(])|[^\W_]{1,60}+(?:[_^]{1,2}(?:[^\W_]{1,60}|\{[^{}\n]{1,40}\}))+)"),
    ("word", r"(?<= )[*_~]+(?= )|(?<=\w)\*(?=\w)"),
    ("markup", r"\*++|(?<![^\W_])_++|_++(?![^\W_])|~~+|[{}]"),
    ("wall", r"[|\u2500-\u259f]+|[-=+]{4,}"),
    # Arrows, mathematical signs, pictographs and control characters.
    ("word", rf"[{_PICTURES}][{_PICTURES}\u200d]*"),
    ("markup", rf"[\x00-\x08\x0e-\x1b\x7f-\x84\x86-\x9f{_INVISIBLE}]+"),
]
_SPAN = re.compile("|".join(f"(?P<_{number}>{pattern})" for number, (_, pattern) in enumerate(_PATTERNS)))
# Most prose has none of them, and this is far quicker to find out.
_POSSIBLE = re.compile(r"[^\w\s.,;:!?'\"()\u2010-\u2027-]|_|--|[.:][a-z]|\w\(|(?i:zxq)|doi:|[\u2190-\u2bff]")
_AN_ADDRESS = re.compile(r"[\w+.-]{0,200}(?:://|/)|www\.|mailto:|doi:|~/|--")
_WORDS_IN_A_ROW = re.compile(r"[a-z]{2}[\s,.)]+[A-Za-z]{2,}[\s,.]+[a-z]{2}|[a-z]{4} \d+\S* [a-z]{2}")
_CLOSING_PUNCTUATION = ".,;:!?'*_"


class Span(NamedTuple):
    start: int
    end: int
    role: Role


def protected_spans(text: str, start: int, end: int) -> Iterator[Span]:
    if not _POSSIBLE.search(text, start, end):
        return
    while found := _SPAN.search(text, start, end):
        role, kept = _PATTERNS[int(str(found.lastgroup)[1:])][0], found[0]
        if _only_seems_delimited(kept):
            start = found.end() - len(kept.lstrip("$<"))
            continue
        # The full stop after an address is the sentence's.
        kept = kept.rstrip(_CLOSING_PUNCTUATION) if role == "word" and _AN_ADDRESS.match(kept) else kept
        start = found.start() + len(kept)
        yield Span(found.start(), start, role)


def _only_seems_delimited(span: str) -> bool:
    """Says whether a span is only two prices, or "x<y ... y>z", with words between them."""
    if span.startswith("$"):
        return bool(_WORDS_IN_A_ROW.search(span)) and not re.search(r"[\\^_={]", span)
    return bool(re.fullmatch(r"<\w+ [^=<>]*>", span) and _WORDS_IN_A_ROW.search(span))


def unwritable_spans(text: str, lacks: Callable[[str], bool]) -> Iterator[Span]:
    """Yields the words that have a character which the model cannot write."""
    if lacking := re.escape("".join(each for each in set(text) if not each.isspace() and lacks(each))):
        for found in re.finditer(rf"(?:(?<!\w)\w*)?[{lacking}][\w{lacking}]*", text):
            yield Span(found.start(), found.end(), "word")
