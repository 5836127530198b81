"""Tells source code from prose, where nothing marks it as code."""

import re
from collections.abc import Sequence

_PLAINLY_CODE = re.compile(
    r"""\s*+(?:
      \#\s?(?:include|define|ifn?def|endif|pragma)\b|\#!/|>>>\ |\$\ [a-z./]|//\ |/\*|\*/|<\?(?:php|xml)
    | (?:async\ )?def\ \w+\(|class\ \w+(?:\(.*\))?\s?[:{]\s*$|function\ ?\w*\(|(?:func|fn)\ \w+\(
    | import\ [\w.]+(?:\ as\ \w+|(?:,\ [\w.]+)*);?\s*$|from\ [\w.]+\ import[ ]
    | (?:package|using(?:\ namespace)?)\ [\w.:]+;|for\ \w+(?:,\ \w+)*\ in\ \w+:\s*$
    | (?:else|try|finally|except(?:\ \w+)?):\s*$|(?:return|raise|yield)\ \S+\s*$
    | @?[A-Za-z_][\w.:]*\(.*[(),;]\s*$|@[a-z_][\w.]*\s*$
    | [\[\]{}()]+[,;]?\s*$|[\[{]\s*["{\[].*[\]}],?\s*$|"[^"]*"\s*:\ ?\S
    | (?:sudo|pip3?|npm|yarn|cargo|conda|brew|apt(?:-get)?|git|docker|kubectl|curl|wget)
        \ (?:install|add|start|build|test|clone|pull|push|commit|run|apply|get\ |-|https?:|apt)
    | (?:cd|mkdir|ls|rm|cp|mv|chmod|python3?|node|bash)\ (?:-\w+\ )?[\w~]*[-./_]\S*(?:\ \S+)?\s*$
    )""",
    re.VERBOSE,
)
_CODE_UNLESS_WORDY = re.compile(
    r"""\s*+(?:
      (?:if|elif|for|while|with|except)\ .*(?:[=<>_]|\w[(\[.]\w).*:\s*$|(?:return|raise|yield)\ .*(?:=|\w[(\[])
    | (?:(?:const|let|var|export)\ )?[A-Za-z_$][\w.\[\]'"$]*\ ?[-+*/|:]?=\ ?\S
    | (?:SELECT|INSERT\ INTO|CREATE\ TABLE|DELETE\ FROM|FROM|WHERE|(?:ORDER|GROUP)\ BY|(?:LEFT\ |INNER\ )?JOIN)\ [a-z*]
    | UPDATE\ \w+\ SET|[a-z][\w-]*:(?:\ [^\s.!?]+(?:\.\w+)*)?\s*$
    | (?=.*(?:=|\w[(\[{])).*;\s*$|.*\{\s*$
    )""",
    re.VERBOSE,
)
_WORDY = re.compile(r"(?<!\S)(?:[A-Za-z][a-z]+,? ){4}[a-z]{2}")
_STRING_OR_COMMENT = re.compile(r""""[^"]*"|(?<!\w)'[^']*'|\s(?:#|//) .*""")
_ENUMERATED = re.compile(r"\s*(?:[-+•]|\d+[.)]|\(?[a-z]\)) |\*\*\w|\s*<\w")
_ENDED = re.compile(r"[^\W\d_]{2}[\])]?(?:\[\d+\])?[.!?][\"'”’)]?(?:\[\d+\])?$")
_SYMBOL = re.compile(r"[={}<>_#$\\|]|\w\(|//|--\w")
# The patterns backtrack, and what a line is shows in its ends.
_END_CHARACTERS = 200


def is_code(line: str) -> bool:
    ends = line if len(line) < 2 * _END_CHARACTERS else line[:_END_CHARACTERS] + line[-_END_CHARACTERS:]
    if _PLAINLY_CODE.match(ends):
        return True
    return bool(_CODE_UNLESS_WORDY.match(ends)) and not _WORDY.search(_STRING_OR_COMMENT.sub("", ends))


def reads_as_prose(line: str) -> bool:
    """Says whether a line is prose that cannot be a program's own, which would be indented or in a comment."""
    return bool(line[0].isalpha() or _ENUMERATED.match(line)) and len(line.split()) > 3 and not is_code(line)


def is_a_program(lines: Sequence[str]) -> bool:
    """Says whether a whole file is code, whose comments would otherwise be taken for headings and sentences."""
    filled = [line for line in lines if line.strip()]
    others = [line for line in filled if not is_code(line)]
    return len(filled) - len(others) >= max(3, len(filled) / 4) and not any(map(reads_as_prose, others))


def is_indented_prose(text: str) -> bool:
    """Says whether an indented block is prose. Books indent paragraphs, and people lists and HTML, like code."""
    lines = [line.strip() for line in text.splitlines() if line.strip()]
    if not lines or any(map(is_code, lines)):
        return False
    if re.match(r"<(?:p|li|div|h\d|t[dhr]|[ou]l|section|a|span|b|strong|em)\b", lines[0]):
        return True
    sentences = lines[0].lstrip("\"'“‘")[:1].isupper() and _ENDED.search(lines[-1][-20:]) and len(text.split()) > 4
    listed = all(re.match(r"(?:[-*•]|\d+\.) [^\W\d_]+ [^:]*$", line) for line in lines)
    return bool(sentences or listed or len(_WORDY.findall(text[:2000])) > 3) and not _SYMBOL.search(text)
