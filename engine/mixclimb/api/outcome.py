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
    loss: float
    """Bits per byte, of the text or of the right answer."""
    accuracy: float | None = None


class Drawn(Record):
    """The tokens that one run took from one cluster."""

    wanted: int
    """By its weight."""
    selected: int
    """Different tokens, in whole rows."""
    trained: int
    """As the trainer counted them. It is more than selected if the cluster was repeated."""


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
    left_out: int
    """Rows that were empty or damaged."""
    leaked: int
    """Documents of the pool and the general data that overlap with its examples."""


class Findings(Record):
    objective: Objective = "loss"
    pool: CorpusAccount
    general: CorpusAccount | None
    merge: MergeAudit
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
    export: str | None
    """The folder of the exported data set."""
