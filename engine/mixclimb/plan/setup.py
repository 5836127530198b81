"""What a round leaves in the store, so that a mixture can be run without planning the round again."""

import hashlib
from functools import cached_property

from mixclimb.api.evaluation import Part
from mixclimb.api.fields import Record
from mixclimb.api.outcome import RoundOutcome
from mixclimb.api.search import Objective
from mixclimb.api.training import Compute
from mixclimb.evaluate.scores import TaskScale
from mixclimb.mixture.quotas import split_rows
from mixclimb.plan.inputs import Artifact, Corpus, Grouping, History
from mixclimb.store.records import Stored
from mixclimb.train.schedule import Schedule


class Stock(Record):
    """The groups that a mixture weighs, and the tokens that each can be counted on for."""

    grouping: Grouping
    names: list[str]
    assured_tokens: list[int]


class Feed(Record):
    """Where the runs of one model get their tokens."""

    stock: Stock
    general: Corpus | None
    general_share: float
    tokenizer: Artifact
    schedule: Schedule
    seeds: list[int]
    max_epochs: float
    deck_rows: list[int]
    """Decks are dealt at least this deep, so that mixtures which run side by side share them."""

    @property
    def pool_rows(self) -> int:
        return split_rows(self.schedule.rows, self.general_share)[0]

    @property
    def general_rows(self) -> int:
        return self.schedule.rows - self.pool_rows


class TaskPart(Record):
    name: str
    part: Part
    examples: Artifact
    scale: TaskScale


class BaseModelFiles(Record):
    checkpoint: dict[str, Artifact]
    optimiser: Artifact


class Setup(Stored):
    """Everything about a run but its weights."""

    feed: Feed
    base: BaseModelFiles
    tasks: list[TaskPart]
    objective: Objective
    compute: Compute

    @cached_property
    def digest(self) -> str:
        return hashlib.sha256(self.model_dump_json().encode()).hexdigest()

    @property
    def scales(self) -> list[TaskScale]:
        return [task.scale for task in self.tasks]

    def with_feed(self, feed: Feed) -> "Setup":
        return Setup(feed=feed, base=self.base, tasks=self.tasks, objective=self.objective, compute=self.compute)


class RoundRecord(Stored):
    """What a round's name stands for. It is a view: running the round writes it anew."""

    proxy_setup: str | None = None
    target_setup: str | None = None
    history: History | None = None
    outcome: RoundOutcome | None = None


def setup_path(digest: str) -> str:
    return f"setups/{digest}.json"


def record_path(round_name: str) -> str:
    return f"rounds/{round_name}.json"
