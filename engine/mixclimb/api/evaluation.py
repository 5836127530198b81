"""The section that describes what a model is scored on."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from mixclimb.api.fields import OMITTED_IF_UNSET, DataUri, Section, Text, Uri, in_words
from mixclimb.api.suites import SUITES, SuiteName, SuiteTask

Part = Literal["search", "verdict"]
TaskType = Literal["text", "choice", "generate"]
TaskUse = Literal["both", "search", "verdict"]
TaskName = Annotated[
    str,
    Field(max_length=63, pattern=r"^[A-Za-z0-9][-A-Za-z0-9_]*$"),
    in_words("at most 63 letters, digits, hyphens and underscores, starting with a letter or digit"),
]

DEFAULT_STOP = ["\n\nQuestion:"]
GUARD_NEEDS_BOTH = "guard goes with use: both, since the search keeps to it and the verdicts test it"


class Task(Section):
    name: TaskName
    """The task's name in reports and tables."""
    uri: DataUri | None = None
    """Its examples, as parquet, JSON Lines or text files. With harness, a folder of more task definitions."""
    harness: Text | None = None
    """The name of a task or group of lm-evaluation-harness, which then gives the examples and their prompts."""
    type: TaskType = "text"
    """text scores bits per byte. choice reads question, choices and answer. generate reads question and answer."""
    text_column: Text = "text"
    """The column of a text task."""
    skip_damaged: bool = False
    """Leaves out, and counts, the lines that cannot be read."""
    use: TaskUse = "both"
    """both splits the examples by hash, half for the search and half for the verdicts."""
    weight: Annotated[float, Field(ge=0, le=1000)] = 1.0
    """The task's weight in the objective. With 0, every run is still scored on it."""
    guard: Annotated[float | None, Field(ge=0, le=1000), OMITTED_IF_UNSET] = None
    """The mixture may be at most this much worse on the task than the natural one, in the objective's unit."""
    shots: Annotated[int, Field(ge=0, le=64)] | None = None
    """Solved examples in front of each question. They are taken from the task, and not scored."""
    stop: Annotated[list[Text], Field(max_length=16)] = DEFAULT_STOP
    """Generation ends at any of these."""
    max_new_tokens: Annotated[int, Field(ge=1, le=32_768)] = 256
    """Generation ends after this many tokens, or half of the context."""

    def serves(self, part: Part) -> bool:
        return self.use in ("both", part)

    @model_validator(mode="after")
    def _settings_agree(self) -> Self:
        if self.uri is None and self.harness is None:
            raise ValueError("give uri or harness")
        if self.harness and (self.type != "text" or self.stop != DEFAULT_STOP):
            raise ValueError("type and stop do not go with harness, whose task has its own")
        if not self.harness and self.type == "text" and self.shots:
            raise ValueError("shots does not go with type: text")
        if self.type != "generate" and self.stop != DEFAULT_STOP:
            raise ValueError("stop goes with type: generate")
        if self.guard is not None and self.use != "both":
            raise ValueError(GUARD_NEEDS_BOTH)
        return self


class Evaluation(Section):
    tasks: Annotated[list[Task], Field(max_length=64)] = []
    """What the mixture should be good for."""
    suite: SuiteName | None = None
    """A named set of public benchmarks, beside the tasks."""
    suite_uri: Uri | None = None
    """A folder with a <task>.jsonl for each of the suite's. Without it, lm-evaluation-harness fetches them."""
    extra: Annotated[list[Task], Field(max_length=64)] = []
    """Tasks that are only reported, for the target model. Adding one trains nothing again."""
    limit: Annotated[int, Field(ge=1)] | None = None
    """At most this many examples of each task for the search, and as many for the verdicts."""
    decontaminate: bool = True
    """Keeps the documents that share a run of words with an example out of training and out of the export."""
    overlap_words: Annotated[int, Field(ge=8, le=1000)] = 13
    """The length of that run. An example of 8 words or more that is shorter than this must be found whole."""

    @property
    def members(self) -> dict[str, SuiteTask]:
        """Returns the suite's tasks by name."""
        return SUITES[self.suite] if self.suite else {}

    @property
    def scored(self) -> dict[str, Task]:
        """Returns the tasks of the objective, the suite's included, each by its field in the spec."""
        tasks = {f"spec.evaluation.tasks[{index}]": task for index, task in enumerate(self.tasks)}
        for name, member in self.members.items():
            folder = {"uri": f"{self.suite_uri}/{name}.jsonl", "type": member.type}
            settings = {"name": name, "shots": member.shots, "maxNewTokens": member.max_new_tokens}
            origin = folder if self.suite_uri else {"harness": member.harness}
            tasks[f"spec.evaluation.suite[{name}]"] = Task.model_validate(settings | origin)
        return tasks

    @property
    def reported(self) -> dict[str, Task]:
        """Returns the extra tasks, with all their examples set to serve the verdicts, each by its field in the spec."""
        whole = (task.model_copy(update={"use": "verdict"}) for task in self.extra)
        return {f"spec.evaluation.extra[{index}]": task for index, task in enumerate(whole)}

    @property
    def guards(self) -> dict[str, float]:
        return {task.name: task.guard for task in self.tasks if task.guard is not None}

    @model_validator(mode="after")
    def _tasks_count(self) -> Self:
        if self.tasks and not any(task.weight for task in self.scored.values()):
            raise ValueError("tasks needs one whose weight is above 0")
        if any(task.guard is not None for task in self.extra):
            raise ValueError("an extra task takes no guard; list it under tasks, with weight: 0")
        return self

    @model_validator(mode="after")
    def _named_tasks(self) -> Self:
        if not self.tasks and self.suite is None:
            raise ValueError("give tasks or a suite")
        if self.suite_uri and self.suite is None:
            raise ValueError("suiteUri goes with suite")
        names = [task.name for task in (*self.scored.values(), *self.extra)]
        if twice := sorted({name for name in names if names.count(name) > 1}):
            raise ValueError(f"two tasks have the name {twice[0]!r}")
        return self
