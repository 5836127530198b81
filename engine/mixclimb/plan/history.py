"""Decides whether earlier proxy runs measured the same thing as this round's."""

from mixclimb.errors import BadInputError
from mixclimb.plan.inputs import History, Observation
from mixclimb.plan.keys import key_of
from mixclimb.plan.model_steps import Anneal, Evaluate, Pretrain
from mixclimb.plan.setup import Feed, TaskPart

_DIGITS = 12


def protocol_of(feed: Feed, base: Pretrain, tasks: list[TaskPart]) -> dict[str, str]:
    """What a proxy run's scores depend on, besides its weights and its seed, by the field that sets it."""
    labels, shape, schedule = feed.stock.grouping.labels, base.architecture, feed.schedule
    assert labels is not None
    general = f"share {feed.general_share} of data {key_of(feed.general)[:_DIGITS]}" if feed.general else "none"
    return {
        "clustering": f"{len(feed.stock.names)} clusters with labels {labels.sha256[:_DIGITS]}",
        "general": general,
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


def earlier_runs(histories: list[History], protocol: dict[str, str]) -> list[Observation]:
    """The runs of a warm start, each once. A table that states no protocol is taken at the user's word."""
    runs: dict[str, Observation] = {}
    for history in histories:
        differences = [
            f"{field} was {history.protocol[field]}, and is now {value}"
            for field, value in protocol.items()
            if history.protocol.get(field, value) != value
        ]
        if differences:
            raise BadInputError(
                f"spec.search.warmStart: the runs of {history.source} measured something else: {'; '.join(differences)}"
            )
        for run in history.runs:
            runs.setdefault(key_of(run), run)
    return list(runs.values())
