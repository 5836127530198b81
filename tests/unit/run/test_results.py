"""A failure is classed by its type, and not by words that its message happens to hold."""

import pytest

from mixclimb import errors
from mixclimb.errors import DeviceError, DeviceMemoryError, RunError, UnavailableError, error_for
from mixclimb.run.results import result_of
from mixclimb.run.runtime.subprocesses import run_program

NPU = "NPU out of memory. Tried to allocate 2.00 GiB"


def of_torch(name, message):
    """torch's exceptions are known by their names, so that classing one does not import it."""
    return type(name, (RuntimeError,), {})(message)


@pytest.mark.parametrize(
    ("error", "kind"),
    [
        (errors.BadInputError("a"), "bad-input"),
        (errors.StoppedError("a"), "interrupted"),
        (errors.DivergedError("a"), "diverged"),
        (UnavailableError("a"), "infrastructure"),
        (DeviceError("a"), "faulty-device"),
        (RuntimeError("NPU function error: HBM MULTI BIT ECC ERROR. time is 1"), "faulty-device"),
        (of_torch("AcceleratorError", "CUDA error: uncorrectable ECC error encountered"), "faulty-device"),
        (of_torch("AcceleratorError", "CUDA error: device-side assert triggered"), "failed"),
        (RunError("the server replied: busy or unavailable"), "failed"),
        (DeviceMemoryError("a"), "out-of-memory"),
        (MemoryError(), "out-of-memory"),
        (of_torch("OutOfMemoryError", "a"), "out-of-memory"),
        (RuntimeError(NPU), "out-of-memory"),
        (of_torch("DistNetworkError", "a"), "infrastructure"),
        (of_torch("DistStoreError", "a"), "infrastructure"),
        (RunError("the server replied: out of memory"), "failed"),
        (RunError("the server replied: DistNetworkError: a"), "failed"),
        (errors.BadInputError("there is no column 'out of memory'"), "bad-input"),
        (ValueError("out of memory"), "failed"),
        (RuntimeError("a"), "failed"),
        (OSError("a"), "failed"),
    ],
    ids=repr,
)
def test_an_exception_is_classed_by_its_type(error, kind):
    assert result_of(error).kind == kind


def test_only_an_unexpected_exception_has_its_traceback_printed(capsys):
    assert (result_of(RunError("known")).message, capsys.readouterr().err) == ("known", "")
    assert result_of(KeyError("odd")).message == "KeyError: 'odd'"
    assert "KeyError: 'odd'" in capsys.readouterr().err


def test_only_a_plain_runtime_error_is_told_by_its_message():
    assert isinstance(error_for("RuntimeError", NPU), DeviceMemoryError)
    assert error_for("RunError", NPU) is None
    assert error_for("RuntimeError", "DistNetworkError") is None


@pytest.mark.parametrize(
    ("printed", "kind"),
    [
        ("[rank1]: torch.distributed.DistNetworkError: The client socket has timed out", "infrastructure"),
        ("[rank3]: mixclimb.errors.DeviceError: torch sees 0 npu devices", "faulty-device"),
        ("[rank3]: RuntimeError: NPU function error: UCE ERROR", "faulty-device"),
        ("torch.OutOfMemoryError: CUDA ran short", "out-of-memory"),
        (f"[rank0]: RuntimeError: {NPU}", "out-of-memory"),
        ("sample: the robot was out of memory\nValueError: bad shape", "failed"),
        ("ValueError: out of memory is no known policy", "failed"),
    ],
)
def test_a_program_that_fails_is_classed_by_the_exception_in_its_traceback(tmp_path, printed, kind):
    output = f"Traceback (most recent call last):\n{printed}\nChildFailedError: see above"
    with pytest.raises(RunError) as caught:
        run_program("it", ["sh", "-c", 'echo "$0"; exit 1', output], tmp_path, {}, tmp_path / "log", lambda line: None)
    assert result_of(caught.value).kind == kind
