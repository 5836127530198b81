"""Checks a reply against its source. The checks find faults, and say nothing of how good a sound translation is."""

import math
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from operator import eq
from typing import Literal

from mixclimb.api.translation import Languages
from mixclimb.translate.chunks import sentence_starts
from mixclimb.translate.languages import base_code, chances, identified_as, in_latin_letters, weighed_length
from mixclimb.translate.numbers import NumberFault, number_fault
from mixclimb.translate.passages import HOLE, PLACEHOLDER, Passage
from mixclimb.translate.refusals import talks_back
from mixclimb.translate.spans import DOMAIN

_FormFault = Literal["cut", "empty", "lines", "placeholders", "markup"]
_ContentFault = Literal["refusal", "loop", "untranslated", "language", "short", "long", "unrelated"]
Fault = Literal[_FormFault, _ContentFault, NumberFault, "rejected", "unanswered"]

OF_DETAIL = ("numbers", "currency")
"""The faults that a sound model has too, and that therefore say nothing of its health."""

_WORD = re.compile(r"[^\W\d_]+")
_ENDED = re.compile(r"[.!?…。！？؟।۔።։][\W_]*$|[\"”“»«’)」:][\W_]*$")
_FULL_STOP = re.compile(r"[.!?。！？][\"”’)]?$")
_MARKUP = re.compile(r"[`|<>*\\{}\ufffc\ufffd\x00-\x08]|^(?:#+|[-+•]) |\]\(")
_OTHER_SCRIPT = re.compile(r"[\u0400-\u0e7f\u3040-\u9fff\uac00-\ud7af]")
_DOTTED = re.compile(r"\.[a-z]")
_RUN = re.compile(r"(.{1,30}?)\1{5,}")
_UNBROKEN = re.compile(r"\S{24}|\W{8}")
_TOKEN = re.compile(r"[\u3040-\u9fff]{1,2}|\w+")
_NAME_OR_NUMBER = re.compile(r"(?<=[a-z,] )[A-Z][a-z]{3}|(?<!\d)\d\d+")
_SAID_THRICE = ("die", "der", "das")
"""German has "die, die die"."""
_WITHOUT_FULL_STOPS = ("th", "lo")
# Below this many letters, the identifier guesses.
_IDENTIFIABLE = 40
_FAMILIAR_WORDS = 20_000
_SPARE_LETTERS = 0xA100


