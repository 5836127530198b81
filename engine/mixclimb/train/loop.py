"""The training loop, which pretraining, proxies and arms all share."""

import math
from contextlib import nullcontext
from pathlib import Path

import torch
import torch.distributed as dist
from safetensors import safe_open
from safetensors.torch import save_file
from torch.nn.parallel import DistributedDataParallel
from transformers import PreTrainedModel

from mixclimb.arrays import Integers
from mixclimb.devices import Device
from mixclimb.errors import DivergedError
from mixclimb.train.schedule import Schedule

_BETAS = (0.9, 0.95)
_WEIGHT_DECAY = 0.1
_LARGEST_GRADIENT_NORM = 1.0
_CPU_CHUNK_LOGITS, _CHUNK_LOGITS = 1 << 17, 1 << 26
_LONGEST_UNFUSED_CONTEXT = 256
_WEIGHTS = "weights"


class Trainer:
    """Trains a model step by step. Each rank takes its share of a batch's rows, so any number of ranks trains alike."""

    def __init__(self, model: PreTrainedModel, device: Device, schedule: Schedule, micro_batch_rows: int) -> None:
        # Dropout stays off: one pass cannot overfit, and its noise would differ with the ranks and after a resume.
        model.to(device.place).eval()
        # On a CPU, the fused kernel's backward pass in bfloat16 costs more than a short context's plain products.
        is_short = schedule.context <= _LONGEST_UNFUSED_CONTEXT
        if device.place.type == "cpu" and device.precision == torch.bfloat16 and is_short:
            model.set_attn_implementation("eager")
        self._device, self._schedule, self._micro_batch_rows = device, schedule, micro_batch_rows
        self._rank, self._ranks = (dist.get_rank(), dist.get_world_size()) if dist.is_initialized() else (0, 1)
        self._model = DistributedDataParallel(model, gradient_as_bucket_view=True) if self._ranks > 1 else model
        self._parameters = dict(model.named_parameters())
        matrices = [parameter for parameter in self._parameters.values() if parameter.dim() > 1]
        gains = [parameter for parameter in self._parameters.values() if parameter.dim() <= 1]
        groups = [{"params": matrices, "weight_decay": _WEIGHT_DECAY}, {"params": gains, "weight_decay": 0.0}]
        self._optimiser = torch.optim.AdamW(groups, betas=_BETAS, fused=device.place.type != "npu")

    def step(self, number: int, batch: Integers) -> float:
        """Trains on one batch, which every rank is given whole, and returns the loss of the whole batch."""
        own = torch.from_numpy(batch[self._rank :: self._ranks].astype("int64")).to(self._device.place)
        pieces, loss = torch.split(own, self._micro_batch_rows), torch.zeros((), device=own.device)
        for index, tokens in enumerate(pieces, 1):
            with self._model.no_sync() if self._ranks > 1 and index < len(pieces) else nullcontext():
                with self._device.in_bfloat16():
                    logits = self._model(input_ids=tokens[:, :-1], use_cache=False).logits
                loss += backward_cross_entropy(logits.flatten(0, 1), tokens[:, 1:].flatten(), len(tokens) / len(own))
        norm = torch.nn.utils.clip_grad_norm_(self._parameters.values(), _LARGEST_GRADIENT_NORM, foreach=True)
        mean = self.summed(loss) / self._ranks
        if not math.isfinite(mean + norm.item()):
            raise DivergedError(
                f"training diverged at step {number + 1} of {self._schedule.steps}, with a loss of {mean} and a "
                f"gradient norm of {norm.item()}; try a lower learningRate"
            )
        for group in self._optimiser.param_groups:
            group["lr"] = self._schedule.rate(number)
        self._optimiser.step()
        self._optimiser.zero_grad()
        return mean

    def summed(self, value: torch.Tensor | float) -> float:
        """Returns the sum of a value over the ranks."""
        total = torch.as_tensor(value, dtype=torch.float32, device=self._device.place)
        if self._ranks > 1:
            dist.all_reduce(total)
        return total.item()

    def save_state(self, path: Path, *, weights: bool) -> None:
        """Saves the optimiser, and the weights if asked. Every rank has it all, so it loads at any number of ranks."""
        tensors: dict[str, torch.Tensor] = {}
        for name, parameter in self._parameters.items():
            state = self._optimiser.state[parameter] | ({_WEIGHTS: parameter.detach()} if weights else {})
            tensors |= {f"{name}/{part}": value.contiguous() for part, value in state.items()}
        save_file(tensors, path)

    @torch.no_grad()
    def load_state(self, path: Path) -> None:
        with safe_open(path, "pt") as file:
            for key in list(file.keys()):
                name, _, part = key.rpartition("/")
                parameter, value = self._parameters[name], file.get_tensor(key)
                if part == _WEIGHTS:
                    parameter.copy_(value)
                else:
                    # The count of steps stays on the host, unless the optimiser is fused.
                    on_host = part == "step" and not self._optimiser.defaults["fused"]
                    self._optimiser.state[parameter][part] = value.to("cpu" if on_host else parameter.device, copy=True)


def backward_cross_entropy(logits: torch.Tensor, targets: torch.Tensor, weight: float) -> torch.Tensor:
    """Backpropagates the weighted mean loss and returns it, without autograd's four float32 copies of the logits."""
    count = max(1, (_CPU_CHUNK_LOGITS if logits.device.type == "cpu" else _CHUNK_LOGITS) // logits.shape[1])
    gradient, loss = torch.empty_like(logits), torch.zeros((), device=logits.device)
    scale = weight / len(targets)
    chunks = (torch.split(each, count) for each in (logits.detach(), targets[:, None], gradient))
    for some, wanted, out in zip(*chunks, strict=True):
        log_probabilities = torch.log_softmax(some.float(), dim=1)
        of_wanted = log_probabilities.gather(1, wanted)
        loss -= of_wanted.sum()
        torch.mul(log_probabilities.exp_().scatter_(1, wanted, of_wanted.exp() - 1), scale, out=out)
    torch.autograd.backward(logits, gradient)
    return loss * scale
