"""The section that describes what a model is scored on."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from mixclimb.api.data import Source
from mixclimb.api.fields import Section

Part = Literal["search", "verdict"]
TaskType = Literal["text", "choice", "generate"]
TaskUse = Literal["both", "search", "verdict"]


class Task(Source):
    name: Annotated[str, Field(max_length=63, pattern=r"^[A-Za-z0-9][-A-Za-z0-9_]*$")]
    """The task's name in reports and tables."""
    type: TaskType = "text"
    """text scores bits per byte. choice reads question, choices and answer, and also scores accuracy."""
    use: TaskUse = "both"
    """both splits the examples by hash, half for the search and half for the verdicts."""
    weight: Annotated[float, Field(gt=0, le=1000)] = 1.0
    """The task's weight in the objective."""

    def serves(self, part: Part) -> bool:
        return self.use in ("both", part)


class Evaluation(Section):
    tasks: Annotated[list[Task], Field(max_length=64)] = []
    """What the mixture should be good for."""
    suite: Literal["stem"] | None = None
    """A named set of public benchmarks."""
    extra: Annotated[list[Task], Field(max_length=64)] = []
    """Tasks that are only reported."""
    limit: Annotated[int, Field(ge=1)] | None = None
    """At most this many examples of each task for the search, and as many for the verdicts."""
    decontaminate: bool = True
    """Keeps the documents that share a run of words with an example out of training and out of the export."""
    overlap_words: Annotated[int, Field(ge=8, le=1000)] = 13
    """The length of that run. An example of 8 words or more that is shorter than this must be found whole."""

    @model_validator(mode="after")
    def _named_tasks(self) -> Self:
        if not self.tasks and self.suite is None:
            raise ValueError("give tasks or a suite")
        names = [task.name for task in (*self.tasks, *self.extra)]
        if twice := sorted({name for name in names if names.count(name) > 1}):
            raise ValueError(f"two tasks have the name {twice[0]!r}")
        return self
