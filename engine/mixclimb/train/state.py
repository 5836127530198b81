"""Saves and loads the weights and the optimiser's state, as safetensors that load at any number of ranks.

A tensor is named `<parameter>/<part>`, where the part is `weights` or one of the optimiser's own names.
"""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import accumulate
from pathlib import Path

import torch
from safetensors.torch import save_file
from torch.distributed.checkpoint import state_dict_loader, state_dict_saver
from torch.distributed.checkpoint.api import CheckpointException
from torch.distributed.checkpoint.hf_storage import HuggingFaceStorageReader, HuggingFaceStorageWriter
from torch.distributed.tensor import DTensor

from mixclimb.errors import RunError
from mixclimb.train.ranks import own_rank, rank_count
from mixclimb.train.sharding import whole

_WEIGHTS, _STEP = "weights", "step"
# A file passes through the host's memory as it is written.
_FILE_BYTES = 1 << 30


@dataclass(frozen=True)
class State:
    """All that training changes."""

    parameters: dict[str, torch.nn.Parameter]
    optimiser: torch.optim.Optimizer

    def save_part(self, folder: Path) -> None:
        """Writes this rank's part of the state. The ranks' parts make up one copy, and none waits for another."""
        tensors: dict[str, torch.Tensor] = {}
        for number, (name, parameter) in enumerate(self.parameters.items()):
            shards = parameter.device_mesh.size(-1) if isinstance(parameter, DTensor) else 1
            copy, shard = divmod(own_rank(), shards)
            # The copies of the model take the parameters in turn.
            if number % (rank_count() // shards) == copy:
                parts = self.optimiser.state[parameter] | {_WEIGHTS: parameter.detach()}
                tensors |= {f"{name}/{part}": value for part, value in parts.items() if part != _STEP or shard == 0}
        ends = accumulate((each.to_local() if isinstance(each, DTensor) else each).nbytes for each in tensors.values())
        files = {key: 1 + end // _FILE_BYTES for key, end in zip(tensors, ends, strict=True)}
        writer = HuggingFaceStorageWriter(str(folder), files or None, save_distributed=True)
        with _on_this_rank_alone():
            state_dict_saver.save(tensors, storage_writer=writer, no_dist=True)

    def save_optimiser(self, path: Path) -> None:
        """Has the first rank write all of the optimiser's state to one file. Every rank must call it."""
        tensors: dict[str, torch.Tensor] = {}
        for name, parameter in self.parameters.items():
            for part, value in self.optimiser.state[parameter].items():
                gathered = whole(value)
                if own_rank() == 0:
                    tensors[f"{name}/{part}"] = gathered.cpu().contiguous()
        if own_rank() == 0:
            save_file(tensors, path)

    def load(self, folder: Path) -> None:
        """Reads what this rank holds from the files in a folder: all the ranks' parts, or an optimiser's one file."""
        reader, tensors = HuggingFaceStorageReader(str(folder)), {}
        for key in reader.read_metadata().state_dict_metadata:
            name, _, part = key.rpartition("/")
            parameter = self.parameters[name]
            if part == _WEIGHTS:
                tensors[key] = parameter.detach()
                continue
            # The count of steps stays on the host, unless the optimiser is fused.
            counter = parameter.device if self.optimiser.defaults["fused"] else "cpu"
            tensors[key] = torch.zeros((), device=counter) if part == _STEP else torch.zeros_like(parameter)
            self.optimiser.state[parameter][part] = tensors[key]
        with _on_this_rank_alone():
            state_dict_loader.load(tensors, storage_reader=reader, no_dist=True)


@contextmanager
def _on_this_rank_alone() -> Iterator[None]:
    """Hides torch's warning that no other rank takes part, and turns its failure, which is no Exception, into one."""
    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "torch.distributed is")
            yield
    except CheckpointException as error:
        ((cause, _),) = error.failures.values()
        raise RunError(f"the state of training cannot be written or read: {cause}") from cause
