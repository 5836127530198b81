"""The steps that lead from outside files to clusters, decks and the export."""

from typing import Annotated, Literal

from mixclimb.api.corpus_findings import Cluster, MergeAudit
from mixclimb.api.data import ExportFormat, Quality
from mixclimb.api.evaluation import Part, TaskType, TaskUse
from mixclimb.api.fields import Record
from mixclimb.api.parts import WholeSpec
from mixclimb.corpus.reading import LeftOut, Reading
from mixclimb.plan.inputs import Artifact, Corpus, Destination, EmbedderRef, Grouping, ListedFile, Resolved, Shard
from mixclimb.plan.keys import UNKEYED
from mixclimb.plan.step import NoResults, Step

INDEX = "index.npy"
COLUMNS = "columns.parquet"
LEAKS = "leaks.npy"
TOKENIZER = "tokenizer.json"
VECTORS = "vectors.npy"
VECTOR_SAMPLE = "sample.npy"
CENTROIDS = "centroids"
LABELS = "labels.npy"
TALLY = "tally.npy"
GROUPS = "groups.npy"
SAMPLES = "samples.json"
DATA_SET = "data"

VECTOR_SAMPLE_ONE_IN = 64

OnAccelerator = Annotated[bool, UNKEYED]


def examples_file(part: Part) -> str:
    return f"{part}.jsonl"


def shard_file(number: int, name: str) -> str:
    """A step writes apart for each of its shards, so that no other step depends on how they were bundled."""
    return f"{number}/{name}"


class Resolve(Step[Resolved]):
    """Lists and checks what a round reads. The outside may have changed, so each request resolves anew."""

    request: str
    name: str
    spec: WholeSpec


class Scanned(Record):
    shards: list[Shard]
    """The files that have documents."""
    bytes: int
    held_out: int
    left_out: dict[LeftOut, int]


class Scan(Step[Scanned]):
    """Reads files once, so that later steps can be keyed on their content."""

    files: list[ListedFile]
    reading: Reading
    domain_column: str | None = None
    label_column: str | None = None
    score_columns: list[str] = []


class TaskCounts(Record):
    examples: dict[Part, int]
    chance: dict[Part, float]
    has_accuracy: bool
    left_out: int


class Split(Step[TaskCounts]):
    """Divides a task's examples between the search and the verdicts."""

    files: list[ListedFile]
    type: TaskType
    reading: Reading
    use: TaskUse
    limit: int | None
    shots: int | None = None
    stop: list[str] = []
    max_new_tokens: int = 0
    harness: tuple[str, str] | None = None
    """The task's name in it, and its version. The files are then definitions of tasks."""
    looked: str | None = None
    """Those can read files anywhere, so they are read again at each resolve."""


class Leaked(Record):
    by_shard: list[int]
    by_task: list[int]


class Screen(Step[Leaked]):
    """Finds the documents that overlap with the tasks."""

    shards: list[Shard]
    reading: Reading
    tasks: list[list[Artifact]]
    words: int


class Vocabulary(Record):
    size: int


class Tokenizer(Step[Vocabulary]):
    corpus: Corpus
    vocabulary: int
    seed: int


class Embed(Step[NoResults]):
    """One shard, so that a shard that is added leaves the others' keys as they are."""

    shard: Shard
    reading: Reading
    embedder: EmbedderRef
    accelerator: OnAccelerator


class VectorDraw(Record):
    file: Artifact
    whole: bool
    """Whether the file has all of a shard's vectors, or only their sample."""
    rows: int


class Fit(Step[NoResults]):
    """K-means, on a sample."""

    draws: list[VectorDraw]
    centre: bool
    fine_clusters: int
    seed: int


class Assign(Step[NoResults]):
    """Gives each document of some shards its fine cluster, and tallies the clusters."""

    vectors: list[Artifact]
    indexes: list[Artifact]
    scores: list[Artifact] | None
    centroids: dict[str, Artifact]


class Labelled(Record):
    names: list[str]


class Label(Step[Labelled]):
    """Makes a fine cluster of each value of the label column."""

    indexes: list[Artifact]
    columns: list[Artifact]


class Merged(Record):
    names: list[str]
    audit: MergeAudit


class Merge(Step[Merged]):
    """Prunes fine clusters, and merges the rest."""

    tallies: list[Artifact]
    quality: Quality | None
    method: Literal["balanced", "distance", "labels"]
    labels: list[str] = []
    centroids: dict[str, Artifact] = {}
    clusters: int = 0
    distance: float = 0.0
    seed: int = 0


class Domains(Step[NoResults]):
    """Groups by their domain label the documents that were not pruned."""

    clusters: Grouping
    columns: list[Artifact]
    names: list[str]


class Counted(Record):
    groups: list[Cluster]
    assured_tokens: list[int]


class Census(Step[Counted]):
    grouping: Grouping
    names: list[str]
    domains: list[Artifact] | None
    tokenizer: Artifact
    seed: int


class TaskShares(Record):
    shares: list[list[float]]
    """For each task, the share of its examples that fall in each cluster."""


class Affinity(Step[TaskShares]):
    embedder: EmbedderRef
    centroids: dict[str, Artifact]
    groups: Artifact
    examples: list[Artifact]
    accelerator: OnAccelerator


class Kinship(Step[TaskShares]):
    """Affinity by words, for clusters that have no centroids."""

    samples: Artifact
    examples: list[Artifact]


class DeckSizes(Record):
    tokens: list[list[int]]
    """By seed and group. A deck is shorter than its depth only if it holds its whole group."""


class Decks(Step[DeckSizes]):
    """For each seed, a deck of each group."""

    grouping: Grouping
    depths: list[int]
    seeds: list[int]
    tokenizer: Artifact


class Portion(Record):
    """What the export takes from one corpus."""

    grouping: Grouping
    files: list[str]
    names: list[str]
    tokens: list[int]
    max_epochs: float


class Export(Step[NoResults]):
    portions: list[Portion]
    weights: dict[str, float]
    general_share: float
    keywords: dict[str, list[str]]
    screened_words: int | None
    tokenizer: Artifact
    format: ExportFormat
    ranks: int | None
    seed: int


class Deliver(Step[NoResults]):
    """Copies the export out of the store."""

    files: dict[str, Artifact]
    digest: str
    destination: Destination
    looked: str
    """So that an export that was deleted is delivered again."""
    round: str
