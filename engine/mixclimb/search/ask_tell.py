"""The search as its callers see it: ask for mixtures, tell their losses, select one."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

import numpy as np
from numpy.typing import ArrayLike
from threadpoolctl import ThreadpoolController

from mixclimb.arrays import Floats
from mixclimb.errors import BadInputError
from mixclimb.mixture.limits import Limits
from mixclimb.search.choice import Choice, finalists
from mixclimb.search.history import SearchHistory
from mixclimb.search.inputs import as_count, as_mixtures, as_numbers, as_proportions, normalised, sorted_rows
from mixclimb.search.space import Space
from mixclimb.search.strategies import STRATEGIES
from mixclimb.search.strategies.base import Strategy


class Search:
    """Finds the mixture of K clusters with the lowest loss.

    Every answer depends only on the settings, the set of runs told, and the mixtures asked for and not yet told.

    shares: each cluster's part of the pool.
    candidates: if given, the only mixtures that may be proposed or picked.
    floor, ceiling: limits on each cluster's weight, as one number or K of them.
    task_weights: how much each column of the losses counts; by default, equally.
    start: mixtures that `bayes` tries first. Near-ties in its pick go towards the first of them.
    """

    def __init__(
        self,
        shares: ArrayLike,
        candidates: ArrayLike | None = None,
        strategy: str = "bayes",
        seed: int = 0,
        *,
        floor: ArrayLike = 0.0,
        ceiling: ArrayLike = 1.0,
        task_weights: ArrayLike | None = None,
        start: ArrayLike | None = None,
    ) -> None:
        if strategy not in STRATEGIES:
            raise BadInputError(f"there is no strategy {strategy!r}; choose from {', '.join(STRATEGIES)}")
        self._strategy_type = STRATEGIES[strategy]
        self._seed = as_count(seed, "seed")
        self._space = _space(shares, candidates, floor, ceiling)
        self._clusters = len(self._space.shares)
        self._task_weights = None if task_weights is None else as_proportions(task_weights, "task_weights")
        self._start = normalised(as_mixtures([] if start is None else start, self._clusters, "start"))
        self._told: Floats = np.empty((0, self._clusters))
        self._pending: Floats = np.empty((0, self._clusters))
        self._losses: Floats = np.empty((0, 1 if self._task_weights is None else len(self._task_weights)))
        self._fitted: Strategy | None = None

    def ask(self, n: int) -> Floats:
        """Returns `n` distinct mixtures, none of them told or asked for before."""
        if as_count(n, "the number of mixtures") == 0:
            return np.empty((0, self._clusters))
        with _one_thread():
            batch = self._strategy().propose(int(n), sorted_rows(self._told), sorted_rows(self._pending))
        self._pending = np.vstack([self._pending, batch])
        return batch.copy()

    def tell(self, mixtures: ArrayLike, losses: ArrayLike) -> None:
        """Records runs: one loss each, or one for each task. NaN or infinity is a missing score."""
        rows, values = as_mixtures(mixtures, self._clusters, "mixtures"), as_numbers(losses, "losses")
        if np.ndim(mixtures) == 1 and len(rows) == 1 and values.ndim < 2:
            values = values.reshape(1, -1)
        if values.ndim not in (1, 2) or len(values) != len(rows) or (len(rows) and not values.size):
            raise BadInputError(f"losses must have one row for each of {len(rows)} mixtures, not shape {values.shape}")
        if not len(rows):
            return
        values = values.reshape(len(rows), -1)
        tasks = self._losses.shape[1]
        if values.shape[1] != tasks and (len(self._told) or self._task_weights is not None):
            source = "the earlier losses have" if self._task_weights is None else "task_weights has"
            raise BadInputError(f"these losses have {values.shape[1]} tasks, but {source} {tasks}")
        self._losses = np.vstack([self._losses, values]) if len(self._told) else values
        self._told = np.vstack([self._told, rows])
        self._pending = self._space.unused(self._pending, rows)
        self._fitted = None

    def predict(self, mixtures: ArrayLike) -> Floats:
        """Returns the expected loss of each mixture, weighted over the tasks."""
        rows = as_mixtures(mixtures, self._clusters, "mixtures")
        with _one_thread():
            return self._informed_strategy().predict(rows) if len(rows) else np.empty(0)

    def best(self) -> Floats:
        """Returns the mixture to use."""
        return self.select().weights

    def select(self, ceiling: ArrayLike | None = None, top: int = 3) -> Choice:
        """Returns the mixture to use, its reason and runners-up. `ceiling` applies on top of the search's limits."""
        as_count(top, "top", least=1)
        space = self._space if ceiling is None else self._space.under(ceiling)
        with _one_thread():
            strategy = self._informed_strategy()
            wanted = strategy.pick(self._space)
            pick = wanted if space.holds(wanted.weights[None])[0] else strategy.pick(space)
            ranked = strategy.ranked()
        ruled_out = wanted.weights.copy() if wanted.expected_loss < pick.expected_loss else None
        reason = pick.reason
        if strategy.history.tied:
            ruled_out = None
            reason = "The runs show no signal: every mixture scored the same, so this one is as good as any."
        if ruled_out is not None:
            losses = f"expected loss {wanted.expected_loss:.4g} against {pick.expected_loss:.4g}"
            reason += f" The supply of data ruled out a better mixture ({losses})."
        return Choice(
            weights=pick.weights.copy(),
            reason=reason,
            measured=bool(space.among(pick.weights[None], ranked)[0]),
            expected_loss=pick.expected_loss,
            finalists=finalists(pick.weights, ranked[space.holds(ranked)], top),
            ruled_out=ruled_out,
        )

    def _strategy(self) -> Strategy:
        if self._fitted is None:
            weights = np.ones(self._losses.shape[1]) if self._task_weights is None else self._task_weights
            history = SearchHistory.of(self._told, self._losses, weights)
            self._fitted = self._strategy_type(self._space, history, self._seed, self._start)
        return self._fitted

    def _informed_strategy(self) -> Strategy:
        strategy = self._strategy()
        if not len(strategy.history):
            cause = f"all {len(self._told)} runs told so far failed" if len(self._told) else "none has been told yet"
            raise BadInputError(f"the search needs at least one run with a loss, and {cause}")
        return strategy


def _space(shares: ArrayLike, candidates: ArrayLike | None, floor: ArrayLike, ceiling: ArrayLike) -> Space:
    proportions = as_proportions(shares, "shares")
    clusters = len(proportions)
    if clusters < 2:
        raise BadInputError("a mixture needs at least 2 clusters, and shares has 1")
    limits = Limits.of(clusters, as_numbers(floor, "floor"), as_numbers(ceiling, "ceiling"))
    if candidates is None:
        return Space(proportions, limits)
    rows = as_mixtures(candidates, clusters, "candidates")
    if not limits.allow(rows).any():
        raise BadInputError(f"none of the {len(rows)} candidates keeps to the floors and ceilings")
    return Space(proportions, limits, rows).within(limits)


@cache
def _thread_pools() -> ThreadpoolController:
    return ThreadpoolController()


@contextmanager
def _one_thread() -> Iterator[None]:
    """Limits BLAS to one thread. More would add in another order, and a last digit can change a proposal."""
    with _thread_pools().limit(limits=1, user_api="blas"):
        yield
