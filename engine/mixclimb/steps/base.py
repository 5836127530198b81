"""A step: a typed, serialisable unit of work."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from typing import Any, ClassVar, Generic, Self, TypeVar

from pydantic import ConfigDict

from mixclimb.api.fields import Record
from mixclimb.errors import BadInputError
from mixclimb.steps.keys import key_of
from mixclimb.steps.refs import Artifact
from mixclimb.store.records import Manifest, Stored

R = TypeVar("R", bound=Record)

_KEY_DIGITS = 32


class NoResults(Record):
    """The results of a step that only writes files."""


@dataclass(frozen=True)
class Done(Generic[R]):
    """A finished step: its results, and the manifest of its files."""

    results: R
    manifest: Manifest

    def file(self, name: str) -> Artifact:
        return Artifact(path=f"{self.manifest.folder}/{name}", sha256=self.manifest.files[name].sha256)

    def files_under(self, folder: str) -> dict[str, Artifact]:
        prefix = f"{folder}/"
        return {name.removeprefix(prefix): self.file(name) for name in self.manifest.files if name.startswith(prefix)}


class Step(Record, Generic[R]):
    """A unit of work, keyed on its fields. Subclass `Step[Results]`, and raise `version` when results would change."""

    # Finding the source of each generic class costs a second once torch is loaded, and steps have no schema.
    model_config = ConfigDict(use_attribute_docstrings=False)

    version: ClassVar[int] = 1
    resumes: ClassVar[bool] = False
    """Whether an attempt goes on from what an interrupted one saved."""
    reports_progress: ClassVar[bool] = False
    """Whether the operator reads its heartbeats."""
    finishes_when_suspended: ClassVar[bool] = False
    secrets: ClassVar[tuple[str, ...]] = ()
    """The variables with servers' keys that its pod is given."""

    edition: int = 0
    """Raised when a user has the stage done again. Other resources keep the result that they have."""

    def changed(self, **fields: object) -> Self:
        """Returns a copy with other values in some fields, and so with a key of its own."""
        copy = self.model_copy(update=fields)
        vars(copy).pop("id", None)
        return copy

    @property
    def trained_tokens(self) -> int:
        return 0

    @property
    def reads_the_hub(self) -> bool:
        """Tells whether it has a `uri` on the Hugging Face hub, for which its pod is given the token."""
        # A quote inside a string is escaped, so no text of the user's matches.
        return '"uri":"hf://' in self.model_dump_json()

    @property
    def kind(self) -> str:
        return type(self).__name__.lower()

    @cached_property
    def id(self) -> str:
        return f"{self.kind}-{key_of(self, self.kind, self.version)[:_KEY_DIGITS]}"

    def done(self, manifest: Manifest) -> Done[R]:
        generic: Any = next(base for base in type(self).__mro__ if base.__base__ is Step)
        (results,) = generic.__pydantic_generic_metadata__["args"]
        return Done(results.model_validate(manifest.results), manifest)


class Order(Stored):
    """A step as it travels to the process that runs it."""

    id: str
    settings: dict[str, Any]
    devices: int = 0

    @classmethod
    def of(cls, step: Step[Any], devices: int = 0) -> "Order":
        return cls(id=step.id, settings=step.model_dump(mode="json"), devices=devices)

    def step(self, kinds: Mapping[str, type[Step[Any]]]) -> Step[Any]:
        kind = kinds.get(self.id.partition("-")[0])
        if kind and (step := kind.model_validate(self.settings)).id == self.id:
            return step
        raise BadInputError(f"step {self.id} was planned by another version of mixclimb; use images of one version")


class Heartbeat(Stored):
    """What a running Job last said of itself."""

    written: datetime
    share: float
    loss: float | None = None
    tokens_per_second: float | None = None
    documents: float | None = None
    quarantined: float | None = None
