"""The steps that turn documents into tokens."""

from itertools import product

import numpy as np

from mixclimb.corpus.sampling import SampleRequest
from mixclimb.corpus.tokenizer import SAMPLE_BYTES_PER_ENTRY, Encoder, train_tokenizer
from mixclimb.mixture.blocks import block_path
from mixclimb.mixture.deal import Demand
from mixclimb.run.runtime.corpus import GroupedCorpus
from mixclimb.run.runtime.workspace import Workspace
from mixclimb.steps.decks import TOKENIZER, Decks, DeckSizes, Tokenizer, Vocabulary
from mixclimb.steps.refs import ungrouped


def tokenizer(step: Tokenizer, workspace: Workspace) -> Vocabulary:
    corpus = GroupedCorpus(workspace, ungrouped(step.corpus))
    (sample,) = corpus.first_documents([SampleRequest(step.seed, 0, SAMPLE_BYTES_PER_ENTRY * step.vocabulary)])
    texts = list(corpus.texts_at(np.sort(sample["position"])))
    return Vocabulary(size=train_tokenizer(texts, step.vocabulary, workspace.output(TOKENIZER)))


def decks(step: Decks, workspace: Workspace) -> DeckSizes:
    dealer = GroupedCorpus(workspace, step.grouping).dealer(Encoder(workspace.fetch(step.tokenizer)), keep_tokens=True)
    demands = [Demand(seed, group, depth) for seed, (group, depth) in product(step.seeds, enumerate(step.depths))]
    tokens = {seed: [0] * len(step.depths) for seed in step.seeds}
    for demand, deck in zip(demands, dealer.deal(demands), strict=True):
        for number, block in enumerate(dealer.blocks(deck, demand.tokens)):
            np.save(workspace.output(name := block_path(demand.seed, demand.group, number)), block)
            workspace.ship(name)
            tokens[demand.seed][demand.group] += len(block)
    return DeckSizes(tokens=list(tokens.values()))
