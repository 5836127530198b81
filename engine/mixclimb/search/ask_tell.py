"""The search as its callers see it: ask for mixtures, tell their losses, select one."""

from collections.abc import Iterator, Sequence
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
        self._told: Floats = np.empty((0, self._clusters))
        self._pending: Floats = np.empty((0, self._clusters))
        self._losses: Floats = np.empty((0, 1 if self._task_weights is None else len(self._task_weights)))
        self._fitted: tuple[Strategy, TaskModel] | None = None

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
        pick, guards = self._one_mixture(mixture, "mixture"), self._strategy().guards

        def plausible(mixtures: Floats) -> np.typing.NDArray[np.bool_]:
            as_good = self._task_model().gains_of(mixtures, pick).objective.high >= 0
            return as_good & guards.hold(mixtures) if guards else as_good

        with _one_thread():
            return plausible_ranges(pick, self._space.limits, plausible)

    def trade_off(self, task: int, allowed: Sequence[float]) -> Floats:
        """Returns the best mixture under each of several guards on one task. The other guards stay as they are."""
        strategy, mixtures = self._informed_strategy(), []
        limits = np.full(self._losses.shape[1], np.inf) if self._guards is None else self._guards
        with _one_thread():
            starts = np.vstack([strategy.pick(self._space).weights, strategy.ranked()])
            for limit in allowed:
                guards = Guards(
                    self._task_model(), self._natural, np.where(np.arange(len(limits)) == task, limit, limits)
                )
                mixtures.append(guards.best(strategy.predict, self._space, np.vstack([starts, *mixtures])))
        return np.array(mixtures)

    def expected_gain(self, n: int) -> float | None:
        """Returns how much lower the pick's loss is expected to be after `n` more runs. Only `bayes` can tell."""
        strategy = self._informed_strategy()
        if not isinstance(strategy, Bayes) or len(strategy.history) < FEWEST_RUNS:
            return None
        with _one_thread():
            return strategy.expected_gain(as_count(n, "the number of runs", least=1), sorted_rows(self._told))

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
        return Choice(
            weights=pick.weights.copy(),
            reason=reason,
            measured=bool(space.among(pick.weights[None], ranked)[0]),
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
        kept = strategy.predicted(
            best, f"The best mixture that keeps the guards, by a model of {len(strategy.history)} runs."
        )
        cost = f" Without them, the expected loss would be {pick.expected_loss:.4g} and not {kept.expected_loss:.4g}."
        return replace(kept, reason=kept.reason + cost) if pick.expected_loss < kept.expected_loss else kept

    def _fit(self) -> tuple[Strategy, TaskModel]:
        """Returns the strategy and the tasks' model. Neither is fitted until it is asked something."""
        if self._fitted is None:
            weights = np.ones(self._losses.shape[1]) if self._task_weights is None else self._task_weights
            settings = self._space, SearchHistory.of(self._told, self._losses, weights), self._seed, self._start
            bayes = Bayes(*settings, self._passes)
            model = TaskModel(self._told, self._losses, weights, bayes.assumed, self._seed)
            guards = None
            if self._guards is not None and model.known[np.isfinite(self._guards)].all():
                guards = Guards(model, self._natural, self._guards)
            self._fitted = self._strategy_type(*settings, self._passes, guards), model
        return self._fitted

    def _strategy(self) -> Strategy:
        return self._fit()[0]

    def _task_model(self) -> TaskModel:
        if not (model := self._fit()[1]).known.any():
            raise BadInputError(f"a prediction needs scores on at least {FEWEST_RUNS} different mixtures")
        return model

    def _one_mixture(self, values: ArrayLike, name: str) -> Floats:
        rows = as_mixtures(values, self._clusters, name)
        if len(rows) != 1:
            raise BadInputError(f"{name} must be one mixture, not {len(rows)}")
        return np.asarray(normalised(rows[0]))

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
