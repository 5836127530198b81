"""What a resource found: the object behind `--json`, the report and the status."""

from typing import Any, Literal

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
    place: tuple[float, float] = (0.0, 0.0)
    """On a map where clusters with like words lie near each other, from -1 to 1."""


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


class DocumentCounts(Record):
    """What was read is what was kept, filtered and quarantined."""

    read: int
    kept: int
    filtered: int
    quarantined: int


class ClusterAccount(Record):
    name: str
    documents: DocumentCounts
    share_before: float
    """Of the source's characters."""
    share_after: float
    """Of the source's characters, among the documents that were kept."""


class SplitAccount(Record):
    threshold: float | None
    """None without a filter."""
    documents: DocumentCounts
    tokens: int
    clusters: list[ClusterAccount]
    moved: float
    """The share of the mixture that went from some clusters to others."""
    output: str = ""


class BucketAccount(Record):
    name: str
    read: int
    quarantined: int
    ratios: list[float]
    """A translation's characters over its source's: the 5th, 50th and 95th percentile."""


class QualityFit(Record):
    """Correlations with labels that the model had not seen."""

    labels: int
    pearson: float
    spearman: float
    length_pearson: float
    """Of a model that knows only the length."""


class SideBySide(Record):
    id: str
    source: str
    translation: str
    reason: str | None
    """Why it was quarantined. The two texts are then the passage that failed, and the reply."""


class ShardOutcome(Record):
    """What one shard of a round did. The round filters it and writes it."""

    documents: DocumentCounts
    reasons: dict[str, int]
    """The quarantined documents, by cause."""
    quarantine: list[str]
    """The URIs of the files that hold them."""


class TranslationOutcome(ShardOutcome):
    output: str
    """With a filter, this and documents are the first split's."""
    source: CorpusAccount
    alpha: float
    splits: list[SplitAccount]
    buckets: list[BucketAccount]
    quality: QualityFit | None
    samples: list[SideBySide]


class Findings(Record):
    """A running round has only the first of them."""

    objective: Objective = "loss"
    pool: CorpusAccount | None = None
    general: CorpusAccount | None = None
    merge: MergeAudit | None = None
    clusters: list[Cluster] = []
    tasks: list[TaskSize] = []
    bases: dict[str, Scores] = {}
    """The untouched proxy on the search's examples, and the untouched target on the verdicts'."""
    trials: list[Trial] = []
    failed_trials: list[FailedTrial] = []
    table: str | None = None
    """The proxy runs as CSV."""
    selection: Selection | None = None
    arms: list[Arm] = []
    verdicts: list[Verdict] = []
    export: str | None = None
    """The folder of the exported data set."""
    translation: TranslationOutcome | None = None

    @property
    def shares(self) -> Mixture:
        """Each cluster's, of the pool's tokens."""
        total = sum(cluster.tokens for cluster in self.clusters)
        return {cluster.name: cluster.tokens / total for cluster in self.clusters}


class RoundOutcome(Findings):
    report: str


class StageCost(Record):
    stage: str
    steps: int
    reused: int
    """Of the steps, those that another name had paid for."""
    hours: float
    """The sum over every attempt under this name, whether or not the present spec uses it."""
    device_hours: float
    failed_device_hours: float
    saved_hours: float
    saved_device_hours: float


class Origins(Record):
    """What it takes to run the round again."""

    spec: dict[str, Any]
    """Its `redo` includes what the command line asked for, which the store adds to any spec of this name."""
    own_redo: dict[str, int]
    store: str
    engines: list[str]
    devices: list[str]
    inputs: dict[str, str]


class RoundReport(Record):
    format: int = 1
    name: str
    finished: bool
    working_on: list[str]
    problem: str | None
    findings: Findings
    costs: list[StageCost]
    origins: Origins
