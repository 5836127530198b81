"""Plans decks, and says which of their blocks a run reads."""

from collections import defaultdict
from dataclasses import dataclass, field
from itertools import product
from typing import NamedTuple

from mixclimb.corpus.sampling import first_rank_of_shard
from mixclimb.mixture.bands import RANKS, Band, Stretch, next_bands, packed
from mixclimb.mixture.blocks import block_path, block_spans, whole_blocks
from mixclimb.mixture.quotas import rows_in, tokens_for
from mixclimb.plan.parts import by_source, is_one_part, parts_of
from mixclimb.plan.plan import Plan, every
from mixclimb.steps.decks import PIECE, BlockRange, Deal, Decks, Draw, Stack, Weigh, Weighed
from mixclimb.steps.refs import Artifact, Grouping, Part, shard_file

SeedAndDeck = tuple[int, int]


class Deck(NamedTuple):
    tokens: int
    """Less than the depth that was asked for only if the deck holds its whole group."""
    blocks: list[Artifact]


@dataclass(frozen=True)
class DeckSet:
    """Finished decks, from which runs draw their rows."""

    decks: dict[SeedAndDeck, Deck]
    context: int

    def tokens(self, seed: int, group: int) -> int:
        return self.decks[seed, group].tokens if (seed, group) in self.decks else 0

    def rows(self, seed: int, group: int, epochs: float = 1.0) -> int:
        return rows_in(self.tokens(seed, group), self.context, epochs)

    def draw(self, seed: int, group: int, rows: int, stream: int) -> Draw:
        spans = block_spans(min(tokens_for(rows, self.context), self.tokens(seed, group)))
        return Draw(stream=stream, blocks=[self.decks[seed, group].blocks[at] for at, _ in enumerate(spans)], rows=rows)

    def held_out(self, seed: int, groups: int) -> list[Draw]:
        """Draws all that was dealt of the groups' validation parts, whose decks follow the groups' own."""
        decks = range(groups, 2 * groups)
        return [self.draw(seed, deck, self.rows(seed, deck), stream=deck) for deck in decks if self.rows(seed, deck)]


def plan_decks(
    plan: Plan, grouping: Grouping, rows: list[int], context: int, seeds: list[int], tokenizer: Artifact
) -> DeckSet | None:
    """Plans a deck of each group for each seed, at least `rows` deep. Each named source is dealt by itself."""
    depths = [whole_blocks(tokens_for(count, context)) for count in rows]
    trained, held_out = range(len(depths))[: grouping.groups], range(len(depths))[grouping.groups :]

    def plan_source(own: Grouping, numbers: list[int]) -> dict[SeedAndDeck, Deck] | None:
        step = Decks(grouping=own, depths=[depths[at] for at in numbers], seeds=seeds, tokenizer=tokenizer)
        decks = _plan_corpus(plan, step) if any(step.depths) else {}
        return None if decks is None else {(seed, numbers[at]): deck for (seed, at), deck in decks.items()}

    dealt = every(plan_source(own, [*trained[groups], *held_out[groups]]) for own, _, groups in by_source(grouping))
    return None if dealt is None else DeckSet({key: deck for decks in dealt for key, deck in decks.items()}, context)


def _plan_corpus(plan: Plan, step: Decks) -> dict[SeedAndDeck, Deck] | None:
    """Plans the step or, for a large corpus whose decks are not yet stored, the many that write the same blocks."""
    if not is_one_part(step.grouping) and not plan.has(step, "decks"):
        return _DecksInParts(plan, step, parts_of(step.grouping)).plan_decks()
    if (done := plan.need(step, "decks", step.grouping.corpus.compute)) is None:
        return None
    return {
        (seed, deck): Deck(count, [done.file(block_path(seed, deck, at)) for at, _ in enumerate(block_spans(count))])
        for seed, counts in zip(step.seeds, done.results.tokens, strict=True)
        for deck, count in enumerate(counts)
    }


class _DealtBand(NamedTuple):
    band: Band
    before: int
    """The tokens of its deck's earlier bands."""
    tokens: int
    pieces: list[Artifact]


