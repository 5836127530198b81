"""Puts a model on its devices in the way that their memory allows, and compiles it where they can."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path
from weakref import WeakSet

import torch
from torch.distributed.fsdp import FSDPModule
from torch.utils.checkpoint import checkpoint
from transformers import PreTrainedModel

from mixclimb.api.training import Precision
from mixclimb.devices import Device
from mixclimb.errors import DeviceMemoryError
from mixclimb.train.memory import Workload
from mixclimb.train.models import empty_model, layers_of, load_model, size_of
from mixclimb.train.ranks import largest, rank_count
from mixclimb.train.schedule import Schedule
from mixclimb.train.sharding import load_sharded

_CPU_MICRO_BATCH_TOKENS = 4096


@dataclass(frozen=True)
class Layout:
    """How a model lies on its devices."""

    micro_batch_rows: int
    shards: int = 1
    """The ranks that share one copy of the model."""
    recompute: bool = False
    """Whether a layer's activations are computed again in the backward pass, instead of being kept."""

    def __str__(self) -> str:
        model = f"sharded over {self.shards} devices" if self.shards > 1 else "whole on each device"
        activations = "recomputed" if self.recompute else "kept"
        return f"the model is {model}, sequences go {self.micro_batch_rows} at a time, activations are {activations}"


def place_for_training(
    folder: Path, device: Device, schedule: Schedule, micro_batch_tokens: int | None, ranks_on_a_node: int
) -> tuple[PreTrainedModel, Layout]:
    """Loads a model onto this rank's device. Every rank must call it, and all get the same layout."""
    context, ranks = schedule.context, rank_count()
    if device.memory is None:
        return load_model(folder), Layout(max(1, (micro_batch_tokens or _CPU_MICRO_BATCH_TOKENS) // context))
    memory = -largest(-device.memory, device)
    precision: Precision = "bfloat16" if device.precision == torch.bfloat16 else "float32"
    workload = Workload(size_of(empty_model(folder)), context, precision)
    if problem := workload.shortfall(memory, ranks):
        raise DeviceMemoryError(problem)
    shards = workload.shards(memory, ranks, ranks_on_a_node)
    model = load_sharded(folder, device, shards) if shards > 1 else load_model(folder).to(device.place)
    # The difference leaves out the weights, which are kept once for any number of rows.
    row_bytes = largest(bytes_kept(model, device, 2, context) - bytes_kept(model, device, 1, context), device)
    asked = max(1, micro_batch_tokens // context) if micro_batch_tokens else None
    rows, recompute = workload.micro_batch(memory, shards, row_bytes, schedule.batch_rows // ranks, asked)
    if device.compiles:
        # A worker's earlier runs would count towards torch's limit on compiling one function.
        torch.compiler.reset()
    # Replacing `forward` leaves the names of the weights as they are, and FSDP's hooks outside.
    for layer in layers_of(model):
        layer.forward = device.compiled(layer.forward)
        # The other way round, a layer that sets any variable would not be compiled at all.
        if recompute:
            layer.forward = partial(checkpoint, layer.forward, use_reentrant=False)
    return model, Layout(rows, shards, recompute)


def place_for_scoring(folder: Path, device: Device) -> PreTrainedModel:
    """Loads a model onto one device. A large one has its matrices in bfloat16, as autocasting would round them."""
    model = load_model(folder)
    # Autocasting keeps a copy in bfloat16 beside each weight in float32.
    is_large = device.memory is not None and 6 * model.num_parameters() > device.memory * 3 / 4
    if is_large and device.precision == torch.bfloat16:
        embeddings = model.get_input_embeddings().weight
        for parameter in model.parameters():
            if parameter.dim() > 1 and parameter is not embeddings:
                parameter.data = parameter.data.bfloat16()
    return model.to(device.place)


def bytes_kept(model: PreTrainedModel, device: Device, rows: int, context: int) -> int:
    """Counts what a forward pass would keep for the backward pass. Nothing is kept, so it takes little memory."""
    seen, sizes = WeakSet[torch.UntypedStorage](), []

    def count(tensor: torch.Tensor) -> None:
        if (storage := tensor.untyped_storage()) not in seen:
            seen.add(storage)
            sizes.append(storage.nbytes())

    with torch.autograd.graph.saved_tensors_hooks(count, lambda nothing: nothing), device.in_bfloat16():
        model.eval()(input_ids=torch.zeros((rows, context), dtype=torch.int64, device=device.place), use_cache=False)
    if isinstance(model, FSDPModule):
        model.reshard()
    return sum(sizes)
