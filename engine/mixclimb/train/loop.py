"""The training loop, which pretraining, proxies and arms all share."""

import math
from collections.abc import Iterable, Iterator
from pathlib import Path

import torch
from safetensors.torch import load_file, save_file
from torch.nn.functional import cross_entropy
from transformers import PreTrainedModel

from mixclimb.arrays import Integers
from mixclimb.errors import RunError
from mixclimb.train.schedule import Schedule

_BETAS = (0.9, 0.95)
_WEIGHT_DECAY = 0.1
_LARGEST_GRADIENT_NORM = 1.0


class Trainer:
    def __init__(self, model: PreTrainedModel) -> None:
        self._model = model.train()
        self._parameters = dict(model.named_parameters())
        matrices = [parameter for parameter in self._parameters.values() if parameter.dim() > 1]
        gains = [parameter for parameter in self._parameters.values() if parameter.dim() <= 1]
        groups = [{"params": matrices, "weight_decay": _WEIGHT_DECAY}, {"params": gains, "weight_decay": 0.0}]
        self._optimiser = torch.optim.AdamW(groups, betas=_BETAS, fused=True)

    def train(self, batches: Iterable[Integers], schedule: Schedule) -> Iterator[float]:
        """Takes a step for each batch, and yields its loss."""
        for step, batch in zip(range(schedule.steps), batches, strict=True):
            for group in self._optimiser.param_groups:
                group["lr"] = schedule.rate(step)
            tokens = torch.from_numpy(batch.astype("int64"))
            logits = self._model(input_ids=tokens[:, :-1], use_cache=False).logits
            loss = cross_entropy(logits.flatten(0, 1), tokens[:, 1:].flatten())
            torch.autograd.backward(loss)
            norm = torch.nn.utils.clip_grad_norm_(self._parameters.values(), _LARGEST_GRADIENT_NORM, foreach=True)
            if not math.isfinite(loss.item() + norm.item()):
                raise RunError(f"training diverged at step {step + 1} of {schedule.steps}; try a lower learningRate")
            self._optimiser.step()
            self._optimiser.zero_grad()
            yield loss.item()

    def save_optimiser(self, path: Path) -> None:
        states = {name: self._optimiser.state[parameter] for name, parameter in self._parameters.items()}
        save_file({f"{name}/{part}": value for name, state in states.items() for part, value in state.items()}, path)

    def load_optimiser(self, path: Path) -> None:
        for key, value in load_file(path).items():
            name, _, part = key.rpartition("/")
            self._optimiser.state[self._parameters[name]][part] = value.clone()
