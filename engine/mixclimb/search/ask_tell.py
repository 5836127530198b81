"""The search as its callers see it: ask for mixtures, tell their losses, select one."""

import math
from collections.abc import Hashable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import cache

import numpy as np
from numpy.typing import ArrayLike
from threadpoolctl import ThreadpoolController

from mixclimb.arrays import Floats
from mixclimb.errors import BadInputError
from mixclimb.mixture.limits import Limits
from mixclimb.search.alternatives import plausible_ranges
from mixclimb.search.choice import Choice, finalists
from mixclimb.search.earlier import EarlierPool, EarlierRuns, Shift
from mixclimb.search.guards import Guards
from mixclimb.search.history import SearchHistory
from mixclimb.search.inputs import (
    as_amounts,
    as_count,
    as_mixtures,
    as_numbers,
    as_proportions,
    normalised,
    sorted_rows,
)
from mixclimb.search.predictions import FEWEST_RUNS, Prediction, TaskModel
from mixclimb.search.space import Space
from mixclimb.search.strategies import STRATEGIES
from mixclimb.search.strategies.base import Pick, Strategy
from mixclimb.search.strategies.bayes import Bayes

# At most one run in so many repeats an earlier mixture.
_RUNS_PER_RERUN = 3


class Search:
    """Finds the mixture of K clusters with the lowest loss.

    Every answer depends only on the settings, the set of runs told, and the mixtures asked for and not yet told.

    shares: each cluster's part of the pool.
    candidates: if given, the only mixtures that may be proposed or picked.
    floor, ceiling: limits on each cluster's weight, as one number or K of them.
    task_weights: how much each column of the losses counts; by default, equally.
    start: mixtures that `bayes` tries first. Near-ties in its pick go towards the first of them.
    guards: for each task, how much worse than the natural mixture the pick may be on it. None is no guard.
    natural: the mixture that guards are measured from; by default, the shares.
    passes: if runs repeat data, how often a run of each cluster alone would pass over it.
    sources: the source that each cluster is from. After `tell_earlier`, a source's clusters tend to change alike.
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
        guards: Sequence[float | None] | None = None,
        natural: ArrayLike | None = None,
        passes: ArrayLike | None = None,
        sources: Sequence[Hashable] | None = None,
    ) -> None:
        if strategy not in STRATEGIES:
            raise BadInputError(f"there is no strategy {strategy!r}; choose from {', '.join(STRATEGIES)}")
        self._strategy_type = STRATEGIES[strategy]
        self._seed = as_count(seed, "seed")
        self._space = _space(shares, candidates, floor, ceiling)
        self._clusters = len(self._space.shares)
        self._task_weights = None if task_weights is None else as_proportions(task_weights, "task_weights")
        self._start = normalised(as_mixtures([] if start is None else start, self._clusters, "start"))
        self._natural = self._space.shares if natural is None else self._one_mixture(natural, "natural")
        self._passes = None if passes is None else as_amounts(passes, self._clusters, "passes", "clusters")
        self._guards: Floats | None = None
        if guards is not None and any(guard is not None for guard in guards):
            if self._task_weights is None:
                self._task_weights = np.ones(len(guards)) / len(guards)
            given = as_amounts([guard or 0 for guard in guards], len(self._task_weights), "guards", "tasks")
            self._guards = np.where([guard is None for guard in guards], np.inf, given)
            self._start = np.vstack([self._start, self._natural])
        self._sources = list(range(self._clusters) if sources is None else sources)
        if len(self._sources) != self._clusters:
            raise BadInputError(f"sources must name a source for each of the {self._clusters} clusters")
        self._pools: list[EarlierPool] = []
        self._earlier = EarlierRuns(self._pools, self._sources)
        self._told: Floats = np.empty((0, self._clusters))
        self._pending: Floats = np.empty((0, self._clusters))
        self._losses: Floats = np.empty((0, 1 if self._task_weights is None else len(self._task_weights)))
        self._fitted: tuple[Strategy, TaskModel] | None = None

    def ask(self, n: int) -> Floats:
        """Returns `n` distinct mixtures, none of them told or asked for before. Those of an earlier pool may be."""
        if as_count(n, "the number of mixtures") == 0:
            return np.empty((0, self._clusters))
        with _one_thread():
            batch = self._reruns_due(int(n))
            if len(batch) < n:
                told, pending = sorted_rows(self._told), sorted_rows(np.vstack([self._pending, batch]))
                batch = np.vstack([batch, self._strategy().propose(int(n) - len(batch), told, pending)])
        self._pending = np.vstack([self._pending, batch])
        return batch.copy()

    def tell(self, mixtures: ArrayLike, losses: ArrayLike) -> None:
        """Records runs: one loss each, or one for each task. NaN or infinity is a missing score."""
        rows, values = self._runs(mixtures, losses, self._clusters)
        if not len(rows):
            return
        self._losses = np.vstack([self._losses, values]) if len(self._told) else values
        self._told = np.vstack([self._told, rows])
        self._pending = self._space.unused(self._pending, rows)
        self._fitted = None

    def tell_earlier(
        self,
        mixtures: ArrayLike,
        losses: ArrayLike,
        clusters: Sequence[int | None] | None = None,
        changed: Sequence[int] = (),
    ) -> None:
        """Records all the runs of one earlier pool. Their losses may be off from today's by any shift.

        clusters: for each column of these mixtures, its number among today's clusters, or None if it was removed.
            A cluster that no column stands for is new. By default, the columns are today's.
        changed: the numbers of today's clusters that had other documents then.
        """
        now = range(self._clusters) if clusters is None else clusters
        rows, values = self._runs(mixtures, losses, len(now))
        self._pools.append(EarlierPool.of(rows, values, now, changed, self._clusters))
        self._losses = self._losses.reshape(len(self._told), values.shape[1])
        self._earlier, self._fitted = EarlierRuns(self._pools, self._sources), None

    def shift(self) -> Shift | None:
        """Returns what the earlier mixtures that were run again have scored, or None before any has."""
        return self._earlier.shift(self._space, self._told, self._losses, self._weights) if self._earlier else None

    def predict(self, mixtures: ArrayLike) -> Floats:
        """Returns the expected loss of each mixture, weighted over the tasks."""
        rows = as_mixtures(mixtures, self._clusters, "mixtures")
        with _one_thread():
            return self._informed_strategy().predict(rows) if len(rows) else np.empty(0)

    def predict_tasks(self, mixtures: ArrayLike, against: ArrayLike | None = None) -> Prediction:
        """Predicts each task's loss in one run of each mixture or, with `against`, its true gain on that mixture.

        Whatever the strategy, this is the model of `bayes`.
        """
        rows = as_mixtures(mixtures, self._clusters, "mixtures")
        with _one_thread():
            model = self._task_model()
            if against is None:
                return model.losses_of(rows)
            return model.gains_of(rows, self._one_mixture(against, "against"))

    def ranges(self, mixture: ArrayLike) -> list[tuple[float, float]]:
        """Returns how far each weight can move, the others in proportion, before the mixture is shown to be worse."""
        pick, guards = self._one_mixture(mixture, "mixture"), self._informed_strategy().guards

        def plausible(mixtures: Floats) -> np.typing.NDArray[np.bool_]:
            as_good = self._task_model().gains_of(mixtures, pick).objective.high >= 0
            return as_good & replace(guards, caution=-1).hold(mixtures) if guards else as_good

        with _one_thread():
            return plausible_ranges(pick, self._space.limits, plausible)

    def trade_off(self, task: int, allowed: Sequence[float]) -> Floats:
        """Returns the best mixture under each of several guards on one task. The other guards stay as they are."""
        strategy, mixtures = self._informed_strategy(), list[Floats]()
        limits = np.full(self._losses.shape[1], np.inf) if self._guards is None else self._guards.copy()
        with _one_thread():
            starts = np.vstack([strategy.pick(self._space).weights, strategy.ranked()])
            for limit in allowed:
                limits[task] = limit
                guards = Guards(self._task_model(), self._natural, limits)
                mixtures.append(guards.best(strategy.predict, self._space, np.vstack([starts, *mixtures])))
        return np.array(mixtures)

    def expected_gain(self, n: int) -> float | None:
        """Returns how much lower the pick's loss is expected to be after `n` more runs. Only `bayes` can tell."""
        strategy = self._informed_strategy()
        if not isinstance(strategy, Bayes) or len(strategy.learnt) < FEWEST_RUNS:
            return None
        with _one_thread():
            gain = strategy.expected_gain(as_count(n, "the number of runs", least=1), sorted_rows(self._told))
            if strategy.guards is None:
                return gain
            # More runs also narrow the intervals, which lets the pick come nearer to its guards.
            pick, runs = self._pick(self._space), len(self._told) + len(self._earlier)
            bolder = replace(strategy.guards, caution=(runs / (runs + n)) ** 0.5)
            nearer = bolder.best(strategy.predict, self._space, pick.weights[None])
            return gain + max(pick.expected_loss - float(strategy.predict(nearer[None])[0]), 0.0)

    def best(self) -> Floats:
        """Returns the mixture to use."""
        return self.select().weights

    def select(self, ceiling: ArrayLike | None = None, top: int = 3) -> Choice:
        """Returns the mixture to use, its reason and runners-up. `ceiling` applies on top of the search's limits."""
        as_count(top, "top", least=1)
        space = self._space if ceiling is None else self._space.under(ceiling)
        with _one_thread():
            strategy = self._informed_strategy()
            wanted = self._pick(self._space)
            pick = wanted if space.holds(wanted.weights[None])[0] else self._pick(space)
            ranked = strategy.ranked()
            allowed = ranked[space.holds(ranked)]
            if self._guards is not None and len(allowed):
                allowed = allowed[strategy.guards.hold(allowed)] if strategy.guards else allowed[:0]
        ruled_out = wanted.weights.copy() if wanted.expected_loss < pick.expected_loss else None
        reason = pick.reason
        if strategy.history.tied:
            ruled_out = None
            reason = "The runs show no signal: every mixture scored the same, so this one is as good as any."
        if ruled_out is not None:
            losses = f"expected loss {wanted.expected_loss:.4g} against {pick.expected_loss:.4g}"
            reason += f" The supply of data ruled out a better mixture ({losses})."
        if self._earlier:
            reason += f" It allows for the change to the pool since the {len(self._earlier)} earlier runs."
        return Choice(
            weights=pick.weights.copy(),
            reason=reason,
            measured=bool(space.among(pick.weights[None], self._history.mixtures)[0]),
            expected_loss=pick.expected_loss,
            finalists=finalists(pick.weights, allowed, top),
            ruled_out=ruled_out,
        )

    def _pick(self, space: Space) -> Pick:
        """Returns the strategy's pick, or the best mixture that keeps the guards if that one may not."""
        strategy = self._strategy()
        pick, guards = strategy.pick(space), strategy.guards
        if self._guards is None or (guards and guards.hold(pick.weights[None])[0]):
            return pick
        if guards is None:
            reason = "Too few runs have scores on the guarded tasks, so this is as near the natural mixture as allowed."
            return strategy.predicted(space.nearest(self._natural), reason)
        best = guards.best(strategy.predict, space, np.vstack([pick.weights, strategy.ranked()]))
        if not guards.hold(best[None])[0]:
            return strategy.predicted(best, "No mixture within the limits keeps the guards. This one comes nearest.")
        runs = len(self._history) + len(self._earlier)
        kept = strategy.predicted(best, f"The best mixture that keeps the guards, by a model of {runs} runs.")
        cost = f" Without them, the expected loss would be {pick.expected_loss:.4g} and not {kept.expected_loss:.4g}."
        return replace(kept, reason=kept.reason + cost) if pick.expected_loss < kept.expected_loss else kept

    def _runs(self, mixtures: ArrayLike, losses: ArrayLike, clusters: int) -> tuple[Floats, Floats]:
        """Checks runs, and returns their weights and their losses with a row for each."""
        rows, values = as_mixtures(mixtures, clusters, "mixtures"), as_numbers(losses, "losses")
        if np.ndim(mixtures) == 1 and len(rows) == 1 and values.ndim < 2:
            values = values.reshape(1, -1)
        if values.ndim not in (1, 2) or len(values) != len(rows) or (len(rows) and not values.size):
            raise BadInputError(f"losses must have one row for each of {len(rows)} mixtures, not shape {values.shape}")
        tasks = self._losses.shape[1]
        values = values.reshape(len(rows), -1 if len(rows) else tasks)
        if values.shape[1] != tasks and (len(self._told) or self._earlier or self._task_weights is not None):
            source = "the earlier losses have" if self._task_weights is None else "task_weights has"
            raise BadInputError(f"these losses have {values.shape[1]} tasks, but {source} {tasks}")
        return rows, values

    def _reruns_due(self, count: int) -> Floats:
        """Returns the earlier mixtures that the next batch runs again."""
        if not self._earlier:
            return np.empty((0, self._clusters))
        used = np.vstack([self._told, self._pending])
        reruns = self._earlier.reruns(self._space, self._weights)[0]
        return self._space.unused(reruns[: math.ceil((len(used) + count) / _RUNS_PER_RERUN)], used)[:count]

    @property
    def _weights(self) -> Floats:
        return np.ones(self._losses.shape[1]) if self._task_weights is None else self._task_weights

    @property
    def _history(self) -> SearchHistory:
        return SearchHistory.of(self._told, self._losses, self._weights)

    def _fit(self) -> tuple[Strategy, TaskModel]:
        """Returns the strategy and the tasks' model. They fit themselves when they are asked something."""
        if self._fitted is None:
            mixtures, losses, pools = self._earlier.beside(self._told, self._losses)
            settings = self._seed, self._start, self._passes
            learnt = SearchHistory.of(mixtures, losses, self._weights, pools)
            bayes = Bayes(self._space, self._history, *settings, earlier=self._earlier, learnt=learnt)
            model = TaskModel(mixtures, losses, pools, self._weights, bayes.assumed, self._seed)
            guards = None
            if self._guards is not None and model.known[np.isfinite(self._guards)].all():
                guards = Guards(model, self._natural, self._guards).leaving_room()
            if self._strategy_type is Bayes:
                self._fitted = replace(bayes, guards=guards), model
            else:
                # The other strategies know of only one pool.
                history = bayes.carried_over() if self._earlier else bayes.history
                self._fitted = self._strategy_type(self._space, history, *settings, guards), model
        return self._fitted

    def _strategy(self) -> Strategy:
        return self._fit()[0]

    def _task_model(self) -> TaskModel:
        if not (model := self._fit()[1]).known.any():
            raise BadInputError(f"a prediction needs scores on at least {FEWEST_RUNS} different mixtures")
        self._informed_strategy()
        return model

    def _one_mixture(self, values: ArrayLike, name: str) -> Floats:
        rows = as_mixtures(values, self._clusters, name)
        if len(rows) != 1:
            raise BadInputError(f"{name} must be one mixture, not {len(rows)}")
        return np.asarray(normalised(rows[0]))

    def _informed_strategy(self) -> Strategy:
        if not np.isfinite(self._losses[:, self._weights > 0]).any():
            cause = f"all {len(self._told)} runs told so far failed" if len(self._told) else "none has been told yet"
            which = " on the pool as it is now" if self._earlier else ""
            raise BadInputError(f"the search needs at least one run with a loss{which}, and {cause}")
        with _one_thread():
            return self._strategy()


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
