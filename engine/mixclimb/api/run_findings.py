"""What the models' runs gave, and what follows from them."""

from typing import Literal

from mixclimb.api.corpus_findings import CorpusAccount, TaskSize
from mixclimb.api.fields import Mixture, Record


class TaskScore(Record):
    name: str
    loss: float | None
    """Bits per byte, of the text or of the right answer. From nanochat, nats per token, where it gives them."""
    accuracy: float | None = None
    centred: float | None = None
    """The accuracy on a scale where guessing is 0."""


class Scores(Record):
    loss: float
    """The objective."""
    tasks: list[TaskScore]
    extra: list[TaskScore]


class Drawn(Record):
    """The tokens that one run took from one cluster."""

    wanted: int
    """The tokens that its weight asks for."""
    selected: int
    """The distinct tokens that were taken, in whole rows."""
    trained: int | None
    """The tokens as the built-in trainer counted them. It is more than selected if the cluster was repeated."""


class Run(Scores):
    seed: int
    tokens: int
    checkpoint: str
    curve: list[float]
    """The mean training loss over equal stretches of the run."""
    account: dict[str, Drawn]
    general_tokens: int


class Seeds(Record):
    """One mixture, trained at each of its seeds."""

    loss: float
    runs: list[Run]
    protocol: str
    """Stands for the examples, their prompts and the evaluator. Losses compare only if it is the same."""


class Arm(Seeds):
    name: str
    weights: Mixture
    passes: dict[str, float] = {}
    """How often its runs passed over each group that they drew on. At most 1 is no repetition."""
    notes: list[str] = []
    """Warnings that it equals another arm, lies outside the search's limits, was cut to the supply, or repeats data."""


class Trial(Record):
    """One proxy run, as the search knows it."""

    name: str
    iteration: int
    """The iteration that proposed it, from 1. Runs from a warm start have 0."""
    weights: Mixture
    loss: float
    tasks: list[TaskScore]
    predicted: float | None = None
    """What the search expected when it proposed the run."""


class FailedTrial(Record):
    name: str
    weights: Mixture
    reason: str


class Selection(Record):
    weights: Mixture
    reason: str
    finalists: list[Mixture]
    """The chosen mixture, then the best measured ones that differ from it and from each other."""


class Verdict(Record):
    arm: str
    baseline: str
    verdict: Literal["better", "trade-off", "worse", "not-shown"]
    gain: float
    interval: tuple[float, float] | None
    seeds_needed: int | None
    tasks: dict[str, float] = {}
    """The gain on each task. A negative one is a loss."""
    shares_examples: bool = False
    """Whether the search saw these examples too, as when the backend cannot split a task. That flatters the gain."""


class MixtureOutcome(Seeds):
    """The result of a ProxyExperiment or a TargetArm. Only an arm on its own data has the fields below."""

    base: Scores | None = None
    data: CorpusAccount | None = None
    tasks: list[TaskSize] = []