@dataclass(frozen=True)
class Checks:
    """Finds the faults for which a translation is refused."""

    languages: Languages
    ratio: float | None
    """How much longer than its source a translation usually is. Until that is known, the limits are wider."""
    _familiar: defaultdict[str, set[str]] = field(default_factory=lambda: defaultdict(set), init=False)

    def fault(self, passages: Sequence[Passage], lines: Sequence[str]) -> Fault | None:
        """Returns the first fault of a reply, which must have one line for each passage."""
        if not lines:
            return "empty"
        source, reply = " ".join(passage.shown for passage in passages), " ".join(lines)
        if len(lines) != len(passages):
            if self._talks_back(source, reply):
                return "refusal"
            return "loop" if _loops(source, reply) else "lines"
        faults = filter(None, map(self.fault_in_line, passages, lines))
        return next(faults, None) or (self._wrong_length(source, reply) if len(lines) > 1 else None)

    def fault_in_line(self, passage: Passage, line: str) -> Fault | None:
        fault = self.fault_in(passage.shown, line)
        return "placeholders" if fault in (None, *OF_DETAIL) and not passage.keeps_its_placeholders(line) else fault

    def fault_in(self, source: str, reply: str) -> Fault | None:
        if (markup := _MARKUP.findall(reply)) and Counter(markup) - Counter(_MARKUP.findall(source)):
            return "markup"
        if _DOTTED.search(source) and any(name not in reply.lower() for name in re.findall(DOMAIN, source)):
            return "placeholders"
        source, reply = PLACEHOLDER.sub(HOLE, source), PLACEHOLDER.sub(HOLE, reply)
        if not _WORD.search(reply):
            return "empty"
        if self._talks_back(source, reply):
            return "refusal"
        if _loops(source, reply):
            return "loop"
        fault = (
            self._wrong_language(source, reply) or self._wrong_length(source, reply) or self._omission(source, reply)
        )
        return fault or number_fault(source, reply, self.languages)

    def is_foreign(self, passage: Passage) -> bool:
        """Says whether a passage is plainly not in the source's language, so that the model has nothing to do."""
        source = identified_as(self.languages.source)
        return self._other_language(passage.text, source, set()) is not None

    def is_in_the_target(self, passage: Passage) -> bool:
        return next(iter(chances(passage.text))) == identified_as(self.languages.target)

    def _talks_back(self, source: str, reply: str) -> bool:
        return talks_back(source, reply, from_english=base_code(self.languages.source) == "en")

    def _wrong_language(self, source: str, reply: str) -> Fault | None:
        origin, target = identified_as(self.languages.source), identified_as(self.languages.target)
        if in_latin_letters(self.languages.target) and _OTHER_SCRIPT.search(reply) and not _OTHER_SCRIPT.search(source):
            return "language"
        # A saying in a third language may stay.
        if _is_copied(source, reply) and not (origin and _plainly_not(chances(source), origin)):
            return "untranslated"
        if origin == target or (found := self._other_language(reply, target, set(_WORD.findall(source)))) is None:
            return None
        # A list of names or titles reads as its source did.
        if sum(not word[0].isupper() for word in _WORD.findall(reply)) < len(_WORD.findall(reply)) / 3:
            return None
        return "untranslated" if found == origin else "language"

    def _other_language(self, text: str, expected: str | None, borrowed: set[str]) -> str | None:
        """Returns a text's language if plainly not the expected one. Familiar words spare it the costly identifier."""
        words = _WORD.findall(text[:2000])
        joined = " ".join(words)
        if expected is None or weighed_length(joined) < _IDENTIFIABLE:
            return None
        familiar, common = self._familiar[expected], [word for word in words if word.islower() and word not in borrowed]
        if sum(map(familiar.__contains__, common)) > max(0.6 * len(common), len(words) / 4):
            return None
        probabilities = chances(joined)
        if probabilities[expected] > 0.9 and len(familiar) < _FAMILIAR_WORDS:
            familiar.update(common)
        return next(iter(probabilities)) if _plainly_not(probabilities, expected) else None

    def _excess(self, source: str, reply: str) -> float:
        """Returns the logarithm of a reply's length over the length that is expected of it."""
        return math.log(weighed_length(reply) / weighed_length(source) / (self.ratio or 1.1))

    def _wrong_length(self, source: str, reply: str) -> Fault | None:
        """Checks the length, loosely for short texts. Human translations of news pass in 999 lines of 1,000."""
        limit = max(0.3, 0.14 + 5 / math.sqrt(weighed_length(source))) + (0.3 if self.ratio is None else 0)
        excess = self._excess(source, reply)
        if abs(excess) <= limit:
            return None
        return "short" if excess < 0 else "long"

    def _omission(self, source: str, reply: str) -> Fault | None:
        """Finds signs of lost text. Some are too weak alone, and count only if the reply is also on the short side."""
        excess, size = self._excess(source, reply), weighed_length(source)
        if size > 30 and identified_as(self.languages.target) not in _WITHOUT_FULL_STOPS:
            unended = _FULL_STOP.search(source) and not _ENDED.search(reply[-12:])
            if unended and (excess < -0.05 or self._ends_early(source, reply)):
                return "cut"
            is_short = self.ratio and excess < -0.04 - 1.5 / math.sqrt(size)
            if is_short and len(self._starts_in(reply)) < len(sentence_starts(source, self.languages.source)):
                return "short"
        return "unrelated" if _shares_nothing(source, reply) else None

    def _ends_early(self, source: str, reply: str) -> bool:
        """Tells a reply to several sentences that was cut from one that lacks only its last full stop."""
        if not (starts := sentence_starts(source, self.languages.source)):
            return False
        last = reply[max(self._starts_in(reply), default=0) :]
        return self._excess(source, reply) < 0 or self._excess(source[starts[-1] :], last) < -0.05

    def _starts_in(self, reply: str) -> list[int]:
        """Finds the sentences of a reply, also within corner brackets, which the splitter would keep whole."""
        return sentence_starts(re.sub("[「」『』]", " ", reply), self.languages.target)


