"""The steps that turn documents into tokens."""

from collections.abc import Iterator
from itertools import product

import numpy as np

from mixclimb.arrays import Integers
from mixclimb.corpus.tokenizer import Encoder, train_tokenizer
from mixclimb.mixture.bands import Band
from mixclimb.mixture.blocks import block_path, block_spans
from mixclimb.mixture.deal import Demand, append_tokens, cut_blocks, token_type
from mixclimb.mixture.pieces import ROW, Rows, in_band, read_piece, write_piece
from mixclimb.run.runtime.corpus import GroupedCorpus
from mixclimb.run.runtime.disk import check_disk, room_to_borrow
from mixclimb.run.runtime.samples import sample_of
from mixclimb.run.runtime.workspace import Workspace
from mixclimb.steps.base import NoResults
from mixclimb.steps.decks import (
    PIECE,
    TOKENIZER,
    Deal,
    Dealt,
    Decks,
    DeckSizes,
    Stack,
    Tokenizer,
    Vocabulary,
    Weigh,
    Weighed,
)
from mixclimb.steps.refs import shard_file, ungrouped

# For checks of the disk. Code comes to about this with a small vocabulary, and prose to more.
_FEWEST_BYTES_PER_TOKEN = 2.5
_WIDEST_TOKEN_BYTES = 4
_DOCUMENTS_BETWEEN_REPORTS = 100


def tokenizer(step: Tokenizer, workspace: Workspace) -> Vocabulary:
    sample = sample_of(GroupedCorpus(workspace, ungrouped(step.corpus)), step.sampling, None, step.sampled)
    texts = [text for text, _ in sample.texts]
    return Vocabulary(size=train_tokenizer(texts, step.vocabulary, workspace.output(TOKENIZER)))


def decks(step: Decks, workspace: Workspace) -> DeckSizes:
    dealer = GroupedCorpus(workspace, step.grouping).dealer(Encoder(workspace.fetch(step.tokenizer)))
    demands = [Demand(seed, group, depth) for seed, (group, depth) in product(step.seeds, enumerate(step.depths))]
    tokens = {seed: [0] * len(step.depths) for seed in step.seeds}
    for demand, deck in zip(demands, dealer.deal(demands), strict=True):
        for number, block in enumerate(dealer.blocks(deck, demand.tokens)):
            _ship_block(workspace, block_path(demand.seed, demand.group, number), block)
            tokens[demand.seed][demand.group] += len(block)
    return DeckSizes(tokens=list(tokens.values()))


def weigh(step: Weigh, workspace: Workspace) -> Weighed:
    documents, sizes = np.zeros((2, 2 * step.part.grouping.groups), np.int64)
    for shard in GroupedCorpus.of_part(workspace, step.part).usable():
        np.add.at(documents, shard["group"], 1)
        np.add.at(sizes, shard["group"], shard["size"].astype(np.int64))
    return Weighed(documents=documents.tolist(), bytes=sizes.tolist())


def deal(step: Deal, workspace: Workspace) -> Dealt:
    corpus, encoder = GroupedCorpus.of_part(workspace, step.part), Encoder(workspace.fetch(step.tokenizer))
    documents, dtype = np.concatenate(list(corpus.usable())), token_type(encoder.vocabulary)
    ranks = {seed: corpus.order(documents, seed) for seed in {band.seed for lot in step.lots for band in lot}}
    decks = {deck: np.flatnonzero(documents["group"] == deck) for deck in {b.deck for lot in step.lots for b in lot}}
    lots = [[decks[b.deck][in_band(b, ranks[b.seed][decks[b.deck]])] for b in lot] for lot in step.lots]
    chosen = np.unique(np.concatenate([members for lot in lots for members in lot]))
    positions = documents["position"][chosen]

    room = room_to_borrow(workspace, [each.shard for _, each, _ in corpus.shards_at(positions)])
    size = int(documents["size"][chosen].sum(dtype=np.int64)) / _FEWEST_BYTES_PER_TOKEN * dtype.itemsize
    check_disk(workspace, size + max(size, room), "dealing a part of the decks", "its tokens and a file of the corpus")

    def texts() -> Iterator[str]:
        for done, text in enumerate(corpus.texts_at(positions)):
            if done % _DOCUMENTS_BETWEEN_REPORTS == 0:
                workspace.progress(done / len(positions))
            yield text

    lengths = np.zeros(len(documents), np.int64)
    lengths[chosen] = append_tokens(scratch := workspace.temporary(), dtype, encoder.documents(texts()))
    ends = np.cumsum(lengths)
    for number, (bands, members) in enumerate(zip(step.lots, lots, strict=True)):
        if len(everyone := np.concatenate(members)):
            rows = [_rows(band, ranks[band.seed][own], lengths[own]) for band, own in zip(bands, members, strict=True)]
            tokens = np.memmap(scratch, dtype, "r").view(np.ndarray)
            with workspace.output(name := shard_file(number, PIECE)).open("wb") as file:
                each_one = (tokens[ends[at] - lengths[at] : ends[at]] for at in everyone.tolist())
                write_piece(file, np.concatenate(rows), dtype, each_one)
            workspace.ship(name)
    return Dealt(tokens=[[int(lengths[members].sum()) for members in lot] for lot in lots])


def stack(step: Stack, workspace: Workspace) -> NoResults:
    size = _WIDEST_TOKEN_BYTES * sum(each.tokens for each in step.ranges)
    check_disk(workspace, 2 * size, "joining the parts of decks", "their tokens")
    scratch, gathered = workspace.temporary(), []
    with scratch.open("wb") as spool:
        for done, piece in enumerate(step.pieces):
            workspace.progress(done / len(step.pieces))
            with workspace.borrow(piece) as file:
                rows, tokens = read_piece(file)
                wanted = np.logical_or.reduce([_among(rows, each.band) for each in step.ranges])
                spans = zip(np.cumsum(rows["length"])[wanted].tolist(), rows["length"][wanted].tolist(), strict=True)
                spool.writelines(tokens[end - length : end].tobytes() for end, length in spans)
                gathered.append(rows[wanted])
    rows = np.concatenate(gathered)
    starts = np.cumsum(rows["length"]) - rows["length"]
    for each in step.ranges:
        own = np.flatnonzero(_among(rows, each.band))
        own = own[np.argsort(rows["rank"][own], kind="stable")]
        whole = list(block_spans(each.before + each.tokens))
        in_band_terms = [(whole[number][0] - each.before, whole[number][1] - each.before) for number in each.numbers]
        blocks = cut_blocks(scratch, tokens.dtype, starts[own], rows["length"][own], in_band_terms)
        for number, block in zip(each.numbers, blocks, strict=True):
            _ship_block(workspace, block_path(each.band.seed, each.band.deck, number), block)
    return NoResults()


def _rows(band: Band, ranks: Integers, lengths: Integers) -> Rows:
    rows = np.zeros(len(ranks), ROW)
    rows["seed"], rows["deck"], rows["rank"], rows["length"] = band.seed, band.deck, ranks, lengths
    return rows


def _among(rows: Rows, band: Band) -> np.typing.NDArray[np.bool_]:
    return np.asarray((rows["seed"] == band.seed) & (rows["deck"] == band.deck) & in_band(band, rows["rank"]))


def _ship_block(workspace: Workspace, name: str, block: Integers) -> None:
    np.save(workspace.output(name), block)
    workspace.ship(name)
