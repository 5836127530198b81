"""Works out how a model fits its devices: whether it is sharded, and how much a device takes at once."""

import math
from dataclasses import dataclass

from mixclimb.api.fields import Record
from mixclimb.api.presets import Architecture
from mixclimb.api.training import Precision

GIB = 1 << 30
# In float32: a weight, its gradient and the optimiser's two moments.
_STATE_BYTES = 16
# The rest is left for fragmentation, for the libraries' buffers and for a chunk of the loss.
_USABLE_SHARE = 0.85
# More is no faster.
_MOST_MICRO_BATCH_TOKENS = 1 << 15


class ModelSize(Record):
    """The numbers of a model that decide how much memory it takes."""

    parameters: int
    gathered: int
    """The parameters that a device holds whole while the model is sharded: one layer's, and those in no layer."""
    layers: int
    width: int
    vocabulary: int

    @classmethod
    def of_preset(cls, shape: Architecture, vocabulary: int) -> "ModelSize":
        """Counts the matrices of a preset. Its gains are too few to matter."""
        heads = shape.heads + (shape.key_value_heads or shape.heads)
        attention = 2 * heads * (shape.head_width or shape.width // shape.heads)
        layer, embeddings = shape.width * (attention + 3 * shape.feed_forward), shape.width * vocabulary
        return cls(
            parameters=shape.layers * layer + embeddings,
            gathered=layer + embeddings,
            layers=shape.layers,
            width=shape.width,
            vocabulary=vocabulary,
        )


@dataclass(frozen=True)
class Workload:
    """A model as one run trains it."""

    size: ModelSize
    context: int
    precision: Precision

    def shards(self, memory: int, ranks: int, ranks_on_a_node: int) -> int:
        """Chooses how many ranks share one copy of the model: the fewest that leave half the memory for activations."""
        choices = (1, ranks_on_a_node, ranks)
        roomy = (shards for shards in choices if self._least_bytes(shards) <= memory / 2)
        return next(roomy, min(choices, key=self._least_bytes))

    def micro_batch(self, memory: int, shards: int, row_bytes: int, rows: int, asked: int | None) -> tuple[int, bool]:
        """Chooses how many of its `rows` a device takes at once, and whether layers are recomputed going backward.

        `row_bytes` is what the forward pass of one row keeps for the backward pass.
        """
        room = memory * _USABLE_SHARE - self._fixed_bytes(shards)
        # The backward pass of a layer needs about as much again as that layer has kept.
        layer = row_bytes / self.size.layers
        each = row_bytes + layer + self._logit_bytes
        if recompute := each * min(asked or 1, rows) > room:
            each = self._input_bytes + 2 * layer + self._logit_bytes
        most = max(1, min(int(room / each), _MOST_MICRO_BATCH_TOKENS // self.context))
        return asked or math.ceil(rows / math.ceil(rows / most)), recompute

    def shortfall(self, memory: int, ranks: int) -> str | None:
        """Says why the model cannot fit this many devices, if it cannot."""
        model = f"the model has {self.size.parameters:,} parameters"
        if (needed := self._value_bytes * self.size.parameters) > memory:
            return f"{model}, and scoring it takes {_in_gib(needed)} on one device, which has {_in_gib(memory)}"
        if (needed := min(self._least_bytes(1), self._least_bytes(ranks))) <= memory:
            return None
        enough = (count for count in (2**power for power in range(14)) if self._least_bytes(count) <= memory / 2)
        advice = f"use {count} devices in all" if (count := next(enough, None)) else "shorten training.context"
        devices = f"each of {ranks} devices, which have" if ranks > 1 else "one device, which has"
        return f"{model}, and training it takes at least {_in_gib(needed)} on {devices} {_in_gib(memory)}; {advice}"

    def _fixed_bytes(self, shards: int) -> int:
        """Counts what a device holds whatever its micro-batch: its state, and the weights that it computes with."""
        if shards == 1:
            return self.size.parameters * (_STATE_BYTES + (2 if self.precision == "bfloat16" else 0))
        # The gathered weights, their gradients, and those again in float32 as they are reduced.
        return self.size.parameters * _STATE_BYTES // shards + self.size.gathered * (2 * self._value_bytes + 4)

    def _least_bytes(self, shards: int) -> int:
        return self._fixed_bytes(shards) + self._input_bytes + self._logit_bytes

    @property
    def _value_bytes(self) -> int:
        return 2 if self.precision == "bfloat16" else 4

    @property
    def _input_bytes(self) -> int:
        """Counts the layers' inputs for one row, which are kept even when the layers are recomputed."""
        return self.context * self.size.layers * self.size.width * 4

    @property
    def _logit_bytes(self) -> int:
        """Counts the logits of one row, and their gradient."""
        return 2 * self.context * self.size.vocabulary * self._value_bytes


def _in_gib(count: int) -> str:
    return f"{count / GIB:.3g} GiB"
