"""The steps that turn documents into tokens."""

import numpy as np

from mixclimb.corpus.documents import prefix_holding
from mixclimb.corpus.order import shuffled
from mixclimb.corpus.tokenizer import SAMPLE_BYTES_PER_ENTRY, Encoder, train_tokenizer
from mixclimb.mixture.blocks import block_path
from mixclimb.mixture.deal import Dealer
from mixclimb.plan.data_steps import TOKENIZER, Decks, DeckSizes, Tokenizer, Vocabulary
from mixclimb.run.workspace import Workspace


def tokenizer(step: Tokenizer, workspace: Workspace) -> Vocabulary:
    sizes = workspace.joined(step.corpus.sizes)
    sample = prefix_holding(shuffled(np.arange(len(sizes)), step.seed), sizes, SAMPLE_BYTES_PER_ENTRY * step.vocabulary)
    texts = list(workspace.texts_at(step.corpus, np.sort(sample)))
    return Vocabulary(size=train_tokenizer(texts, step.vocabulary, workspace.output(TOKENIZER)))


def decks(step: Decks, workspace: Workspace) -> DeckSizes:
    corpus, encoder = step.grouping.corpus, Encoder(workspace.fetch(step.tokenizer))
    dealer = Dealer(
        lambda positions: encoder.documents(workspace.texts_at(corpus, positions)),
        workspace.joined(corpus.sizes),
        encoder.vocabulary,
        workspace.temporary(),
    )
    members = workspace.members(step.grouping)
    orders = {(seed, group): shuffled(members[group], seed) for seed in step.seeds for group in range(len(members))}
    dealer.prepare([(order, step.depths[group]) for (_, group), order in orders.items()])
    tokens = {seed: [0] * len(members) for seed in step.seeds}
    for (seed, group), order in orders.items():
        for number, block in enumerate(dealer.blocks(order, step.depths[group])):
            np.save(workspace.output(block_path(seed, group, number)), block)
            tokens[seed][group] += len(block)
    return DeckSizes(tokens=list(tokens.values()))
