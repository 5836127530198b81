"""Plans one model of a resource as far as its setup: its feed, its bases and their anchor."""

from dataclasses import dataclass

from mixclimb.api.evaluation import Part
from mixclimb.api.resources import RoundSpec
from mixclimb.api.run_findings import Scores
from mixclimb.api.training import Model
from mixclimb.plan.bases import Footing, FootingPlanner, plan_bases
from mixclimb.plan.board import Board
from mixclimb.plan.reading import Material
from mixclimb.plan.scoring import plan_anchor
from mixclimb.plan.setup import Feed, Setup, Stock
from mixclimb.steps.decks import Tokenizer
from mixclimb.steps.resolve import ModelInputs, Resolved


def arm_seeds(first: int, count: int) -> list[int]:
    return list(range(first, first + count))


def pool_tokenizer(spec: RoundSpec, material: Material) -> Tokenizer:
    return Tokenizer(corpus=material.unscreened_pool, vocabulary=spec.tokenizer.vocabulary, seed=spec.seed)


@dataclass(frozen=True)
class Trainee:
    spec: RoundSpec
    section: str
    model: Model
    inputs: ModelInputs
    material: Material
    seeds: list[int]
    footing: Footing

    @classmethod
    def plan(
        cls, board: Board, spec: RoundSpec, section: str, inputs: Resolved, material: Material
    ) -> "Trainee | None":
        model, found = spec.models[section], inputs.models[section]
        # Every proxy run has the same seed, so that the runs differ only in their mixtures. No arm has that one.
        seeds = arm_seeds(spec.seed + 2, spec.target.seeds) if spec.target and section == "target" else [spec.seed + 1]
        tokenizer, data = pool_tokenizer(spec, material), material.pretraining.corpus
        footing = FootingPlanner(board, section, model, found, tokenizer, data, spec.seed, seeds).plan()
        return cls(spec, section, model, found, material, seeds, footing) if footing else None

    @property
    def part(self) -> Part:
        return "search" if self.section == "proxy" else "verdict"

    def feed(self, stock: Stock) -> Feed:
        return Feed(
            stock=stock,
            general=self.material.general.corpus if self.material.general else None,
            general_share=self.spec.general.share if self.spec.general else 0.0,
            tokenizer=self.footing.tokenizer,
            schedule=self.footing.schedule,
            outsourced=self.inputs.backend is not None,
            seeds=self.seeds,
            max_epochs=self.spec.search.max_epochs if self.spec.search else 1.0,
            deck_rows=[0] * len(stock.names),
        )

    def plan_setup(self, board: Board, feed: Feed) -> tuple[Setup, Scores | None] | None:
        """With its anchor, which also shows that scoring works before any run depends on it."""
        assert self.spec.evaluation is not None
        if (bases := plan_bases(board, self.footing, self.inputs.precisions)) is None:
            return None
        setup = Setup(
            feed=feed,
            bases=bases,
            scratch=self.model.base.scratch,
            backend=self.inputs.backend,
            opens_prompts=self.footing.opens_prompts,
            tasks=self.material.tasks_for(self.part, whole=not self.model.scores_each_example),
            extra=self.material.extra if self.part == "verdict" else [],
            limit=self.spec.evaluation.limit,
            objective=self.spec.objective,
            compute=self.model.compute,
            micro_batch_tokens=self.model.training.micro_batch_tokens,
            editions=board.editions,
            precisions=self.inputs.precisions,
        )
        if self.model.base.scratch:
            return setup, None
        anchor = plan_anchor(board, self.section, self.model.base, setup)
        return (setup, anchor) if anchor else None
