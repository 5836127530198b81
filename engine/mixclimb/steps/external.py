"""The steps that run another trainer: nanochat, or the user's own command."""

from typing import Annotated

from pydantic import ConfigDict

from mixclimb.api.fields import Record
from mixclimb.api.training import Precision
from mixclimb.steps.base import NoResults, Step
from mixclimb.steps.decks import Draw
from mixclimb.steps.keys import UNKEYED
from mixclimb.steps.refs import Artifact, BackendRef, ListedFile, NanochatRef
from mixclimb.steps.train import Measured, Placement, TrainingStep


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


class Outsource(TrainingStep):
    """Trains a model with nanochat or with the user's command."""

    # Neither can save its state midway.
    resumes = False
    finishes_when_suspended = True

    backend: BackendRef
    checkpoint: dict[str, Artifact] = {}
    depth: int | None = None
    """In place of a checkpoint: nanochat pretrains a base of this depth."""
    tokenizer: Artifact
    validation: list[Draw]
    longest_document: int | None = None
    """Documents are cut after so many tokens, for a loader that would drop the rest."""
    shards: Annotated[dict[str, Artifact], UNKEYED] = {}
    """The draws as text, by file name. The last is the validation data."""


class Benchmark(Step[Measured]):
    """Scores a checkpoint with nanochat, on its own copy of the tasks."""

    backend: NanochatRef
    checkpoint: dict[str, Artifact]
    tasks: list[str]
    limit: int | None
    compute: Placement
    precision: Precision | None = None