def _plainly_not(probabilities: dict[str, float], language: str) -> bool:
    return probabilities[language] < 0.003 and next(iter(probabilities.values())) > 0.7


def _is_copied(source: str, reply: str) -> bool:
    """Says whether all of a source or a long stretch is copied. Names and titles stay, so only lower case counts."""
    before, after = _WORD.findall(source), _WORD.findall(reply)
    if before == after:
        common = sum(not word[0].isupper() for word in before)
        return common >= (2 if _FULL_STOP.search(source) else 3) or len(before) > (5 if source.isupper() else 20)
    if len(set(before) & set(after)) < 8:
        return False
    known, run = set(zip(before, before[1:], before[2:], strict=False)), 0
    for words in zip(after, after[1:], after[2:], strict=False):
        run = run + words[1].islower() if words in known else 0
        if run >= 7:
            return True
    return False


def is_a_false_loop(source: str, reply: str) -> bool:
    """Says whether a reply loops only if its words are broken at their vowel signs."""
    return _without_marks(reply) != reply and not _loops(source, reply)


def _without_marks(text: str) -> str:
    """Puts a letter in place of each vowel sign of Hindi or Thai, which a pattern would take for a word's end."""
    if text.isascii():
        return text
    marks = (ord(each) for each in set(text) if unicodedata.category(each) in ("Mn", "Mc"))
    return text.translate({mark: _SPARE_LETTERS + mark % 256 for mark in marks})


def _loops(source: str, reply: str) -> bool:
    source, reply = _without_marks(source), _without_marks(reply)
    if _UNBROKEN.search(reply) and _longest_run(reply) > 2 * _longest_run(source) + 8:
        return True
    words = _words(reply)
    if len(set(words)) > len(words) - 2:
        return False
    if (echoes := _echoes(words)) >= 2 and echoes > _echoes(_words(source)) + 1:
        return True
    # A phrase that comes far more often than any in the source, or much of the text said again.
    reply_most, reply_share = repetition(reply)
    if reply_most < 2:
        return False
    most, share = repetition(source)
    # A name of one word, such as "EU", may become a phrase.
    names = Counter(word for word in _WORD.findall(source) if word[0].isupper() and len(word) > 1)
    return reply_most >= max([2 * most, *names.values()]) + 2 or reply_share > share + 0.3


def _longest_run(text: str) -> int:
    return max((len(found[0]) for found in _RUN.finditer(text)), default=0)


def _echoes(words: list[str]) -> int:
    """Returns the most times that a short phrase is repeated back to back."""
    words = [word for word in words if word not in _SAID_THRICE]
    repeats = (bytes(map(eq, words, words[period:])) for period in range(1, 13))
    return max(max(map(len, same.split(b"\0"))) // period for period, same in enumerate(repeats, 1))


def _words(text: str) -> list[str]:
    return _TOKEN.findall(text.lower())


def repetition(text: str) -> tuple[int, float]:
    """Returns how often the commonest trigram of words occurs, and the share of trigrams that are repeats."""
    words = _words(text)
    trigrams = Counter(zip(words, words[1:], words[2:], strict=False))
    return max(trigrams.values(), default=1), (trigrams.total() - len(trigrams)) / max(trigrams.total(), 6)


def _shares_nothing(source: str, reply: str) -> bool:
    """Says whether a reply has none of its source's names and numbers, which mostly come through in Latin letters."""
    if len(anchors := set(_NAME_OR_NUMBER.findall(source))) < 6:
        return False
    plain = unicodedata.normalize("NFKD", reply).encode("ascii", "ignore").decode().lower()
    if len(plain) < 0.8 * len(reply) or source.istitle():
        return False
    return not any(anchor.lower() in plain for anchor in anchors)
