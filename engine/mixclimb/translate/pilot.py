"""Tries a model on a few passages, before the corpus is trusted to it."""

import asyncio
import math
from collections import Counter
from collections.abc import Iterable
from statistics import StatisticsError, linear_regression, median

from mixclimb.api.translation import Chunking, Languages
from mixclimb.errors import BadInputError, RunError, UnavailableError
from mixclimb.translate.calibration import Calibration
from mixclimb.translate.checks import OF_DETAIL, Checks, Fault
from mixclimb.translate.chunks import fit
from mixclimb.translate.languages import chances, weighed_length
from mixclimb.translate.models import Reply, Request, TranslationModel
from mixclimb.translate.passages import Passage, passages_of
from mixclimb.translate.structure import take_apart

PILOT_DOCUMENTS, OPENING_CHARACTERS = 32, 20_000

_PASSAGE_TOKENS = 200
_MIN_LENGTH, _FEWEST_PASSAGES, _PROBES = 30, 8, 5
_UNMEASURED_ALPHA, _ALPHA_MARGIN = 3.0, 1.1


async def calibrate(
    texts: Iterable[str], model: TranslationModel, languages: Languages, chunking: Chunking
) -> Calibration:
    """Translates one passage of each text, and measures how much longer the translations are."""
    checks = Checks(languages, ratio=None)
    drawn = [passage for text in texts if (passage := _typical_passage(text, model, languages))]
    passages = [passage for passage in drawn if not checks.is_foreign(passage)]
    if len(drawn) > 2 and len(passages) < len(drawn) / 5:
        ((found, _),) = Counter(next(iter(chances(passage.text))) for passage in drawn).most_common(1)
        raise BadInputError(f"languages.source is {languages.source}, but the corpus reads as {found}")
    tried = await asyncio.gather(*(try_passage(passage, model, checks) for passage in passages))
    good = [(passage.shown, reply) for passage, (reply, fault) in zip(passages, tried, strict=True) if not fault]
    if len(good) < len(passages) / 2:
        raise blame_the_model(f"{len(passages) - len(good)} of the pilot's {len(passages)} passages", tried)
    density, enough = _tokens_per_byte(good), len(good) >= _FEWEST_PASSAGES
    growths = sorted(
        (reply.tokens or 0) / (math.ceil(len(source.encode()) * density) if density else model.count(source))
        for source, reply in good
    )
    measured = _ALPHA_MARGIN * growths[int(0.95 * (len(growths) - 1))] if enough and growths[0] else _UNMEASURED_ALPHA
    ratios = [weighed_length(reply.text.strip()) / weighed_length(source) for source, reply in good]
    return Calibration(
        alpha=chunking.alpha or round(measured, 2),
        ratio=round(median(ratios), 3) if enough else None,
        tokens_per_byte=density,
        probes=[source for source, _ in good[:_PROBES]],
    )


async def try_passage(passage: Passage, model: TranslationModel, checks: Checks) -> tuple[Reply, Fault | None]:
    reply = await model.translate(Request(passage.shown, max_tokens=6 * model.count(passage.shown) + 32))
    lines = [" ".join(reply.text.split())] if reply.text.strip() else []
    fault = checks.fault([passage], lines) if reply.finish == "stop" else reply.finish
    return reply, None if fault in OF_DETAIL else fault


def blame_the_model(what: str, tried: Iterable[tuple[Reply, Fault | None]]) -> RunError:
    """Returns the error that stops a run when passages fail through the fault of the server or the model."""
    failed = [(reply, fault) for reply, fault in tried if fault]
    faults = ", ".join(f"{count} {fault}" for fault, count in Counter(fault for _, fault in failed).most_common())
    return (UnavailableError if all(fault == "unanswered" for _, fault in failed) else RunError)(
        f"the translator failed on {what} ({faults}), so the fault is in the server or the model, and no document was "
        f"quarantined for it. One reply: {failed[0][0].text[:300]!r}"
    )


def _typical_passage(text: str, model: TranslationModel, languages: Languages) -> Passage | None:
    """Picks a passage of plain prose from a text, since the ways around a lost placeholder are not on trial."""
    limit = model.abilities.sentence_tokens
    pieces = []
    for passage in passages_of(take_apart(text, model.lacks)):
        layout = fit(passage, limit or _PASSAGE_TOKENS, model.count, languages.source, one_sentence=bool(limit))
        pieces += [each for each in passages_of(layout) if not each.kept and weighed_length(each.text) >= _MIN_LENGTH]
    # A sentence model is weakest on the longest, and the pilot should see it at its usual.
    ranked = sorted(pieces, key=lambda piece: len(piece.text))
    return ranked[2 * len(ranked) // 3] if ranked else None


def _tokens_per_byte(good: list[tuple[str, Reply]]) -> float | None:
    """Fits the server's tokens to the bytes of the passages. The slope leaves out the tokens of the instructions."""
    counted = [(len(source.encode()), reply.prompt_tokens) for source, reply in good if reply.prompt_tokens]
    try:
        slope = linear_regression([size for size, _ in counted], [tokens for _, tokens in counted]).slope
    except StatisticsError:
        return None
    return round(slope, 3) if len(counted) >= _FEWEST_PASSAGES and 0.1 <= slope <= 1 else None
