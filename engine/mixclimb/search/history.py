"""The runs so far, and the one number that each is ranked by."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from mixclimb.arrays import Floats, Integers
from mixclimb.search.inputs import sorted_rows


@dataclass(frozen=True)
class SearchHistory:
    """The runs and the tasks that have a score. In `losses`, NaN is a task that the run lacks."""

    mixtures: Floats
    losses: Floats
    task_weights: Floats
    pools: Integers
    """The pool that each run drew on, where 0 is today's. Losses can be compared only within a pool."""

    @classmethod
    def of(
        cls, mixtures: Floats, losses: Floats, task_weights: Floats, pools: Integers | None = None
    ) -> "SearchHistory":
        scored = np.isfinite(losses) & (task_weights > 0)
        runs, tasks = scored.any(axis=1), scored.any(axis=0)
        pools = np.zeros(len(mixtures), dtype=int) if pools is None else pools
        losses = _aligned(np.where(scored, losses, np.nan)[:, tasks], pools)
        rows = sorted_rows(np.column_stack([mixtures, losses, pools])[runs])
        clusters, weights = mixtures.shape[1], task_weights[tasks] / task_weights[tasks].sum()
        return cls(rows[:, :clusters], rows[:, clusters:-1], weights, rows[:, -1].astype(int))

    def part(self, rows: np.typing.NDArray[np.bool_]) -> "SearchHistory":
        return SearchHistory(self.mixtures[rows], self.losses[rows], self.task_weights, self.pools[rows])

    def __len__(self) -> int:
        return len(self.mixtures)

    @cached_property
    def objective(self) -> Floats:
        """Each run's weighted loss. A missing task counts as that task's average, so lacking a hard one is no gain."""
        filled = np.where(np.isnan(self.losses), np.nanmean(self.losses, axis=0), self.losses)
        return np.asarray(filled @ self.task_weights)

    @cached_property
    def tied(self) -> bool:
        """Whether several mixtures were run and all score the same, apart from floating-point error."""
        objective = self.leaderboard[1]
        return len(objective) > 1 and bool(np.ptp(objective) <= 1e-12 * np.nanmax(np.abs(self.losses)))

    @cached_property
    def leaderboard(self) -> tuple[Floats, Floats]:
        """The distinct mixtures and their mean objective, best first. Those that lack a task come last."""
        mixtures, group = np.unique(self.mixtures, axis=0, return_inverse=True)
        scored = ~np.isnan(self.losses)
        totals, counts = np.zeros((2, len(mixtures), self.losses.shape[1]))
        np.add.at(totals, group.ravel(), np.where(scored, self.losses, 0))
        np.add.at(counts, group.ravel(), scored)
        means = np.where(counts > 0, totals / np.maximum(counts, 1), np.nanmean(self.losses, axis=0))
        objective = means @ self.task_weights
        order = np.lexsort((objective, (counts == 0).any(axis=1)))
        return mixtures[order], objective[order]


def _aligned(losses: Floats, pools: Integers) -> Floats:
    """Gives each pool the median of the first one, so that a shift between pools passes for no spread between runs."""
    aligned = losses.copy()
    for task in aligned.T:
        first, *others = (np.isfinite(task) & (pools == pool) for pool in np.unique(pools[np.isfinite(task)]))
        for rows in others:
            task[rows] += np.median(task[first]) - np.median(task[rows])
    return aligned
