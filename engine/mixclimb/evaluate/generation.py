"""Greedy generation, in batches."""

from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch.nn.utils.rnn import pad_sequence
from transformers import GenerationConfig, PreTrainedModel, StoppingCriteriaList

from mixclimb.corpus.tokenizer import Encoder
from mixclimb.evaluate.examples import Generation

# The same on every device, since the size of a batch can change an output.
_BATCH_ROWS = 16


@torch.inference_mode()
def generate(
    model: PreTrainedModel, encoder: Encoder, prompts: Sequence[list[int]], settings: Generation, context: int
) -> list[str]:
    """Returns each output, up to its first stop string. A prompt that leaves too little room loses its start."""
    ends = model.config.eos_token_id
    ends = sorted({encoder.start, *(ends if isinstance(ends, list) else [ends])} - {None})
    new_tokens = min(settings.max_new_tokens, context // 2)
    # In place of the checkpoint's own, which may sample or penalise repeats.
    model.generation_config = GenerationConfig(max_new_tokens=new_tokens, eos_token_id=ends, pad_token_id=encoder.start)
    order, outputs = sorted(range(len(prompts)), key=lambda at: -len(prompts[at])), [""] * len(prompts)
    for start in range(0, len(order), _BATCH_ROWS):
        batch = order[start : start + _BATCH_ROWS]
        rows = [torch.tensor(prompts[at][new_tokens - context :]) for at in batch]
        tokens = pad_sequence(rows, batch_first=True, padding_side="left").to(model.device)
        mask = pad_sequence(list(map(torch.ones_like, rows)), batch_first=True, padding_side="left").to(model.device)
        stopping = StoppingCriteriaList([_stopping(encoder, settings.stop, tokens.shape[1])])
        written = model.eval().generate(input_ids=tokens, attention_mask=mask, stopping_criteria=stopping)
        for at, row in zip(batch, written[:, tokens.shape[1] :].tolist(), strict=True):
            text = encoder.decode(row[: min((row.index(end) for end in ends if end in row), default=len(row))])
            outputs[at] = text[: min((text.index(stop) for stop in settings.stop if stop in text), default=len(text))]
    return outputs


def _stopping(encoder: Encoder, stops: list[str], prompt_length: int) -> Callable[..., torch.Tensor]:
    tail_tokens = max((len(stop.encode()) for stop in stops), default=0) + 1

    def stopped(tokens: torch.Tensor, *_: Any, **__: Any) -> torch.Tensor:
        tails = map(encoder.decode, tokens[:, prompt_length:][:, -tail_tokens:].tolist())
        return torch.tensor([any(stop in tail for stop in stops) for tail in tails], device=tokens.device)

    return stopped
