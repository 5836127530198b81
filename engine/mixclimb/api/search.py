"""The section that describes the search for a mixture."""

from typing import Annotated, Literal

from pydantic import Field

from mixclimb.api.fields import (
    MAX_CLUSTERS,
    OMITTED_IF_UNSET,
    ResourceName,
    Section,
    Seed,
    Share,
    Text,
    Tokens,
    Uri,
    listed,
)

Objective = Literal["loss", "accuracy", "blend"]
Strategy = Literal["bayes", "climb", "climbmix", "regmix", "random"]


class Bounds(Section):
    floor: Share | None = None
    """The cluster's smallest weight."""
    ceiling: Share | None = None
    """The cluster's largest weight."""


class WarmStartTable(Section):
    uri: Uri
    """A CSV file with one run in each row, and a column for each cluster."""
    metrics: Uri | None = None
    """A second CSV file, if the tasks' scores are not in the first. Rows are joined by id."""
    changed: Annotated[list[Text] | None, Field(max_length=MAX_CLUSTERS), OMITTED_IF_UNSET] = None
    """The clusters or sources added, removed or altered since these runs, for rows that do not state their clusters."""


class WarmStart(Section):
    rounds: Annotated[list[ResourceName], Field(max_length=32)] = []
    """Earlier rounds in the same store."""
    tables: Annotated[list[WarmStartTable], Field(max_length=32)] = []
    """Tables of runs, with columns named after this round's clusters and tasks."""


class Focus(Section):
    tokens: Tokens
    """The run that the documents are chosen for, general data included. The export may be no larger."""


def focus_name(clusters: list[str]) -> str:
    """Names the group of chosen documents, apart from any label of the pool's."""
    name = "focus"
    while name in clusters:
        name += "-set"
    return name


class SearchSettings(Section):
    strategy: Strategy = "bayes"
    """How mixtures are proposed and picked."""
    iterations: Annotated[list[Annotated[int, Field(ge=1, le=1024)]], Field(min_length=1, max_length=64)] = [20, 10, 5]
    """The number of proxy runs in each iteration."""
    objective: Objective | None = None
    """loss (bits per byte), centred accuracy, or a blend by their noise. The default is loss; with nanochat, blend."""
    seed: Seed = 0
    """Seeds the proposals, and nothing else."""
    parallelism: Annotated[int, Field(ge=1)] | None = None
    """At most this many proxy runs at once. It never changes a result."""
    max_failures: Annotated[int, Field(ge=0, le=1024)] = 2
    """The search goes on without this many proxy runs that fail for good. One more stops the round."""
    floor: Share = 0.0
    """The smallest weight of any cluster."""
    ceiling: Share = 1.0
    """The largest weight of any cluster."""
    bounds: Annotated[dict[str, Bounds], Field(max_length=MAX_CLUSTERS)] = {}
    """Floors and ceilings of single clusters, by name, in place of the two above. focus can have its own too."""
    supply_tokens: Tokens | None = None
    """Proposes only mixtures that the pool can supply for a run of this size, as well as for a proxy run."""
    max_epochs: Annotated[float, Field(ge=1, le=100)] = 1.0
    """How many times one run may pass over a cluster."""
    repeat_tokens: Annotated[Tokens | None, OMITTED_IF_UNSET] = None
    """With maxEpochs, runs repeat a cluster as often as a run of this size would. Default: the spec's largest."""
    warm_start: WarmStart = Field(default_factory=WarmStart)
    """Runs that the search learns from without repeating them."""

    def limits_of(self, cluster: str) -> tuple[float, float]:
        own = self.bounds.get(cluster, Bounds())
        return self.floor if own.floor is None else own.floor, self.ceiling if own.ceiling is None else own.ceiling

    def field_of(self, cluster: str, side: str) -> str:
        """Returns the field that sets this cluster's floor or ceiling."""
        own = getattr(self.bounds.get(cluster, Bounds()), side) is not None
        return f"search.bounds.{cluster}" if own else f"search.{side}"

    def conflict(self, clusters: list[str], *, focused: bool = False) -> str | None:
        """Says why the limits leave nothing to search on these clusters, or returns None if they leave something."""
        groups = [*clusters, focus_name(clusters)] if focused else clusters
        if unknown := sorted(self.bounds.keys() - set(groups)):
            return f"search.bounds.{unknown[0]} is not a cluster; they are {listed(groups)}"
        floors, ceilings = zip(*map(self.limits_of, clusters), strict=True)
        for name, floor, ceiling in zip(clusters, floors, ceilings, strict=True):
            if floor > ceiling:
                low, high = self.field_of(name, "floor"), self.field_of(name, "ceiling")
                return f"{low} gives {name} a floor of {floor}, above the ceiling of {ceiling} from {high}"
        if round(sum(floors), 9) >= 1:
            fields = self._fields_of([name for name in clusters if self.limits_of(name)[0]], "floor")
            return f"{fields} adds up to {sum(floors):.4g} over the clusters; the floors must come to less than 1"
        if round(sum(ceilings), 9) <= 1:
            fields = self._fields_of(clusters, "ceiling")
            return f"{fields} adds up to {sum(ceilings):.4g} over the clusters; the ceilings must come to more than 1"
        return None

    def _fields_of(self, clusters: list[str], side: str) -> str:
        common = [self.field_of(name, side) == f"search.{side}" for name in clusters]
        if all(common):
            return f"search.{side}"
        return f"search.bounds with search.{side}" if any(common) else "search.bounds"
