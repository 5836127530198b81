"""Decides whether earlier proxy runs measured the same thing as this round's."""

from mixclimb.api.fields import listed
from mixclimb.errors import BadInputError
from mixclimb.steps.keys import key_of
from mixclimb.steps.search import History, Observation


def earlier_runs(histories: list[History], protocol: dict[str, str], clusters: list[str]) -> list[Observation]:
    """The runs of a warm start, each once. A table that states no protocol is taken at the user's word."""
    runs: dict[str, Observation] = {}
    for history in histories:
        differences = [
            f"{field} was {history.protocol[field]}, and is now {value}"
            for field, value in protocol.items()
            if history.protocol.get(field, value) != value
        ]
        if sorted(history.clusters) != sorted(clusters):
            differences.append(f"the clusters were {listed(history.clusters)}, and are now {listed(clusters)}")
        if differences:
            raise BadInputError(
                f"spec.search.warmStart: the runs of {history.source} measured something else: {'; '.join(differences)}"
            )
        for run in history.runs:
            weights = dict(zip(history.clusters, run.weights, strict=True))
            ordered = run.model_copy(update={"weights": [weights[name] for name in clusters]})
            runs.setdefault(key_of(ordered), ordered)
    return list(runs.values())
