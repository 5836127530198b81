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


class ExampleScores(Record):
    """The parquet file with each example's score."""

    uri: str
    sha256: str


class Scores(Record):
    loss: float
    """The objective."""
    tasks: list[TaskScore]
    extra: list[TaskScore]
    examples: ExampleScores | None = None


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


class Shift(Record):
    """The objective of a few earlier mixtures, before the pool changed and when they were run again."""

    before: list[float]
    after: list[float]
    exact: bool
    """False if a mixture had to be altered, for a cluster that is gone or to keep to the limits."""
    deviation: float
    """The standard deviation between all the runs on the earlier pool."""


class EarlierPool(Record):
    """The runs that a warm start brought from before the pool changed, and the clusters that differ since."""

    source: str
    runs: int
    added: list[str]
    removed: list[str]
    changed: list[str]
    shift: Shift | None = None
    """Only the pool that is most like the round's has mixtures run again."""


class TradeOff(Record):
    """What the objective could gain under tighter and looser guards on one task, by the search's model."""

    task: str
    guard: float
    gains: list[tuple[float, float]]
    """For the best mixture under each guard, its gain over the natural one on the task and on the objective."""
    chosen: tuple[float, float]


class Outlook(Record):
    """What the search's model says of the chosen mixture."""

    ranges: dict[str, tuple[float, float]]
    """How far each weight can move, the others in proportion, before the mixture is shown to be worse."""
    more_runs: int
    expected_gain: float | None
    """What an iteration of `more_runs` is expected to gain on the proxy. Only the strategy bayes can tell."""
    trade_offs: list[TradeOff]


class Selection(Record):
    weights: Mixture
    reason: str
    finalists: list[Mixture]
    """The chosen mixture, then the best measured ones that differ from it and from each other."""
    outlook: Outlook | None = None


class GuardVerdict(Record):
    task: str
    guard: float
    verdict: Literal["kept", "broken", "not-shown"]
    gain: float
    """The gain over the natural mixture on the task. The guard is kept if its interval lies above minus `guard`."""
    interval: tuple[float, float] | None


class Verdict(Record):
    arm: str
    baseline: str
    verdict: Literal["better", "trade-off", "worse", "not-shown"]
    gain: float
    interval: tuple[float, float] | None
    seeds_needed: int | None
    examples_needed: int | None = None
    covers_examples: bool = False
    """Whether the interval covers the choice of examples too. It cannot where a backend gives only a total loss."""
    seeds: int | None = None
    """How many seeds both arms have. The gain is their mean."""
    guards: list[GuardVerdict] = []
    tasks: dict[str, float] = {}
    """The gain on each task. A negative one is a loss."""
    task_intervals: dict[str, tuple[float, float]] = {}
    shares_examples: bool = False
    """Whether the search saw these examples too, as when the backend cannot split a task. That flatters the gain."""


class MixtureOutcome(Seeds):
    """The result of a ProxyExperiment or a TargetArm. Only an arm on its own data has the fields below."""

    base: Scores | None = None
    data: CorpusAccount | None = None
    tasks: list[TaskSize] = []
