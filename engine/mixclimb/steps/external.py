"""The steps that run another trainer: nanochat, or the user's own command."""

from pydantic import ConfigDict

from mixclimb.api.fields import Record
from mixclimb.api.training import Precision
from mixclimb.steps.base import NoResults, Step
from mixclimb.steps.decks import Draw
from mixclimb.steps.refs import Artifact, CommandRef, ListedFile, NanochatRef
from mixclimb.steps.train import Measured, MicroBatch, Placement, Trained
from mixclimb.train.schedule import Schedule


class Convert(Step[NoResults]):
    """Makes nanochat's tokenizer, of this digest, one that decks can be dealt with."""

    tokenizer: str


class Received(Record):
    context: int
    batch_tokens: int


class Receive(Step[Received]):
    """Copies a nanochat checkpoint into the store."""

    files: list[ListedFile]


class CommandResult(Record):
    model_config = ConfigDict(extra="ignore")

    tokens: int
    losses: list[float] = []


class Outsource(Step[Trained]):
    """Training by nanochat or by the user's command. Neither resumes midway."""

    backend: NanochatRef | CommandRef
    checkpoint: dict[str, Artifact] = {}
    depth: int | None = None
    """In place of a checkpoint: nanochat pretrains a base of this depth."""
    tokenizer: Artifact
    draws: list[Draw]
    validation: list[Draw]
    schedule: Schedule
    seed: int
    compute: Placement
    micro_batch_tokens: MicroBatch
    precision: Precision | None = None


class Benchmark(Step[Measured]):
    """Scoring by nanochat, on its own copy of the tasks."""

    backend: NanochatRef
    checkpoint: dict[str, Artifact]
    tasks: list[str]
    limit: int | None
    compute: Placement
    precision: Precision | None = None
