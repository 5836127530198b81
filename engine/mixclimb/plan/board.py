"""The board on which a planner notes what it needs. Filled in, it is the plan."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from typing import Any, Literal, TypeVar

from mixclimb.api.outcome import Mixture, MixtureOutcome, RoundOutcome
from mixclimb.api.training import Compute
from mixclimb.plan.setup import RoundRecord, Setup
from mixclimb.plan.step import Done, R, Step
from mixclimb.store.records import Manifest

T = TypeVar("T")
Stage = Literal["resolve", "read", "cluster", "decks", "base models", "search", "arms", "export", "report"]
ChildKind = Literal["ProxyExperiment", "TargetArm"]


@dataclass(frozen=True)
class Work:
    step: Step[Any]
    stage: Stage
    compute: Compute
    delegated: bool = False
    """On a cluster, a child resource runs it."""


@dataclass(frozen=True)
class Child:
    """One mixture of a round. On a cluster it is a resource of its own."""

    kind: ChildKind
    role: str
    setup: Setup
    weights: Mixture
    finished: bool
    held: bool
    """It has yet to get its turn under search.parallelism."""


@dataclass
class Board:
    manifest_of: Callable[[str], Manifest | None]
    store_root: str
    wanted: dict[str, Work] = field(default_factory=dict)
    """Steps that could run now, the most urgent first."""
    finished: dict[str, Stage] = field(default_factory=dict)
    foreseen: dict[Stage, int] = field(default_factory=dict)
    """How many steps a stage will have in the end, where the spec tells."""
    children: list[Child] = field(default_factory=list)
    setups: list[Setup] = field(default_factory=list)
    record: RoundRecord | None = None
    best_loss: float | None = None
    outcome: RoundOutcome | MixtureOutcome | None = None

    def need(self, step: Step[R], stage: Stage, compute: Compute | None = None) -> Done[R] | None:
        """The step's result. If it has none yet, it is wanted."""
        if (manifest := self.manifest_of(step.id)) is None:
            self.wanted.setdefault(step.id, Work(step, stage, compute or Compute()))
            return None
        self.finished.setdefault(step.id, stage)
        return step.done(manifest)

    def blank(self) -> "Board":
        return Board(self.manifest_of, self.store_root)

    def adopt(self, child: Child, plan: "Board") -> None:
        self.children.append(child)
        self.finished = plan.finished | self.finished
        if not child.held:
            self.wanted |= {step: replace(work, delegated=True) for step, work in plan.wanted.items()}

    def uri(self, path: str) -> str:
        return f"{self.store_root}/{path}"


def every(results: Iterable[T | None]) -> list[T] | None:
    """All the results, or None if one is missing. It looks at each, so that each missing one is wanted."""
    listed = list(results)
    present = [result for result in listed if result is not None]
    return present if len(present) == len(listed) else None
