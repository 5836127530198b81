"""Decides whether a document that fails is at fault, or the server."""

import asyncio
import time
from collections import Counter
from dataclasses import dataclass, field

from mixclimb.api.translation import Chunking
from mixclimb.errors import RunError
from mixclimb.translate.calibration import Calibration
from mixclimb.translate.checks import Checks
from mixclimb.translate.documents import Accepted, DocumentTranslator, Reason, TranslatedDocument
from mixclimb.translate.models import TranslationModel
from mixclimb.translate.passages import Passage
from mixclimb.translate.pilot import blame_the_model, try_passage

_FAILURES_ALLOWED = 3
# Failures come in runs, so the share is not judged on the first few documents.
_SETTLING_DOCUMENTS = 200


@dataclass
class HealthMonitor:
    """Translates documents and counts their failures, and stops the run when the server or the model is at fault."""

    model: TranslationModel
    checks: Checks
    chunking: Chunking
    calibration: Calibration
    max_share: float
    documents: int
    done: int = 0
    reasons: Counter[Reason] = field(default_factory=Counter)
    _probed: int = 0
    _probing: asyncio.Lock = field(default_factory=asyncio.Lock)

    @property
    def translator(self) -> DocumentTranslator:
        return DocumentTranslator(self.model, self.checks, self.chunking, self.calibration.alpha, self._confirm_health)

    async def translate(self, text: str, accepted: Accepted) -> TranslatedDocument:
        """Translates a document. It is quarantined only if it fails twice, with the server well after each time."""
        translated = await self.translator.translate(text, accepted)
        if self.model.abilities.erratic and translated.reason not in (None, "foreign"):
            await self._confirm_health()
            translated = await self.translator.translate(text, accepted)
            if translated.reason:
                await self._confirm_health()
        self.note(translated.reason)
        return translated

    def note(self, reason: Reason | None, *, judge: bool = True) -> None:
        """Counts a document's result. With `judge`, it raises if too many documents have failed."""
        self.done += 1
        if reason in (None, "foreign"):
            return
        self.reasons.update([reason])
        allowed = self.max_share * max(self.done, min(self.documents, _SETTLING_DOCUMENTS))
        unproven = not self.calibration.probes and self.reasons.total() == self.documents and self.max_share < 1
        if judge and (unproven or self.reasons.total() > max(_FAILURES_ALLOWED, allowed)):
            faults = ", ".join(f"{count} {fault}" for fault, count in self.reasons.most_common())
            raise RunError(
                f"{self.reasons.total()} of the first {self.done} documents failed their checks ({faults}), which "
                "points to the server or the model; what has passed is kept, and the rest will be tried again. If the "
                "corpus is really so, raise maxQuarantinedShare"
            )

    @property
    def quarantine_is_final(self) -> bool:
        """Whether failures are so few that a quarantine is final. A mended server gets those of a spike again."""
        return self.reasons.total() <= self.max_share * self.done / 2

    async def _confirm_health(self) -> None:
        asked_at = self._probed
        async with self._probing:
            # A probe that began after this failure speaks for it too.
            if self._probed <= asked_at + 1 and self.calibration.probes:
                await self._probe()
                self._probed += 1

    async def _probe(self) -> None:
        """Raises if known passages fail. A silent server may be restarting and is waited for; a wrong one is not."""
        passages = list(map(Passage, self.calibration.probes))
        deadline = time.monotonic() + self.model.abilities.patience_seconds
        while True:
            tried = await asyncio.gather(*(try_passage(passage, self.model, self.checks) for passage in passages))
            faults = [fault for _, fault in tried if fault]
            if len(faults) <= len(tried) / 2:
                return
            if set(faults) != {"unanswered"} or time.monotonic() > deadline:
                failed = f"{len(faults)} of {len(tried)} passages that it had translated well before"
                raise blame_the_model(failed, tried)
