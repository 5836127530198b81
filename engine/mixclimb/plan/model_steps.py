"""The steps that train and score models, and decide from the scores."""

from typing import Annotated

from pydantic import ConfigDict

from mixclimb.api.fields import Record
from mixclimb.api.presets import Architecture
from mixclimb.api.run_findings import Verdict
from mixclimb.api.search import Objective, Strategy
from mixclimb.api.training import Compute
from mixclimb.evaluate.scores import Measurement, TaskScale
from mixclimb.plan.inputs import Artifact, CommandRef, History, HubModel, ListedFile, NanochatRef, Observation
from mixclimb.plan.keys import UNKEYED
from mixclimb.plan.step import NoResults, Step
from mixclimb.train.schedule import Schedule

CHECKPOINT = "checkpoint"
OPTIMISER = "optimiser.safetensors"
RUNS_TABLE = "runs.csv"

Placement = Annotated[Compute, UNKEYED]
MicroBatch = Annotated[int | None, UNKEYED]


class Draw(Record):
    """The first rows of one deck, and only the blocks that hold them."""

    stream: int
    blocks: list[Artifact]
    rows: int


class Adopted(Record):
    context: int | None
    opens_prompts: bool


class Adopt(Step[Adopted]):
    """Copies a `transformers` checkpoint into the store, so that later steps are keyed on its content."""

    model: HubModel | list[ListedFile]


class Initialise(Step[NoResults]):
    """Random weights, in the shape of a preset or of a checkpoint."""

    like: Architecture | dict[str, Artifact]
    context: int
    tokenizer: Artifact
    seed: int


class Trained(Record):
    tokens: int
    streams: dict[int, int] | None
    """The tokens that came from each draw, if the trainer can tell."""
    curve: list[float]


class Pretrain(Step[Trained]):
    architecture: Architecture
    tokenizer: Artifact
    draws: list[Draw]
    schedule: Schedule
    seed: int
    compute: Placement
    micro_batch_tokens: MicroBatch


class Anneal(Step[Trained]):
    checkpoint: dict[str, Artifact]
    optimiser: Artifact | None
    draws: list[Draw]
    schedule: Schedule
    seed: int
    compute: Placement
    micro_batch_tokens: MicroBatch


class Measured(Record):
    tasks: list[Measurement]


class Evaluate(Step[Measured]):
    checkpoint: dict[str, Artifact]
    tokenizer: Artifact
    opens_prompts: bool
    examples: list[Artifact]
    context: int
    accelerator: Annotated[bool, UNKEYED]


class Convert(Step[NoResults]):
    """Makes nanochat's tokenizer, of this digest, one that decks can be dealt with."""

    tokenizer: str


class Received(Record):
    context: int
    batch_tokens: int


class Receive(Step[Received]):
    """Copies a nanochat checkpoint into the store."""

    files: list[ListedFile]


class CommandResult(Record):
    model_config = ConfigDict(extra="ignore")

    tokens: int
    losses: list[float] = []


class Outsource(Step[Trained]):
    """Training by nanochat or by the user's command. Neither resumes midway."""

    backend: NanochatRef | CommandRef
    checkpoint: dict[str, Artifact] = {}
    depth: int | None = None
    """In place of a checkpoint: nanochat pretrains a base of this depth."""
    tokenizer: Artifact
    draws: list[Draw]
    validation: list[Draw]
    schedule: Schedule
    seed: int
    compute: Placement
    micro_batch_tokens: MicroBatch


class Benchmark(Step[Measured]):
    """Scoring by nanochat, on its own copy of the tasks."""

    backend: NanochatRef
    checkpoint: dict[str, Artifact]
    tasks: list[str]
    limit: int | None
    compute: Placement


class SearchState(Record):
    """All that the search knows."""

    strategy: Strategy
    seed: int
    objective: Objective
    shares: list[float]
    floor: list[float]
    ceiling: list[float]
    start: list[list[float]]
    tasks: list[TaskScale]
    runs: list[Observation]
    failed: list[list[float]] = []


class Proposals(Record):
    mixtures: list[list[float]]
    predicted: list[float] = []


class Propose(Step[Proposals]):
    search: SearchState
    count: int


class Selected(Record):
    finalists: list[list[float]]
    """The chosen mixture is the first."""
    reason: str


class Select(Step[Selected]):
    search: SearchState
    ceiling: list[float] | None
    """What the pool can supply at the target's budget."""
    finalists: int


class Judged(Record):
    verdicts: list[Verdict]


class Judge(Step[Judged]):
    losses: list[tuple[str, list[float]]]
    baselines: list[str]


class Tabulate(Step[NoResults]):
    """The proxy runs as CSV."""

    history: History
