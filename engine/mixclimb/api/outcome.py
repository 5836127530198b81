"""What a resource found: the object behind `--json`, the report and the status."""

from typing import Literal

from mixclimb.api.fields import Record
from mixclimb.api.search import Objective

Mixture = dict[str, float]


class Cluster(Record):
    name: str
    documents: int
    tokens: int
    keywords: list[str]
    domains: dict[str, float]
    """The commonest domain labels, with their shares of the documents."""
    samples: list[str]


class TaskScore(Record):
    name: str
    loss: float
    """Bits per byte, of the text or of the right answer."""
    accuracy: float | None = None


class Drawn(Record):
    """The tokens that one run took from one cluster."""

    wanted: int
    trained: int


class Run(Record):
    seed: int
    loss: float
    tokens: int
    checkpoint: str
    tasks: list[TaskScore]
    account: dict[str, Drawn]
    general_tokens: int


class MixtureOutcome(Record):
    """One mixture, trained at each of its seeds."""

    loss: float
    runs: list[Run]


class Arm(MixtureOutcome):
    name: str
    weights: Mixture
    notes: list[str] = []
    """Where the pool's supply bent the weights, or a cluster was repeated."""


class Trial(Record):
    """One proxy run, as the search knows it."""

    name: str
    iteration: int
    """From 1. Runs from a warm start have 0."""
    weights: Mixture
    loss: float
    tasks: list[TaskScore]


class Selection(Record):
    weights: Mixture
    reason: str
    finalists: list[Mixture]
    """The chosen mixture, then the best measured ones that differ from it and from each other."""


class Verdict(Record):
    arm: str
    baseline: str
    verdict: Literal["better", "worse", "not-shown"]
    gain: float
    interval: tuple[float, float] | None
    seeds_needed: int | None
    tasks: dict[str, float] = {}
    """The gain on each task. A negative one is a loss."""


class TaskSize(Record):
    name: str
    weight: float
    search: int
    verdict: int


class Findings(Record):
    objective: Objective = "loss"
    empty_documents: int = 0
    """Documents of the pool that had no text, and were left out."""
    clusters: list[Cluster] = []
    tasks: list[TaskSize] = []
    trials: list[Trial] = []
    selection: Selection | None = None
    arms: list[Arm] = []
    verdicts: list[Verdict] = []


class RoundOutcome(Findings):
    report: str
    table: str | None
    """The proxy runs as CSV."""
