"""The steps that train and score models, and decide from the scores."""

from mixclimb.api.fields import Record
from mixclimb.api.outcome import Findings, Verdict
from mixclimb.api.presets import Architecture
from mixclimb.api.search import Objective, Strategy
from mixclimb.evaluate.scores import Measurement, TaskScale
from mixclimb.plan.inputs import Artifact, History, Observation
from mixclimb.plan.step import NoResults, Step
from mixclimb.train.schedule import Schedule

CHECKPOINT = "checkpoint"
OPTIMISER = "optimiser.safetensors"
REPORT_PAGE = "index.html"
RUNS_TABLE = "runs.csv"


class Draw(Record):
    """The first rows of one deck, and only the blocks that hold them."""

    stream: int
    blocks: list[Artifact]
    rows: int


class Trained(Record):
    tokens: int
    streams: dict[int, int]
    """The tokens that came from each draw."""
    curve: list[float]
    """The mean training loss over equal stretches of the run."""


class Pretrain(Step[Trained]):
    architecture: Architecture
    tokenizer: Artifact
    draws: list[Draw]
    schedule: Schedule
    seed: int


class Anneal(Step[Trained]):
    checkpoint: dict[str, Artifact]
    optimiser: Artifact
    draws: list[Draw]
    schedule: Schedule
    seed: int


class Measured(Record):
    tasks: list[Measurement]


class Evaluate(Step[Measured]):
    checkpoint: dict[str, Artifact]
    examples: list[Artifact]
    context: int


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


class Proposals(Record):
    mixtures: list[list[float]]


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


class Report(Step[NoResults]):
    title: str
    findings: Findings
    history: History | None
