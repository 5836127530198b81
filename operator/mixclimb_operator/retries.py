"""Whether a step gets another attempt, when, and where."""

from dataclasses import dataclass
from datetime import datetime, timedelta

from mixclimb.store.records import Attempt
from mixclimb_operator.settings import Settings

_MOST_DOUBLINGS = 5
_FINAL = {"bad-input": "BadInput", "diverged": "Diverged"}
_REASONS = {
    "failed": "StepFailed",
    "out-of-memory": "OutOfMemory",
    "infrastructure": "Infrastructure",
    "faulty-device": "FaultyDevice",
    "hung": "Hung",
}


@dataclass(frozen=True)
class Problem:
    """Why a resource is stalled."""

    reason: str
    message: str
    step: str | None = None


@dataclass(frozen=True)
class Precautions:
    """What the next attempt at a step does differently, because of how the earlier ones failed."""

    faulty_nodes: tuple[str, ...] = ()
    """It may not run on these."""
    suspect_nodes: tuple[str, ...] = ()
    """It runs on these only if no others have room."""
    hangs: int = 0


def precautions_after(attempts: list[Attempt], request: str, settings: Settings, now: datetime) -> Precautions:
    """Works out the precautions from this request's attempts. A faulty node is barred only for a while."""
    ours = [each for each in attempts if each.request == request]
    since = now - timedelta(seconds=settings.avoid_node_seconds)
    faulty = {node for each in ours if each.result == "faulty-device" and each.finished > since for node in each.nodes}
    suspect = {node for each in ours for node in each.nodes} - faulty
    return Precautions(tuple(sorted(faulty)), tuple(sorted(suspect)), sum(each.result == "hung" for each in ours))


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
        ("hung",): settings.max_failures,
        ("infrastructure", "faulty-device"): settings.max_infrastructure_failures,
    }
    for results, limit in limits.items():
        failures = [each for each in unsuccessful if each.result in results]
        if len(failures) >= limit:
            message = f"step {last.step} failed {len(failures)} times: {failures[-1].explanation}"
            return Problem(_REASONS[failures[-1].result], message, last.step)
    return last.finished + timedelta(seconds=settings.retry_seconds * 2 ** min(len(unsuccessful) - 1, _MOST_DOUBLINGS))
