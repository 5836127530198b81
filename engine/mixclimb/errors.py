"""The ways in which mixclimb fails on purpose."""

from collections.abc import Iterator
from contextlib import contextmanager

BAD_INPUT_EXIT_CODE = 2
EXIT_CODES = {
    "bad-input": BAD_INPUT_EXIT_CODE,
    "diverged": 65,
    "infrastructure": 69,
    "out-of-memory": 71,
    "faulty-device": 72,
    "hung": 73,
    "interrupted": 75,
}
"""How a Job tells the result of its attempt. All but the first are from the range of sysexits.h."""

# How torch_npu and CUDA word the faults that are the hardware's or the driver's, and never the program's.
_DEVICE_FAULTS = (
    "UCE ERROR",
    "HBM MULTI BIT ECC ERROR",
    "SUSPECT MEM ERROR",
    "HCCS LINK ERROR",
    "uncorrectable ECC error",
    "uncorrectable NVLink error",
    "busy or unavailable",
    "No CUDA GPUs are available",
    "Found no NVIDIA driver",
)


class BadInputError(ValueError):
    """The user's resource, data or arguments are wrong, so trying again cannot help."""


class RunError(RuntimeError):
    """The work failed for a known reason that is not the input's fault."""


class StoppedError(RunError):
    """The work was told to stop, which is no fault of its own."""


class UnavailableError(RunError):
    """A server that the work needs did not answer."""


class DeviceError(RunError):
    """An accelerator is absent or faulty, so the same work may succeed on another node."""


class DeviceMemoryError(RunError):
    """An accelerator ran out of memory."""


class DivergedError(RunError):
    """A model's loss is no number, and the same run would give the same again."""


@contextmanager
def blaming(where: str | None) -> Iterator[None]:
    """Puts the field or file that led here in front of a complaint about the input."""
    prefix = f"{where}: " if where else ""
    try:
        yield
    except BadInputError as error:
        raise BadInputError(f"{prefix}{error}") from error
    except PermissionError as error:
        raise BadInputError(f"{prefix}{error.filename}: {error.strerror}") from error


def error_for(class_name: str, message: str) -> RunError | None:
    """Gives our own type for an exception of torch's that has a known cause, in this process or in another."""
    of_a_device = class_name in ("RuntimeError", "AcceleratorError", "DistBackendError")
    if class_name == DeviceError.__name__ or (of_a_device and any(fault in message for fault in _DEVICE_FAULTS)):
        return DeviceError(message)
    if class_name in ("DistStoreError", "DistNetworkError"):
        return UnavailableError(f"the nodes did not find each other: {message}")
    # torch_npu raises a plain RuntimeError, so there only the message tells.
    if class_name == "OutOfMemoryError" or (class_name == "RuntimeError" and "out of memory" in message):
        return DeviceMemoryError("the device ran out of memory; in training, lower training.microBatchTokens")
    return None
