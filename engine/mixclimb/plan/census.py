"""Plans the counting of groups, and what follows: the check of their balance, and where the tasks' examples fall."""

import hashlib
from dataclasses import dataclass
from statistics import fmean

from mixclimb.api.controls import Stage
from mixclimb.api.corpus_findings import Cluster, token_shares
from mixclimb.api.data import Clustering
from mixclimb.api.training import Compute
from mixclimb.errors import BadInputError
from mixclimb.plan.cluster import Partition
from mixclimb.plan.parts import OwnGroups, by_source
from mixclimb.plan.plan import Plan, every
from mixclimb.plan.samples import need_with_sample
from mixclimb.plan.setup import GroupSupply, TaskPart
from mixclimb.steps.base import Done
from mixclimb.steps.census import SAMPLES, WORDS, Census, Contrast, Counted, Kinship
from mixclimb.steps.embed import Affinity
from mixclimb.steps.refs import Artifact, Grouping


@dataclass(frozen=True)
class CountedGroups:
    supply: GroupSupply
    groups: list[Cluster]
    samples: Artifact
    digests: list[str]
    """For each group, a digest that stays the same for as long as the group holds the same documents.

    In a named source it is of the group's own texts, without copies. So it does not depend on the other sources or
    groups, on the files that hold the texts, or on the tokenizer, the seed or the tasks. With the same tokenizer, seed
    and tasks, a group with the same digest has the same deck, unless its source has changed and keeps its copies.
    In a pool without named sources it is of all the files and labels, so any change there changes every group's.
    """

    @property
    def shares(self) -> list[float]:
        return list(token_shares(self.groups).values())


def plan_census(
    plan: Plan,
    grouping: Grouping,
    names: list[str],
    tokenizer: Artifact,
    seed: int,
    domains: list[Artifact | None] | None = None,
    stage: Stage = "cluster",
) -> CountedGroups | None:
    """Plans the counting and describing of the groups. Each named source is counted by itself."""

    def plan_source(own: OwnGroups) -> Done[Counted] | None:
        # Only among the chosen documents do the sources' names tell domains apart.
        columns = domains[own.shards] if domains and (grouping.chosen or any(domains[own.shards])) else None
        step = Census(grouping=own.grouping, names=names[own.groups], domains=columns, tokenizer=tokenizer, seed=seed)
        return need_with_sample(plan, step, stage, own.grouping, step.sampling, columns)

    if (counted := every(map(plan_source, by_source(grouping)))) is None:
        return None
    groups, samples = [group for done in counted for group in done.results.groups], counted[0].file(SAMPLES)
    if len(counted) > 1:
        step = Contrast(words=[done.file(WORDS) for done in counted], samples=[done.file(SAMPLES) for done in counted])
        if (contrasted := plan.need(step, stage)) is None:
            return None
        described = zip(groups, contrasted.results.keywords, contrasted.results.places, strict=True)
        groups = [group.model_copy(update={"keywords": words, "place": place}) for group, words, place in described]
        samples = contrasted.file(SAMPLES)
    assured = [tokens for done in counted for tokens in done.results.assured_tokens]
    digests = [digest for done in counted for digest in done.results.digests or _digests_by_files(grouping)]
    return CountedGroups(GroupSupply(grouping=grouping, names=names, assured_tokens=assured), groups, samples, digests)


def _digests_by_files(grouping: Grouping) -> list[str]:
    shards = grouping.corpus.shards
    files = [*(each.shard for each in shards), *(each.copies for each in shards), grouping.group_of_label]
    files += [*(grouping.labels or []), *(grouping.chosen or [])]
    whole = hashlib.sha256("".join(file.sha256 for file in files if file).encode()).hexdigest()
    return [hashlib.sha256(f"{whole} {group}".encode()).hexdigest()[:16] for group in range(grouping.groups)]


def refuse_a_dominant_cluster(clustering: Clustering, clusters: CountedGroups) -> None:
    """Refuses a cluster that holds too much of the pool: all mixtures would be much alike, and the search wasted."""
    names, shares = clusters.supply.names, clusters.shares
    given = bool(clustering.label_column or clusters.supply.grouping.sources)
    limit = clustering.max_share or (1.0 if given else max(0.5, 1.5 / len(names)))
    if (largest := max(shares)) > limit:
        remedy = "use merge: balanced" if clustering.merge == "distance" else "raise fineClusters or remove duplicates"
        raise BadInputError(
            f"spec.clustering.maxShare: {names[shares.index(largest)]} holds {largest:.1%} of the pool's tokens, "
            f"and the limit is {limit:.0%}; {'' if given else remedy + ', or '}raise the limit"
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
