"""From tallied fine clusters to the clusters that mixtures weigh: prunes, merges and audits."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from mixclimb.api.corpus_findings import MergeAudit
from mixclimb.api.data import Quality
from mixclimb.arrays import Floats, Integers
from mixclimb.cluster.distance import distance_merge
from mixclimb.cluster.merge import SLACK, balanced_merge, cosines
from mixclimb.cluster.tally import BYTES, DOCUMENTS, good_enough
from mixclimb.errors import BadInputError

# The cluster of each fine cluster, or -1 for one that is left out, and how they were merged.
Partition = tuple[Integers, MergeAudit]

_FUSIONS_SHOWN = 32
_LOOSE_COSINE = 0.5


@dataclass(frozen=True)
class KeptClusters:
    """The fine clusters that have documents and were not pruned."""

    totals: Floats
    kept: Integers

    @classmethod
    def of(cls, totals: Floats, quality: Quality | None, fewest: int, field: str = "spec.pool") -> "KeptClusters":
        used = totals[:, DOCUMENTS] > 0
        if used.sum() < fewest:
            cause = f"the documents of {field} fall into only {used.sum()} distinct groups"
            raise BadInputError(f"spec.clustering: {fewest} clusters are needed, but {cause}")
        kept = np.flatnonzero(used & good_enough(totals, quality, field) if quality else used)
        if len(kept) < fewest:
            cause = f"only {len(kept)} of {used.sum()} fine clusters pass, and {fewest} are needed"
            raise BadInputError(f"{field}.quality: {cause}; lower minMean or minEach")
        return cls(totals, kept)

    def unmerged(self) -> Partition:
        return self._finish(np.arange(len(self.kept)), method="labels")

    def balanced(self, centroids: Floats, count: int, seed: int) -> Partition:
        merge = balanced_merge(centroids[self.kept], self._sizes, count, seed)
        overfull = f"a cluster holds more than {(1 + SLACK) / count:.1%} of the pool; more fineClusters would help."
        advice = [f"{merge.overflows} fine clusters fitted nowhere, so {overfull}"] if merge.overflows else []
        return self._audited(centroids, merge.groups, advice, method="balanced", overflows=merge.overflows)

    def by_distance(self, centroids: Floats, most: int, threshold: float) -> Partition:
        groups, fusions = distance_merge(centroids[self.kept], self.totals[self.kept, DOCUMENTS], most, threshold)
        return self._audited(centroids, groups, [], method="distance", fusions=fusions[-_FUSIONS_SHOWN:])

    def as_before(self, centroids: Floats, earlier: Integers) -> tuple[Partition, Integers]:
        """Leaves each fine cluster in its earlier cluster. One that had none joins the nearest that had.

        It also returns the earlier numbers of the clusters that still have documents.
        """
        placed, groups = np.flatnonzero(earlier >= 0), earlier[self.kept]
        nearest = (centroids[self.kept[groups < 0]] @ centroids[placed].T).argmax(axis=1)
        groups[groups < 0] = earlier[placed[nearest]]
        left, groups = np.unique(groups, return_inverse=True)
        return self._finish(groups, method="kept"), left

    @property
    def _sizes(self) -> Floats:
        """The fine clusters' bytes. They stand in for tokens, so that a new tokenizer does not change the clusters."""
        return np.asarray(self.totals[self.kept, BYTES])

    def _audited(self, centroids: Floats, groups: Integers, advice: list[str], **audit: Any) -> Partition:
        """Measures how tight the clusters are, and numbers them from the largest down."""
        near = cosines(centroids[self.kept], self._sizes, groups)
        mean = float(np.average(near, weights=self._sizes))
        if mean < _LOOSE_COSINE:
            advice = [*advice, f"The clusters are loose (a mean cosine of {mean:.2f}); more clusters would help."]
        spread = {"mean": mean, "p10": float(np.quantile(near, 0.1)), "min": float(near.min())}
        by_size = np.argsort(-np.bincount(groups, self._sizes), kind="stable")
        return self._finish(np.argsort(by_size)[groups], cosines=spread, advice=advice, **audit)

    def _finish(self, groups: Integers, **audit: Any) -> Partition:
        group_of_label = np.full(len(self.totals), -1, "<i4")
        group_of_label[self.kept] = groups
        pruned = self.totals[group_of_label < 0, DOCUMENTS]
        return group_of_label, MergeAudit(
            fine_clusters=len(self.totals),
            pruned_fine_clusters=int(np.count_nonzero(pruned)),
            pruned_documents=int(pruned.sum()),
            shares=(np.bincount(groups, self._sizes) / self._sizes.sum()).tolist(),
            **audit,
        )
