"""The steps that decide from scores: what to try, what to pick, and what has been shown."""

from typing import Annotated

from mixclimb.api.fields import OMITTED_IF_UNSET, Record
from mixclimb.api.run_findings import Outlook, Shift, Verdict
from mixclimb.api.search import Objective, Strategy
from mixclimb.evaluate.scores import Measurement, TaskScale
from mixclimb.steps.base import NoResults, Step
from mixclimb.steps.refs import Artifact, UnkeyedText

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
    contents: Annotated[dict[str, str] | None, OMITTED_IF_UNSET] = None
    """What each cluster held, if that is stated."""
    changed: Annotated[list[str] | None, OMITTED_IF_UNSET] = None
    """For a table, the clusters and sources that the user says have changed since."""
    earlier: Annotated[list["History"] | None, OMITTED_IF_UNSET] = None
    """The runs that a warm start brought from other pools, with a history for each pool."""


class PoolRuns(Record):
    """The runs on one earlier pool, as `Search.tell_earlier` takes them."""

    clusters: list[int | None]
    changed: list[int]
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
    earlier: list[PoolRuns] = []
    sources: list[int] | None = None
    """With `earlier`, a number for each group's source."""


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
    rerun_pool: int | None = None
    """The earlier pool whose mixtures were run again, to measure `shift`."""
    shift: Shift | None = None


class Select(Step[Selected]):
    """Chooses the finalists from all the proxy runs."""

    search: SearchState
    ceiling: list[float] | None
    """What the pool can supply at the target's budget."""
    finalists: int


class Explain(Step[Outlook]):
    """Works out how sure the search is of the chosen mixture, and what more runs or other guards would gain."""

    search: SearchState
    clusters: list[str]
    tasks: list[str]
    weights: list[float]
    more_runs: int


class RunScores(Record):
    tasks: list[Measurement]
    examples: Artifact | None
    """Each example's score, unless the backend gives only totals."""


class Judged(Record):
    verdicts: list[Verdict]
    seeds: list[int]
    """How many seeds each arm is to have. If any has fewer, there is another wave, and these verdicts do not stand."""
    given_up: list[int]


class Judge(Step[Judged]):
    """Compares the finalists, which are the first arms, with the baselines."""

    version = 2

    arms: list[tuple[str, list[RunScores]]]
    baselines: list[str]
    objective: Objective
    tasks: list[tuple[str, TaskScale]]
    guards: dict[str, float]
    max_seeds: int | None
    """It is None if the number of seeds was fixed."""
    given_up: list[int] = []
    """The comparisons that an earlier wave found hopeless."""


class Tabulate(Step[NoResults]):
    """Writes the proxy runs as CSV."""

    history: History
