"""Plans the way from a scanned pool to groups of known size."""

from dataclasses import dataclass
from statistics import fmean

from mixclimb.api.data import Clustering
from mixclimb.api.fields import cluster_names
from mixclimb.api.outcome import Cluster
from mixclimb.plan.board import Board, every
from mixclimb.plan.data_steps import CLUSTER_MODEL, LABELS, VECTORS, Affinity, Census, Domains, Embed, Partition
from mixclimb.plan.inputs import Artifact, EmbedderRef, Grouping
from mixclimb.plan.reading import ScannedCorpus
from mixclimb.plan.setup import Stock, TaskPart


@dataclass(frozen=True)
class Partitioned:
    labels: Artifact
    model: dict[str, Artifact]
    names: list[str]


@dataclass(frozen=True)
class Inventory:
    stock: Stock
    groups: list[Cluster]

    @property
    def shares(self) -> list[float]:
        total = sum(group.tokens for group in self.groups)
        return [group.tokens / total for group in self.groups]


def plan_partition(
    board: Board, clustering: Clustering, pool: ScannedCorpus, embedder: EmbedderRef, seed: int
) -> Partitioned | None:
    scans = [scan for scan in pool.scans if scan.results.shards]
    steps = (Embed(shards=scan.results.shards, text_column=pool.text_column, embedder=embedder) for scan in scans)
    if (embedded := every(board.need(step, "cluster", clustering.compute.profile) for step in steps)) is None:
        return None
    step = Partition(
        vectors=[done.file(VECTORS) for done in embedded],
        sizes=pool.corpus.sizes,
        centre=embedder.mode == "static",
        fine_clusters=clustering.fine_clusters,
        clusters=clustering.clusters,
        seed=seed,
    )
    if (done := board.need(step, "cluster")) is None:
        return None
    return Partitioned(done.file(LABELS), done.files_under(CLUSTER_MODEL), cluster_names(clustering.clusters))


def plan_census(
    board: Board, pool: ScannedCorpus, labels: Artifact, names: list[str], tokenizer: Artifact, seed: int
) -> Inventory | None:
    grouping = Grouping(corpus=pool.corpus, labels=labels, groups=len(names))
    step = Census(grouping=grouping, names=names, domains=pool.domains, tokenizer=tokenizer, seed=seed)
    if (done := board.need(step, "cluster")) is None:
        return None
    stock = Stock(grouping=grouping, names=names, assured_tokens=done.results.assured_tokens)
    return Inventory(stock, done.results.groups)


def plan_domains(board: Board, pool: ScannedCorpus, names: list[str], tokenizer: Artifact, seed: int) -> Stock | None:
    done = board.need(Domains(domains=pool.domains, names=names), "cluster")
    inventory = plan_census(board, pool, done.file(LABELS), names, tokenizer, seed) if done else None
    return inventory.stock if inventory else None


def plan_affinity(
    board: Board, partition: Partitioned, embedder: EmbedderRef, tasks: list[TaskPart], profile: str | None
) -> list[float] | None:
    """Each cluster's share of the search's examples. Tasks count by their weight, not by their size."""
    step = Affinity(embedder=embedder, model=partition.model, examples=[task.examples for task in tasks])
    if (done := board.need(step, "cluster", profile)) is None:
        return None
    weights = [task.scale.weight for task in tasks]
    return [fmean(shares, weights) for shares in zip(*done.results.shares, strict=True)]
