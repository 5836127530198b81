"""Decides whether earlier proxy runs measured the same thing as this round's."""

import hashlib

from mixclimb.api.fields import listed
from mixclimb.api.resources import RoundSpec
from mixclimb.errors import BadInputError
from mixclimb.plan.inputs import Artifact, History, Observation
from mixclimb.plan.keys import key_of
from mixclimb.plan.model_steps import Anneal, Evaluate, Pretrain
from mixclimb.plan.setup import Feed, TaskPart

_DIGITS = 12


def protocol_of(spec: RoundSpec, feed: Feed, base: Pretrain, tasks: list[TaskPart]) -> dict[str, str]:
    """What a proxy run's scores depend on, besides its weights and its seed, by the field that sets it."""
    assert spec.evaluation is not None
    grouping, shape, schedule = feed.stock.grouping, base.architecture, feed.schedule
    assert grouping.labels is not None
    assert grouping.group_of_label is not None
    labels = _digest([*grouping.labels, grouping.group_of_label])
    general = "none"
    if feed.general:
        # How far such data is read depends on the target's budget too.
        shards = feed.general.shards[:1] if feed.general.in_order else feed.general.shards
        general = f"share {feed.general_share} of data {_digest([each.index for each in shards])}"
    return {
        "clustering": f"{len(feed.stock.names)} clusters with labels {labels}",
        "general": general,
        "evaluation.overlapWords": str(spec.evaluation.overlap_words) if spec.evaluation.decontaminate else "off",
        "proxy.base": f"{shape.layers} layers of {shape.width} from {base.id[: len('pretrain-') + _DIGITS]}",
        "proxy.tokens": f"{schedule.tokens} tokens",
        "proxy.training": (
            f"batches of {schedule.batch_rows} x {schedule.context} at rate {schedule.learning_rate} "
            f"down to {schedule.final_rate_share} of it with trainer {Anneal.version}"
        ),
    } | {
        f"evaluation.{task.name}": f"examples {task.examples.sha256[:_DIGITS]} with evaluator {Evaluate.version}"
        for task in tasks
    }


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


def _digest(files: list[Artifact]) -> str:
    return hashlib.sha256("".join(file.sha256 for file in files).encode()).hexdigest()[:_DIGITS]
