"""Which device a step computes on, and at what precision. An accelerator that is asked for is never done without."""

import os
from dataclasses import dataclass
from importlib import import_module
from importlib.util import find_spec
from typing import Any

import torch

from mixclimb.environment import WORKER_VARIABLE
from mixclimb.errors import RunError


@dataclass(frozen=True)
class Device:
    place: torch.device
    name: str
    precision: torch.dtype
    """The lowest that the hardware computes in natively. Emulated bfloat16 is several times slower than float32."""


def accelerators() -> tuple[str, Any]:
    """The kind that this installation is for, and torch's module for it, which importing torch_npu adds."""
    kind = "npu" if find_spec("torch_npu") and import_module("torch_npu") else "cuda"
    return kind, getattr(torch, kind)


def open_device(*, accelerator: bool) -> Device:
    if not accelerator:
        flags = torch.cpu.get_capabilities()
        native = torch.backends.cpu.get_cpu_capability() == "AVX512" and flags.get("avx512_bf16")
        return Device(torch.device("cpu"), "cpu", torch.bfloat16 if native else torch.float32)
    kind, backend = accelerators()
    if not (count := backend.device_count()):
        raise RunError(
            f"compute.devices asks for an accelerator, but torch {torch.__version__} sees no {kind} device; "
            "check the driver, the image, and this user's permissions on the device nodes"
        )
    # The workers of one machine take its devices in turn.
    backend.set_device(index := int(os.environ.get(WORKER_VARIABLE, "0")) % count)
    bfloat16 = backend.is_bf16_supported() if kind == "npu" else backend.is_bf16_supported(including_emulation=False)
    return Device(
        torch.device(kind, index), backend.get_device_name(index), torch.bfloat16 if bfloat16 else torch.float16
    )
