"""Opens devices: Ascend with HCCL, CUDA with NCCL, or the CPU with gloo. None stands in for a missing accelerator."""

import gc
import os
import re
import shutil
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from importlib import import_module
from importlib.metadata import distributions
from importlib.util import find_spec
from typing import Any

import torch

from mixclimb.environment import DEVICE_KIND_VARIABLE, DEVICE_MEMORY_VARIABLE, FIRST_DEVICE_VARIABLE, cpu_has_bfloat16
from mixclimb.errors import BadInputError, DeviceError

_COLLECTIVES = {"npu": "hccl", "cuda": "nccl", "cpu": "gloo"}
_VISIBLE = {"npu": "ASCEND_RT_VISIBLE_DEVICES", "cuda": "CUDA_VISIBLE_DEVICES"}


@dataclass(frozen=True)
class Device:
    place: torch.device
    name: str
    precision: torch.dtype
    memory: int | None = None
    """The bytes that were free when it was opened. A CPU has no limit that is known."""
    compiles: bool = False

    @property
    def collectives(self) -> str:
        return _COLLECTIVES[self.place.type]

    def in_bfloat16(self) -> AbstractContextManager[Any]:
        """Autocasts to bfloat16 if that is the precision. Training never uses float16, which needs its loss scaled."""
        return torch.autocast(self.place.type, torch.bfloat16, enabled=self.precision == torch.bfloat16)

    def compiled(self, function: Callable[..., Any]) -> Callable[..., Any]:
        """Compiles a function if this device can. A run's tensors have few shapes, so each gets its own kernels."""
        return torch.compile(function, dynamic=False) if self.compiles else function


def device_kind() -> str:
    """Returns the kind of device that `compute.devices` counts. Importing torch_npu gives torch its npu module."""
    kind = os.environ.get(DEVICE_KIND_VARIABLE) or ("npu" if find_spec("torch_npu") else "cuda")
    if kind not in _COLLECTIVES:
        raise BadInputError(f"{DEVICE_KIND_VARIABLE} must be npu, cuda or cpu, but is {kind!r}")
    if kind == "npu":
        try:
            import_module("torch_npu")
        except ModuleNotFoundError:
            raise
        except ImportError as error:
            raise DeviceError(f"torch_npu cannot load its libraries; check this node's driver: {error}") from error
    return kind


def device_count() -> int:
    kind = device_kind()
    return (os.cpu_count() or 1) if kind == "cpu" else int(getattr(torch, kind).device_count())


def require_devices(count: int) -> None:
    if (visible := device_count()) < count:
        raise DeviceError(
            f"compute.devices is {count}, but torch {torch.__version__} sees {visible} {device_kind()} devices; "
            "check the driver, the image, and this user's permissions on the device nodes"
        )


def open_device(*, accelerator: bool, rank: int = 0, precision: str | None = None) -> Device:
    """Opens a device that computes in `precision` or, without one, in the lowest that its hardware has."""
    if accelerator:
        require_devices(rank + 1)
    if not accelerator or (kind := device_kind()) == "cpu":
        usual = "bfloat16" if cpu_has_bfloat16() else "float32"
        memory = _memory_limit() if accelerator else None
        return Device(torch.device("cpu"), "cpu", getattr(torch, precision or usual), memory)
    backend: Any = getattr(torch, kind)
    place = torch.device(kind, int(os.environ.get(FIRST_DEVICE_VARIABLE, "0")) + rank)
    with _blaming_the_device(place):
        backend.set_device(place.index)
        release_devices()
        name, free = backend.get_device_name(place.index), backend.mem_get_info(place.index)[0]
        # A faulty device can often be opened, and fails only when it computes.
        ones = torch.ones((16, 16), device=place)
        if (ones @ ones).sum().item() != 16**3:
            raise RuntimeError("it got a small product wrong")
    bfloat16 = backend.is_bf16_supported() if kind == "npu" else backend.is_bf16_supported(including_emulation=False)
    if precision == "bfloat16" and not bfloat16:
        raise BadInputError(f"{name} cannot compute in bfloat16; set training.precision to float32")
    dtype = getattr(torch, precision or ("bfloat16" if bfloat16 else "float16"))
    return Device(place, name, dtype, min(free, _memory_limit() or free), compiles=bfloat16 and _has_compiler(kind))


def device_memory() -> int | None:
    """Returns the bytes of this machine's largest device, without taking any of them."""
    if (kind := device_kind()) == "cpu" or _memory_limit():
        return _memory_limit()
    sizes = (getattr(torch, kind).get_device_properties(index).total_memory for index in range(device_count()))
    return max(sizes, default=None)


def _memory_limit() -> int | None:
    if not (text := os.environ.get(DEVICE_MEMORY_VARIABLE)):
        return None
    if not re.fullmatch(r"[0-9]*\.?[0-9]+", text) or not (limit := int(float(text) * 2**30)):
        raise BadInputError(f"{DEVICE_MEMORY_VARIABLE} must be a number above 0, but is {text!r}")
    return limit


def _has_compiler(kind: str) -> bool:
    """Tells whether torch.compile can make kernels here. It needs Triton's build for the device, and a C compiler."""
    if os.environ.get("TORCHDYNAMO_DISABLE") == "1":
        return False
    has_triton = any(distributions(name="triton-ascend")) if kind == "npu" else find_spec("triton") is not None
    return has_triton and any(map(shutil.which, (os.environ.get("CC", "gcc"), "clang")))


@contextmanager
def _blaming_the_device(place: torch.device) -> Iterator[None]:
    try:
        yield
    except RuntimeError as error:
        raise DeviceError(f"the device {place} does not work: {error}") from error


def only_these_devices(count: int) -> dict[str, str]:
    """Returns the environment in which another program sees just the devices that this step was given."""
    variable, first = _VISIBLE.get(device_kind()), os.environ.get(FIRST_DEVICE_VARIABLE)
    if variable is None or first is None:
        return {}
    visible = os.environ[variable].split(",") if variable in os.environ else list(map(str, range(device_count())))
    chosen = ",".join(visible[int(first) :][:count])
    variables = [variable, "ASCEND_VISIBLE_DEVICES"] if "ASCEND" in variable else [variable]
    return dict.fromkeys(variables, chosen) | {FIRST_DEVICE_VARIABLE: "0"}


def release_devices() -> None:
    """Frees cached device memory, which a warm worker must not keep from the next step that gets the device."""
    for kind in _VISIBLE:
        if (backend := getattr(torch, kind, None)) and backend.is_initialized():
            # A model whose layers are compiled or recomputed refers to itself.
            gc.collect()
            backend.empty_cache()
