"""Translates one document: chunk after chunk, and whatever fails its checks again in smaller pieces."""

import asyncio
import hashlib
import re
from collections.abc import Awaitable, Callable, Iterator, MutableMapping
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Literal, NamedTuple

from mixclimb.api.translation import BucketName, Chunking
from mixclimb.translate import chunks
from mixclimb.translate.checks import Checks, Fault, is_a_false_loop
from mixclimb.translate.chunks import Route, Splitter, possible_starts, sentence_starts
from mixclimb.translate.languages import weighed_length
from mixclimb.translate.models import Reply, Request, TranslationModel
from mixclimb.translate.numbers import number_fault
from mixclimb.translate.passages import HOLE, PLACEHOLDER, Layout, Passage, assemble, passages_of
from mixclimb.translate.spans import DOMAIN
from mixclimb.translate.structure import take_apart

Reason = Fault | Literal["foreign"]

_SENTENCES_AT_ONCE = 256
# Up to this many words, a cell or a heading reads the same as a name, and may stay as it is.
_FRAGMENT_WORDS = 3
_AWKWARD = re.compile(rf"{HOLE}|{DOMAIN}|^[\"“(]|[\"”)]$")


class Piece(NamedTuple):
    """The translation of one passage."""

    text: str
    reply: str
    """The text as the model wrote it, with placeholders."""
    tokens: float
    log_probability: float | None
    left: int = 0
    """Characters that stay in the source's language."""


Accepted = MutableMapping[str, list[Piece]]
"""The translations of chunks, by the chunks' digests."""


class TranslatedDocument(NamedTuple):
    bucket: BucketName
    text: str
    """For a document that is quarantined, the reply that failed."""
    reason: Reason | None = None
    tokens: int = 0
    log_probability: float | None = None
    failed_on: str = ""


class _FailedError(Exception):
    def __init__(self, fault: Fault, source: str, reply: Reply, lines: list[str]) -> None:
        self.fault, self.source, self.reply, self.lines = fault, source, reply, lines


