"""Plans the counting of groups, and what follows: the check of their balance, and where the tasks' examples fall."""

from dataclasses import dataclass
from statistics import fmean

from mixclimb.api.controls import Stage
from mixclimb.api.corpus_findings import Cluster, token_shares
from mixclimb.api.data import Clustering
from mixclimb.api.training import Compute
from mixclimb.errors import BadInputError
from mixclimb.plan.cluster import Partition
from mixclimb.plan.plan import Plan
from mixclimb.plan.setup import GroupSupply, TaskPart
from mixclimb.steps.census import SAMPLES, Census, Kinship
from mixclimb.steps.embed import Affinity
from mixclimb.steps.refs import Artifact, Grouping


@dataclass(frozen=True)
class CountedGroups:
    supply: GroupSupply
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
    stage: Stage = "cluster",
) -> CountedGroups | None:
    step = Census(grouping=grouping, names=names, domains=domains, tokenizer=tokenizer, seed=seed)
    if (done := plan.need(step, stage)) is None:
        return None
    supply = GroupSupply(grouping=grouping, names=names, assured_tokens=done.results.assured_tokens)
    return CountedGroups(supply, done.results.groups, done.file(SAMPLES))


def refuse_a_dominant_cluster(clustering: Clustering, clusters: CountedGroups) -> None:
    """Refuses a cluster that holds too much of the pool: all mixtures would be much alike, and the search wasted."""
    names, shares = clusters.supply.names, clusters.shares
    limit = clustering.max_share or (1.0 if clustering.label_column else max(0.5, 1.5 / len(names)))
    if (largest := max(shares)) > limit:
        remedy = "use merge: balanced" if clustering.merge == "distance" else "raise fineClusters or remove duplicates"
        raise BadInputError(
            f"spec.clustering.maxShare: {names[shares.index(largest)]} holds {largest:.1%} of the pool's tokens, "
            f"and the limit is {limit:.0%}; {'' if clustering.label_column else remedy + ', or '}raise the limit"
        )


def plan_affinity(
    plan: Plan, compute: Compute, partition: Partition, clusters: CountedGroups, tasks: list[TaskPart]
) -> list[float] | None:
    """Plans each cluster's share of the search's examples. Tasks count by their weight, not by their size."""
    examples, groups = [task.examples for task in tasks], partition.grouping.group_of_label
    if partition.embedder and groups:
        embedder, accelerator = partition.embedder, bool(compute.devices)
        step = Affinity(
            embedder=embedder, centroids=partition.centroids, groups=groups, examples=examples, accelerator=accelerator
        )
        done = plan.need(step, "cluster", compute)
    else:
        done = plan.need(Kinship(samples=clusters.samples, examples=examples), "cluster")
    if done is None:
        return None
    weights = [task.scale.weight for task in tasks]
    return [fmean(shares, weights) for shares in zip(*done.results.shares, strict=True)]
