"""The steps that read the tasks, and find the documents that overlap with them."""

from mixclimb.api.evaluation import Part, TaskType, TaskUse
from mixclimb.api.fields import Record
from mixclimb.api.suites import HarnessChanges
from mixclimb.corpus.reading import Reading
from mixclimb.steps.base import Step
from mixclimb.steps.refs import Artifact, ListedFile, Shard

LEAKS = "leaks.npy"
BARE_EXAMPLES = "bare.jsonl"
"""Examples that are screened for and never scored: questions without their template, and those of `screens_all`."""


def examples_file(part: Part) -> str:
    return f"{part}.jsonl"


class TaskCounts(Record):
    examples: dict[Part, int]
    chance: dict[Part, float]
    has_accuracy: bool
    left_out: int
    scoring: dict[Part, int | None] = {}
    """The version of the scorer that each part needs."""


class Split(Step[TaskCounts]):
    """Divides a task's examples between the search and the verdicts."""

    version = 2

    files: list[ListedFile]
    type: TaskType
    reading: Reading
    use: TaskUse
    limit: int | None
    shots: int | None = None
    stop: list[str] = []
    max_new_tokens: int = 0
    harness: tuple[str, str] | None = None
    """The task's name in the harness, and the harness's version. The files are then definitions of tasks."""
    looked: str | None = None
    """The id of the resolve. Definitions can read files anywhere, so they are read again at each resolve."""
    harness_changes: HarnessChanges | None = None
    screens_all: bool = False
    """Whether the shots and the examples past the limit are screened for too, for a trainer that picks its own."""


class Leaked(Record):
    by_shard: list[int]
    by_task: list[int]


class Screen(Step[Leaked]):
    """Finds the documents that overlap with the tasks."""

    version = 2

    shards: list[Shard]
    reading: Reading
    tasks: list[list[Artifact]]
    words: int
    copies: list[Artifact | None] | None = None
    """For each shard, the sorted positions of its copies of other documents. They are left out already."""
