"""How an attempt ended, in the terms of the ledger. Local workers and Jobs tell it alike."""

import sys
import traceback
from dataclasses import dataclass

from mixclimb.environment import without_secrets
from mixclimb.errors import BadInputError, DivergedError, RunError, StoppedError, UnavailableError
from mixclimb.extras import install_advice
from mixclimb.store.records import Result


@dataclass(frozen=True)
class Ending:
    result: Result
    message: str = ""


def ending_of(error: Exception) -> Ending:
    ending = _ending_of(error)
    return Ending(ending.result, without_secrets(ending.message))


def _ending_of(error: Exception) -> Ending:
    match error:
        case BadInputError():
            return Ending("bad-input", str(error))
        case StoppedError():
            return Ending("interrupted", str(error))
        case RuntimeError() if "out of memory" in str(error):
            return Ending("out-of-memory", "the device ran out of memory; in training, lower training.microBatchTokens")
        case RunError() if "DistStoreError" in str(error) or "DistNetworkError" in str(error):
            return Ending("infrastructure", f"the nodes did not find each other: {error}")
        case DivergedError():
            return Ending("diverged", str(error))
        case UnavailableError():
            return Ending("infrastructure", str(error))
        case ModuleNotFoundError() if advice := install_advice(error.name):
            return Ending("failed", advice)
        case RunError() | OSError():
            return Ending("failed", str(error))
        case MemoryError():
            return Ending("out-of-memory", "it ran out of memory")
        case _:
            print(without_secrets("".join(traceback.format_exception(error))), file=sys.stderr)
            return Ending("failed", f"{type(error).__name__}: {error}")
