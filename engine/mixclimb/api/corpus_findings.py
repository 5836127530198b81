"""What was found in the corpus and the tasks, before any model trained."""

from typing import Literal

from mixclimb.api.fields import Mixture, Record


class Cluster(Record):
    name: str
    documents: int
    tokens: int
    keywords: list[str]
    domains: dict[str, float]
    """The largest domains, with their shares of the tokens."""
    samples: list[str]
    leaked: int
    """Documents that overlap with an evaluation example, and are never trained on."""
    place: tuple[float, float] = (0.0, 0.0)
    """Its position on a map where clusters with like words lie near each other, from -1 to 1."""


def token_shares(clusters: list[Cluster]) -> Mixture:
    total = sum(cluster.tokens for cluster in clusters)
    return {cluster.name: cluster.tokens / total for cluster in clusters}


class FocusSet(Record):
    """The documents that were chosen for the search's tasks."""

    group: Cluster
    """They, described as a cluster is."""
    clusters: Mixture
    """The share of their bytes that came from each cluster."""
    held_out: dict[str, dict[str, float]] = {}
    """The target's bits per byte on each cluster's held-out documents, by arm: the found one, and a baseline."""


class CorpusAccount(Record):
    """What became of every row."""

    files: int
    documents: int
    bytes: int
    duplicates: int | None = None
    """Copies of an earlier document, which are not among the documents. None if copies were kept."""
    empty: int
    """Rows whose text is null or blank. They are not among the documents, and neither are damaged ones."""
    damaged_rows: int
    damaged_files: int
    """Files that could not be read to their end."""
    held_out: int
    """Documents that are kept for validation."""
    leaked: int


class MergeAudit(Record):
    method: Literal["balanced", "distance", "labels", "kept"]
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


class SourceAccount(Record):
    """What became of one of the pool's named sources."""

    name: str
    account: CorpusAccount
    clusters: list[str]
    merge: MergeAudit
    quantiles: dict[str, list[float | None]] = {}
    """For each column that it is cut by, the lowest score of each quantile after the first, if any reaches it."""


class CentroidFit(Record):
    """How well kept centroids fit the files that have come since they were fitted."""

    files: int
    documents: int
    cosine: float
    """The mean cosine of a sample of those documents to their nearest centroids."""
    cosine_before: float | None
    """The same for the documents that they were fitted on, each left out of its own centroid."""
    far: float | None
    """The share of the new documents that lie further from any centroid than 95% of the earlier ones did."""


class KeptThing(Record):
    """A tokenizer, a base, or a corpus's centroids or quantiles, in a round that keeps an earlier one's."""

    name: str
    kept: bool
    """False if the earlier round had none with the same settings, or its stage was to be done again."""
    fit: CentroidFit | None = None
    unscreened: bool = False
    """For a base, whether some of the tasks' examples were not kept out of its training."""


class KeptThings(Record):
    round: str
    things: list[KeptThing]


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
    """Whether the task is only reported, in which case the leaked documents were trained on all the same."""
