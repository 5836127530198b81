"""Loads a sentence-transformers model, and mends those whose own code was written for transformers 4."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import torch
from huggingface_hub.errors import StrictDataclassError
from safetensors import SafetensorError
from sentence_transformers import SentenceTransformer
from transformers import PreTrainedModel

from mixclimb.api.data import Embedder
from mixclimb.api.fields import listed
from mixclimb.api.options import Options
from mixclimb.errors import BadInputError

_FIELD = "spec.clustering.embedder"
# stella and GTE ask for xformers, which runs only on CUDA. A model that lacks these settings ignores them.
_WITHOUT_XFORMERS = {"use_memory_efficient_attention": False, "unpad_inputs": False}


def load_embedder(
    model: str, revision: str | None, *, remote_code: bool, options: Options | None = None
) -> SentenceTransformer:
    """Loads a model on the CPU. `options` replace entries of its config.json."""
    settings = _WITHOUT_XFORMERS | (options or {})
    with refusing_broken_code():
        try:
            loaded = SentenceTransformer(
                model, revision=revision, device="cpu", trust_remote_code=remote_code, config_kwargs=settings
            )
        except (ValueError, OSError, SafetensorError) as error:
            # A download that failed is worth another attempt.
            if revision is not None and not isinstance(error, ValueError):
                raise
            if "trust_remote_code" in str(error):
                raise BadInputError(
                    f"{_FIELD}.trustRemoteCode: the model runs its own code; allow it if you trust it"
                ) from error
            raise BadInputError(f"{_FIELD}.model: the model does not load: {error}") from error
        networks = [module for module in loaded.modules() if isinstance(module, PreTrainedModel)]
        if unknown := [name for name in options or {} if not any(hasattr(each.config, name) for each in networks)]:
            raise BadInputError(f"{_FIELD}.options: the model's configuration has no {listed(unknown)}")
        for network in networks:
            if not hasattr(network, "get_extended_attention_mask"):
                network.get_extended_attention_mask = _attention_bias
        rebuild_position_tables(loaded)
    return loaded


@contextmanager
def refusing_broken_code() -> Iterator[None]:
    """Makes bad input of the errors with which a model's code fails in the same way at every attempt."""
    try:
        yield
    except (AssertionError, AttributeError, ImportError, KeyError, TypeError, StrictDataclassError) as error:
        raise BadInputError(
            f"{_FIELD}.model: the model does not run with its options and the installed libraries "
            f"({type(error).__name__}: {error}); {Embedder().model} is one that does"
        ) from error


def _attention_bias(attention_mask: torch.Tensor, *_: Any, **__: Any) -> torch.Tensor:
    """Stands for an encoder's `get_extended_attention_mask`. Padding's score stays finite in float16."""
    return (1.0 - attention_mask[:, None, None, :].float()) * torch.finfo(torch.float16).min


def rebuild_position_tables(model: torch.nn.Module) -> None:
    """Rebuilds tables that checkpoints such as stella's lack. Loading can leave junk in them, and an NPU gives NaN."""
    config: Any = None
    for module in model.modules():
        config = getattr(module, "config", config)
        if hasattr(module, "_init_rope") and (positions := module._buffers.get("position_ids")) is not None:
            module.position_ids = torch.arange(positions.shape[-1]).expand_as(positions)
            module._init_rope(config)  # type: ignore[operator]
