"""Makes, loads and saves models. A checkpoint is a folder that `from_pretrained` opens."""

import math
import shutil
from pathlib import Path

import torch
from safetensors import SafetensorError, safe_open
from transformers import AutoConfig, AutoModelForCausalLM, AutoTokenizer, PreTrainedModel, PreTrainedTokenizerFast
from transformers.modeling_layers import GradientCheckpointingLayer

from mixclimb.api.presets import Architecture
from mixclimb.corpus.tokenizer import START_OF_DOCUMENT, Encoder, save_with_start
from mixclimb.errors import BadInputError
from mixclimb.train.memory import ModelSize


def write_preset(architecture: Architecture, context: int, tokenizer: Path, seed: int, folder: Path) -> None:
    """Writes a model of a preset's architecture with random weights, and its tokenizer."""
    encoder = Encoder(tokenizer)
    config = AutoConfig.for_model(
        architecture.family,
        vocab_size=encoder.vocabulary,
        hidden_size=architecture.width,
        intermediate_size=architecture.feed_forward,
        num_hidden_layers=architecture.layers,
        num_attention_heads=architecture.heads,
        num_key_value_heads=architecture.key_value_heads or architecture.heads,
        head_dim=architecture.head_width or architecture.width // architecture.heads,
        max_position_embeddings=context,
        tie_word_embeddings=True,
        bos_token_id=encoder.start,
        eos_token_id=encoder.start,
    )
    torch.manual_seed(seed)
    AutoModelForCausalLM.from_config(config).save_pretrained(folder)
    special = {"bos_token": START_OF_DOCUMENT, "eos_token": START_OF_DOCUMENT}
    PreTrainedTokenizerFast(tokenizer_file=str(tokenizer), **special).save_pretrained(folder)


def write_untrained(like: Path, seed: int, folder: Path) -> None:
    """Writes a model with random weights, and with the architecture and the tokenizer of another."""
    torch.manual_seed(seed)
    save_model(AutoModelForCausalLM.from_config(AutoConfig.from_pretrained(like), dtype=torch.float32), like, folder)


def adopt_model(name: str, revision: str | None, folder: Path, counter: Path) -> tuple[int | None, bool]:
    """Copies a model, and writes its tokenizer as decks need it. Returns its context, and whether it opens prompts."""
    try:
        options = {"revision": revision, "trust_remote_code": False}
        tokenizer = AutoTokenizer.from_pretrained(name, **options)
        model, loading = AutoModelForCausalLM.from_pretrained(
            name, use_safetensors=True, output_loading_info=True, **options
        )
    except (ValueError, OSError, SafetensorError) as error:
        raise BadInputError(f"base.checkpoint does not load as a causal model with safetensors: {error}") from error
    if missing := sorted(loading["missing_keys"]):
        raise BadInputError(f"base.checkpoint lacks {len(missing)} of its model's weights, such as {missing[0]}")
    start = tokenizer.eos_token if tokenizer.bos_token is None else tokenizer.bos_token
    if start is None or not tokenizer.is_fast or len(tokenizer) <= len(tokenizer.all_special_ids):
        raise BadInputError("base.checkpoint needs a fast tokenizer, with a token that starts or ends a text")
    model.save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    opens_prompts = tokenizer("a").input_ids[0] == tokenizer.bos_token_id
    save_with_start(tokenizer.backend_tokenizer, start, counter)
    return getattr(model.config, "max_position_embeddings", None), opens_prompts


def load_model(folder: Path) -> PreTrainedModel:
    return AutoModelForCausalLM.from_pretrained(folder, dtype=torch.float32, use_safetensors=True)


def empty_model(folder: Path) -> PreTrainedModel:
    """Builds the model that a folder's config.json describes, with weights that take no memory."""
    with torch.device("meta"):
        return AutoModelForCausalLM.from_config(AutoConfig.from_pretrained(folder), dtype=torch.float32)


def layers_of(module: torch.nn.Module) -> list[torch.nn.Module]:
    """Finds a model's layers, which are sharded, recomputed and compiled one by one."""
    if isinstance(module, GradientCheckpointingLayer):
        return [module]
    return [layer for child in module.children() for layer in layers_of(child)]


def size_of(model: PreTrainedModel) -> ModelSize:
    layers = [sum(each.numel() for each in layer.parameters()) for layer in layers_of(model)]
    vocabulary, width = model.get_input_embeddings().weight.shape
    return ModelSize(
        parameters=model.num_parameters(),
        gathered=model.num_parameters() - sum(layers) + max(layers, default=0),
        layers=getattr(model.config.get_text_config(), "num_hidden_layers", len(layers)),
        width=width,
        vocabulary=vocabulary,
    )


def balancing_weight_of(model: PreTrainedModel) -> float | None:
    """Returns the weight with which a mixture of experts adds its balancing loss to its loss, if it has one."""
    # Some families also have dense members, which keep the setting.
    if not any("experts" in name or "router" in name for name, _ in model.named_modules()):
        return None
    return getattr(model, "router_aux_loss_coef", None) or getattr(model, "aux_loss_coef", None)


def save_model(model: PreTrainedModel, base: Path, folder: Path) -> None:
    """Saves a model, with the tokenizer of the base that it came from."""
    shutil.copytree(base, folder, ignore=shutil.ignore_patterns("*.safetensors*"), copy_function=shutil.copyfile)
    model.save_pretrained(folder)


def parameters_in(folder: Path) -> int:
    count = 0
    for path in folder.glob("*.safetensors"):
        with safe_open(path, "pt") as file:
            count += sum(math.prod(file.get_slice(key).get_shape()) for key in list(file.keys()))
    return count
