"""Plans the base that a proxy or a target starts from."""

from dataclasses import dataclass
from typing import Any

from mixclimb.api.presets import PRESETS
from mixclimb.api.training import Model
from mixclimb.errors import BadInputError, blaming
from mixclimb.plan.board import Board, every
from mixclimb.plan.decks import plan_decks
from mixclimb.plan.precision import need_in_precision
from mixclimb.plan.setup import BaseFiles, rows_handed
from mixclimb.steps.base import Done, NoResults
from mixclimb.steps.decks import TOKENIZER, Tokenizer
from mixclimb.steps.external import Convert, Outsource, Receive
from mixclimb.steps.keys import key_of
from mixclimb.steps.refs import Artifact, Corpus, NanochatRef, Precisions, ungrouped
from mixclimb.steps.resolve import ModelInputs
from mixclimb.steps.train import CHECKPOINT, OPTIMISER, Adopt, Initialise, Pretrain
from mixclimb.train.schedule import Schedule, annealing, pretraining

# For a checkpoint, which does not say how it was trained.
_CONTEXT, _BATCH_ROWS, _LEARNING_RATE = 2048, 32, 5e-5
_SCRATCH_WARM_UP_SHARE = 0.05

Making = Pretrain | Outsource | Initialise


@dataclass(frozen=True)
class Footing:
    """What is known of a model before any device is used."""

    tokenizer: Artifact
    opens_prompts: bool
    schedule: Schedule
    bases: list[BaseFiles | Making]
    """The steps among them are not yet wanted: the caller first checks that the rest can run."""

    @property
    def identity(self) -> str:
        return key_of(self.bases[0])


