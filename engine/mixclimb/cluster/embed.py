"""Turns texts into vectors with a sentence-transformers model."""

from collections.abc import Sequence
from typing import Literal

import numpy as np
from sentence_transformers import SentenceTransformer

from mixclimb.arrays import Vectors
from mixclimb.errors import BadInputError, RunError

# Tokenising is the cost of the static mode, so text that cannot fit is cut first. Prose has about 4.5 to a token.
_CHARACTERS_PER_TOKEN = 10


class Embedding:
    def __init__(
        self, model: str, revision: str | None, mode: Literal["full", "static"], max_tokens: int, remote_code: bool
    ) -> None:
        try:
            self._model = SentenceTransformer(model, revision=revision, device="cpu", trust_remote_code=remote_code)
        except ValueError as error:
            raise BadInputError(f"spec.clustering.embedder: the model does not load: {error}") from error
        self._mode, self._max_tokens = mode, max_tokens
        self._model.max_seq_length = min(max_tokens, self._model.max_seq_length)

    def __call__(self, texts: Sequence[str]) -> Vectors:
        starts = [text[: self._max_tokens * _CHARACTERS_PER_TOKEN] for text in texts]
        if self._mode == "static":
            return self._mean_token_vectors(starts)
        return np.asarray(self._model.encode(starts, normalize_embeddings=True, show_progress_bar=False), np.float32)

    def _mean_token_vectors(self, texts: list[str]) -> Vectors:
        table = self._model[0].auto_model.get_input_embeddings().weight.detach().float().numpy()
        tokenizer = self._model.tokenizer
        encoded = tokenizer(texts, add_special_tokens=False, truncation=True, max_length=self._max_tokens)
        # A text of nothing but characters that the tokenizer drops still needs a vector.
        nothing = tokenizer("")["input_ids"]
        return np.stack([table[ids or nothing].mean(axis=0) for ids in encoded["input_ids"]])


def check_vectors(vectors: Vectors, source: str) -> None:
    broken = ~np.isfinite(vectors).all(axis=1) | ~vectors.any(axis=1)
    if broken.any():
        raise RunError(f"the embedder gave {broken.sum()} zero or non-finite vectors for {source}")
