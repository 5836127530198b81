"""The steps that run the embedder."""

from itertools import islice

import numpy as np

from mixclimb.cluster.embed import Embedding, check_vectors
from mixclimb.corpus.documents import read_texts
from mixclimb.plan.data_steps import VECTORS, Affinity, Embed, TaskShares
from mixclimb.plan.inputs import EmbedderRef, HubModel
from mixclimb.plan.step import NoResults
from mixclimb.run.handlers.clustering import load_cluster_model
from mixclimb.run.handlers.reading import load_examples
from mixclimb.run.workspace import Workspace

_BATCH_TEXTS = 1024


def embed(step: Embed, workspace: Workspace) -> NoResults:
    embedding, batches = _load(step.embedder, workspace), []
    total = sum(shard.documents for shard in step.shards)
    for shard in step.shards:
        with workspace.borrow(shard) as file:
            texts = read_texts(file, shard.uri, step.text_column)
            while batch := list(islice(texts, _BATCH_TEXTS)):
                # Half precision halves the largest thing in the store, and is far finer than k-means can tell.
                batches.append(vectors := embedding(batch).astype("<f2"))
                check_vectors(vectors, shard.uri)
                workspace.progress(sum(map(len, batches)) / total)
    np.save(workspace.output(VECTORS), np.concatenate(batches))
    return NoResults()


def affinity(step: Affinity, workspace: Workspace) -> TaskShares:
    embedding = _load(step.embedder, workspace)
    centroids, groups = load_cluster_model(workspace.fetch_folder(step.model))
    shares = []
    for examples in step.examples:
        vectors = embedding([example.solved() for example in load_examples(workspace, examples)])
        check_vectors(vectors, "a task's examples")
        counts = np.bincount(groups[centroids.nearest(vectors)], minlength=int(groups.max()) + 1)
        shares.append((counts / counts.sum()).tolist())
    return TaskShares(shares=shares)


def _load(embedder: EmbedderRef, workspace: Workspace) -> Embedding:
    model = embedder.model
    name, revision = (
        (model.name, model.revision) if isinstance(model, HubModel) else (str(workspace.fetch_folder(model)), None)
    )
    return Embedding(name, revision, embedder.mode, embedder.max_tokens, embedder.trust_remote_code)
