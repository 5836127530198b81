"""Finds what must not be translated in running text: code, maths, addresses, markup and symbols."""

import re
from collections.abc import Callable, Iterator
from typing import Literal, NamedTuple

Role = Literal["wall", "word", "markup"]
"""A wall ends a passage. The others stay inside it, behind a placeholder."""

_INLINE_TAGS = "a|abbr|b|cite|del|em|font|i|ins|mark|q|s|small|span|strong|sub|sup|u"
_MATHS = r"equation|align|alignat|gather|multline|eqnarray|displaymath|math|array|cases|[pbvBV]?matrix"
_VERBATIM = r"verbatim|lstlisting|minted|tikzpicture|tabular|algorithmic"
_DECLARATIONS = "begin|end|documentclass|usepackage|newcommand|includegraphics|label"
_ADDRESS = r"[!#-'*-;=?-Z\\^_a-z~\u00c0-\u052f]|\([^\s()]{0,200}\)"
_PICTURES = r"\u2190-\u24ff\u25a0-\u2bff\U0001f000-\U0001faff\ufe0f\u20e3\U000e0020-\U000e007f"
_INVISIBLE = r"\u200b\u200e\u200f\u202a-\u202e\u2060-\u2069\ufeff\ufffd\ue000-\uf8ff"
_SUFFIXES = "py|js|ts|cpp|rs|sh|json|ya?ml|toml|txt|md|csv|html?|pdf|png|jpg"
_NOT_BLANK = r"(?!\n[ \t\r]*\n)"
_BRACES = r"\{(?:[^{}]|\{[^{}]{0,500}\}){0,1000}+\}"
_TARGET = r"\((?:[^()\n]|\([^()\n]{0,500}\)){0,2000}+\)"
_ATTRIBUTES = r"""(?:\s+(?:[^<>"']|"[^"]{0,100000}"|'[^']{0,2000}'){0,2000}+)?/?>"""

# The first that matches counts. Every repeat is bounded, so that an opening with no end costs little.
_PATTERNS: list[tuple[Role, str]] = [
    ("wall", r"<!--[\s\S]{0,20000}?-->|<!\[CDATA\[[\s\S]{0,20000}?\]\]>|<[!?][A-Za-z][^<>]{0,500}>"),
    ("wall", r"(?i:<(?P<sealed>script|style|pre|svg|textarea)\b[\s\S]{0,500000}?</(?P=sealed)>)"),
    ("word", r"(?i:<(?P<coded>code|kbd|samp|tt|var|math)\b[\s\S]{0,5000}?</(?P=coded)>)"),
    ("word", r"(?<!`)(?P<ticks>`{1,8})(?!`)" rf"(?:{_NOT_BLANK}[\s\S]){{1,2000}}?(?<!`)(?P=ticks)(?!`)"),
    ("wall", r"\$\$[\s\S]{1,5000}?\$\$|(?<!\\)\\\[[\s\S]{1,5000}?\\\]"),
    ("wall", rf"\\begin\{{(?P<setting>(?:{_MATHS}|{_VERBATIM})\*?)\}}[\s\S]{{0,20000}}?\\end\{{(?P=setting)\}}"),
    ("word", r"\\\([\s\S]{1,1000}?\\\)"),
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
    ("markup", r"\[(?=(?:[^\[\]]|!\[[^\]]{0,500}\]){0,500}+\][(\[])" rf"|\]{_TARGET}|\]\[[^\]\n]{{0,100}}\]"),
    ("wall", rf"\\(?:{_DECLARATIONS})(?:\[[^\]\n]{{0,200}}\]|{_BRACES})+"),
    ("wall", r"\\item\b|\\\\"),
    ("markup", r"\\(?:(?:sub){0,2}section|chapter|paragraph|title|caption|footnote|emph|text(?:bf|it|sc))\*?\{"),
    ("word", rf"\\[A-Za-z]{{1,40}}\*?(?:\[[^\]\n]{{0,100}}\](?=\{{))?(?:[_^]?{_BRACES})*|\\[^\w\s]"),
    ("word", rf"(?:\b[a-z][a-z0-9+]{{1,10}}://|\bwww\.|\bmailto:|\bdoi:)(?:{_ADDRESS})++"),
    ("word", r"(?<![\w.+-])[\w.+-]{1,64}+@[\w-]{1,63}(?:\.[\w-]{1,63})+"),
    ("word", r"&(?:\w{2,30}|#\w{1,8});|(?i:\b\w{0,40}ZXQ\w*|ZXQ)|\ufffc"),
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
_POSSIBLE = re.compile(r"[^\w\s.,;:!?'\"()\u2010-\u2027-]|_|--|\.[a-z]|\w\(|(?i:zxq)|doi:|[\u2190-\u2bff]")
_CLOSING_PUNCTUATION = ".,;:!?'*_"


class Span(NamedTuple):
    start: int
    end: int
    role: Role


def protected_spans(text: str, start: int, end: int) -> Iterator[Span]:
    if not _POSSIBLE.search(text, start, end):
        return
    while found := _SPAN.search(text, start, end):
        # The full stop after an address is the sentence's.
        is_address = "://" in found[0][:14] or found[0].startswith(("www.", "mailto:", "doi:", "/", "./", "~/", "--"))
        role = _PATTERNS[int(str(found.lastgroup)[1:])][0]
        kept = found[0].rstrip(_CLOSING_PUNCTUATION) if is_address and role == "word" else found[0]
        yield Span(found.start(), start := found.start() + len(kept), role)


def unwritable_spans(text: str, lacks: Callable[[str], bool]) -> Iterator[Span]:
    """The words that have a character which the model cannot write."""
    if lacking := re.escape("".join(each for each in set(text) if not each.isspace() and lacks(each))):
        for found in re.finditer(rf"(?:(?<!\w)\w*)?[{lacking}][\w{lacking}]*", text):
            yield Span(found.start(), found.end(), "word")
