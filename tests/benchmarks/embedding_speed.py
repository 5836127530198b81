"""Full embedding against a plain SentenceTransformer.encode of the same model and length."""

import argparse
import time
from pathlib import Path

import numpy as np
import pyarrow.dataset as ds
import torch

from mixclimb.cluster.embed import Embedding
from mixclimb.cluster.loading import load_embedder
from mixclimb.devices import open_device
from tests.support.rounds import EMBEDDER


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path, help="parquet with the column text")
    parser.add_argument("--model", default=EMBEDDER)
    parser.add_argument("--documents", type=int, default=500)
    parser.add_argument("--tokens", type=int, default=256)
    arguments = parser.parse_args()
    torch.set_num_threads(1)
    texts = ds.dataset(arguments.corpus).head(arguments.documents, columns=["text"])["text"].to_pylist()
    plain, device = load_embedder(arguments.model, None, remote_code=False), open_device(accelerator=False)
    plain.max_seq_length = arguments.tokens
    ours = Embedding(load_embedder(arguments.model, None, remote_code=False), "full", arguments.tokens, device)
    ways = {
        "plain": lambda some: plain.encode(some, normalize_embeddings=True),
        "mixclimb": lambda some: np.concatenate(list(ours.vectors(some, "the corpus"))),
    }
    # The processor time of all threads, so that reading ahead on a second core gains nothing.
    seconds, vectors = dict.fromkeys(ways, 0.0), {}
    for name, way in [*ways.items()] * 2:
        way(texts[:8])
        started = time.process_time()
        vectors[name] = way(texts)
        seconds[name] += time.process_time() - started
    print(
        f"{device.precision}:",
        ", ".join(f"{name} {2 * len(texts) / total:.1f} documents/s" for name, total in seconds.items()),
        f"({seconds['plain'] / seconds['mixclimb']:.2f}x);",
        f"least cosine {(vectors['plain'] * vectors['mixclimb']).sum(axis=1).min():.5f}",
    )


if __name__ == "__main__":
    main()
