"""Routes a document by its length, and cuts it into the requests that a model can take."""

import math
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import sentencex

from mixclimb.api.translation import BucketName, Chunking
from mixclimb.translate.abbreviations import runs_on
from mixclimb.translate.languages import base_code
from mixclimb.translate.passages import HOLE, PLACEHOLDER, Layout, Passage

Count = Callable[[str], int]
Splitter = Callable[[str, str], list[int]]

_QUOTES = str.maketrans(dict.fromkeys('"“”„«»()[]', " "))
_CLAUSE_END = re.compile(r"[,;:][\"”’]? |[，；：、]| [-–—]+ ")


@dataclass(frozen=True)
class Route:
    """The length bucket of a document, and the limits on its requests."""

    bucket: BucketName
    chunk_tokens: int
    context_tokens: int
    max_output_tokens: int


def route(tokens: int, chunking: Chunking) -> Route:
    if tokens <= (short := chunking.short).up_to_tokens:
        # It has a context only if it fails whole, and is tried in pieces.
        return Route("short", short.up_to_tokens, chunking.medium.context_tokens, short.max_output_tokens)
    name: BucketName = "medium" if tokens <= chunking.medium.up_to_tokens else "long"
    name = name if tokens <= chunking.long.up_to_tokens else "overflow"
    bucket = getattr(chunking, name)
    return Route(name, bucket.chunk_tokens, bucket.context_tokens, bucket.max_output_tokens)


def output_cap(source_tokens: int, alpha: float, beta: int, most: int) -> int:
    return min(most, math.ceil(alpha * source_tokens + beta))


def sentence_starts(text: str, language: str) -> list[int]:
    """Finds where each sentence but the first begins."""
    plain = text.translate(_QUOTES).replace(HOLE, "X")
    return [at for at in possible_starts(text, language) if not runs_on(plain, at, language)]


def possible_starts(text: str, language: str) -> list[int]:
    """Finds where the splitter would begin a sentence, which it also does after abbreviations that it does not know."""
    # The splitter would keep a quotation whole, and models skip the sentences inside one.
    plain = text.translate(_QUOTES).replace(HOLE, "X")
    sentences = sentencex.get_sentence_boundaries(base_code(language), plain)
    starts = []
    for start in (sentence["start_index"] for sentence in sentences[1:]):
        # A quotation mark goes with the words that it touches.
        blank = len(plain[max(0, start - 8) : start].rstrip()) + max(0, start - 8)
        space = text.find(" ", blank, start + 1)
        starts.append(space + 1 if space >= 0 else start)
    # After a quoted question, "she asked" is still the same sentence.
    return [at for at in starts if 0 < at < len(text) and not (text[at].islower() and plain[at - 2] == " ")]


def clause_starts(text: str) -> list[int]:
    return [found.end() for found in _CLAUSE_END.finditer(text) if found.end() < len(text)]


def fit(
    passage: Passage, budget: int, count: Count, language: str, *, one_sentence: bool, split: Splitter = sentence_starts
) -> Layout:
    """Cuts a passage into pieces within the budget: sentences, packed greedily unless the model takes only one."""
    if not one_sentence and count(passage.shown) <= budget:
        return [passage]
    text, places, filled = passage.text, list[int](), 0
    starts = [0, *split(text, language)]
    for start, end in zip(starts, [*starts[1:], len(text)], strict=True):
        tokens = count(text[start:end].replace(HOLE, " ZXQ1"))
        if one_sentence or filled + tokens > budget:
            places.append(start)
            filled = 0
        places += [start + place for place in _cuts(text[start:end], tokens, budget)]
        filled += tokens
    return passage.cut(places)


def pack(passages: list[Passage], budget: int, count: Count) -> Iterator[list[Passage]]:
    """Groups passages, in order, into chunks that are within the budget."""
    chunk, filled = list[Passage](), 0
    for passage in passages:
        tokens = count(passage.shown)
        if chunk and filled + tokens > budget:
            yield chunk
            chunk, filled = [], 0
        chunk.append(passage)
        filled += tokens
    if chunk:
        yield chunk


def context_of(translation: str, budget: int, count: Count) -> str:
    """Returns a translation's end, in whole words, without placeholders, which would pass for the next chunk's."""
    text = PLACEHOLDER.sub("…", translation) if budget else ""
    if (tokens := count(text)) <= budget:
        return text
    tail = text[-max(1, len(text) * budget // tokens) :]
    return tail.partition(" ")[2] or tail


def _cuts(sentence: str, tokens: int, budget: int) -> list[int]:
    """Returns where to cut an oversized sentence: at a clause or a word, if there is one near the limit."""
    width, cuts = max(1, int(0.9 * len(sentence) * budget / max(tokens, 1))), [0]
    while tokens > budget and len(sentence) - cuts[-1] > width:
        stretch = sentence[cuts[-1] : cuts[-1] + width]
        near = (place for place in (*clause_starts(stretch)[-1:], stretch.rfind(" ") + 1) if place > width // 2)
        cuts.append(cuts[-1] + next(near, width))
    return cuts[1:]
