"""Measures how many bits a model needs for each ending of a prompt, such as each choice of a question."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import groupby
from typing import NamedTuple

import torch
from torch.nn.functional import cross_entropy
from torch.nn.utils.rnn import pad_sequence
from transformers import PreTrainedModel

# These take any attention mask and positions, and their head is one matrix on the last hidden state. So the choices
# of a question can share one pass over its prompt, and logits are made only where they are scored.
PLAIN_FAMILIES = ("gpt2", "gpt_neox", "llama", "olmo2", "qwen2", "qwen3")
_CPU_BATCH_TOKENS, _ACCELERATOR_BATCH_TOKENS = 1024, 4096


class Question(NamedTuple):
    prompt: list[int]
    endings: list[list[int]]


@dataclass
class _Row:
    """One sequence of a batch: a prompt with all its endings as branches, or a window of one ending."""

    question: int
    tokens: list[int]
    positions: list[int]
    branches: list[int]
    """Each token's branch. A token attends to branch 0, which is the prompt, and to its own."""
    scored: list[tuple[int, int, int]] = field(default_factory=list)
    """The place that predicts, the token that it should predict, and the ending that this is of."""

    @property
    def branched(self) -> bool:
        return self.branches[-1] > 0


@torch.inference_mode()
def bits_of_endings(model: PreTrainedModel, questions: Sequence[Question], context: int) -> list[list[float]]:
    plain = model.config.model_type in PLAIN_FAMILIES and not getattr(model.config, "sliding_window", None)
    rows = [row for number, each in enumerate(questions) for row in _rows(number, each, context, branch=plain)]
    bits = [[0.0] * len(question.endings) for question in questions]
    for batch in _batches(rows, _CPU_BATCH_TOKENS if model.device.type == "cpu" else _ACCELERATOR_BATCH_TOKENS):
        owners = [(row.question, ending) for row in batch for _, _, ending in row.scored]
        for (question, ending), nats in zip(owners, _nats(model.eval(), batch, plain), strict=True):
            bits[question][ending] += nats / math.log(2)
    return bits


def _nats(model: PreTrainedModel, batch: list[_Row], plain: bool) -> list[float]:
    def padded(values: Iterator[list[int]]) -> torch.Tensor:
        return pad_sequence(list(map(torch.tensor, values)), batch_first=True).to(model.device)

    # Padding follows the tokens that count, so a causal model needs no mask for it.
    inputs = {"input_ids": padded(row.tokens for row in batch)}
    if batch[0].branched:
        branches = padded(row.branches for row in batch)
        seen = ((branches[:, None] == 0) | (branches[:, None] == branches[:, :, None])).tril()
        inputs["attention_mask"] = torch.where(seen, 0.0, torch.finfo(torch.float16).min)[:, None]
        inputs["position_ids"] = padded(row.positions for row in batch)
    scored = [(number, place, token) for number, row in enumerate(batch) for place, token, _ in row.scored]
    rows, places, targets = torch.tensor(scored, device=model.device).T
    if plain:
        logits = model.get_output_embeddings()(model.base_model(**inputs, use_cache=False)[0][rows, places])
    else:
        logits = model(**inputs, use_cache=False).logits[rows, places]
    return list(cross_entropy(logits.float(), targets, reduction="none").tolist())


def _rows(number: int, question: Question, context: int, *, branch: bool) -> Iterator[_Row]:
    prompt, endings = question
    if branch and len(endings) > 1 and any(endings) and len(prompt) + sum(map(len, endings)) <= context:
        row = _Row(number, list(prompt), list(range(len(prompt))), [0] * len(prompt))
        for index, ending in enumerate(endings):
            places = [len(prompt) - 1, *range(len(row.tokens), len(row.tokens) + len(ending))]
            row.scored += [(place, token, index) for place, token in zip(places, ending, strict=False)]
            row.tokens += ending[:-1]
            row.positions += range(len(prompt), len(prompt) + len(ending) - 1)
            row.branches += [index + 1] * len(ending[:-1])
        yield row
        return
    # Windows score every token of an ending once. One that has room to spare fills it with earlier tokens.
    for index, ending in enumerate(endings):
        tokens = prompt + ending
        for start in range(len(prompt), len(tokens), context):
            end = min(start + context, len(tokens))
            first = max(0, end - context - 1)
            scored = [(at - first - 1, tokens[at], index) for at in range(start, end)]
            yield _Row(number, tokens[first : end - 1], [], [0], scored)


def _batches(rows: list[_Row], tokens: int) -> Iterator[list[_Row]]:
    ordered = sorted(rows, key=lambda row: (row.branched, -len(row.tokens)))
    for _, alike in groupby(ordered, key=lambda row: row.branched):
        by_length, start = list(alike), 0
        while start < len(by_length):
            count = max(1, tokens // len(by_length[start].tokens))
            yield by_length[start : start + count]
            start += count
