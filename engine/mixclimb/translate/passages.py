"""A passage: a stretch of prose as a model sees it, with all that is needed to put its translation back in place."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import count, pairwise
from typing import NamedTuple

from mixclimb.translate.languages import UNSPACED

HOLE = "\ufffc"
# Of the forms that were tried, models copy this one most often. Brackets and braces get lost.
PLACEHOLDER = re.compile(r"ZXQ(\d{1,4})")

_ADJOINING = re.compile(r"ZXQ(\d{1,4}) *(?=ZXQ(\d{1,4}))")
# After a line break, these would open a list, a heading or a quotation.
_BREAKABLE = re.compile(r" (?![-+*#>|=]|\d+[.)](?: |$))")


class Kept(NamedTuple):
    """A span that the model does not see, and that goes back into the translation unchanged."""

    text: str
    is_markup: bool = False
    """Whether it wraps words instead of standing for one, and so must keep its order among other markup."""


@dataclass(frozen=True)
class Passage:
    text: str
    """The prose on one line, with single spaces, and a HOLE for each of `kept`."""
    kept: tuple[Kept, ...] = ()
    gaps: tuple[tuple[int, str], ...] = ()
    """The spaces of the text that stand for other whitespace, such as the line breaks of a wrapped paragraph."""

    @property
    def shown(self) -> str:
        """The text that the model is given, with a numbered placeholder for each hole."""
        numbers, text = count(1), self.text

        def placeholder(hole: re.Match[str]) -> str:
            before, after = text[hole.start() - 1 : hole.start()], text[hole.end() : hole.end() + 1]
            left, right = " " if before.isalnum() else "", " " if after.isalnum() or after == HOLE else ""
            return f"{left}ZXQ{next(numbers)}{right}"

        return re.sub(HOLE, placeholder, text) if self.kept else text

    @property
    def original(self) -> str:
        if not self.gaps and not self.kept:
            return self.text
        gaps, kept = dict(self.gaps), iter(self.kept)
        return "".join(next(kept).text if each == HOLE else gaps.get(at, each) for at, each in enumerate(self.text))

    @property
    def has_words(self) -> bool:
        return any(map(str.isalpha, self.text))

    def keeps_its_placeholders(self, reply: str) -> bool:
        numbers = [int(number) - 1 for number in PLACEHOLDER.findall(reply)]
        if sorted(numbers) != list(range(len(self.kept))) or reply.upper().count("ZXQ") != len(numbers):
            return False
        markup = [number for number in numbers if self.kept[number].is_markup]
        # Marks that had words between them still must.
        for one, other in _ADJOINING.findall(reply):
            first, second = int(one) - 1, int(other) - 1
            were_apart = self._holes[first] + 1 != self._holes[second]
            if were_apart and first in markup and second in markup and self._opens(first) and not self._opens(second):
                return False
        return markup == sorted(markup)

    def restore(self, reply: str) -> str:
        """Puts the kept spans and the whitespace back into a reply, which must have kept its placeholders."""
        parts = PLACEHOLDER.split(" ".join(reply.split()))
        texts, numbers = parts[::2], [int(number) - 1 for number in parts[1::2]]
        for at, number in enumerate(numbers):
            left, right = self._spacing(number, texts[at + 1], numbers[at + 1 : at + 2])
            texts[at] = texts[at] if left is None else texts[at].rstrip() + left
            texts[at + 1] = texts[at + 1] if right is None else right + texts[at + 1].lstrip()
        pieces = _with_gaps(HOLE.join(texts).strip(), [(at / len(self.text), gap) for at, gap in self.gaps]).split(HOLE)
        kept = [*(self.kept[number].text for number in numbers), ""]
        return "".join(piece + text for piece, text in zip(pieces, kept, strict=True))

    @cached_property
    def _holes(self) -> list[int]:
        return [hole.start() for hole in re.finditer(HOLE, self.text)]

    def _opens(self, number: int) -> bool:
        mark, at = self.kept[number].text, self._holes[number]
        if mark[0] in "[]<}\\{":
            return not mark.startswith(("]", "</", "}"))
        return self.text[:at].rstrip(HOLE)[-1:] in ' (["“' and self.text[at + 1 : at + 2].strip() != ""

    def _spacing(self, number: int, following: str, next_number: list[int]) -> tuple[str | None, str | None]:
        """Returns what must stand on each side of a placeholder. None leaves it to the reply, whose words may move."""
        at = self._holes[number]
        before, after = self.text[at - 1 : at], self.text[at + 1 : at + 20]
        left = "" if before.isalnum() and not UNSPACED.match(before) else None
        if after.startswith(HOLE):
            touches = next_number == [number + 1] and not following.strip()
        else:
            touching = re.match(r"\w+|[.,;:!?)]", after)
            touches = bool(touching and following.lstrip().lower().startswith(touching[0].lower()))
        right = "" if touches else None
        if not self.kept[number].is_markup:
            return left, right
        # On its inner side, markup stands as it did.
        if self._opens(number):
            return left, " " if after.startswith(" ") else ""
        left = " " if before == " " else ""
        return left, "" if re.match(r" ?[.,;:!?)]", following) else right

    def cut(self, places: Iterable[int]) -> list["Passage | str"]:
        """Cuts the passage at the places. A piece with no words in it comes as a plain string."""
        pieces, gaps, holes = list[Passage | str](), list(self.gaps[::-1]), 0
        for start, end in pairwise(sorted({0, *places, len(self.text)})):
            text, own = self.text[start:end], []
            while gaps and gaps[-1][0] < end:
                own.append((gaps[-1][0] - start, gaps.pop()[1]))
            pieces += Passage(text, self.kept[holes : holes + text.count(HOLE)], tuple(own)).trimmed()
            holes += text.count(HOLE)
        return pieces

    def trimmed(self) -> Iterator["Passage | str"]:
        """Splits off the whitespace and markup at its ends, which need not go to the model."""
        if not self.has_words:
            yield self.original
            return
        (start, first), (tail, last) = _edge(self.text, self.kept), _edge(self.text[::-1], self.kept[::-1])
        # A mark whose partner is inside has to move with its words.
        if any(kept.is_markup for kept in self.kept[first : len(self.kept) - last]):
            start, tail = len(self.text) - len(self.text.lstrip(" ")), len(self.text) - len(self.text.rstrip(" "))
            first = last = 0
        end, last = len(self.text) - tail, len(self.kept) - last
        head = self._slice(0, start, self.kept[:first])
        rest = self._slice(end, len(self.text), self.kept[last:])
        yield from filter(None, (head.original, self._slice(start, end, self.kept[first:last]), rest.original))

    def _slice(self, start: int, end: int, kept: tuple[Kept, ...]) -> "Passage":
        gaps = tuple((at - start, gap) for at, gap in self.gaps if start <= at < end)
        return Passage(self.text[start:end], kept, gaps)


Layout = list[Passage | str]
"""A text, as the passages to translate and what stands between them."""


def passages_of(layout: Layout) -> list[Passage]:
    return [piece for piece in layout if isinstance(piece, Passage)]


def assemble(layout: Layout, translations: Iterable[str]) -> str:
    remaining, parts = iter(translations), list[str]()
    for before, piece in pairwise(["", *layout]):
        text = piece if isinstance(piece, str) else next(remaining)
        # Chinese has no space between its sentences, and the language that it goes into may need one.
        touching = isinstance(before, Passage) and isinstance(piece, Passage) and UNSPACED.match(before.text[-1])
        parts.append(f" {text}" if touching and not UNSPACED.match(parts[-1][-1]) else text)
    return "".join(parts)


def _edge(text: str, kept: tuple[Kept, ...]) -> tuple[int, int]:
    """Counts the characters and the holes before the first that is neither a space nor markup."""
    holes = 0
    for at, character in enumerate(text):
        if character == HOLE and kept[holes].is_markup:
            holes += 1
        elif character != " ":
            return at, holes
    raise AssertionError("the text has words")


def _with_gaps(text: str, gaps: list[tuple[float, str]]) -> str:
    """Puts each gap at the free space nearest to its old share of the way, so that lines stay about as long."""
    if not gaps:
        return text
    spaces = [space.start() for space in _BREAKABLE.finditer(text)]
    enough, parts, start, at = len(spaces) >= len(gaps), [], 0, 0
    for number, (share, gap) in enumerate(gaps):
        place = round(share * len(text))
        if enough:
            last = len(spaces) - len(gaps) + number
            while at < last and abs(spaces[at + 1] - place) < abs(spaces[at] - place):
                at += 1
            place, at = spaces[at], at + 1
        elif not UNSPACED.search(text):
            place = len(text)
        parts += [text[start:place], gap]
        start = place + 1 if enough else place
    return "".join([*parts, text[start:]])
