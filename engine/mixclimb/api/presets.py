"""The models that mixclimb can pretrain itself."""

from typing import Literal

from mixclimb.api.fields import Record

PresetName = Literal["nano", "micro", "mini"]


class Architecture(Record):
    """The shape of a Llama with tied embeddings."""

    layers: int
    width: int
    heads: int
    feed_forward: int


class Preset(Record):
    architecture: Architecture
    context: int
    batch_tokens: int
    learning_rate: float


PRESETS: dict[PresetName, Preset] = {
    "nano": Preset(
        architecture=Architecture(layers=2, width=64, heads=2, feed_forward=192),
        context=128,
        batch_tokens=1024,
        learning_rate=4e-3,
    ),
    "micro": Preset(
        architecture=Architecture(layers=4, width=96, heads=3, feed_forward=256),
        context=128,
        batch_tokens=1024,
        learning_rate=2.5e-3,
    ),
    "mini": Preset(
        architecture=Architecture(layers=6, width=256, heads=4, feed_forward=704),
        context=256,
        batch_tokens=4096,
        learning_rate=1.5e-3,
    ),
}
