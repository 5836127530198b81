"""Tiny models of several families, and a program that trains them as one rank: `torchrun -m` it with a folder."""

import json
import sys
from pathlib import Path

import numpy as np
import torch
import torch.distributed as dist
from torch.distributed.tensor import DTensor
from transformers import AutoConfig, AutoModelForCausalLM

from mixclimb.devices import Device
from mixclimb.run.runtime.snapshots import Snapshots
from mixclimb.store.store import Store
from mixclimb.train.loop import Trainer
from mixclimb.train.models import balancing_weight_of
from mixclimb.train.placing import place_for_training
from mixclimb.train.ranks import own_rank, rank_count
from mixclimb.train.schedule import annealing
from mixclimb.train.sharding import whole_model

STEPS, SNAPSHOT_STEP, CONTEXT, ROWS = 12, 6, 16, 4
SCHEDULE = annealing(STEPS * ROWS * CONTEXT, CONTEXT, ROWS * CONTEXT, 0.003, 0.05)
BATCHES = np.random.default_rng(0).integers(0, 9, (STEPS, ROWS, CONTEXT + 1))

# The vocabulary is odd, so that the ranks' shards differ in size.
_TEXT = {"vocab_size": 61, "hidden_size": 32, "intermediate_size": 64, "num_hidden_layers": 4}
_HEADS = {"num_attention_heads": 2, "num_key_value_heads": 2, "head_dim": 16}
_VISION = {"hidden_size": 8, "num_hidden_layers": 1, "num_attention_heads": 2, "intermediate_size": 8, "image_size": 32}
_SETTINGS = {
    "llama": _TEXT | _HEADS | {"tie_word_embeddings": True},
    "mixtral": _TEXT | _HEADS | {"num_local_experts": 4, "router_aux_loss_coef": 0.5},
    "gemma3": {"text_config": _TEXT | _HEADS, "vision_config": _VISION, "mm_tokens_per_image": 4},
}
# A family, its precision, and the bytes of a device. The small devices hold only half of the model's state.
CASES = {
    "sharded": ("llama", torch.float32, 1_000_000),
    "sharded in bfloat16": ("llama", torch.bfloat16, 1_000_000),
    "whole": ("llama", torch.float32, 10**9),
    "tower, sharded": ("gemma3", torch.float32, 1_000_000),
    "tower, whole": ("gemma3", torch.float32, 10**9),
    "experts, sharded": ("mixtral", torch.float32, 2_000_000),
}


def write_models(folder):
    for family, settings in _SETTINGS.items():
        torch.manual_seed(0)
        AutoModelForCausalLM.from_config(AutoConfig.for_model(family, **settings)).save_pretrained(folder / family)


def trainer_on(folder, device, micro_batch_tokens=CONTEXT):
    model, layout = place_for_training(folder, device, SCHEDULE, micro_batch_tokens, rank_count())
    return model, layout, Trainer(model, device, SCHEDULE, layout.micro_batch_rows, balancing_weight_of(model))


def losses_of(trainer, start=0, end=STEPS):
    return [trainer.step(number, BATCHES[number]) for number in range(start, end)]


def _bytes_held(state):
    """Counts the memory of the weights and of the optimiser's state on this rank."""
    tensors = [*state.parameters.values(), *(part for each in state.optimiser.state.values() for part in each.values())]
    return sum((each.to_local() if isinstance(each, DTensor) else each).untyped_storage().nbytes() for each in tensors)


def _train_case(folder, name):
    family, precision, memory = CASES[name]
    model, layout, trainer = trainer_on(folder / family, Device(torch.device("cpu"), "cpu", precision, memory))
    losses = losses_of(trainer, end=SNAPSHOT_STEP)
    trainer.state.save_part(part := folder / f"part-{own_rank()}")
    Snapshots(Store(str(folder)), name).save(part, losses, 0, own_rank(), rank_count())
    # Once the gradients are views of the buckets, they share their storage.
    storages = set()
    hook = model.register_forward_hook(
        lambda *_: storages.update(each.grad is not None and each.grad.untyped_storage() for each in model.parameters())
    )
    losses += losses_of(trainer, start=SNAPSHOT_STEP)
    hook.remove()
    trainer.state.save_optimiser(folder / f"{name}.safetensors")
    if whole := whole_model(model, folder / family):
        whole.save_pretrained(folder / name)
    return {"losses": losses, "shards": layout.shards, "held": _bytes_held(trainer.state), "storages": len(storages)}


if __name__ == "__main__":
    dist.init_process_group("gloo")
    found = {name: _train_case(Path(sys.argv[-1]), name) for name in CASES}
    Path(sys.argv[-1], f"{own_rank()}.json").write_text(json.dumps(found))
    dist.destroy_process_group()
