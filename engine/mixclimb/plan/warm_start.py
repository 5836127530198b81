"""Decides whether earlier proxy runs measured the same thing as this round's."""

from mixclimb.api.fields import listed
from mixclimb.errors import BadInputError
from mixclimb.steps.keys import key_of
from mixclimb.steps.search import History, Observation


def earlier_runs(histories: list[History], protocol: dict[str, str], clusters: list[str]) -> list[Observation]:
    """Returns the runs of a warm start, each once. What a run does not state is taken at the user's word, and noted."""
    runs: dict[str, Observation] = {}
    for history in histories:
        _require_the_same(history, protocol, clusters)
        for run in history.runs:
            weights = dict(zip(history.clusters, run.weights, strict=True))
            ordered = Observation(name=run.name, weights=[weights[name] for name in clusters], tasks=run.tasks)
            unstated = [field for field in protocol if not _states(history, run, field)]
            key = key_of(ordered)
            if key in runs:
                ordered = runs[key]
                unstated = [field for field in ordered.unstated or [] if field in unstated]
            runs[key] = ordered.model_copy(update={"unstated": unstated})
    return _named_apart(list(runs.values()))


def _states(history: History, run: Observation, field: str) -> bool:
    return field in history.protocol and field not in (run.unstated or [])


def _require_the_same(history: History, protocol: dict[str, str], clusters: list[str]) -> None:
    differences = [
        f"{field} was {history.protocol[field]}, and is now {value}"
        for field, value in protocol.items()
        if history.protocol.get(field, value) != value and any(_states(history, run, field) for run in history.runs)
    ]
    if sorted(history.clusters) != sorted(clusters):
        differences.append(f"the clusters were {listed(history.clusters)}, and are now {listed(clusters)}")
    if differences:
        raise BadInputError(
            f"spec.search.warmStart: the runs of {history.source} measured something else: {'; '.join(differences)}"
        )


def _named_apart(runs: list[Observation]) -> list[Observation]:
    """Numbers the runs that share a name, as those of two files named runs.csv do. A table needs distinct ids."""
    named: dict[str, Observation] = {}
    for run in runs:
        name, copies = run.name, 1
        while name in named:
            copies += 1
            name = f"{run.name}-{copies}"
        named[name] = run.model_copy(update={"name": name})
    return list(named.values())
