"""The status of a custom resource: a small view of the store, whose size does not grow with the work."""

from typing import Literal

from mixclimb.api.fields import Mixture, Record

Phase = Literal["Running", "Suspended", "Succeeded", "Failed"]


class Condition(Record):
    type: Literal["Ready", "Reconciling", "Stalled"]
    """Reconciling or Stalled stands beside Ready while that is false, as in Flux."""
    status: Literal["True", "False"]
    """Whether it holds."""
    reason: str
    """The cause, in one word."""
    message: str
    """The cause in full. For a failure, it is the engine's own message."""
    observed_generation: int
    """The generation of the spec that it is about."""
    last_transition_time: str
    """When it last came to hold or ceased to."""


class StepCounts(Record):
    finished: int
    """Steps that have a result, whoever ran them."""
    wanted: int
    """Steps that are running or could start now."""


class SelectionStatus(Record):
    weights: Mixture
    """Each cluster's share of the pool's tokens."""
    reason: str
    """Why the search chose it."""


class ArmStatus(Record):
    name: str
    """found, or a baseline."""
    loss: float
    """The mean over its seeds."""


class VerdictStatus(Record):
    arm: str
    """The mixture on trial."""
    baseline: str
    """What it is compared with."""
    verdict: str
    """better, worse, not-shown, or trade-off: better, but with a guard that is broken or not shown to be kept."""
    gain: float
    """The baseline's loss less the arm's."""
    interval: list[float] | None = None
    """The least and the most that the gain may be."""
    seeds_needed: int | None = None
    """About how many seeds would show a gain of this size."""
    examples_needed: int | None = None
    """About how many examples would show it, with these seeds."""
    covers_examples: bool | None = None
    """The interval covers the choice of examples, as well as the seeds."""
    shares_examples: bool | None = None
    """The search saw the same examples, which flatters the gain."""


class RunStatus(Record):
    seed: int
    """The run's seed."""
    loss: float
    """Its objective; lower is better."""
    tokens: int
    """The tokens that it trained on."""
    checkpoint: str
    """The URI of its weights."""


class TranslationStatus(Record):
    shards: int
    """How many there are."""
    finished_shards: int
    """How many have translated all their documents."""
    read: int
    """The documents of the finished shards."""
    kept: int
    """Of those, the ones in the output."""
    filtered: int
    """Of those, the ones that the filter's first split left out."""
    quarantined: int
    """Of those, the ones whose translation failed its checks."""
    output: str | None = None
    """The URI of the folder of kept documents."""


class Status(Record):
    """What the operator has seen. Only the operator writes it."""

    # Without the default, GitOps tools take a resource that has no status yet for a healthy one.
    observed_generation: int = -1
    """The generation of the spec that this status answers."""
    last_handled_request: str | None = None
    """The value of the annotation mixclimb.dev/request that this status answers."""
    listing: str | None = None
    """Names the listing of the inputs that the work rests on."""
    phase: Phase | None = None
    """The conditions in one word."""
    conditions: list[Condition] | None = None
    """Ready, and why not."""
    stages: list[str] | None = None
    """The stages that are under way."""
    progress: str | None = None
    """The first of them, with its finished steps and all that it is known to have."""
    waiting: str | None = None
    """What holds the work up, in short. The message of Ready has the rest."""
    steps: StepCounts | None = None
    """Those of its children included."""
    failed_step: str | None = None
    """The step that stalled it. Its Jobs and pods have this in the label mixclimb.dev/step."""
    device_hours: float | None = None
    """Spent under this name by attempts that have ended, failed ones too. A round's children count as the round."""
    retries: dict[str, int] | None = None
    """The attempts under this name that did not succeed, by cause."""
    loss: float | None = None
    """For a round, the loss of its best proxy run. For the other kinds, the mean over the seeds."""


class ShardStatus(Status):
    """What the operator has seen. Only the operator writes it."""

    translation: TranslationStatus | None = None
    """The account of the documents."""


class RoundStatus(ShardStatus):
    """What the operator has seen. Only the operator writes it."""

    selection: SelectionStatus | None = None
    """The chosen mixture."""
    arms: list[ArmStatus] | None = None
    """The target model's finished arms."""
    verdicts: list[VerdictStatus] | None = None
    """Each finalist against each baseline."""
    report: str | None = None
    """The URI of the HTML page, which is kept up to date while the round runs."""
    export: str | None = None
    """The URI of the exported data set."""


class MixtureStatus(Status):
    """What the operator has seen. Only the operator writes it."""

    runs: list[RunStatus] | None = None
    """One for each seed."""


STATUS_OF: dict[str, type[Status]] = {
    "MixtureRound": RoundStatus,
    "ProxyExperiment": MixtureStatus,
    "TargetArm": MixtureStatus,
    "TranslationShard": ShardStatus,
}
