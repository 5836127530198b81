"""Plans the iterations of the search, and the selection."""

from dataclasses import dataclass, field

from mixclimb.api.fields import Mixture
from mixclimb.api.run_findings import EarlierPool, FailedTrial, MixtureOutcome, Outlook, Selection, Trial
from mixclimb.api.search import SearchSettings
from mixclimb.evaluate.scores import Measurement, run_loss
from mixclimb.mixture.limits import Limits
from mixclimb.plan.contents import account_of, pool_runs
from mixclimb.plan.evaluate import task_scores
from mixclimb.plan.limits import ProposalLimits
from mixclimb.plan.plan import Child, ChildState, Plan
from mixclimb.plan.repetition import passes_at_full_weight
from mixclimb.plan.setup import Setup
from mixclimb.plan.train import plan_as_child
from mixclimb.steps.search import Explain, History, Observation, PoolRuns, Proposals, Propose, SearchState, Select

EXPORTED_FINALISTS = 3
_FEWEST_RUNS_TO_EXPLAIN = 6


def starting_points(
    shares: list[float], affinity: list[float], *, focused: bool
) -> tuple[list[float], list[list[float]]]:
    """Returns the mixture that the search draws around, and those that it tries first. Near-ties go to the first."""
    if not focused:
        return shares, [affinity]

    def with_focus(weights: list[float], share: float) -> list[float]:
        return [*((1 - share) * weight for weight in weights), share]

    return with_focus(shares, 0.5), [with_focus(affinity, share) for share in (1.0, 0.0, 0.5)]


@dataclass
class ProxyBatch:
    """Plans proxy runs that may go side by side."""

    plan: Plan
    parallelism: int | None
    unfinished: int = 0
    failed: list[FailedTrial] = field(default_factory=list)
    failed_steps: dict[str, str] = field(default_factory=dict)

    def plan_run(self, role: str, setup: Setup, weights: Mixture, *, start: bool = True) -> MixtureOutcome | None:
        """Returns the run's outcome, if it has one. Without `start`, a run that has none is not wanted."""
        plan = self.plan
        child_plan, outcome = plan_as_child(plan, "ProxyExperiment", setup, weights)
        state: ChildState = "finished"
        if failed := next((step for step in (*child_plan.wanted, *child_plan.finished) if step in plan.failures), None):
            state, outcome = "abandoned", None
            self.failed_steps[failed] = plan.failures[failed]
            self.failed.append(FailedTrial(name=role, weights=weights, reason=plan.failures[failed]))
        elif outcome is None and not start:
            return None
        elif outcome is None:
            self.unfinished += 1
            state = "held" if self.parallelism and self.unfinished > self.parallelism else "running"
        child = Child("ProxyExperiment", role, setup, {"weights": weights}, state, tuple(child_plan.wanted))
        plan.adopt(child, child_plan)
        return outcome