@dataclass(frozen=True)
class DocumentTranslator:
    """Translates a document passage by passage, and puts it together again."""

    model: TranslationModel
    checks: Checks
    chunking: Chunking
    alpha: float
    confirm_health: Callable[[], Awaitable[None]]
    """A probe of the server, which raises if the server is at fault."""

    async def translate(self, text: str, accepted: Accepted) -> TranslatedDocument:
        """Translates a document. `accepted` holds the chunks that have passed, so that none is asked for twice."""
        whole, foreign, way = self._routed(text)
        prose = sum(weighed_length(passage.text) for passage in passages_of(whole))
        strange = [passage for passage in foreign if not self.checks.is_in_the_target(passage)]
        if sum(weighed_length(passage.text) for passage in strange) > max(200, 0.8 * prose):
            return TranslatedDocument(way.bucket, "", "foreign", failed_on=min(passage.text for passage in strange))
        layout = list(self._fitted([each.original if each in foreign else each for each in whole], way))
        try:
            pieces = await self._pieces(passages_of(layout), way, accepted)
        except _FailedError as failure:
            return TranslatedDocument(way.bucket, failure.reply.text, failure.fault, failed_on=failure.source)
        if sum(piece.left for piece in pieces) > prose / 2:
            first_left = next(piece for piece in pieces if piece.left)
            return TranslatedDocument(way.bucket, "", "untranslated", failed_on=first_left.text)
        joined = _joined(layout, pieces)
        fixed = self.model.count("".join(each for each in layout if isinstance(each, str)))
        return TranslatedDocument(way.bucket, joined.text, None, round(joined.tokens) + fixed, joined.log_probability)

    def would_keep(self, text: str, earlier: TranslatedDocument) -> bool:
        """Says whether a result stands that was made before numbers were checked and abbreviations were known."""
        whole, foreign, way = self._routed(text)
        own, language = [each.original if each in foreign else each for each in whole], self.checks.languages.source
        if earlier.reason == "loop" and is_a_false_loop(earlier.failed_on, earlier.text):
            return False
        if earlier.reason:
            # What failed was tried sentence by sentence, whatever the model.
            texts = [passage.text for passage in passages_of(own)] if earlier.reason != "foreign" else []
            return all(sentence_starts(each, language) == possible_starts(each, language) for each in texts)
        if list(self._fitted(own, way)) != list(self._fitted(own, way, possible_starts)):
            return False
        changed = ((before, after) for before, after in _aligned(text, earlier.text, own) if before != after)
        return not any(number_fault(before, after, self.checks.languages) for before, after in changed)

    def _routed(self, text: str) -> tuple[Layout, set[Passage], Route]:
        """Returns a document's layout, those of its passages that are in another language, and its route."""
        whole = take_apart(text, self.model.lacks)
        foreign = {passage for passage in passages_of(whole) if self.checks.is_foreign(passage)}
        tokens = sum(self.model.count(each.shown) for each in passages_of(whole) if each not in foreign)
        return whole, foreign, chunks.route(tokens, self.chunking)

    def _budget(self, way: Route) -> int:
        """Returns the most tokens of a chunk. One whose translation cannot fit under the cap would only be cut."""
        room = max(16, int((way.max_output_tokens - self.chunking.beta) / self.alpha))
        return min(self.model.abilities.sentence_tokens or way.chunk_tokens, room)

    def _fitted(self, layout: Layout, way: Route, split: Splitter = sentence_starts) -> Iterator[Passage | str]:
        alone, language = bool(self.model.abilities.sentence_tokens), self.checks.languages.source
        for each in layout:
            if isinstance(each, str):
                yield each
            else:
                budget = self._budget(way)
                yield from chunks.fit(each, budget, self.model.count, language, one_sentence=alone, split=split)

    def _changes_a_number(self, passage: Passage, piece: Piece) -> bool:
        source, reply = (PLACEHOLDER.sub(HOLE, text) for text in (passage.shown, piece.reply))
        return number_fault(source, reply, self.checks.languages) is not None

    async def _pieces(self, passages: list[Passage], way: Route, accepted: Accepted) -> list[Piece]:
        async def once(chunk: list[Passage], retrier: _Retrier) -> list[Piece]:
            digest = hashlib.sha256(repr(chunk).encode()).hexdigest()[:24]
            # It may have passed before numbers were checked.
            if digest in accepted and not any(map(self._changes_a_number, chunk, accepted[digest])):
                return retrier.passed(accepted[digest])
            accepted[digest] = await retrier.chunk(chunk)
            return accepted[digest]

        pieces = list[Piece]()
        if not self.model.abilities.sentence_tokens:
            retrier = _Retrier(self, way, way.context_tokens)
            for chunk in chunks.pack(passages, self._budget(way), self.model.count):
                pieces += await once(chunk, retrier)
            return pieces
        for first in range(0, len(passages), _SENTENCES_AT_ONCE):
            sentences = (once([each], _Retrier(self, way, 0)) for each in passages[first : first + _SENTENCES_AT_ONCE])
            for result in await asyncio.gather(*sentences, return_exceptions=True):
                if isinstance(result, BaseException):
                    raise result
                pieces += result
        return pieces


