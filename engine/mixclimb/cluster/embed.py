"""Turns texts into vectors with a sentence-transformers model."""

import re
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import chain, islice
from typing import Any, Literal

import numpy as np
import torch
from sentence_transformers import SentenceTransformer

from mixclimb.arrays import Vectors
from mixclimb.devices import Device
from mixclimb.errors import BadInputError, RunError

Features = dict[str, Any]

# Texts are sorted by length within a chunk, so a batch is padded by next to nothing.
_CHUNK_TEXTS, _CHUNK_TOKENS = 2048, 1 << 20
# A CPU is fastest while a batch's activations stay in its cache.
_CPU_BATCH_TOKENS, _ACCELERATOR_BATCH_TOKENS = 1024, 65_536
_SEARCHED_CHARACTERS_PER_TOKEN = 100


class Embedding:
    """Turns texts into vectors, with one model on one device."""

    def __init__(
        self, model: SentenceTransformer, mode: Literal["full", "static"], max_tokens: int, device: Device
    ) -> None:
        self._model, self._static, self._device = model.eval(), mode == "static", device
        if self._static and not hasattr(model[0], "auto_model"):
            raise BadInputError("spec.clustering.embedder.mode: static needs a transformer; use full for this model")
        self._max_tokens = max_tokens if self._static else int(min(max_tokens, model.max_seq_length or max_tokens))
        if hasattr(model[0], "auto_model") and not self._static:
            model.max_seq_length = self._max_tokens
        # A word gives at least one token, as do a few characters of a script that has no spaces.
        self._opening = re.compile(rf"(?:\s*+(?:[\u3040-\u9fff]{{1,4}}+|\S{{1,100}}+)){{0,{self._max_tokens}}}")
        if not self._static:
            model.to(device.place)
            for module in model.modules():
                if isinstance(module, torch.nn.Linear):
                    module.to(device.precision)

    def vectors(self, texts: Iterable[str], source: str) -> Iterator[Vectors]:
        """Yields the vectors in order, a chunk at a time. The next chunk is read and tokenised meanwhile."""
        remaining = map(self._cut, texts)

        def prepare() -> Features | None:
            chunk = list(islice(remaining, min(_CHUNK_TEXTS, _CHUNK_TOKENS // self._max_tokens)))
            return self._tokenise(chunk) if chunk else None

        with ThreadPoolExecutor(1) as reader:
            ahead = reader.submit(prepare)
            while (features := ahead.result()) is not None:
                ahead = reader.submit(prepare)
                vectors = self._mean_token_vectors(features) if self._static else self._run_network(features)
                if broken := int(_broken(vectors).sum()):
                    raise RunError(f"the embedder gave {broken} zero or non-finite vectors for {source}")
                yield vectors

    def _cut(self, text: str) -> str:
        text = text.lstrip()
        opening = self._opening.match(text, endpos=self._max_tokens * _SEARCHED_CHARACTERS_PER_TOKEN)
        return opening[0] if opening else text

    def _tokenise(self, texts: list[str]) -> Features:
        if not self._static:
            prompt = self._model.prompts.get(self._model.default_prompt_name)
            features = dict(self._model.preprocess(texts, prompt=prompt))
            if "offsets" not in features:
                return features
            # A model of token vectors alone would give zero for a text of which its tokenizer drops everything.
            lengths = np.diff(features["offsets"], append=len(features["input_ids"]))
            filled = [text if length else "." for text, length in zip(texts, lengths, strict=True)]
            return features if lengths.all() else dict(self._model.preprocess(filled, prompt=prompt))
        tokenizer = self._model.tokenizer
        # A text of nothing but characters that the tokenizer drops still needs a vector.
        nothing = tokenizer("")["input_ids"] or [0]
        encodings = tokenizer.backend_tokenizer.encode_batch_fast(texts, add_special_tokens=False)
        ids = [encoding.ids[: self._max_tokens] or nothing for encoding in encodings]
        return {"ids": np.fromiter(chain.from_iterable(ids), np.int64), "ends": np.cumsum([0, *map(len, ids)])}

    @torch.inference_mode()
    def _mean_token_vectors(self, features: Features) -> Vectors:
        table = self._model[0].auto_model.get_input_embeddings().weight.float()
        ids, starts = torch.from_numpy(features["ids"]), torch.from_numpy(features["ends"][:-1])
        return torch.nn.functional.embedding_bag(ids, table, starts, mode="mean").numpy()

    def _run_network(self, features: Features) -> Vectors:
        if "attention_mask" not in features:
            return self._forward(features)
        lengths = features["attention_mask"].sum(dim=1)
        order, batches, start = lengths.argsort(descending=True, stable=True), [], 0
        budget = _CPU_BATCH_TOKENS if self._device.place.type == "cpu" else _ACCELERATOR_BATCH_TOKENS
        while start < len(order):
            rows = order[start : start + max(1, budget // max(1, int(lengths[order[start]])))]
            batches.append(self._forward(_rows_of(features, rows)))
            start += len(rows)
        vectors = np.concatenate(batches)[order.argsort().numpy()]
        # Some kernels give NaN only for a short text in a padded batch.
        for row in np.flatnonzero(_broken(vectors)):
            (vectors[row],) = self._forward(_rows_of(features, torch.tensor([row])))
            if _broken(vectors[row : row + 1]).any():
                break
        return np.asarray(vectors)

    @torch.inference_mode()
    def _forward(self, features: Features) -> Vectors:
        device, precision = self._device.place, self._device.precision
        inputs = {name: value.to(device) if torch.is_tensor(value) else value for name, value in features.items()}
        with torch.autocast(device.type, precision, enabled=precision != torch.float32):
            vectors = self._model(inputs)["sentence_embedding"]
        return torch.nn.functional.normalize(vectors.float()).cpu().numpy()


def _rows_of(features: Features, rows: torch.Tensor) -> Features:
    """Returns these rows without the columns that are padding in all of them, on whichever side the tokenizer pads."""
    mask = features["attention_mask"]
    used = mask[rows].any(dim=0)
    return {
        name: value[rows][:, used] if torch.is_tensor(value) and value.shape == mask.shape else value
        for name, value in features.items()
    }


def _broken(vectors: Vectors) -> np.typing.NDArray[np.bool_]:
    return np.asarray(~np.isfinite(vectors).all(axis=1) | ~vectors.any(axis=1))
