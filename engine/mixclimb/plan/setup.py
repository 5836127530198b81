"""What a round leaves in the store, so that a mixture can be run without planning the round again."""

import hashlib
from functools import cached_property
from typing import Annotated, Any

from mixclimb.api.controls import Editions
from mixclimb.api.evaluation import Part
from mixclimb.api.fields import OMITTED_IF_UNSET, Mixture, Record
from mixclimb.api.search import Objective
from mixclimb.api.training import Compute
from mixclimb.evaluate.scores import TaskScale
from mixclimb.mixture.limits import TOLERANCE
from mixclimb.mixture.quotas import split_rows
from mixclimb.steps.kept import Keepable
from mixclimb.steps.keys import key_of
from mixclimb.steps.refs import Artifact, BackendRef, Corpus, Grouping, Precisions
from mixclimb.steps.search import History, SearchState
from mixclimb.steps.translate import Translate
from mixclimb.store.records import Stored
from mixclimb.train.schedule import Schedule


def arm_seeds(first: int, count: int) -> list[int]:
    return list(range(first, first + count))


def rows_handed(schedule: Schedule, *, outsourced: bool) -> int:
    """Counts the rows that a trainer is given. Another's loader reads ahead, and silently restarts if the data ends."""
    return schedule.rows + (max(schedule.rows // 20, 2 * schedule.batch_rows) if outsourced else 0)


class GroupSupply(Record):
    """The groups that a mixture weighs, and the tokens that each can be counted on for."""

    grouping: Grouping
    names: list[str]
    assured_tokens: list[int]


class FocusSource(Record):
    """Where the chosen documents, which are a feed's last group, were taken from."""

    clusters: GroupSupply
    """The clusters with those documents still in them."""
    shares: list[float]
    """Each cluster's share of those documents."""


def takes_focus(weight: float) -> bool:
    """Tells whether a weight for the chosen documents is more than the dust that fitting to limits leaves."""
    return weight > TOLERANCE


class Feed(Record):
    """Where the runs of one model get their tokens."""

    stock: GroupSupply
    """The groups of the pool, and what each can supply."""
    general: Corpus | None
    general_share: float
    tokenizer: Artifact
    schedule: Schedule
    outsourced: bool
    """Whether another trainer reads it, as text."""
    seeds: list[int]
    max_epochs: float
    deck_rows: list[int]
    """Decks are dealt at least this deep, so that mixtures which run side by side share them."""
    focus: Annotated[FocusSource | None, OMITTED_IF_UNSET] = None
    runs: Annotated[int | None, OMITTED_IF_UNSET] = None
    """If only the first of the seeds are trained on so far, how many."""
    repeat_rows: Annotated[int | None, OMITTED_IF_UNSET] = None
    """The pool's rows in a larger run, whose passes over each group these runs make too."""

    @property
    def trained_seeds(self) -> list[int]:
        return self.seeds[: self.runs]

    @property
    def without_focus(self) -> "Feed":
        """Returns the feed that the round would have if no documents had been chosen."""
        if self.focus is None:
            return self
        return self.model_copy(update={"stock": self.focus.clusters, "deck_rows": self.deck_rows[:-1], "focus": None})

    @property
    def pool_rows(self) -> int:
        return split_rows(rows_handed(self.schedule, outsourced=self.outsourced), self.general_share)[0]

    @property
    def general_rows(self) -> int:
        return rows_handed(self.schedule, outsourced=self.outsourced) - self.pool_rows

    @property
    def pool_tokens(self) -> int:
        """Counts the pool's tokens that are trained on, without the spare rows that another trainer is handed."""
        return split_rows(self.schedule.rows, self.general_share)[0] * self.schedule.context


class TaskPart(Record):
    name: str
    part: Part
    examples: Artifact
    scale: TaskScale
    scoring: Annotated[int | None, OMITTED_IF_UNSET] = None
    """The last version of the scorer that changed such a task's scores: 2 changed accuracies, and 3 losses."""


class BaseFiles(Record):
    checkpoint: dict[str, Artifact]
    optimiser: Artifact | None = None
    balancing_weight: Annotated[float | None, OMITTED_IF_UNSET] = None


class Pinned(Stored):
    """What a round fixes for a child, which names it by its digest."""

    @cached_property
    def digest(self) -> str:
        return hashlib.sha256(self.model_dump_json().encode()).hexdigest()


class ShardSetup(Pinned):
    step: Translate
    compute: Compute


class Setup(Pinned):
    """Everything about a run but its weights."""

    feed: Feed
    bases: list[BaseFiles]
    """The bases, which the seeds take in turn."""
    scratch: bool
    backend: BackendRef | None
    opens_prompts: bool
    tasks: list[TaskPart]
    extra: list[TaskPart]
    limit: int | None
    objective: Objective
    compute: Compute
    micro_batch_tokens: int | None
    editions: Editions = {}
    precisions: Annotated[Precisions | None, OMITTED_IF_UNSET] = None

    @property
    def scales(self) -> list[TaskScale]:
        return [task.scale for task in self.tasks]

    @property
    def conditions(self) -> str:
        """Returns a digest of what the runs' scores depend on, apart from their weights and seeds."""
        feed = self.feed.model_copy(update={"seeds": self.feed.seeds[:1], "deck_rows": [], "runs": None})
        placement: dict[str, Any] = {"compute": Compute(), "micro_batch_tokens": None, "editions": {}}
        return key_of(Setup(**self._fields | placement | {"feed": feed, "bases": self.bases[:1], "extra": []}))

    def with_feed(self, feed: Feed) -> "Setup":
        return Setup(**self._fields | {"feed": feed})

    def with_runs(self, count: int) -> "Setup":
        return self.with_feed(self.feed.model_copy(update={"runs": count if count < len(self.feed.seeds) else None}))

    def with_extra(self, extra: list[TaskPart]) -> "Setup":
        return Setup(**self._fields | {"extra": extra})

    def serving(self, weights: Mixture) -> tuple["Setup", Mixture]:
        """Returns the setup that runs a mixture, and the weights in it.

        A mixture that takes none of the chosen documents draws on the whole clusters. Otherwise it would lack their
        best documents, and any comparison with it would flatter the choice.
        """
        name = self.feed.stock.names[-1]
        if self.feed.focus is None or takes_focus(weights.get(name, 0.0)):
            return self, weights
        return self.with_feed(self.feed.without_focus), {each: weights[each] for each in weights if each != name}

    @property
    def _fields(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in Setup.model_fields}


class RoundRecord(Stored):
    """What a round's name stands for. It is a view: running the round writes it anew."""

    proxy_setup: str | None = None
    target_setup: str | None = None
    history: History | None = None
    search: SearchState | None = None
    """What the search knew when it had finished."""
    abandoned: dict[str, str] = {}
    """The failed steps that the search has gone on without. Trying one again would change all that followed it."""
    keepable: Annotated[Keepable | None, OMITTED_IF_UNSET] = None
