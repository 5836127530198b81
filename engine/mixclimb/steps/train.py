"""The steps of the built-in backend: they make, train and score a model."""

from typing import Annotated

from mixclimb.api.fields import Record
from mixclimb.api.presets import Architecture
from mixclimb.api.training import Compute, Precision
from mixclimb.evaluate.scores import Measurement
from mixclimb.steps.base import NoResults, Order, Step
from mixclimb.steps.decks import Draw
from mixclimb.steps.keys import UNKEYED
from mixclimb.steps.refs import Artifact, HubModel, ListedFile, OnAccelerator
from mixclimb.train.memory import ModelSize
from mixclimb.train.schedule import Schedule

CHECKPOINT = "checkpoint"
CONFIG = "config.json"
EXAMPLE_SCORES = "examples.parquet"
OPTIMISER = "optimiser.safetensors"

Placement = Annotated[Compute, UNKEYED]


class Adopted(Record):
    context: int | None
    opens_prompts: bool


class Adopt(Step[Adopted]):
    """Copies a `transformers` checkpoint into the store, so that later steps are keyed on its content."""

    model: HubModel | list[ListedFile]


class Inspected(Record):
    size: ModelSize
    balancing_weight: float | None
    """The weight of the balancing loss, for a mixture of experts that has one."""


class Inspect(Step[Inspected]):
    """Reads from a checkpoint's config.json what the built-in trainer must know before it takes a device."""

    config: Artifact


class Initialise(Step[NoResults]):
    """Makes random weights, in the shape of a preset or of a checkpoint."""

    like: Architecture | dict[str, Artifact]
    context: int
    tokenizer: Artifact
    seed: int


class Trained(Record):
    tokens: int
    streams: dict[int, int] | None
    """The tokens that came from each draw, if the trainer can tell."""
    curve: list[float]


class TrainingStep(Step[Trained]):
    """Holds what all the steps that train a model have in common."""

    resumes = True
    reports_progress = True

    draws: list[Draw]
    schedule: Schedule
    seed: int
    compute: Placement
    micro_batch_tokens: Annotated[int | None, UNKEYED]
    precision: Precision | None = None
    then: Annotated[list[Order], UNKEYED] = []
    """The steps that its Job goes on to run, which are given the checkpoint that it makes."""

    @property
    def trained_tokens(self) -> int:
        return self.schedule.tokens


class Pretrain(TrainingStep):
    """Trains a preset from random weights, to be the base of other runs."""

    architecture: Architecture
    tokenizer: Artifact


class Anneal(TrainingStep):
    """Trains a base further on one mixture, at a falling learning rate."""

    checkpoint: dict[str, Artifact]
    optimiser: Artifact | None
    balancing_weight: float | None = None


class Measured(Record):
    tasks: list[Measurement]


class Evaluate(Step[Measured]):
    """Scores a checkpoint on the tasks' examples."""

    checkpoint: dict[str, Artifact]
    tokenizer: Artifact
    opens_prompts: bool
    examples: list[Artifact]
    context: int
    accelerator: OnAccelerator
    precision: Precision | None = None
    scoring: int | None = None
    """Stands in for `version`, for just the tasks whose scores a later scorer changes."""
