"""The step that writes a run's data as text, for a trainer that does its own tokenising."""

from mixclimb.backends.shards import ShuffledDocuments, Stream, write_shard
from mixclimb.corpus.tokenizer import Encoder
from mixclimb.errors import blaming
from mixclimb.export.formats import shard_name
from mixclimb.mixture.batches import open_blocks
from mixclimb.run.runtime.workspace import Workspace
from mixclimb.steps.base import NoResults
from mixclimb.steps.decks import Draw
from mixclimb.steps.shards import Decode


def decode(step: Decode, workspace: Workspace) -> NoResults:
    encoder = Encoder(workspace.fetch(step.tokenizer))

    def documents(draws: list[Draw]) -> ShuffledDocuments:
        streams: list[Stream] = []
        for draw in draws:
            blocks = open_blocks(map(workspace.fetch, draw.blocks), draw.distinct_tokens)
            streams.append((draw.stream, blocks, draw.rows * step.context))
        return ShuffledDocuments(streams, encoder.start, step.seed)

    if step.validation is not None:
        with blaming("the validation data"):
            path = workspace.output(shard_name(step.files))
            write_shard(path, 0, 1, documents(step.validation), encoder, step.ranks, longest=None)
    training = documents(step.draws)
    for done, number in enumerate(step.numbers, 1):
        with blaming("the training data"):
            path = workspace.output(shard_name(number))
            write_shard(path, number, step.files, training, encoder, step.ranks, step.longest_document)
        workspace.ship(shard_name(number))
        workspace.progress(done / len(step.numbers))
    return NoResults()