@dataclass
class _DecksInParts:
    plan: Plan
    whole: Decks
    parts: list[Part]
    _dealt: dict[SeedAndDeck, list[_DealtBand]] = field(default_factory=lambda: defaultdict(list))

    def plan_decks(self) -> dict[SeedAndDeck, Deck] | None:
        compute = self.whole.grouping.corpus.compute
        if (weighed := every(self.plan.need(Weigh(part=part), "decks", compute) for part in self.parts)) is None:
            return None
        sizes = [done.results for done in weighed]
        stretches = [self._stretches(sizes, deck) for deck in range(len(self.whole.depths))]
        # Tokens are known only once they are dealt, so a deck that falls short gets further bands.
        while lots := packed(self._wanted_bands(stretches)):
            if not self._plan_dealing(lots, sizes):
                return None
        steps = [self._stack(ranges) for ranges in packed(self._block_ranges())]
        if (stacked := every(self.plan.need(step, "decks", compute) for step in steps)) is None:
            return None
        blocks = defaultdict[SeedAndDeck, list[Artifact]](list)
        for step, done in zip(steps, stacked, strict=True):
            for each in step.ranges:
                seed, deck = each.band.seed, each.band.deck
                blocks[seed, deck] += [done.file(block_path(seed, deck, number)) for number in each.numbers]
        return {key: Deck(min(self._tokens(key), self.whole.depths[key[1]]), files) for key, files in blocks.items()}

    def _tokens(self, key: SeedAndDeck) -> int:
        return sum(each.tokens for each in self._dealt[key])

    def _ranks_of(self, part: Part) -> tuple[int, int]:
        if not part.grouping.corpus.in_order:
            return 0, RANKS
        return first_rank_of_shard(part.shards.start), first_rank_of_shard(part.shards.stop)

    def _stretches(self, sizes: list[Weighed], deck: int) -> list[Stretch]:
        documents, size = [each.documents[deck] for each in sizes], [each.bytes[deck] for each in sizes]
        if not self.whole.grouping.corpus.in_order:
            return [Stretch(0, RANKS, sum(documents), sum(size))]
        return [Stretch(*self._ranks_of(part), *each) for part, *each in zip(self.parts, documents, size, strict=True)]

    def _wanted_bands(self, stretches: list[list[Stretch]]) -> list[tuple[Band, float]]:
        wanted = []
        for seed, (deck, depth) in product(self.whole.seeds, enumerate(self.whole.depths)):
            reached = max((each.band.end for each in self._dealt[seed, deck]), default=0)
            bands = next_bands(stretches[deck], reached, self._tokens((seed, deck)), depth)
            wanted += [(Band(seed=seed, deck=deck, start=start, end=end), tokens) for start, end, tokens in bands]
        return wanted

    def _plan_dealing(self, lots: list[list[Band]], sizes: list[Weighed]) -> bool:
        """Plans the tokenising of the bands, in each part that may have some of their documents."""
        steps, bands = [], [band for lot in lots for band in lot]
        for part, size in zip(self.parts, sizes, strict=True):
            start, end = self._ranks_of(part)
            if any(size.documents[band.deck] and band.start < end and band.end > start for band in bands):
                steps.append(Deal(part=part, lots=lots, tokenizer=self.whole.tokenizer))
        if (dealt := every(self.plan.need(step, "decks", step.part.grouping.corpus.compute) for step in steps)) is None:
            return False
        for number, lot in enumerate(lots):
            pieces = [done.file(shard_file(number, PIECE)) for done in dealt if any(done.results.tokens[number])]
            for at, band in enumerate(lot):
                key, tokens = (band.seed, band.deck), sum(done.results.tokens[number][at] for done in dealt)
                self._dealt[key].append(_DealtBand(band, self._tokens(key), tokens, pieces))
        return True

    def _block_ranges(self) -> list[tuple[tuple[BlockRange, list[_DealtBand]], float]]:
        """Gives each band the blocks that start in it, with the bands that those reach into, and their tokens."""
        ranges = []
        for key, bands in self._dealt.items():
            spans = list(block_spans(min(self._tokens(key), self.whole.depths[key[1]])))
            for at, first in enumerate(bands):
                numbers = [number for number, span in enumerate(spans) if 0 <= span[0] - first.before < first.tokens]
                if numbers:
                    reached = [each for each in bands[at:] if each.before < spans[numbers[-1]][1]]
                    band = first.band.model_copy(update={"end": reached[-1].band.end})
                    tokens = sum(each.tokens for each in reached)
                    blocks = BlockRange(band=band, before=first.before, tokens=tokens, numbers=numbers)
                    ranges.append(((blocks, reached), float(tokens)))
        return ranges

    def _stack(self, ranges: list[tuple[BlockRange, list[_DealtBand]]]) -> Stack:
        pieces = {piece.path: piece for _, bands in ranges for band in bands for piece in band.pieces}
        return Stack(ranges=[blocks for blocks, _ in ranges], pieces=list(pieces.values()))
