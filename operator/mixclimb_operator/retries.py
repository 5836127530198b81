"""Whether a step gets another attempt, and when."""

from dataclasses import dataclass
from datetime import datetime, timedelta

from mixclimb.store.records import Attempt
from mixclimb_operator.settings import Settings

_MOST_DOUBLINGS = 5


@dataclass(frozen=True)
class Problem:
    """Why a resource is stalled."""

    reason: str
    message: str


def next_start(attempts: list[Attempt], request: str, settings: Settings) -> datetime | Problem | None:
    """None means at once. Only this request's attempts count, and an interruption delays but is never blamed."""
    unsuccessful = [each for each in attempts if each.request == request and each.result != "succeeded"]
    if not unsuccessful:
        return None
    last = unsuccessful[-1]
    if last.result == "bad-input":
        return Problem("BadInput", last.message)
    failures = [each for each in unsuccessful if each.result != "interrupted"]
    if len(failures) >= settings.max_failures:
        reason = "OutOfMemory" if failures[-1].result == "out-of-memory" else "StepFailed"
        return Problem(reason, f"step {last.step} failed {len(failures)} times: {failures[-1].message}")
    return last.finished + timedelta(seconds=settings.retry_seconds * 2 ** min(len(unsuccessful) - 1, _MOST_DOUBLINGS))
