"""Makes, loads and saves models. A checkpoint is a folder that `from_pretrained` opens."""

from pathlib import Path

import torch
from transformers import AutoModelForCausalLM, LlamaConfig, LlamaForCausalLM, PreTrainedModel, PreTrainedTokenizerFast

from mixclimb.api.presets import Architecture
from mixclimb.corpus.tokenizer import START_OF_DOCUMENT, Encoder


def new_model(architecture: Architecture, context: int, encoder: Encoder, seed: int) -> PreTrainedModel:
    torch.manual_seed(seed)
    config = LlamaConfig(
        vocab_size=encoder.vocabulary,
        hidden_size=architecture.width,
        intermediate_size=architecture.feed_forward,
        num_hidden_layers=architecture.layers,
        num_attention_heads=architecture.heads,
        max_position_embeddings=context,
        tie_word_embeddings=True,
        bos_token_id=encoder.start,
        eos_token_id=encoder.start,
    )
    return LlamaForCausalLM(config)


def load_model(folder: Path) -> PreTrainedModel:
    return AutoModelForCausalLM.from_pretrained(folder, dtype=torch.float32, use_safetensors=True)


def save_model(model: PreTrainedModel, tokenizer: Path, folder: Path) -> None:
    model.save_pretrained(folder)
    PreTrainedTokenizerFast(
        tokenizer_file=str(tokenizer), bos_token=START_OF_DOCUMENT, eos_token=START_OF_DOCUMENT
    ).save_pretrained(folder)
