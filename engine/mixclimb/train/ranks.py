"""What a process knows of the others that train with it. Without a process group, it is the only rank."""

import torch
import torch.distributed as dist

from mixclimb.devices import Device


def own_rank() -> int:
    return dist.get_rank() if dist.is_initialized() else 0


def rank_count() -> int:
    return dist.get_world_size() if dist.is_initialized() else 1


def summed(value: torch.Tensor | float, device: Device) -> float:
    """Returns the sum of a value over the ranks."""
    total = torch.as_tensor(value, dtype=torch.float32, device=device.place)
    if rank_count() > 1:
        dist.all_reduce(total)
    return total.item()


def largest(value: float, device: Device) -> int:
    """Returns the largest of the ranks' values, to the precision of float32, so that all of them decide alike."""
    found = torch.tensor(value, dtype=torch.float32, device=device.place)
    if rank_count() > 1:
        dist.all_reduce(found, dist.ReduceOp.MAX)
    return int(found.item())
