"""What differs between the trainers: which steps give a base, train it and score it."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple, assert_never

from mixclimb.api.presets import Architecture
from mixclimb.api.training import Model
from mixclimb.errors import BadInputError
from mixclimb.plan.decks import DeckSet
from mixclimb.plan.plan import Plan, every
from mixclimb.plan.setup import BaseFiles, Feed, Setup, TaskPart, rows_handed
from mixclimb.steps.base import Step
from mixclimb.steps.decks import TOKENIZER
from mixclimb.steps.external import Benchmark, Convert, Outsource, Receive
from mixclimb.steps.keys import key_of
from mixclimb.steps.refs import Artifact, BackendRef, CommandRef, NanochatRef
from mixclimb.steps.resolve import ModelInputs
from mixclimb.steps.train import CHECKPOINT, Adopt, Anneal, Evaluate, Measured, Pretrain, TrainingStep
from mixclimb.train.schedule import Schedule

# For a checkpoint, which does not say how it was trained.
_CONTEXT, _BATCH_ROWS, _LEARNING_RATE = 2048, 32, 5e-5
PROTOCOL_DIGITS = 12

RunFields = dict[str, Any]
"""The fields of a `TrainingStep`."""
PlanTokenizer = Callable[[Plan], Artifact | None]


class Checkpoints(NamedTuple):
    """The checkpoints that a spec names, once they are in the store."""

    files: list[dict[str, Artifact]]
    tokenizer: Artifact
    opens_prompts: bool
    usual: tuple[int, int, float]
    """The context, the tokens in a batch and the learning rate, unless the spec sets them."""


class Builtin:
    """The built-in trainer. The other trainers override what they do differently."""

    def plan_tokenizer(self, plan: Plan, model: Model, of_the_pool: PlanTokenizer) -> Artifact | None:
        """Plans the tokenizer of a preset."""
        return of_the_pool(plan)

    def plan_checkpoints(self, plan: Plan, field: str, model: Model, inputs: ModelInputs) -> Checkpoints | None:
        if (adopted := every(plan.need(Adopt(model=each), "read") for each in inputs.checkpoints)) is None:
            return None
        first = adopted[0]
        longest = first.results.context
        context = model.training.context or min(_CONTEXT, longest or _CONTEXT)
        if longest and context > longest:
            raise BadInputError(f"{field}.training.context is {context}, but the base's is only {longest}")
        files = [done.files_under(CHECKPOINT) for done in adopted]
        usual = context, _BATCH_ROWS * context, _LEARNING_RATE
        return Checkpoints(files, first.file(TOKENIZER), first.results.opens_prompts, usual)

    def pretraining_rows(self, schedule: Schedule) -> list[int]:
        """Says how many rows pretraining is handed: of training data, and then of validation data if it wants any."""
        return [schedule.rows]

    def pretraining_step(
        self, run: RunFields, shape: Architecture, tokenizer: Artifact, decks: DeckSet
    ) -> TrainingStep:
        return Pretrain(**run, architecture=shape, tokenizer=tokenizer)

    def training_step(self, run: RunFields, base: BaseFiles, feed: Feed, decks: DeckSet) -> TrainingStep:
        return Anneal(
            **run, checkpoint=base.checkpoint, optimiser=base.optimiser, balancing_weight=base.balancing_weight
        )

    def scoring_step(self, setup: Setup, checkpoint: dict[str, Artifact], tasks: list[TaskPart]) -> Step[Measured]:
        return Evaluate(
            checkpoint=checkpoint,
            tokenizer=setup.feed.tokenizer,
            opens_prompts=setup.opens_prompts,
            examples=[task.examples for task in tasks],
            context=setup.feed.schedule.context,
            accelerator=bool(setup.compute.devices),
            scoring=max((task.scoring for task in tasks if task.scoring), default=None),
        )

    def scoring_devices(self, devices: int | None) -> int | None:
        return 1 if devices else None

    def trainer_protocol(self) -> tuple[str, dict[str, str]]:
        """Names the trainer in a protocol, and gives the further fields that a protocol has for it."""
        return f"builtin {Anneal.version}", {}

    def evaluator_protocol(self, limit: int | None) -> str:
        return f"evaluator {Evaluate.version}"


@dataclass(frozen=True)
class Command(Builtin):
    """The user's own trainer. Its bases are made, and its checkpoints scored, as the built-in trainer's are."""

    ref: CommandRef

    def training_step(self, run: RunFields, base: BaseFiles, feed: Feed, decks: DeckSet) -> TrainingStep:
        return _outsourced(self.ref, run, base, feed, decks)

    def trainer_protocol(self) -> tuple[str, dict[str, str]]:
        words = key_of(self.ref.model_copy(update={"code": None}))[:PROTOCOL_DIGITS]
        code = f"code {self.ref.code.digest[:PROTOCOL_DIGITS]}" if self.ref.code else "no other code"
        return f"command {words}", {"proxy.command": code}


@dataclass(frozen=True)
class Nanochat(Builtin):
    """The nanochat trainer. It has its own tokenizer, checkpoints and evaluator, so it overrides every method."""

    ref: NanochatRef

    def plan_tokenizer(self, plan: Plan, model: Model, of_the_pool: PlanTokenizer | None = None) -> Artifact | None:
        done = plan.need(Convert(tokenizer=self.ref.tokenizer), "cluster", model.compute.without_devices)
        return done.file(TOKENIZER) if done else None

    def plan_checkpoints(self, plan: Plan, field: str, model: Model, inputs: ModelInputs) -> Checkpoints | None:
        (files,) = inputs.checkpoints
        assert isinstance(files, list)
        converted = self.plan_tokenizer(plan, model)
        received = plan.need(Receive(files=files), "read")
        if converted is None or received is None:
            return None
        # Its rates are in its meta, and are not ours to set.
        usual = received.results.context, received.results.batch_tokens, 1.0
        return Checkpoints([received.files_under(CHECKPOINT)], converted, True, usual)

    def pretraining_rows(self, schedule: Schedule) -> list[int]:
        # base_train crops one document for each row, and none is longer than a row, so it keeps at least half.
        return [2 * rows_handed(schedule, outsourced=True), 1]

    def pretraining_step(
        self, run: RunFields, shape: Architecture, tokenizer: Artifact, decks: DeckSet
    ) -> TrainingStep:
        backend, validation = self.ref.for_training, decks.held_out(run["seed"], 1)
        data = {"tokenizer": tokenizer, "validation": validation, "longest_document": run["schedule"].context}
        return Outsource(**run | data, backend=backend, depth=shape.layers)

    def training_step(self, run: RunFields, base: BaseFiles, feed: Feed, decks: DeckSet) -> TrainingStep:
        return _outsourced(self.ref.for_training, run, base, feed, decks)

    def scoring_step(self, setup: Setup, checkpoint: dict[str, Artifact], tasks: list[TaskPart]) -> Step[Measured]:
        names, compute = [task.name for task in tasks], setup.compute.model_copy(update={"nodes": 1})
        return Benchmark(backend=self.ref, checkpoint=checkpoint, tasks=names, limit=setup.limit, compute=compute)

    def scoring_devices(self, devices: int | None) -> int | None:
        return devices

    def trainer_protocol(self) -> tuple[str, dict[str, str]]:
        return f"nanochat {key_of(self.ref.for_training)[:PROTOCOL_DIGITS]}", {}

    def evaluator_protocol(self, limit: int | None) -> str:
        return f"nanochat {self.ref.commit[:PROTOCOL_DIGITS]} {key_of(self.ref, limit)[:PROTOCOL_DIGITS]}"


def backend_of(ref: BackendRef | None) -> Builtin:
    match ref:
        case None:
            return Builtin()
        case CommandRef():
            return Command(ref)
        case NanochatRef():
            return Nanochat(ref)
    assert_never(ref)


def _outsourced(ref: BackendRef, run: RunFields, base: BaseFiles, feed: Feed, decks: DeckSet) -> Outsource:
    validation = decks.held_out(run["seed"], len(feed.stock.names))
    return Outsource(**run, backend=ref, checkpoint=base.checkpoint, tokenizer=feed.tokenizer, validation=validation)