@dataclass(frozen=True)
class FootingPlanner:
    board: Board
    section: str
    model: Model
    inputs: ModelInputs
    pool_tokenizer: Tokenizer
    pretraining_data: Corpus
    seed: int
    run_seeds: list[int]

    def plan(self) -> Footing | None:
        if self.model.base.preset:
            return self._of_preset()
        return self._of_nanochat() if isinstance(self.inputs.backend, NanochatRef) else self._of_checkpoints()

    def _of_preset(self) -> Footing | None:
        base, backend = self.model.base, self.inputs.backend
        assert base.preset is not None
        preset, nanochat = PRESETS[base.preset], backend if isinstance(backend, NanochatRef) else None
        done = self._convert(nanochat) if nanochat else self.board.need(self.pool_tokenizer, "cluster")
        if done is None:
            return None
        tokenizer, schedule = (
            done.file(TOKENIZER),
            self._schedule(preset.context, preset.batch_tokens, preset.learning_rate),
        )
        if base.pretrain_tokens is None:
            fresh = [
                Initialise(like=preset.architecture, context=schedule.context, tokenizer=tokenizer, seed=seed)
                for seed in self.run_seeds
            ]
            return Footing(tokenizer, True, schedule, [*fresh])
        long = pretraining(
            base.pretrain_tokens, schedule.context, schedule.batch_rows * schedule.context, preset.learning_rate
        )
        step = self._pretraining(tokenizer, long, nanochat)
        return Footing(tokenizer, True, schedule, [step]) if step else None

    def _pretraining(self, tokenizer: Artifact, schedule: Schedule, nanochat: NanochatRef | None) -> Making | None:
        assert self.model.base.preset is not None
        # nanochat's base_train crops about a third of what it reads.
        rows, seed = 2 * rows_handed(schedule, outsourced=True) if nanochat else schedule.rows, self.seed
        grouping, depths = ungrouped(self.pretraining_data), [rows, 1] if nanochat else [rows]
        if (dealt := plan_decks(self.board, grouping, depths, schedule.context, [seed], tokenizer)) is None:
            return None
        if dealt.rows(seed, 0) < rows:
            raise BadInputError(
                f"spec.{self.section}.base.pretrainTokens is {self.model.base.pretrain_tokens:,}, but the data to "
                f"pretrain on has only {dealt.tokens(seed, 0):,} tokens, of the {rows * schedule.context:,} needed; "
                "lower it or add data"
            )
        architecture = PRESETS[self.model.base.preset].architecture
        training = {
            "tokenizer": tokenizer,
            "draws": [dealt.draw(seed, 0, rows, stream=0)],
            "schedule": schedule,
            "seed": seed,
            "compute": self.model.compute,
            "micro_batch_tokens": self.model.training.micro_batch_tokens,
        }
        if nanochat is None:
            return Pretrain.model_validate(training | {"architecture": architecture})
        own = {"backend": nanochat.for_training, "depth": architecture.layers, "validation": dealt.held_out(seed, 1)}
        return Outsource.model_validate(training | own)

    def _of_checkpoints(self) -> Footing | None:
        if (adopted := every(self.board.need(Adopt(model=each), "read") for each in self.inputs.checkpoints)) is None:
            return None
        longest, tokenizer = adopted[0].results.context, adopted[0].file(TOKENIZER)
        context = self.model.training.context or min(_CONTEXT, longest or _CONTEXT)
        if longest and context > longest:
            raise BadInputError(f"spec.{self.section}.training.context is {context}, but the base's is only {longest}")
        schedule = self._schedule(context, _BATCH_ROWS * context, _LEARNING_RATE)
        files = [done.files_under(CHECKPOINT) for done in adopted]
        bases: list[BaseFiles | Making] = [BaseFiles(checkpoint=each) for each in files]
        if self.model.base.scratch:
            like = {name: file for name, file in files[0].items() if ".safetensors" not in name}
            bases = [Initialise(like=like, context=context, tokenizer=tokenizer, seed=seed) for seed in self.run_seeds]
        return Footing(tokenizer, adopted[0].results.opens_prompts, schedule, bases)

    def _of_nanochat(self) -> Footing | None:
        assert isinstance(self.inputs.backend, NanochatRef)
        (files,) = self.inputs.checkpoints
        assert isinstance(files, list)
        converted = self._convert(self.inputs.backend)
        received = self.board.need(Receive(files=files), "read")
        if converted is None or received is None:
            return None
        # Its rates are in its meta, and are not ours to set.
        schedule = self._schedule(received.results.context, received.results.batch_tokens, 1.0)
        return Footing(
            converted.file(TOKENIZER), True, schedule, [BaseFiles(checkpoint=received.files_under(CHECKPOINT))]
        )

    def _convert(self, nanochat: NanochatRef) -> Done[NoResults] | None:
        return self.board.need(Convert(tokenizer=nanochat.tokenizer), "cluster", self.model.compute.without_devices)

    def _schedule(self, context: int, batch_tokens: int, rate: float) -> Schedule:
        model, training = self.model, self.model.training
        with blaming(f"spec.{self.section}"):
            context, batch_tokens = model.batch_shape(context, batch_tokens)
        warm_up = (
            training.warm_up_share
            if training.warm_up_share is not None
            else _SCRATCH_WARM_UP_SHARE * model.base.scratch
        )
        return annealing(
            model.tokens, context, batch_tokens, training.learning_rate or rate, training.final_rate_share, warm_up
        )


def plan_bases(board: Board, footing: Footing, precisions: Precisions | None) -> list[BaseFiles] | None:
    return every(base if isinstance(base, BaseFiles) else _plan_base(board, base, precisions) for base in footing.bases)


def _plan_base(board: Board, step: Making, precisions: Precisions | None) -> BaseFiles | None:
    done: Done[Any] | None
    if isinstance(step, Initialise):
        done = board.need(step, "bases")
    else:
        done = need_in_precision(board, step, "bases", step.compute, precisions)
    if done is None:
        return None
    optimiser = done.file(OPTIMISER) if isinstance(step, Pretrain) else None
    return BaseFiles(checkpoint=done.files_under(CHECKPOINT), optimiser=optimiser)
