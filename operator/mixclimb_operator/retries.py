"""Whether a step gets another attempt, and when."""

from dataclasses import dataclass
from datetime import datetime, timedelta

from mixclimb.store.records import Attempt
from mixclimb_operator.settings import Settings

_MOST_DOUBLINGS = 5
_FINAL = {"bad-input": "BadInput", "diverged": "Diverged"}


@dataclass(frozen=True)
class Problem:
    """Why a resource is stalled."""

    reason: str
    message: str
    step: str | None = None


def next_start(attempts: list[Attempt], request: str, settings: Settings) -> datetime | Problem | None:
    """Returns when to try again (None is at once), or why not to. Only this request's attempts count."""
    unsuccessful = [each for each in attempts if each.request == request and each.result != "succeeded"]
    if not unsuccessful:
        return None
    last = unsuccessful[-1]
    if last.result in _FINAL:
        return Problem(_FINAL[last.result], last.message, last.step)
    # An interruption delays the next attempt, but counts towards no limit.
    limits = {
        ("failed", "out-of-memory"): settings.max_failures,
        ("infrastructure",): settings.max_infrastructure_failures,
    }
    for results, limit in limits.items():
        failures = [each for each in unsuccessful if each.result in results]
        if len(failures) >= limit:
            reason = {"out-of-memory": "OutOfMemory", "infrastructure": "Infrastructure"}.get(failures[-1].result)
            message = f"step {last.step} failed {len(failures)} times: {failures[-1].message}"
            return Problem(reason or "StepFailed", message, last.step)
    return last.finished + timedelta(seconds=settings.retry_seconds * 2 ** min(len(unsuccessful) - 1, _MOST_DOUBLINGS))
