"""How an attempt ended, in the terms of the ledger. Local workers and Jobs tell it alike."""

import sys
import traceback
from dataclasses import dataclass

from mixclimb import errors
from mixclimb.environment import without_secrets
from mixclimb.extras import install_advice
from mixclimb.store.records import Result


@dataclass(frozen=True)
class AttemptResult:
    kind: Result
    message: str = ""


_RESULTS: dict[type[Exception], Result] = {
    errors.BadInputError: "bad-input",
    errors.StoppedError: "interrupted",
    errors.DeviceMemoryError: "out-of-memory",
    errors.DivergedError: "diverged",
    errors.UnavailableError: "infrastructure",
    errors.DeviceError: "faulty-device",
    errors.RunError: "failed",
    OSError: "failed",
}


def result_of(error: Exception) -> AttemptResult:
    """Classes an exception by its type. One that nothing expected has its traceback printed."""
    error = errors.error_for(type(error).__name__, str(error)) or error
    for kind, result in _RESULTS.items():
        if isinstance(error, kind):
            return AttemptResult(result, without_secrets(str(error)))
    if isinstance(error, MemoryError):
        return AttemptResult("out-of-memory", "it ran out of memory")
    if isinstance(error, ModuleNotFoundError) and (advice := install_advice(error.name)):
        return AttemptResult("failed", advice)
    print(without_secrets("".join(traceback.format_exception(error))), file=sys.stderr)
    return AttemptResult("failed", without_secrets(f"{type(error).__name__}: {error}"))
