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
    leaked: int
    """Documents that overlap with an evaluation example, and are never trained on."""


class CorpusAccount(Record):
    """What became of every row."""

    files: int
    documents: int
    bytes: int
    empty: int
    """Rows whose text is null or blank. They are not among the documents, and neither are damaged ones."""
    damaged_rows: int
    damaged_files: int
    """Files that could not be read to their end."""
    held_out: int
    """Documents that are kept for validation."""
    leaked: int


class MergeAudit(Record):
    method: Literal["balanced", "distance", "labels"]
    fine_clusters: int
    pruned_fine_clusters: int
    pruned_documents: int
    shares: list[float]
    """Each cluster's share of the bytes."""
    overflows: int = 0
    """Fine clusters that fitted nowhere, and so took a cluster past its capacity."""
    cosines: dict[str, float] = {}
    """The mean, the first decile and the least of the cosines of fine centroids to their clusters' centres."""
    fusions: list[float] = []
    """The distances of the last fusions."""
    advice: list[str] = []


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
    """By its weight."""
    selected: int
    """Different tokens, in whole rows."""
    trained: int | None
    """As the built-in trainer counted them. It is more than selected if the cluster was repeated."""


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
    """Losses compare only if this is the same: it stands for the examples, their prompts and the evaluator."""


class Arm(Seeds):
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
    shares_examples: bool = False
    """The backend cannot split a task, so the search saw these examples too, and the gain is flattered."""


class TaskSize(Record):
    name: str
    weight: float
    search: int
    verdict: int
    left_out: int
    """Rows that were empty or damaged."""
    leaked: int
    """Documents of the pool and the general data that overlap with its examples."""
    extra: bool
    """It is only reported, and those documents were trained on all the same."""


class MixtureOutcome(Seeds):
    """The rest is known only of an arm on its own data."""

    base: Scores | None = None
    data: CorpusAccount | None = None
    tasks: list[TaskSize] = []


class Findings(Record):
    objective: Objective = "loss"
    pool: CorpusAccount
    general: CorpusAccount | None
    merge: MergeAudit
    clusters: list[Cluster] = []
    tasks: list[TaskSize] = []
    bases: dict[str, Scores] = {}
    """The untouched proxy on the search's examples, and the untouched target on the verdicts'."""
    trials: list[Trial] = []
    selection: Selection | None = None
    arms: list[Arm] = []
    verdicts: list[Verdict] = []


class RoundOutcome(Findings):
    report: str
    table: str | None
    """The proxy runs as CSV."""
    export: str | None
    """The folder of the exported data set."""