@dataclass
class _Retrier:
    """Retries what fails: halves a chunk, then a paragraph, then asks another way, around placeholders, by clause."""

    translator: DocumentTranslator
    way: Route
    context_tokens: int
    context: str = field(default="", init=False)

    def passed(self, pieces: list[Piece]) -> list[Piece]:
        """Makes pieces that have passed their checks the context of the next request, and returns them."""
        reply = "\n".join(piece.reply for piece in pieces)
        self.context = chunks.context_of(reply, self.context_tokens, self.translator.model.count)
        return pieces

    async def chunk(self, passages: list[Passage]) -> list[Piece]:
        return self.passed(await self._ask_or_split(passages))

    async def _ask_or_split(self, passages: list[Passage]) -> list[Piece]:
        try:
            return await self._ask(passages, again=False)
        except _FailedError as failure:
            # Lines that had slipped out of step would fail where the slip begins and where it ends.
            if len(passages) > 3 and len(failure.lines) == len(passages) and failure.fault != "refusal":
                faults = map(self.translator.checks.fault_in_line, passages, failure.lines)
                bad = [at for at, fault in enumerate(faults) if fault]
                if len(bad) == 1:
                    return await self._mended(passages, failure, bad[0])
            if (half := len(passages) // 2) > 0:
                return await self.chunk(passages[:half]) + await self.chunk(passages[half:])
            starts = sentence_starts(passages[0].text, self.translator.checks.languages.source)
            layout = passages[0].cut([starts[len(starts) // 2]]) if starts else []
            parts = passages_of(layout)
            if len(parts) > 1:
                return [_joined(layout, [piece for part in parts for piece in await self.chunk([part])])]
            return [await self._sentence(passages[0], failure)]

    async def _mended(self, passages: list[Passage], failure: _FailedError, bad: int) -> list[Piece]:
        """Keeps the good lines of a reply, and translates its one bad line again."""
        others = [*passages[:bad], *passages[bad + 1 :]], [*failure.lines[:bad], *failure.lines[bad + 1 :]]
        pieces = self._pieces(*others, failure.reply, sum(map(len, failure.lines)))
        return [*pieces[:bad], *await self._ask_or_split([passages[bad]]), *pieces[bad:]]

    async def _sentence(self, passage: Passage, failure: _FailedError) -> Piece:
        with suppress(_FailedError):
            return (await self._ask([passage], again=True))[0]
        ways = [] if failure.fault in ("refusal", "unanswered") else self._ways_to_cut(passage.text)
        for layout in (each for each in map(passage.cut, ways) if passages_of(each) != [passage]):
            try:
                joined = _joined(layout, [(await self.chunk([part]))[0] for part in passages_of(layout)])
            except _FailedError:
                continue
            # Short pieces are checked loosely, so the whole is checked again.
            source = " ".join(part.shown for part in passages_of(layout))
            if self.translator.checks.fault_in(source, joined.reply) in (None, "cut"):
                return joined
        words = len(passage.text.replace(HOLE, "").split())
        if words <= _FRAGMENT_WORDS and weighed_length(passage.text) < 40 and failure.fault != "unanswered":
            tokens = self.translator.model.count(passage.original)
            return Piece(passage.original, passage.shown, tokens, None, left=len(passage.text))
        raise failure

    def _ways_to_cut(self, text: str) -> list[list[int]]:
        around = [place for found in _AWKWARD.finditer(text) for place in found.span()]
        places = chunks.clause_starts(text)
        # A sentence model has no other way left, whereas a chat model that fails on a clause is not to be trusted.
        if not places and self.translator.model.abilities.sentence_tokens and text.count(" ") > 2 * _FRAGMENT_WORDS:
            places = [space.end() for space in re.finditer(" ", text)]
        return [around, sorted(places, key=lambda place: abs(2 * place - len(text)))[:1]]

    async def _ask(self, passages: list[Passage], *, again: bool) -> list[Piece]:
        translator, source = self.translator, "\n".join(passage.shown for passage in passages)
        model, alpha = translator.model, translator.alpha * (2 if again else 1)
        cap = chunks.output_cap(model.count(source), alpha, translator.chunking.beta, self.way.max_output_tokens)
        reply = await model.translate(Request(source, cap, "" if again else self.context, again))
        if reply.finish == "unanswered":
            await translator.confirm_health()
        lines = [" ".join(line.split()) for line in reply.text.splitlines() if line.strip()]
        lines = [" ".join(lines)] if len(passages) == 1 and lines else lines
        if reply.finish != "stop":
            raise _FailedError(reply.finish, source, reply, [])
        if fault := translator.checks.fault(passages, lines):
            raise _FailedError(fault, source, reply, lines)
        return self._pieces(passages, lines, reply, sum(map(len, lines)))

    def _pieces(self, passages: list[Passage], lines: list[str], reply: Reply, characters: int) -> list[Piece]:
        model = self.translator.model
        rate = (reply.tokens or model.count(reply.text)) / characters
        pieces = []
        for passage, line in zip(passages, lines, strict=True):
            tokens = rate * len(line) + sum(model.count(kept.text) - 2 for kept in passage.kept)
            pieces.append(Piece(passage.restore(line), line, tokens, reply.log_probability))
        return pieces


def _aligned(source: str, translation: str, layout: Layout) -> Iterator[tuple[str, str]]:
    """Pairs the lines of a document with its translation's. The lines of a wrapped passage go together, as one."""
    wrapped, line = set[int](), 0
    for each in layout:
        breaks = (each if isinstance(each, str) else each.original).count("\n")
        if isinstance(each, Passage):
            wrapped.update(range(line + 1, line + breaks + 1))
        line += breaks
    sides = source.split("\n"), translation.split("\n")
    for first, end in pairwise(at for at in range(line + 2) if at not in wrapped):
        before, after = (" ".join(" ".join(side[first:end]).split()) for side in sides)
        yield before, after


def _joined(layout: Layout, pieces: list[Piece]) -> Piece:
    scored = [(piece.log_probability, len(piece.reply)) for piece in pieces if piece.log_probability is not None]
    return Piece(
        text=assemble(layout, (piece.text for piece in pieces)),
        reply=" ".join(piece.reply for piece in pieces),
        tokens=sum(piece.tokens for piece in pieces),
        log_probability=sum(a * b for a, b in scored) / sum(size for _, size in scored) if scored else None,
        left=sum(piece.left for piece in pieces),
    )
