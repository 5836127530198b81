"""Tells source code from prose, where nothing marks it as code."""

import re
from collections.abc import Sequence

_CODE = re.compile(
    r"""\s*+(?:
      (?:\#\s?(?:include|define|ifn?def|endif|pragma)\b|\#!/|>>>\ |\$\ [a-z./]|//\ |/\*|\*/|<\?(?:php|xml))
    | (?:async\ )?def\ \w+\(|class\ \w+(?:\(.*\))?\s?[:{]\s*$|function\ ?\w*\(|(?:func|fn)\ \w+\(
    | import\ [\w.]+(?:\ as\ \w+|(?:,\ [\w.]+)*);?\s*$|from\ [\w.]+\ import[ ]
    | (?:package|using(?:\ namespace)?)\ [\w.:]+;
    | (?:if|elif|for|while|with|except)\ .*[=(\[<>._].*:\s*$|for\ \w+(?:,\ \w+)*\ in\ \w+:\s*$
    | (?:else|try|finally|except(?:\ \w+)?):\s*$|(?:return|raise|yield)\ (?:\S+\s*$|.*[=(\[])
    | (?:(?:const|let|var|export)\ )?[A-Za-z_$][\w.\[\]'"$]*\ ?(?:[-+*/|:]?=)\ ?(?!.*(?:[a-z]{2,}\ ){4})\S
    | @?[A-Za-z_][\w.:]*\(.*[(),;]\s*$|@[a-z_][\w.]*\s*$
    | [\[\]{}()]+[,;]?\s*$|[\[{]\s*["{\[].*[\]}],?\s*$|"[^"]*"\s*:\ ?\S
    | (?:SELECT|INSERT\ INTO|CREATE\ TABLE|UPDATE|DELETE\ FROM|FROM|WHERE)\ .*[a-z*]
    | (?:sudo|pip3?|npm|apt(?:-get)?|git|docker|kubectl|curl)\ (?:install|-|clone|run|apply|https?:|apt)
    | (?=.*[=(){}\[\]])(?!.*(?:[a-z]{2,}\ ){5}).*(?:;|\{)\s*$
    )""",
    re.VERBOSE,
)
_SENTENCE = re.compile(r"[^\W\d_]{2}[.!?][\"'”’)]?(?:\s|$)")
_SYMBOL = re.compile(r"[={}\[\]<>_#$\\|]|\w\(|//|--\w")
# The patterns backtrack, and what a line is shows in its ends.
_END_CHARACTERS = 200
_FEWEST_WORDS_OF_A_PARAGRAPH = 25


def is_code(line: str) -> bool:
    ends = line if len(line) < 2 * _END_CHARACTERS else line[:_END_CHARACTERS] + line[-_END_CHARACTERS:]
    return bool(_CODE.match(ends))


def is_a_program(lines: Sequence[str]) -> bool:
    """A whole file of code, whose comments would otherwise be taken for headings and sentences."""
    filled = [line for line in lines if line.strip()]
    code = sum(map(is_code, filled))
    # A program's prose is indented, or is in comments.
    prose = sum(line[0].isalpha() and not is_code(line) and len(line.split()) > 3 for line in filled)
    return bool(filled) and (filled[0].startswith("#!/") or (code >= 3 and code >= len(filled) / 4 and not prose))


def is_indented_prose(text: str) -> bool:
    """Books and reports indent their paragraphs as Markdown indents code."""
    enough = len(text.split(maxsplit=_FEWEST_WORDS_OF_A_PARAGRAPH)) > _FEWEST_WORDS_OF_A_PARAGRAPH
    return enough and bool(_SENTENCE.search(text)) and not _SYMBOL.search(text)
