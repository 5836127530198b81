"""The models that mixclimb can pretrain itself."""

from typing import Literal

from mixclimb.api.fields import Record

PresetName = Literal["nano", "micro", "mini", "small", "d20", "d28", "qwen3-0.6b"]
NANOCHAT_PRESETS = ("d20", "d28")


class Architecture(Record):
    """The shape of a `transformers` model with tied embeddings."""

    layers: int
    width: int
    heads: int
    feed_forward: int
    family: Literal["llama", "qwen3"] = "llama"
    key_value_heads: int | None = None
    head_width: int | None = None


class Preset(Record):
    architecture: Architecture
    context: int
    batch_tokens: int
    learning_rate: float


def _llama(layers: int, width: int, heads: int, feed_forward: int, context: int, batch: int, rate: float) -> Preset:
    architecture = Architecture(layers=layers, width=width, heads=heads, feed_forward=feed_forward)
    return Preset(architecture=architecture, context=context, batch_tokens=batch, learning_rate=rate)


_QWEN3 = Architecture(
    layers=28, width=1024, heads=16, feed_forward=3072, family="qwen3", key_value_heads=8, head_width=128
)
PRESETS: dict[PresetName, Preset] = {
    "nano": _llama(2, 64, 2, 192, context=128, batch=1024, rate=4e-3),
    "micro": _llama(4, 96, 3, 256, context=128, batch=1024, rate=2.5e-3),
    "mini": _llama(6, 256, 4, 704, context=256, batch=4096, rate=1.5e-3),
    "small": _llama(12, 768, 6, 2048, context=1024, batch=1 << 18, rate=1e-3),
    "d20": _llama(20, 1280, 10, 3456, context=2048, batch=1 << 20, rate=6e-4),
    "d28": _llama(28, 1792, 14, 4864, context=2048, batch=1 << 20, rate=4e-4),
    "qwen3-0.6b": Preset(architecture=_QWEN3, context=2048, batch_tokens=1 << 19, learning_rate=6e-4),
}
