"""Settles what a model computes in. It follows from the spec and the store, and never from where a step lands."""

import os

from mixclimb.api.training import Model, Precision
from mixclimb.environment import DEVICE_KIND_VARIABLE, cpu_has_bfloat16
from mixclimb.steps.refs import Precisions
from mixclimb.steps.resolve import CpuPrecision
from mixclimb.store import paths
from mixclimb.store.store import Store


def precisions_of(model: Model, store: Store, *, trains_here: bool) -> Precisions:
    """Chooses a model's precisions. On a cluster, this pod may have another profile, so its own devices are ignored."""
    on_cpus = cpu_precision(store)
    if on_accelerators(model.compute.devices) if trains_here else model.compute.devices:
        training = model.training.precision or "bfloat16"
        return Precisions(training=training, scoring=training, on_cpus=on_cpus)
    usual = "float32" if model.backend == "nanochat" else on_cpus
    return Precisions(training=model.training.precision or usual, scoring="float32", on_cpus=on_cpus)


def on_accelerators(devices: int | None) -> bool:
    return bool(devices) and os.environ.get(DEVICE_KIND_VARIABLE) != "cpu"


def cpu_precision(store: Store) -> Precision:
    """Returns what the store has recorded or, for its first run, what this machine is fastest in."""
    if recorded := store.load(paths.CPU_PRECISION, CpuPrecision):
        return recorded.precision
    return "bfloat16" if cpu_has_bfloat16() else "float32"


def record_cpu_precision(store: Store) -> None:
    """Stores this run's CPU precision, so that every later run uses it, on whatever processor."""
    if store.load(paths.CPU_PRECISION, CpuPrecision) is None:
        store.save(paths.CPU_PRECISION, CpuPrecision(precision=cpu_precision(store)))
