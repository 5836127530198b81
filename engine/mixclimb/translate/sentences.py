"""The ctranslate2 backend: a sentence-level model in this process, with batches that are filled across documents."""

import asyncio
import os
from bisect import bisect_left
from dataclasses import dataclass
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

import ctranslate2
from tokenizers import Tokenizer

from mixclimb.environment import FIRST_DEVICE_VARIABLE
from mixclimb.errors import RunError
from mixclimb.translate.calibration import Prompting
from mixclimb.translate.conversion import TOKENIZER, WEIGHTS
from mixclimb.translate.models import Abilities, Reply, Request

_BATCH_SENTENCES = 64
_SECOND_BEAMS, _SECOND_PENALTY = 4, 1.2


@dataclass(frozen=True, eq=False)
class _Waiting:
    tokens: list[str]
    request: Request
    reply: asyncio.Future[Reply]


class _Vocabulary:
    def __init__(self, folder: Path) -> None:
        self._fast: Any = None
        if (folder / "tokenizer.json").exists():
            self._fast = Tokenizer.from_file(str(folder / "tokenizer.json"))
            self._fast.no_truncation()
        else:
            from transformers import AutoTokenizer  # It takes seconds to import.

            self._slow = AutoTokenizer.from_pretrained(folder)

    def encode(self, text: str) -> list[str]:
        if self._fast:
            return list(self._fast.encode(text, add_special_tokens=False).tokens)
        return list(self._slow.tokenize(text))

    def decode(self, tokens: list[str]) -> str:
        return str(self._fast.decoder.decode(tokens) if self._fast else self._slow.convert_tokens_to_string(tokens))

    def can_write(self, character: str) -> bool:
        if self._fast:
            return character in self._fast.decode(self._fast.encode(character, add_special_tokens=False).ids)
        return character in self._slow.decode(self._slow.encode(character), skip_special_tokens=True)


class SentenceModel:
    abilities = Abilities(sentence_tokens=160, documents=256, erratic=False)

    def __init__(self, folder: Path, prompting: Prompting, beams: int, *, accelerator: bool) -> None:
        if accelerator and not ctranslate2.get_cuda_device_count():
            raise RunError("compute.devices is 1, but CTranslate2 sees no CUDA device; on Ascend, use vllm-ascend")
        device, index = ("cuda", int(os.environ.get(FIRST_DEVICE_VARIABLE, "0"))) if accelerator else ("cpu", 0)
        weights = str(folder / WEIGHTS)
        self._translator = ctranslate2.Translator(weights, device, device_index=index, compute_type="int8")
        self._vocabulary, self._prompting, self._beams = _Vocabulary(folder / TOKENIZER), prompting, beams
        self._encode, self._can_write = lru_cache(1 << 14)(self._vocabulary.encode), cache(self._vocabulary.can_write)
        self._words = self._encode(prompting.words.strip())
        self._waiting: list[_Waiting] = []
        self._running: asyncio.Task[None] | None = None

    def count(self, text: str) -> int:
        return len(self._encode(text) if len(text) < 2000 else self._vocabulary.encode(text))

    def lacks(self, character: str) -> bool:
        return not self._can_write(character)

    async def translate(self, request: Request) -> Reply:
        reply = asyncio.get_running_loop().create_future()
        tokens = self._prompting.around([*self._words, *self._encode(request.text)])
        self._waiting.append(_Waiting(tokens, request, reply))
        if self._running is None or self._running.done():
            self._running = asyncio.create_task(self._run())
        return await reply  # type: ignore[no-any-return]

    async def _run(self) -> None:
        while self._waiting:
            # Every document that can ask for a sentence does so first.
            before = 0
            while before != len(self._waiting):
                before = len(self._waiting)
                await asyncio.sleep(0.001)
            batch = self._next_batch()
            try:
                replies = await asyncio.to_thread(self._translate_batch, batch)
            except Exception as error:
                for each in (each for each in batch if not each.reply.done()):
                    each.reply.set_exception(error)
                continue
            for each, reply in zip(batch, replies, strict=True):
                if not each.reply.done():
                    each.reply.set_result(reply)

    def _next_batch(self) -> list[_Waiting]:
        """Takes the sentence that has waited longest, and those nearest to it in length, so that little is padding."""
        oldest = self._waiting[0]
        alike = sorted((each for each in self._waiting if each.request.again == oldest.request.again), key=_length)
        middle = bisect_left(alike, _length(oldest), key=_length)
        first = max(0, min(middle - _BATCH_SENTENCES // 2, len(alike) - _BATCH_SENTENCES))
        batch = alike[first : first + _BATCH_SENTENCES]
        taken = set(batch)
        self._waiting = [each for each in self._waiting if each not in taken]
        return batch

    def _translate_batch(self, batch: list[_Waiting]) -> list[Reply]:
        opening = [*filter(None, [self._prompting.target_tag])]
        results = self._translator.translate_batch(
            [each.tokens for each in batch],
            target_prefix=[opening] * len(batch) if opening else None,
            beam_size=max(self._beams + 1, _SECOND_BEAMS) if batch[0].request.again else self._beams,
            repetition_penalty=_SECOND_PENALTY if batch[0].request.again else 1,
            max_input_length=0,
            max_decoding_length=max(each.request.max_tokens for each in batch) + len(opening) + 1,
            return_scores=True,
            return_end_token=True,
            disable_unk=True,
        )
        # The first mBART starts decoding from the tag, which is then no part of what it writes.
        replies, echoed = [], 0 if self._prompting.tag_last else len(opening)
        for each, result in zip(batch, results, strict=True):
            *tokens, last = result.hypotheses[0][echoed:]
            ended = last == "</s>" and len(tokens) <= each.request.max_tokens
            text = self._vocabulary.decode(tokens)
            replies.append(Reply(text, "stop" if ended else "cut", len(tokens), log_probability=result.scores[0]))
        return replies


def _length(waiting: _Waiting) -> int:
    return len(waiting.tokens)
