"""Plans the counting of groups, and what follows from it: the gate, and where the tasks' examples fall."""

from dataclasses import dataclass
from statistics import fmean

from mixclimb.api.corpus_findings import Cluster, token_shares
from mixclimb.api.data import Clustering
from mixclimb.errors import BadInputError
from mixclimb.plan.cluster import Partition
from mixclimb.plan.plan import Plan
from mixclimb.plan.setup import GroupSupply, TaskPart
from mixclimb.steps.census import SAMPLES, Census, Kinship
from mixclimb.steps.cluster import LABELS, Domains
from mixclimb.steps.embed import Affinity
from mixclimb.steps.refs import Artifact, EmbedderRef, Grouping, shard_file


@dataclass(frozen=True)
class CountedGroups:
    stock: GroupSupply
    groups: list[Cluster]
    samples: Artifact

    @property
    def shares(self) -> list[float]:
        return list(token_shares(self.groups).values())


def plan_census(
    plan: Plan,
    grouping: Grouping,
    names: list[str],
    tokenizer: Artifact,
    seed: int,
    domains: list[Artifact] | None = None,
) -> CountedGroups | None:
    step = Census(grouping=grouping, names=names, domains=domains, tokenizer=tokenizer, seed=seed)
    if (done := plan.need(step, "cluster")) is None:
        return None
    stock = GroupSupply(grouping=grouping, names=names, assured_tokens=done.results.assured_tokens)
    return CountedGroups(stock, done.results.groups, done.file(SAMPLES))


def refuse_a_dominant_cluster(clustering: Clustering, clusters: CountedGroups) -> None:
    """Mixtures of one giant and a few crumbs are all much the same, so a search among them is wasted."""
    names, shares = clusters.stock.names, clusters.shares
    limit = clustering.max_share or (1.0 if clustering.label_column else max(0.5, 1.5 / len(names)))
    if (largest := max(shares)) > limit:
        remedy = "use merge: balanced" if clustering.merge == "distance" else "raise fineClusters or remove duplicates"
        raise BadInputError(
            f"spec.clustering.maxShare: {names[shares.index(largest)]} holds {largest:.1%} of the pool's tokens, "
            f"and the limit is {limit:.0%}; {'' if clustering.label_column else remedy + ', or '}raise the limit"
        )


def plan_domains(
    plan: Plan, clusters: Grouping, columns: list[Artifact], names: list[str], tokenizer: Artifact, seed: int
) -> GroupSupply | None:
    if (done := plan.need(Domains(clusters=clusters, columns=columns, names=names), "cluster")) is None:
        return None
    labels = [done.file(shard_file(number, LABELS)) for number in range(len(columns))]
    counted = plan_census(
        plan, Grouping(corpus=clusters.corpus, groups=len(names), labels=labels), names, tokenizer, seed
    )
    return counted.stock if counted else None


def plan_affinity(
    plan: Plan,
    clustering: Clustering,
    partition: Partition,
    clusters: CountedGroups,
    embedder: EmbedderRef | None,
    tasks: list[TaskPart],
) -> list[float] | None:
    """Each cluster's share of the search's examples. Tasks count by their weight, not by their size."""
    examples, groups = [task.examples for task in tasks], partition.grouping.group_of_label
    if embedder and groups:
        accelerator = bool(clustering.compute.devices)
        step = Affinity(
            embedder=embedder, centroids=partition.centroids, groups=groups, examples=examples, accelerator=accelerator
        )
        done = plan.need(step, "cluster", clustering.compute)
    else:
        done = plan.need(Kinship(samples=clusters.samples, examples=examples), "cluster")
    if done is None:
        return None
    weights = [task.scale.weight for task in tasks]
    return [fmean(shares, weights) for shares in zip(*done.results.shares, strict=True)]
