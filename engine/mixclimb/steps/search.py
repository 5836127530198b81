"""The steps that decide from scores: what to try, what to pick, and what has been shown."""

from typing import Annotated

from mixclimb.api.fields import OMITTED_IF_UNSET, Record
from mixclimb.api.run_findings import Verdict
from mixclimb.api.search import Objective, Strategy
from mixclimb.evaluate.scores import Measurement, TaskScale
from mixclimb.steps.base import NoResults, Step
from mixclimb.steps.refs import UnkeyedText

RUNS_TABLE = "runs.csv"


class Observation(Record):
    """One proxy run: its weights by cluster, and its measurements by task."""

    name: UnkeyedText
    weights: list[float]
    tasks: list[Measurement]
    unstated: Annotated[list[str] | None, OMITTED_IF_UNSET] = None
    """For a run from a warm start, the fields of its history's protocol that its source did not state."""


class History(Record):
    """Proxy runs, and what they were measured on."""

    source: str
    protocol: dict[str, str]
    clusters: list[str]
    tasks: list[str]
    runs: list[Observation]


class SearchState(Record):
    """All that the search knows."""

    strategy: Strategy
    seed: int
    objective: Objective
    shares: list[float]
    floor: list[float]
    ceiling: list[float]
    start: list[list[float]]
    tasks: list[TaskScale]
    runs: list[Observation]
    failed: list[list[float]] = []
    guards: list[float | None] | None = None
    """How much worse than `natural` the pick may be on each task, if any task has a guard."""
    natural: list[float] | None = None
    passes: list[float] | None = None
    """If the runs repeat data as a larger run would, how often one of each group alone would pass over it."""


class Proposals(Record):
    mixtures: list[list[float]]
    predicted: list[float] = []


class Propose(Step[Proposals]):
    """Proposes the mixtures of the search's next iteration."""

    search: SearchState
    count: int


class Selected(Record):
    finalists: list[list[float]]
    """The best mixtures, of which the chosen one is the first."""
    reason: str


class Select(Step[Selected]):
    """Chooses the finalists from all the proxy runs."""

    search: SearchState
    ceiling: list[float] | None
    """What the pool can supply at the target's budget."""
    finalists: int


class Judged(Record):
    verdicts: list[Verdict]


class Judge(Step[Judged]):
    """Compares the arms' losses with the baselines', and gives the verdicts."""

    losses: list[tuple[str, list[float]]]
    baselines: list[str]


class Tabulate(Step[NoResults]):
    """Writes the proxy runs as CSV."""

    history: History
