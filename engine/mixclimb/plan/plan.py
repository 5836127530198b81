"""A plan: the steps that a resource has finished and those that it wants now, as its planners note them."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from itertools import takewhile
from typing import Any, Literal, TypeVar, get_args

from mixclimb.api.controls import Editions, Stage
from mixclimb.api.outcome import Findings, RoundOutcome
from mixclimb.api.run_findings import MixtureOutcome
from mixclimb.api.training import Compute
from mixclimb.api.translation_findings import ShardOutcome
from mixclimb.plan.setup import Pinned, RoundRecord
from mixclimb.steps.base import Done, R, Step
from mixclimb.store.records import Manifest
from mixclimb.train.memory import Workload

T = TypeVar("T")
ChildKind = Literal["ProxyExperiment", "TargetArm", "TranslationShard"]
ChildState = Literal["finished", "running", "held", "abandoned"]
"""A child is held until its turn comes, and abandoned if it has failed and the search goes on without it."""
Outcome = RoundOutcome | MixtureOutcome | ShardOutcome


@dataclass(frozen=True)
class Work:
    """A wanted step, with its stage and the compute that it runs on."""

    step: Step[Any]
    stage: Stage
    compute: Compute
    delegated: bool = False
    """Whether, on a cluster, a child resource runs it."""

    @property
    def devices(self) -> int:
        return (self.compute.devices or 0) * self.compute.nodes


@dataclass(frozen=True)
class Child:
    """One mixture or one shard of a round. On a cluster it is a resource of its own."""

    kind: ChildKind
    role: str
    setup: Pinned
    spec: dict[str, Any]
    """Its own fields, beside the round's name and the setup."""
    state: ChildState
    steps: tuple[str, ...]
    """The ids of the steps that it wants now."""


@dataclass
class Plan:
    """Notes the steps that planners ask for. Once they are through, it says what is finished and what is wanted."""

    manifest_of: Callable[[str], Manifest | None]
    store_root: str
    failures: Mapping[str, str] = field(default_factory=dict)
    """Why each step has failed for good."""
    memo: dict[Hashable, tuple["Plan", Any]] = field(default_factory=dict)
    """The plans of children. An executor keeps it for a whole request, so that most are not planned again."""
    editions: Editions = field(default_factory=dict)
    wanted: dict[str, Work] = field(default_factory=dict)
    """Steps that could run now, the most urgent first."""
    finished: dict[str, Stage] = field(default_factory=dict)
    expected_steps: dict[Stage, int] = field(default_factory=dict)
    """How many steps a stage will have in the end, where the spec tells."""
    children: list[Child] = field(default_factory=list)
    setups: list[Pinned] = field(default_factory=list)
    journals: set[str] = field(default_factory=set)
    """Paths in the store from which wanted steps will go on."""
    workloads: dict[str, tuple[Compute, Workload]] = field(default_factory=dict)
    """The models that the built-in trainer will put on devices, by their fields."""
    record: RoundRecord | None = None
    findings: Findings | None = None
    """What a round has found so far."""
    problem: str | None = None
    """Why it cannot go on, though no single step is to blame."""
    outcome: Outcome | None = None
    unread: list[str] = field(default_factory=list)
    """Steps that `manifest_of` gave as missing without a look. They are then read together, and the plan made anew."""

    def need(self, step: Step[R], stage: Stage, compute: Compute | None = None) -> Done[R] | None:
        """Returns the step's result. If it has none yet, the step is noted as wanted."""
        step = self.in_edition(step, stage)
        if (manifest := self.manifest_of(step.id)) is None:
            self.wanted.setdefault(step.id, Work(step, stage, compute or Compute()))
            return None
        self.finished.setdefault(step.id, stage)
        return step.done(manifest)

    def has(self, step: Step[Any], stage: Stage) -> bool:
        """Tells whether a step has a result, without wanting it."""
        return self.manifest_of(self.in_edition(step, stage).id) is not None

    def in_edition(self, step: Step[R], stage: Stage) -> Step[R]:
        edition = self.edition(stage)
        return step.changed(edition=edition) if edition else step

    def edition(self, stage: Stage) -> int:
        return 0 if stage == "resolve" else sum(count for of, count in self.editions.items() if of in (stage, "all"))

    def plan_child(self, key: Hashable, planner: Callable[["Plan"], T]) -> tuple["Plan", T]:
        """Runs `planner` on a separate plan, which is reused until one of the steps that it wants has a result."""
        if (known := self.memo.get(key)) is None or any(map(self.manifest_of, known[0].wanted)):
            own = Plan(self.manifest_of, self.store_root, self.failures, editions=self.editions)
            unread = len(self.unread)
            known = own, planner(own)
            if len(self.unread) == unread:
                self.memo[key] = known
        return known

    def adopt(self, child: Child, plan: "Plan") -> None:
        """Adds a child with its finished steps and, if it is running, its wanted ones."""
        self.children.append(child)
        self.journals |= plan.journals
        for step, stage in plan.finished.items():
            self.finished.setdefault(step, stage)
        if child.state == "running":
            self.wanted |= {step: replace(work, delegated=True) for step, work in plan.wanted.items()}

    def progress(self) -> dict[Stage, tuple[int, int]]:
        """Counts, for each stage that has begun, its finished steps and all that it is known to have."""
        finished, wanted = Counter(self.finished.values()), Counter(work.stage for work in self.wanted.values())
        return {
            stage: (finished[stage], max(known, self.expected_steps.get(stage, 0)) if wanted[stage] else known)
            for stage in get_args(Stage)
            if (known := finished[stage] + wanted[stage])
        }

    def may_yet_want(self, stage: str) -> bool:
        """Tells whether the plan has yet to come to a stage, whose running work an edit spares. None waits for arms."""
        earlier = set(takewhile(stage.__ne__, get_args(Stage))) - {"arms"}
        return self.problem is not None or any(work.stage in earlier for work in self.wanted.values())

    def uri(self, path: str) -> str:
        return f"{self.store_root}/{path}"


def every(results: Iterable[T | None]) -> list[T] | None:
    """Returns all the results, or None if one is missing. It consumes them all, so that each missing one is wanted."""
    listed = list(results)
    present = [result for result in listed if result is not None]
    return present if len(present) == len(listed) else None
