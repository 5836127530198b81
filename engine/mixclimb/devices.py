"""Opens devices: Ascend with HCCL, CUDA with NCCL, or the CPU with gloo. None stands in for a missing accelerator."""

import os
from contextlib import AbstractContextManager
from dataclasses import dataclass
from importlib import import_module
from importlib.util import find_spec
from typing import Any

import torch

from mixclimb.environment import DEVICE_KIND_VARIABLE, FIRST_DEVICE_VARIABLE, cpu_has_bfloat16
from mixclimb.errors import BadInputError, RunError

_COLLECTIVES = {"npu": "hccl", "cuda": "nccl", "cpu": "gloo"}
_VISIBLE = {"npu": "ASCEND_RT_VISIBLE_DEVICES", "cuda": "CUDA_VISIBLE_DEVICES"}


@dataclass(frozen=True)
class Device:
    place: torch.device
    name: str
    precision: torch.dtype

    @property
    def collectives(self) -> str:
        return _COLLECTIVES[self.place.type]

    def in_bfloat16(self) -> AbstractContextManager[Any]:
        """Autocasts to bfloat16 if that is the precision. Training never uses float16, which needs its loss scaled."""
        return torch.autocast(self.place.type, torch.bfloat16, enabled=self.precision == torch.bfloat16)


def device_kind() -> str:
    """Returns the kind of device that `compute.devices` counts. Importing torch_npu gives torch its npu module."""
    kind = os.environ.get(DEVICE_KIND_VARIABLE) or ("npu" if find_spec("torch_npu") else "cuda")
    if kind not in _COLLECTIVES:
        raise BadInputError(f"{DEVICE_KIND_VARIABLE} must be npu, cuda or cpu, but is {kind!r}")
    if kind == "npu":
        import_module("torch_npu")
    return kind


def device_count() -> int:
    kind = device_kind()
    return (os.cpu_count() or 1) if kind == "cpu" else int(getattr(torch, kind).device_count())


def require_devices(count: int) -> None:
    if (visible := device_count()) < count:
        raise RunError(
            f"compute.devices is {count}, but torch {torch.__version__} sees {visible} {device_kind()} devices; "
            "check the driver, the image, and this user's permissions on the device nodes"
        )


def open_device(*, accelerator: bool, rank: int = 0, precision: str | None = None) -> Device:
    """Opens a device that computes in `precision` or, without one, in the lowest that its hardware has."""
    if accelerator:
        require_devices(rank + 1)
    if not accelerator or (kind := device_kind()) == "cpu":
        usual = "bfloat16" if cpu_has_bfloat16() else "float32"
        return Device(torch.device("cpu"), "cpu", getattr(torch, precision or usual))
    backend: Any = getattr(torch, kind)
    index = int(os.environ.get(FIRST_DEVICE_VARIABLE, "0")) + rank
    backend.set_device(index)
    name = backend.get_device_name(index)
    bfloat16 = backend.is_bf16_supported() if kind == "npu" else backend.is_bf16_supported(including_emulation=False)
    if precision == "bfloat16" and not bfloat16:
        raise BadInputError(f"{name} cannot compute in bfloat16; set training.precision to float32")
    return Device(torch.device(kind, index), name, getattr(torch, precision or ("bfloat16" if bfloat16 else "float16")))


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
            backend.empty_cache()