@dataclass
class SearchPlanner:
    """Plans a round's proxy runs, and collects their results as it goes."""

    plan: Plan
    settings: SearchSettings
    setup: Setup
    shares: list[float]
    starts: list[list[float]]
    allowed: ProposalLimits
    guards: dict[str, float]
    natural: list[float]
    runs: list[Observation] = field(default_factory=list)
    trials: list[Trial] = field(default_factory=list)
    failed: list[FailedTrial] = field(default_factory=list)
    abandoned: dict[str, str] = field(default_factory=dict)
    """The failed steps of the iterations that are over."""
    earlier: list[PoolRuns] = field(default_factory=list)
    """The runs from before the pool changed, which `pools` describes for the report."""
    pools: list[EarlierPool] = field(default_factory=list)
    sources: list[int] | None = None

    def recall(self, history: History, sources: dict[str, str]) -> None:
        """Takes in the runs of a warm start. Clusters that have the same value in `sources` tend to change alike."""
        for run in history.runs:
            self.learn(run, iteration=0)
        if history.earlier:
            self.earlier = [pool_runs(each, history) for each in history.earlier]
            self.pools = [account_of(each, history) for each in history.earlier]
            owners = [sources.get(name, at) for at, name in enumerate(history.clusters)]
            self.sources = [owners.index(owner) for owner in owners]

    def learn(self, run: Observation, iteration: int, predicted: float | None = None) -> None:
        self.runs.append(run)
        loss = run_loss(self.setup.objective, run.tasks, self.setup.scales)
        tasks = task_scores(self.setup.tasks, run.tasks)
        weights = self._named(run.weights)
        trial = Trial(name=run.name, iteration=iteration, weights=weights, loss=loss, tasks=tasks, predicted=predicted)
        self.trials.append(trial)

    def plan_iterations(self) -> bool:
        """Plans the iterations, and tells whether all are finished. Each waits for every result of the one before."""
        self.plan.expected_steps["search"] = 2 * sum(self.settings.iterations) + len(self.settings.iterations) + 1
        first = 0
        for iteration, count in enumerate(self.settings.iterations, 1):
            proposed = self.plan.need(Propose(search=self.state(), count=count), "search")
            if proposed is None or not self._plan_batch(iteration, first, proposed.results):
                return False
            first += count
        return True

    def plan_selection(self, target_limits: Limits | None, top_k: int) -> Selection | None:
        ceiling = target_limits.ceiling.tolist() if target_limits else None
        step = Select(search=self.state(), ceiling=ceiling, finalists=max(top_k, EXPORTED_FINALISTS))
        if (done := self.plan.need(step, "search")) is None:
            return None
        if (pool := done.results.rerun_pool) is not None:
            self.pools[pool] = self.pools[pool].model_copy(update={"shift": done.results.shift})
        finalists = [self._named(weights) for weights in done.results.finalists]
        reason = " ".join([done.results.reason, *self.allowed.reached_by(finalists[0])])
        outlook = self._plan_outlook(finalists[0])
        return Selection(weights=finalists[0], reason=reason, finalists=finalists, outlook=outlook)

    def _plan_outlook(self, chosen: Mixture) -> Outlook | None:
        runs = [*self.runs, *(run for pool in self.earlier for run in pool.runs)]
        if len({tuple(run.weights) for run in runs}) < _FEWEST_RUNS_TO_EXPLAIN:
            return None
        step = Explain(
            search=self.state(),
            clusters=list(chosen),
            tasks=[task.name for task in self.setup.tasks],
            weights=list(chosen.values()),
            more_runs=self.settings.iterations[-1],
        )
        done = self.plan.need(step, "report")
        return done.results if done else None

    def _plan_batch(self, iteration: int, first: int, proposals: Proposals) -> bool:
        plan, batch = self.plan, ProxyBatch(self.plan, self.settings.parallelism)
        for at, weights in enumerate(proposals.mixtures):
            role, named = f"proxy-{first + at:03}", self._named(weights)
            if outcome := batch.plan_run(role, self.setup, named):
                tasks = [Measurement(loss=task.loss, accuracy=task.accuracy) for task in outcome.runs[0].tasks]
                predicted = proposals.predicted[at] if proposals.predicted else None
                self.learn(Observation(name=role, weights=weights, tasks=tasks), iteration, predicted)
        self.failed += batch.failed
        unfinished = batch.unfinished
        if len(self.failed) > self.settings.max_failures or (not unfinished and not self.runs):
            causes = "; ".join(f"{trial.name}: {trial.reason[:300]}" for trial in self.failed[:4])
            allowed = self.settings.max_failures
            limit = f"spec.search.maxFailures is {allowed}" if self.runs or unfinished else "no other ran"
            plan.problem = f"{len(self.failed)} proxy runs failed, and {limit}. {causes}"
            return False
        if not unfinished:
            self.abandoned |= batch.failed_steps
        return not unfinished

    def state(self) -> SearchState:
        return SearchState(
            strategy=self.settings.strategy,
            seed=self.settings.seed,
            objective=self.setup.objective,
            shares=self.shares,
            floor=self.allowed.limits.floor.tolist(),
            ceiling=self.allowed.limits.ceiling.tolist(),
            start=self.starts,
            tasks=self.setup.scales,
            # What a run states changes no proposal, so it stays out of the key.
            runs=[run if run.unstated is None else run.model_copy(update={"unstated": None}) for run in self.runs],
            failed=[list(trial.weights.values()) for trial in self.failed],
            guards=[self.guards.get(task.name) for task in self.setup.tasks] if self.guards else None,
            natural=self.natural if self.guards else None,
            passes=passes_at_full_weight(self.setup.feed),
            earlier=self.earlier,
            sources=self.sources,
        )

    def _named(self, weights: list[float]) -> dict[str, float]:
        return dict(zip(self.setup.feed.stock.names, weights, strict=True))
