"""Takes a document apart into its prose and everything else, which never reaches a model."""

import re
from collections.abc import Callable, Iterator
from functools import cache
from itertools import accumulate, groupby, pairwise

from markdown_it import MarkdownIt

from mixclimb.translate.code import is_a_program, is_code, is_indented_prose, reads_as_prose
from mixclimb.translate.passages import HOLE, Kept, Layout, Passage
from mixclimb.translate.spans import protected_spans, unwritable_spans

# What a character is a part of. A kept span's first character has the capital.
_PROSE, _WALL, _GAP = b"p#_"
_MARKS = {"wall": b"##", "word": b"Ww", "markup": b"Mm"}

_LINE = re.compile(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+")
_FRONT_MATTER = re.compile(r"\ufeff?(---|\+\+\+)\r?\n[\w-]+ ?[:=](?:.*\n){1,200}?\1\r?(?:\n|$)")
_NO_PROSE = re.compile(
    r"\s*(?:\[[^\]^]{1,200}\]:\s*\S*[/.#]\S+(?:\s+[\"'(].*)?|(?::::|!!! |\.\. _).*"
    r"|\.\. (?!note|warning|tip|important|caution|seealso)[\w-]+::.*)\s*$"
)
_OPENS_LITERAL = re.compile(
    r"\s*(?:\.\. (?:code|code-block|sourcecode|math|doctest|toctree|raw)::|(?!\s|\.\. ).*::\s*$)"
)
_INDENT = re.compile(r"[\s>\ufeff]*")
_MARKER = re.compile(
    r"(?:(?:[-+*•◦▪‣–]|\d{1,9}[.)]|\d{1,3}(?:\.\d{1,3})+\.?|\(?[a-z]\)"
    r"|\(\d{1,3}\)|\.\. \w+::|:[\w ]{1,40}:|#{1,6}|\[[ xX]\]|\[\^[^\]]+\]:|={2,6})[ \t]+)+"
)
_LINE_END = re.compile(r"(?:(?<=[ \t])(?:#+|=+)|\\)?[ \t]*(?:\r\n?|\n|\Z)")
_SENTENCE_END = re.compile(r"[.!?:…。！？>][\"'”’)\]*_]*$")
_UNUSUAL_SPACE = re.compile(r"\s{2,}|[^\S ]")
_WRAPPED_WIDTHS = range(30, 121)


def take_apart(text: str, lacks: Callable[[str], bool] = lambda character: False) -> Layout:
    """Splits a text into passages and what stands between them. Put together again, the pieces are the text."""
    lines = _LINE.findall(text)
    starts, marks = [0, *accumulate(map(len, lines))], bytearray([_PROSE]) * len(text)
    fenced = _fenced_lines(text, lines)
    for sealed, group in groupby(range(len(lines)), key=fenced.__getitem__):
        numbers = list(group)
        start, end = starts[numbers[0]], starts[numbers[-1] + 1]
        for first, last, role in [(start, end, "wall")] if sealed else protected_spans(text, start, end):
            _mark(marks, first, last, _MARKS[role])
    # A line of a formula or a script may look like code, but it is a part of its span.
    breaks = [False, *(marks[end - 1] != _PROSE and text[end - 1] in "\r\n" for end in starts[1:])]
    free = [
        "" if sealed or breaks[at + 1] or (breaks[at] and not fenced[at - 1]) else line
        for at, (line, sealed) in enumerate(zip(lines, fenced, strict=True))
    ]
    if text.startswith("#!/") or (not re.search("```|~~~", text) and is_a_program(free)):
        return [text]
    for number in _lines_of_code(free):
        _mark(marks, starts[number], starts[number + 1], _MARKS["wall"])
    for found in _defined_labels(text):
        _mark(marks, *found.span(), _MARKS["word" if marks[found.start()] != _WALL else "wall"])
    _mark_lines(lines, starts, marks)
    for first, last, role in unwritable_spans(text, lacks):
        for run in list(re.finditer(b"p+", marks[first:last])):
            _mark(marks, first + run.start(), first + run.end(), _MARKS[role])
    layout = Layout()
    for run in re.finditer(b"#+|[^#]+", marks):
        layout += [text[run.start() : run.end()]] if run[0][0] == _WALL else _passages(text, marks, *run.span())
    return layout


def _mark(marks: bytearray, start: int, end: int, letters: bytes) -> None:
    marks[start:end] = letters[:1] + letters[1:] * (end - start - 1)


@cache
def _block_parser() -> MarkdownIt:
    # With its rule for HTML on, the parser would not see a fence that follows a tag.
    return MarkdownIt("commonmark").disable(["inline", "text_join", "html_block", "reference"])


def _fenced_lines(text: str, lines: list[str]) -> list[bool]:
    """Says of each line whether Markdown or reStructuredText marks it as no prose."""
    sealed = [bool(_NO_PROSE.match(line)) for line in lines]
    blocks = [(0, len(_LINE.findall(found[0])))] if (found := _FRONT_MATTER.match(text)) else []
    blocks += _literal_blocks(lines)
    if re.search(r"```|~~~|    |\t", text):
        # A row of tildes as long as the line above it is a heading's, and opens no fence.
        plain = (
            "===\n" if re.fullmatch("~{4,}", line.strip()) and 0 <= len(line.strip()) - len(above.strip()) < 4 else line
            for above, line in pairwise(["", *lines])
        )
        for token in _block_parser().parse("".join(plain).removeprefix("\ufeff")):
            indented = token.type == "code_block" and not is_indented_prose(token.content)
            if token.map and (token.type == "fence" or indented):
                blocks.append((token.map[0], token.map[1]))
    for first, last in blocks:
        sealed[first:last] = [True] * len(sealed[first:last])
    return sealed


def _literal_blocks(lines: list[str]) -> Iterator[tuple[int, int]]:
    """Yields the ranges of lines that are indented under a closing "::", or under a directive for code or maths."""
    last = 0
    for number, line in enumerate(lines):
        if number >= last and "::" in line and _OPENS_LITERAL.match(line):
            indent, last = len(line) - len(line.lstrip()), number + 1
            while last < len(lines) and (not lines[last].strip() or lines[last][: indent + 1].isspace()):
                last += 1
            yield number + 1, last


def _lines_of_code(lines: list[str]) -> Iterator[int]:
    """Yields the numbers of the lines of code, and of those between them where most of a paragraph is code."""
    for numbers in _paragraphs([bool(line.strip()) for line in lines]):
        code = [number for number in numbers if is_code(lines[number])]
        yield from code
        if code and 2 * len(code) > code[-1] - code[0]:
            yield from (number for number in range(code[0], code[-1]) if not reads_as_prose(lines[number]))


def _defined_labels(text: str) -> Iterator[re.Match[str]]:
    """Yields the links that are only a label, and so would break if that were translated."""
    if labels := {label.lower() for label in re.findall(r"(?m)^ {0,3}\[([^\]^\n]{1,200})\]: ", text)}:
        links = re.finditer(r"(?<!\])\[([^\]\n]{1,200})\](?:\[\]|(?![(\[:]))", text)
        yield from (found for found in links if found[1].lower() in labels)


def _paragraphs(filled: list[bool]) -> Iterator[list[int]]:
    runs = groupby(range(len(filled)), key=filled.__getitem__)
    return (list(numbers) for is_filled, numbers in runs if is_filled)


def _mark_lines(lines: list[str], starts: list[int], marks: bytearray) -> None:
    """Marks indents, markers and line ends as walls, but for the breaks inside a wrapped sentence."""
    bodies = []
    for line in lines:
        indent = len(_INDENT.match(line)[0])  # type: ignore[index]
        first = marker.end() if (marker := _MARKER.match(line, indent)) else indent
        ending = _LINE_END.search(line, max(first, len(line.rstrip().rstrip("#=\\"))))
        bodies.append((first, first + len(line[first : ending.start() if ending else None].rstrip()), bool(marker)))
    texts = [line[first:last] for line, (first, last, _) in zip(lines, bodies, strict=True)]
    runs_on = [False] * len(lines)
    for numbers in _paragraphs(list(map(bool, texts))):
        wrapped = _wrapped_lines([texts[number] for number in numbers])
        for number, is_wrapped in zip(numbers, wrapped, strict=False):
            plain = not re.search(r"^\s*#|\||(?:  |\\)\r?$", lines[number]) and "|" not in lines[number + 1]
            runs_on[number] = is_wrapped and plain and not bodies[number + 1][2]
    for number, (start, (first, last, _)) in enumerate(zip(starts, bodies, strict=False)):
        edges = (start, start + first, runs_on[number - 1]), (start + last, starts[number + 1], runs_on[number])
        for begin, end, soft in edges:
            # A span that began on an earlier line goes on through the break.
            inside = marks[begin:end].replace(b"p", b"_" if soft else b"#")
            is_a_marker = begin == start and bytes(inside[:1]) not in (b"w", b"m") and not soft
            marks[begin:end] = b"#" * len(inside) if is_a_marker else inside


def _wrapped_lines(lines: list[str]) -> list[bool]:
    """Says of each line but the last whether its sentence goes on in the next. A headline's does not."""
    unended = [len(line) >= _WRAPPED_WIDTHS.start and not _SENTENCE_END.search(line[-8:]) for line in lines]
    plainly = [is_open and after[0].islower() for is_open, after in zip(unended, lines[1:], strict=False)]
    width = max(map(len, lines))
    filled = any(plainly) and width in _WRAPPED_WIDTHS
    return [
        plain or (is_open and ((filled and len(line) > 0.7 * width) or line.endswith((" the", " of", " and"))))
        for line, is_open, plain in zip(lines, unended, plainly, strict=False)
    ]


def _passages(text: str, marks: bytearray, start: int, end: int) -> Layout:
    parts, kept, gaps, walls, length = list[str](), list[Kept](), list[tuple[int, str]](), list[int](), 0
    for run in re.finditer(b"p+|_+|[Ww]w*|[Mm]m*", marks[start:end]):
        piece = text[start + run.start() : start + run.end()]
        if run[0][0] == _GAP:
            gaps.append((length, piece))
            piece = " "
        elif run[0][0] != _PROSE:
            kept.append(Kept(piece, is_markup=run[0][:1] in b"Mm"))
            piece = HOLE
        else:
            offset, words_start = length, 0
            for space in _UNUSUAL_SPACE.finditer(piece):
                words = piece[words_start : space.start()]
                offset += len(words)
                gaps.append((offset, space[0]))
                # Tabs and runs of spaces set columns apart, and what follows a sentence has a place of its own.
                apart = len(space[0]) > 2 or re.search(r"[\t\v\f\x85\u2028\u2029]", space[0])
                if apart or _SENTENCE_END.search(words[-8:]):
                    walls.append(offset)
                offset, words_start = offset + 1, space.end()
            piece = _UNUSUAL_SPACE.sub(" ", piece)
        parts.append(piece)
        length += len(piece)
    return Passage("".join(parts), tuple(kept), tuple(gaps)).cut(walls)
