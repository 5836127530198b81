"""Spreads a model over several devices with FSDP2, and puts it together again. Only the first rank holds it whole."""

from pathlib import Path

import torch
import torch.distributed as dist
from torch.distributed.device_mesh import init_device_mesh
from torch.distributed.fsdp import MixedPrecisionPolicy, fully_shard
from torch.distributed.tensor import DTensor, distribute_tensor
from transformers import PreTrainedModel

from mixclimb.devices import Device
from mixclimb.train.models import empty_model, layers_of, load_model
from mixclimb.train.ranks import own_rank, rank_count


@torch.no_grad()
def load_sharded(folder: Path, device: Device, shards: int) -> PreTrainedModel:
    """Loads a model so that every `shards` neighbouring ranks share one copy of it."""
    mesh = init_device_mesh(device.place.type, (rank_count() // shards, shards), mesh_dim_names=("copy", "shard"))
    # Autocasting alone would keep a whole copy of the weights in bfloat16 for the backward pass.
    policy = MixedPrecisionPolicy(param_dtype=device.precision, reduce_dtype=torch.float32)
    model = empty_model(folder)
    for module in [*layers_of(model), model]:
        fully_shard(module, mesh=mesh if shards < rank_count() else mesh["shard"], mp_policy=policy)
    model.to_empty(device=device.place)
    source = _tensors_of(load_model(folder)) if own_rank() == 0 else None
    for name, tensor in _tensors_of(model).items():
        value = torch.empty(tensor.shape, dtype=tensor.dtype, device=device.place)
        dist.broadcast(value.copy_(source[name]) if source else value, src=0)
        if isinstance(tensor, DTensor):
            value = distribute_tensor(value, tensor.device_mesh, tensor.placements, src_data_rank=None)
        tensor.copy_(value)
    return model


@torch.no_grad()
def whole_model(model: PreTrainedModel, folder: Path) -> PreTrainedModel | None:
    """Gives the first rank all of a model that was loaded from `folder`. Every rank must call it."""
    if not any(isinstance(parameter, DTensor) for parameter in model.parameters()):
        return model if own_rank() == 0 else None
    result = load_model(folder) if own_rank() == 0 else None
    for name, parameter in model.named_parameters():
        value = whole(parameter)
        if result:
            result.get_parameter(name).copy_(value)
    return result


def whole(tensor: torch.Tensor) -> torch.Tensor:
    """Gathers a tensor that is sharded. Every rank must call it."""
    return tensor.full_tensor() if isinstance(tensor, DTensor) else tensor


def _tensors_of(model: PreTrainedModel) -> dict[str, torch.Tensor]:
    # Unlike a state dict, this has the buffers that checkpoints leave out, such as the rotary frequencies.
    return dict([*model.named_parameters(), *model.named_buffers()])
