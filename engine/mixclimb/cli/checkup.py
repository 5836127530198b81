"""What `mixclimb doctor` checks. Training goes the way that a round's does, torchrun included."""

import platform
import time
from collections.abc import Callable, Iterator
from importlib.metadata import version
from importlib.util import find_spec

import numpy as np

from mixclimb.api.presets import PRESETS
from mixclimb.api.training import Compute
from mixclimb.errors import BadInputError, RunError
from mixclimb.extras import explain
from mixclimb.scratch import scratch_folder
from mixclimb.store.store import Store
from mixclimb.train.schedule import annealing

_STEPS, _UNTIMED_STEPS, _ROWS_EACH = 8, 3, 4


def checkup(store: str, devices: int | None, preset: str | None) -> Iterator[tuple[str, bool, str]]:
    """Runs the checks, and yields each one's name, whether it passed, and what it found."""
    if preset is not None and preset not in PRESETS:
        raise BadInputError(f"--preset must be one of {', '.join(PRESETS)}")
    checks: dict[str, Callable[[], str]] = {
        "versions": _versions,
        "store": lambda: _store(store),
        "devices": lambda: _devices(devices),
        "training": lambda: _training(devices, preset),
    }
    for name, check in checks.items():
        try:
            yield name, True, check()
        except Exception as error:  # A broken driver can raise anything.
            yield name, False, explain(error)


def _versions() -> str:
    packages = ["mixclimb", "torch", "transformers", "sentence-transformers"]
    found = {name: version(name) for name in packages + (["torch-npu"] if find_spec("torch_npu") else [])}
    if "torch-npu" in found and found["torch-npu"].split(".")[:2] != found["torch"].split(".")[:2]:
        raise RunError(f"torch-npu {found['torch-npu']} does not go with torch {found['torch']}")
    return ", ".join([f"Python {platform.python_version()}", *(f"{name} {number}" for name, number in found.items())])


def _store(uri: str) -> str:
    store = Store(uri)
    store.check()
    return f"{store.root} takes a write and gives it back"


def _count(devices: int | None) -> int:
    from mixclimb.devices import device_count, device_kind, require_devices

    # An installation for NPUs that sees none is broken. One without torch_npu may just have no GPU.
    count = max(device_count(), device_kind() == "npu") if devices is None else devices
    require_devices(count)
    return count


def _devices(devices: int | None) -> str:
    from mixclimb.devices import open_device

    count = _count(devices)
    device = open_device(accelerator=count > 0)
    found = f"{count} x {device.name}" if count else "no accelerator; the CPU"
    return f"{found}, in {device.precision}"


def _training(devices: int | None, name: str | None) -> str:
    from mixclimb.corpus.tokenizer import train_tokenizer
    from mixclimb.devices import device_kind
    from mixclimb.run.runtime.training import LocalDraw, TrainingJob, launch
    from mixclimb.train.models import write_preset

    count, times = _count(devices), list[float]()
    name = name or ("small" if count and device_kind() != "cpu" else "micro")
    preset = next(preset for known, preset in PRESETS.items() if known == name)
    batch = _ROWS_EACH * max(count, 1) * preset.context
    with scratch_folder() as scratch:
        train_tokenizer([], 257, tokenizer := scratch / "tokenizer.json")
        write_preset(preset.architecture, preset.context, tokenizer, 0, scratch / "base")
        np.save(scratch / "deck.npy", np.arange(_STEPS * batch + 1, dtype=np.uint32) % 50)
        schedule = annealing(_STEPS * batch, preset.context, batch, preset.learning_rate, 1.0, 0.5)
        run = TrainingJob(
            base=scratch / "base",
            state=None,
            losses=[],
            draws=[LocalDraw(stream=0, blocks=[scratch / "deck.npy"], rows=schedule.rows)],
            schedule=schedule,
            seed=0,
            compute=Compute(devices=count or None),
            keep_optimiser=False,
            scratch=scratch,
            outputs=scratch,
            store=str(scratch),
            step="doctor",
        )
        trained = launch(run, lambda share, **gauges: times.append(time.monotonic()))
    assert trained is not None
    if trained.curve[-1] >= trained.curve[0]:
        raise RunError(f"the loss did not fall: it went from {trained.curve[0]:.2f} to {trained.curve[-1]:.2f}")
    speed = (_STEPS - _UNTIMED_STEPS) * batch / (times[-1] - times[_UNTIMED_STEPS - 1])
    fall = f"the loss fell from {trained.curve[0]:.2f} to {trained.curve[-1]:.2f}"
    return f"{name}, with a vocabulary of bytes: {speed:,.0f} tokens/s; {fall}"
