"""Plans the base model that a proxy or a target starts from, and the feed that it anneals on."""

from mixclimb.api.presets import PRESETS
from mixclimb.api.resources import RoundSpec
from mixclimb.api.training import Model
from mixclimb.errors import BadInputError
from mixclimb.plan.board import Board
from mixclimb.plan.decks import plan_decks, ungrouped
from mixclimb.plan.inputs import Artifact
from mixclimb.plan.model_steps import CHECKPOINT, OPTIMISER, Pretrain
from mixclimb.plan.reading import Material
from mixclimb.plan.setup import BaseModelFiles, Feed, Stock
from mixclimb.train.schedule import annealing, pretraining


def pretraining_step(
    board: Board, section: str, model: Model, material: Material, tokenizer: Artifact, seed: int
) -> Pretrain | None:
    """The step, once its deck is dealt. It is not yet wanted: the caller first checks that the rest can run."""
    assert model.base.preset is not None
    assert model.base.pretrain_tokens is not None
    preset = PRESETS[model.base.preset]
    schedule = pretraining(model.base.pretrain_tokens, *model.batch_shape(model.base.preset), preset.learning_rate)
    source = material.pretraining.corpus
    if (dealt := plan_decks(board, ungrouped(source), [schedule.rows], schedule.context, [seed], tokenizer)) is None:
        return None
    if dealt.rows(seed, 0) < schedule.rows:
        raise BadInputError(
            f"spec.{section}.base.pretrainTokens is {model.base.pretrain_tokens:,}, but the "
            f"{'general data' if material.general else 'pool'} has only {dealt.tokens(seed, 0):,} tokens; "
            "lower it or add data"
        )
    draws = [dealt.draw(seed, 0, schedule.rows, stream=0)]
    return Pretrain(architecture=preset.architecture, tokenizer=tokenizer, draws=draws, schedule=schedule, seed=seed)


def plan_base(board: Board, step: Pretrain, model: Model) -> BaseModelFiles | None:
    done = board.need(step, "base models", model.compute)
    return BaseModelFiles(checkpoint=done.files_under(CHECKPOINT), optimiser=done.file(OPTIMISER)) if done else None


def feed_of(
    spec: RoundSpec, model: Model, material: Material, stock: Stock, tokenizer: Artifact, seeds: list[int]
) -> Feed:
    assert model.base.preset is not None
    rate = model.training.learning_rate or PRESETS[model.base.preset].learning_rate
    return Feed(
        stock=stock,
        general=material.general.corpus if material.general else None,
        general_share=spec.general.share if spec.general else 0.0,
        tokenizer=tokenizer,
        schedule=annealing(model.tokens, *model.batch_shape(model.base.preset), rate, model.training.final_rate_share),
        seeds=seeds,
        max_epochs=spec.search.max_epochs if spec.search else 1.0,
        deck_rows=[0] * len(stock.names),
    )
