"""The training loop, which pretraining, proxies and arms all share."""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext

import torch
from torch.distributed.fsdp import FSDPModule
from torch.nn.parallel import DistributedDataParallel
from transformers import PreTrainedModel

from mixclimb.arrays import Integers
from mixclimb.devices import Device
from mixclimb.errors import DivergedError
from mixclimb.train.ranks import own_rank, rank_count, summed
from mixclimb.train.schedule import Schedule
from mixclimb.train.sharding import whole
from mixclimb.train.state import State

_BETAS = (0.9, 0.95)
_WEIGHT_DECAY = 0.1
_LARGEST_GRADIENT_NORM = 1.0
_CPU_CHUNK_LOGITS, _CHUNK_LOGITS = 1 << 17, 1 << 26
_LONGEST_UNFUSED_CONTEXT = 256


class Trainer:
    """Trains a model step by step. Each rank takes its share of a batch's rows, so any number of ranks trains alike."""

    def __init__(
        self,
        model: PreTrainedModel,
        device: Device,
        schedule: Schedule,
        micro_batch_rows: int,
        balancing_weight: float | None = None,
    ) -> None:
        """`balancing_weight` is that of the loss which spreads the tokens over the experts of a mixture of experts."""
        # Dropout stays off: one pass cannot overfit, and its noise would differ with the ranks and after a resume.
        model.to(device.place).eval()
        # On a CPU, the fused kernel's backward pass in bfloat16 costs more than a short context's plain products.
        is_short = schedule.context <= _LONGEST_UNFUSED_CONTEXT
        if device.place.type == "cpu" and device.precision == torch.bfloat16 and is_short:
            model.set_attn_implementation("eager")
        self._device, self._schedule, self._micro_batch_rows = device, schedule, micro_batch_rows
        self._balancing_weight, self._chunk_loss = balancing_weight, device.compiled(_chunk_loss)
        self._model: torch.nn.Module = model
        if rank_count() > 1 and not isinstance(model, FSDPModule):
            idle = _has_idle_parameters(model, device)
            self._model = DistributedDataParallel(model, gradient_as_bucket_view=True, find_unused_parameters=idle)
        self._parameters = dict(model.named_parameters())
        matrices = [parameter for parameter in self._parameters.values() if parameter.dim() > 1]
        gains = [parameter for parameter in self._parameters.values() if parameter.dim() <= 1]
        groups = [{"params": matrices, "weight_decay": _WEIGHT_DECAY}, {"params": gains, "weight_decay": 0.0}]
        self._optimiser = torch.optim.AdamW(groups, betas=_BETAS, fused=device.place.type != "npu")
        self.state = State(self._parameters, self._optimiser)

    def step(self, number: int, batch: Integers) -> float:
        """Trains on one batch, which every rank is given whole, and returns the loss of the whole batch."""
        own = torch.from_numpy(batch[own_rank() :: rank_count()].astype("int64")).to(self._device.place)
        pieces, loss = torch.split(own, self._micro_batch_rows), torch.zeros((), device=own.device)
        for index, tokens in enumerate(pieces, 1):
            with self._accumulating() if index < len(pieces) else nullcontext():
                loss += self._backward(tokens, len(tokens) / len(own))
        norm = torch.nn.utils.clip_grad_norm_(self._parameters.values(), _LARGEST_GRADIENT_NORM, foreach=True)
        mean, length = summed(loss, self._device) / rank_count(), whole(norm).item()
        if not math.isfinite(mean + length):
            raise DivergedError(
                f"training diverged at step {number + 1} of {self._schedule.steps}, with a loss of {mean} and a "
                f"gradient norm of {length}; try a lower learningRate"
            )
        for group in self._optimiser.param_groups:
            group["lr"] = self._schedule.rate(number)
        self._optimiser.step()
        # Gradients that are views of the buckets stay, since new ones would be held beside the buckets.
        self._optimiser.zero_grad(set_to_none=not isinstance(self._model, DistributedDataParallel))
        return mean

    def _backward(self, tokens: torch.Tensor, weight: float) -> torch.Tensor:
        """Adds a micro-batch's gradients, and returns its weighted loss on the tokens."""
        routers = {"output_router_logits": True} if self._balancing_weight else {}
        with self._device.in_bfloat16():
            output = self._model(input_ids=tokens[:, :-1], use_cache=False, **routers)
        logits = output.logits.flatten(0, 1)
        loss, gradient = cross_entropy(logits, tokens[:, 1:].flatten(), weight, self._chunk_loss)
        if self._balancing_weight:
            balancing = output.aux_loss * (self._balancing_weight * weight)
            torch.autograd.backward([logits, balancing], [gradient, torch.ones_like(balancing)])
        else:
            torch.autograd.backward(logits, gradient)
        return loss

    @contextmanager
    def _accumulating(self) -> Iterator[None]:
        """Puts off averaging the gradients over the copies of the model, since more micro-batches follow."""
        if isinstance(model := self._model, FSDPModule):
            model.set_requires_all_reduce(False)
            yield
            model.set_requires_all_reduce(True)
        # A run's first micro-batch is averaged, since that is what makes the gradients views of the buckets.
        elif isinstance(model, DistributedDataParallel) and any(each.grad is not None for each in model.parameters()):
            with model.no_sync():
                yield
        else:
            yield


def _has_idle_parameters(model: PreTrainedModel, device: Device) -> bool:
    """Tells whether text leaves some of a model's parameters without a gradient, as it does those of a vision tower."""
    with device.in_bfloat16(), torch.compiler.set_stance("force_eager"):
        logits = model(input_ids=torch.zeros((1, 2), dtype=torch.int64, device=device.place), use_cache=False).logits
    trained = [parameter for parameter in model.parameters() if parameter.requires_grad]
    return any(gradient is None for gradient in torch.autograd.grad(logits.sum(), trained, allow_unused=True))


def _chunk_loss(logits: torch.Tensor, targets: torch.Tensor, scale: float, gradient: torch.Tensor) -> torch.Tensor:
    log_probabilities = torch.log_softmax(logits.float(), dim=1)
    of_targets = log_probabilities.gather(1, targets)
    torch.mul(log_probabilities.exp_().scatter_(1, targets, of_targets.exp() - 1), scale, out=gradient)
    return -of_targets.sum()


def cross_entropy(
    logits: torch.Tensor, targets: torch.Tensor, weight: float, chunk_loss: Callable[..., torch.Tensor] = _chunk_loss
) -> tuple[torch.Tensor, torch.Tensor]:
    """Returns the weighted mean loss and its gradient, without autograd's four float32 copies of the logits."""
    count = max(1, (_CPU_CHUNK_LOGITS if logits.device.type == "cpu" else _CHUNK_LOGITS) // logits.shape[1])
    gradient, loss = torch.empty_like(logits), torch.zeros((), device=logits.device)
    scale = weight / len(targets)
    chunks = (torch.split(each, count) for each in (logits.detach(), targets[:, None], gradient))
    for some, wanted, out in zip(*chunks, strict=True):
        loss += chunk_loss(some, wanted, scale, out)
    return loss * scale, gradient
