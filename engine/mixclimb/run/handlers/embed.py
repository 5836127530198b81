"""The steps that run the embedder."""

import numpy as np

from mixclimb.cluster.embed import Embedding
from mixclimb.cluster.loading import load_embedder, refusing_broken_code
from mixclimb.cluster.vectors import write_vectors
from mixclimb.devices import open_device
from mixclimb.run.handlers.cluster import load_centroids
from mixclimb.run.runtime.corpus import load_examples, texts_of
from mixclimb.run.runtime.workspace import Workspace
from mixclimb.steps.base import NoResults
from mixclimb.steps.census import TaskShares
from mixclimb.steps.embed import VECTOR_SAMPLE, VECTOR_SAMPLE_ONE_IN, VECTORS, Affinity, Embed
from mixclimb.steps.keys import key_of
from mixclimb.steps.refs import HubModel

# A worker embeds shard after shard with one model.
_last_loaded: dict[str, Embedding] = {}


def embed(step: Embed, workspace: Workspace) -> NoResults:
    chunks = _load(step, workspace).vectors(texts_of(workspace, step.shard, step.reading), step.shard.uri)
    count = step.shard.documents
    sample = write_vectors(chunks, count, workspace.output(VECTORS), count // VECTOR_SAMPLE_ONE_IN, workspace.progress)
    np.save(workspace.output(VECTOR_SAMPLE), sample)
    return NoResults()


def affinity(step: Affinity, workspace: Workspace) -> TaskShares:
    embedding, groups = _load(step, workspace), workspace.array(step.groups)
    # An example goes to the nearest cluster that was not pruned.
    centroids, groups = load_centroids(workspace, step.centroids).only(groups >= 0), groups[groups >= 0]
    shares = []
    for examples in step.examples:
        chunks = embedding.vectors((each.solved() for each in load_examples(workspace, examples)), "a task's examples")
        counts = np.bincount(groups[centroids.nearest(np.concatenate(list(chunks)))], minlength=int(groups.max()) + 1)
        shares.append((counts / counts.sum()).tolist())
    # It is a round's last use of the embedder, and training needs the room.
    _last_loaded.clear()
    return TaskShares(shares=shares)


def _load(step: Embed | Affinity, workspace: Workspace) -> Embedding:
    embedder, device = step.embedder, open_device(accelerator=step.accelerator)
    workspace.device = device.name
    if (key := key_of(embedder, device.name, embedder.trust_remote_code)) not in _last_loaded:
        _last_loaded.clear()
        model = embedder.model
        name, revision = (
            (model.name, model.revision) if isinstance(model, HubModel) else (str(workspace.fetch_folder(model)), None)
        )
        loaded = load_embedder(name, revision, remote_code=embedder.trust_remote_code, options=embedder.options)
        embedding = Embedding(loaded, embedder.mode, embedder.max_tokens, device)
        # A model that cannot run then stops the round, instead of failing each attempt at each shard.
        with refusing_broken_code():
            list(embedding.vectors(["A trial.", "A longer trial, which pads the first."], "a trial"))
        _last_loaded[key] = embedding
    return _last_loaded[key]
