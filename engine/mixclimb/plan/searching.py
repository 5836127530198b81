"""Plans the iterations of the search, and the selection."""

from dataclasses import dataclass, field

from mixclimb.api.outcome import Selection, Trial
from mixclimb.api.search import SearchSettings
from mixclimb.evaluate.scores import Measurement, run_loss
from mixclimb.mixture.limits import Limits
from mixclimb.plan.board import Board
from mixclimb.plan.inputs import Observation
from mixclimb.plan.model_steps import Propose, SearchState, Select
from mixclimb.plan.runs import delegate_mixture
from mixclimb.plan.scoring import task_scores
from mixclimb.plan.setup import Setup

EXPORTED_FINALISTS = 3


@dataclass
class SearchPlanner:
    board: Board
    settings: SearchSettings
    setup: Setup
    shares: list[float]
    affinity: list[float]
    limits: Limits
    runs: list[Observation] = field(default_factory=list)
    trials: list[Trial] = field(default_factory=list)

    def learn(self, run: Observation, iteration: int) -> None:
        self.runs.append(run)
        self.trials.append(
            Trial(
                name=run.name,
                iteration=iteration,
                weights=self._named(run.weights),
                loss=run_loss(self.setup.objective, run.tasks, self.setup.scales),
                tasks=task_scores(self.setup.tasks, run.tasks),
            )
        )

    def plan_iterations(self) -> bool:
        """Whether all are finished. An iteration starts only when the one before has every result."""
        self.board.foreseen["search"] = 2 * sum(self.settings.iterations) + len(self.settings.iterations) + 1
        first = 0
        for iteration, count in enumerate(self.settings.iterations, 1):
            proposed = self.board.need(Propose(search=self._state(), count=count), "search")
            if proposed is None or not self._plan_batch(iteration, first, proposed.results.mixtures):
                return False
            first += count
        return True

    def plan_selection(self, target_limits: Limits | None, top_k: int) -> Selection | None:
        ceiling = target_limits.ceiling.tolist() if target_limits else None
        step = Select(search=self._state(), ceiling=ceiling, finalists=max(top_k, EXPORTED_FINALISTS))
        if (done := self.board.need(step, "search")) is None:
            return None
        finalists = [self._named(weights) for weights in done.results.finalists]
        return Selection(weights=finalists[0], reason=done.results.reason, finalists=finalists)

    def _plan_batch(self, iteration: int, first: int, mixtures: list[list[float]]) -> bool:
        unfinished = 0
        for number, weights in enumerate(mixtures, first):
            role = f"proxy-{number:03}"
            may_start = unfinished < (self.settings.parallelism or len(mixtures))
            outcome = delegate_mixture(
                self.board, "ProxyExperiment", role, self.setup, self._named(weights), may_start=may_start
            )
            if outcome is None:
                unfinished += 1
                continue
            tasks = [Measurement(loss=task.loss, accuracy=task.accuracy) for task in outcome.runs[0].tasks]
            self.learn(Observation(name=role, weights=weights, tasks=tasks), iteration)
        return not unfinished

    def _state(self) -> SearchState:
        return SearchState(
            strategy=self.settings.strategy,
            seed=self.settings.seed,
            objective=self.setup.objective,
            shares=self.shares,
            floor=self.limits.floor.tolist(),
            ceiling=self.limits.ceiling.tolist(),
            start=[self.affinity],
            tasks=self.setup.scales,
            runs=self.runs,
        )

    def _named(self, weights: list[float]) -> dict[str, float]:
        return dict(zip(self.setup.feed.stock.names, weights, strict=True))
