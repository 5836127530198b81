"""The status of a custom resource: a small view of the store, whose size does not grow with the work."""

from typing import Literal

from mixclimb.api.fields import Record
from mixclimb.api.outcome import Mixture

Phase = Literal["Running", "Succeeded", "Failed"]


class Condition(Record):
    type: Literal["Ready", "Reconciling", "Stalled"]
    status: Literal["True", "False"]
    reason: str
    message: str
    observed_generation: int
    last_transition_time: str


class StepCounts(Record):
    finished: int
    wanted: int
    """Steps that are running or could start now."""


class SelectionStatus(Record):
    weights: Mixture
    reason: str


class ArmStatus(Record):
    name: str
    loss: float


class VerdictStatus(Record):
    arm: str
    baseline: str
    verdict: str
    gain: float
    interval: list[float] | None = None
    seeds_needed: int | None = None
    shares_examples: bool | None = None


class RunStatus(Record):
    seed: int
    loss: float
    tokens: int
    checkpoint: str


class Status(Record):
    # Without it, GitOps tools take a resource that has no status yet for a healthy one.
    observed_generation: int = -1
    last_handled_request: str | None = None
    """The value of the annotation mixclimb.dev/request that this status answers."""
    phase: Phase | None = None
    conditions: list[Condition] | None = None
    steps: StepCounts | None = None
    loss: float | None = None
    """For a round, the loss of its best proxy run. For the other kinds, the mean over the seeds."""


class RoundStatus(Status):
    selection: SelectionStatus | None = None
    arms: list[ArmStatus] | None = None
    verdicts: list[VerdictStatus] | None = None
    report: str | None = None
    """The URI of the HTML page."""
    export: str | None = None
    """The URI of the exported data set."""


class MixtureStatus(Status):
    runs: list[RunStatus] | None = None


STATUS_OF: dict[str, type[Status]] = {
    "MixtureRound": RoundStatus,
    "ProxyExperiment": MixtureStatus,
    "TargetArm": MixtureStatus,
    "TranslationShard": Status,
}
