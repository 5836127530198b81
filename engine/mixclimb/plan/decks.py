"""Plans decks, and says which of their blocks a run reads."""

from dataclasses import dataclass

from mixclimb.mixture.blocks import block_path, block_spans, whole_blocks
from mixclimb.mixture.quotas import rows_in, tokens_for
from mixclimb.plan.plan import Plan
from mixclimb.steps.base import Done
from mixclimb.steps.decks import Decks, DeckSizes, Draw
from mixclimb.steps.refs import Artifact, Grouping


@dataclass(frozen=True)
class DeckSet:
    """Finished decks, from which runs draw their rows."""

    done: Done[DeckSizes]
    seeds: list[int]
    context: int

    def tokens(self, seed: int, group: int) -> int:
        return self.done.results.tokens[self.seeds.index(seed)][group]

    def rows(self, seed: int, group: int, epochs: float = 1.0) -> int:
        return rows_in(self.tokens(seed, group), self.context, epochs)

    def draw(self, seed: int, group: int, rows: int, stream: int) -> Draw:
        spans = block_spans(min(tokens_for(rows, self.context), self.tokens(seed, group)))
        blocks = [self.done.file(block_path(seed, group, block)) for block, _ in enumerate(spans)]
        return Draw(stream=stream, blocks=blocks, rows=rows)

    def held_out(self, seed: int, groups: int) -> list[Draw]:
        """Draws all that was dealt of the groups' validation parts, whose decks follow the groups' own."""
        decks = range(groups, 2 * groups)
        return [self.draw(seed, deck, self.rows(seed, deck), stream=deck) for deck in decks if self.rows(seed, deck)]


def plan_decks(
    plan: Plan, grouping: Grouping, rows: list[int], context: int, seeds: list[int], tokenizer: Artifact
) -> DeckSet | None:
    depths = [whole_blocks(tokens_for(count, context)) for count in rows]
    done = plan.need(Decks(grouping=grouping, depths=depths, seeds=seeds, tokenizer=tokenizer), "decks")
    return DeckSet(done, seeds, context) if done else None
