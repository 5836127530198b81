"""The steps that lead from outside files to clusters and decks."""

from mixclimb.api.evaluation import Part, TaskType, TaskUse
from mixclimb.api.fields import Record
from mixclimb.api.outcome import Cluster
from mixclimb.api.resources import RoundSpec
from mixclimb.plan.inputs import Artifact, Corpus, EmbedderRef, Grouping, ListedFile, Resolved, Shard
from mixclimb.plan.step import NoResults, Step

SIZES = "sizes.npy"
DOMAINS = "domains.parquet"
TOKENIZER = "tokenizer.json"
VECTORS = "vectors.npy"
LABELS = "labels.npy"
CLUSTER_MODEL = "model"


def examples_file(part: Part) -> str:
    return f"{part}.jsonl"


class Resolve(Step[Resolved]):
    """Lists and checks what a round reads. The outside may have changed, so each request resolves anew."""

    request: str
    spec: RoundSpec


class Scanned(Record):
    shards: list[Shard]
    bytes: int
    empty: int


class Scan(Step[Scanned]):
    """Reads a group of files once, so that later steps can be keyed on their content."""

    files: list[ListedFile]
    text_column: str
    domain_column: str | None


class TaskCounts(Record):
    examples: dict[Part, int]
    chance: dict[Part, float]


class Split(Step[TaskCounts]):
    """Divides a task's examples between the search and the verdicts."""

    files: list[ListedFile]
    type: TaskType
    text_column: str
    use: TaskUse
    limit: int | None


class Vocabulary(Record):
    size: int


class Tokenizer(Step[Vocabulary]):
    corpus: Corpus
    vocabulary: int
    seed: int


class Embed(Step[NoResults]):
    shards: list[Shard]
    text_column: str
    embedder: EmbedderRef


class MergeAudit(Record):
    overflows: int
    cosine: float


class Partition(Step[MergeAudit]):
    """K-means, then the balanced merge."""

    vectors: list[Artifact]
    sizes: list[Artifact]
    centre: bool
    fine_clusters: int
    clusters: int
    seed: int


class Domains(Step[NoResults]):
    """Groups documents by their domain label."""

    domains: list[Artifact]
    names: list[str]


class Counted(Record):
    groups: list[Cluster]
    assured_tokens: list[int]


class Census(Step[Counted]):
    grouping: Grouping
    names: list[str]
    domains: list[Artifact]
    tokenizer: Artifact
    seed: int


class TaskShares(Record):
    shares: list[list[float]]
    """For each task, the share of its examples that fall in each cluster."""


class Affinity(Step[TaskShares]):
    embedder: EmbedderRef
    model: dict[str, Artifact]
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
