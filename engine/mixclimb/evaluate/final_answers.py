"""Finds the part of a reply or of a worked solution that states the answer."""

import re

from mixclimb.evaluate.notation import plain

_MARK, _BOX = "####", "\\boxed{"
_CUE = re.compile(
    r"\b(?:answer|antwort)(?: to [^.:\n]{1,40}?)?[*_]*(?: (?:is|was|would be|will be|ist|lautet)\b[*_]*:?| ?[:=])"
    r"(?:[*_]+(?=\s))?|答案[是为:\uff1a]+",
    re.IGNORECASE,
)
# Not after an initial or a short title, as in "J. Smith", "St. Louis" and "Mar. 5".
_SENTENCE_END = re.compile(r"(?<!\b[A-Z]\.)(?<!\b(?:Mr|Ms|Dr|St|Mt|Jr|vs)\.)(?<!Mrs\.)(?<=[.!?])\s+(?=[A-Z])")
_REASON = re.compile(r",? (?:because|since|which|as it)\b|,? not (?=\S)|; ")
# Brackets that hold a point or an interval are no aside.
_ASIDE = re.compile(r"(?<=[\w%]) \((?:[^(),]*|[^()]*\b(?<!\\)[A-Za-z]{3}[^()]*)\)$")


def marked_answer(text: str) -> str | None:
    """Returns what follows ####, or is in the last box, or follows the last "The answer is", up to its reasons."""
    if _MARK in text:
        line = _first_line(text.partition(_MARK)[2])
        # Markdown's headings start the same way.
        if not re.match(r"#|(?:step \d|final answer|answer|solution)\b", line, re.IGNORECASE):
            return plain(_boxed(line) if _BOX in line else line)
    if _BOX in text:
        return plain(_boxed(text))
    *before, after = _CUE.split(text)
    if not before or not (stated := sentences(_first_line(after))):
        return None
    return stated[0] if stated[0].startswith("not ") else without_reasons(stated[0])


def sentences(text: str) -> list[str]:
    """Returns the sentences of every line, in plain notation."""
    found = (plain(sentence) for line in text.splitlines() for sentence in _SENTENCE_END.split(plain(line)))
    return [sentence for sentence in found if sentence]


def without_reasons(sentence: str) -> str:
    """Cuts "18, because ..." and "18 (9 * 2)" down to "18"."""
    return without_aside(_REASON.split(sentence)[0])


def without_aside(sentence: str) -> str:
    head = _ASIDE.sub("", sentence)
    # In "It is (B)" and "\\sin (x)" the brackets hold the answer.
    return sentence if re.search(r"(?:\b(?:is|was|get|option)|\\[a-z]+)$", head) else head


def _first_line(text: str) -> str:
    """Skips lines that only open a formula or a block of code."""
    return next((line.strip() for line in text.splitlines() if line.strip(" \t\\[$`*")), "")


def _boxed(text: str) -> str:
    inside, depth = text.rpartition(_BOX)[2], 0
    for at, character in enumerate(inside):
        depth += (character == "{") - (character == "}")
        if depth < 0:
            return inside[:at]
    return inside
