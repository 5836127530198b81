"""How many bits a model needs for each example."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import torch
from torch.nn.functional import cross_entropy
from torch.nn.utils.rnn import pad_sequence
from transformers import PreTrainedModel

from mixclimb.corpus.tokenizer import Encoder
from mixclimb.evaluate.examples import Example

_BATCH_TOKENS = 1024
_NOT_SCORED = -100


@dataclass(frozen=True)
class ExampleScore:
    id: str
    bits: float
    bytes: int
    correct: bool | None


@dataclass(frozen=True)
class Window:
    ending: int
    tokens: list[int]
    scored: int
    """How many of the last tokens count."""


def score_examples(
    model: PreTrainedModel, encoder: Encoder, examples: Sequence[Example], context: int
) -> list[ExampleScore]:
    prompts, endings = zip(*(example.prompt_and_endings() for example in examples), strict=True)
    pairs = [
        (prompt, ending)
        for prompt, texts in zip(encoder.documents(prompts), endings, strict=True)
        for ending in encoder.encode(texts)
    ]
    bits = iter(bits_of_endings(model, pairs, context))
    scores = []
    for example, texts in zip(examples, endings, strict=True):
        costs = [(next(bits), len(text.encode())) for text in texts]
        # By bits per byte, or the shortest choice would nearly always win.
        picked = min(range(len(costs)), key=lambda index: costs[index][0] / costs[index][1])
        correct = picked == example.answer if example.choices else None
        scores.append(ExampleScore(example.id, *costs[example.answer], correct))
    return scores


@torch.inference_mode()
def bits_of_endings(model: PreTrainedModel, pairs: Sequence[tuple[list[int], list[int]]], context: int) -> list[float]:
    """The bits of each (prompt, ending)'s ending."""
    model.eval()
    windows = [window for index, pair in enumerate(pairs) for window in _windows(index, *pair, context)]
    bits = [0.0] * len(pairs)
    for batch in _batches(windows):
        # Padding follows the tokens that count, so a causal model needs no mask.
        tokens = pad_sequence([torch.tensor(window.tokens) for window in batch], batch_first=True)
        targets = torch.full_like(tokens, _NOT_SCORED)
        for row, window in enumerate(batch):
            span = slice(len(window.tokens) - window.scored, len(window.tokens))
            targets[row, span] = tokens[row, span]
        logits = model(input_ids=tokens[:, :-1], use_cache=False).logits
        nats = cross_entropy(logits.flatten(0, 1), targets[:, 1:].flatten(), ignore_index=_NOT_SCORED, reduction="none")
        for window, total in zip(batch, nats.view(len(batch), -1).double().sum(dim=1).tolist(), strict=True):
            bits[window.ending] += total / math.log(2)
    return bits


def _windows(index: int, prompt: list[int], ending: list[int], context: int) -> Iterator[Window]:
    """Scores every token of the ending once. A window that has room to spare fills it with earlier tokens."""
    tokens = prompt + ending
    for start in range(len(prompt), len(tokens), context):
        end = min(start + context, len(tokens))
        yield Window(index, tokens[max(0, end - context - 1) : end], end - start)


def _batches(windows: list[Window]) -> Iterator[list[Window]]:
    by_length, start = sorted(windows, key=lambda window: -len(window.tokens)), 0
    while start < len(by_length):
        count = max(1, _BATCH_TOKENS // (len(by_length[start].tokens) - 1))
        yield by_length[start : start + count]
        start += count
