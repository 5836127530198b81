"""Decides whether earlier proxy runs measured the same thing as this round's."""

import hashlib

from mixclimb.api.fields import listed
from mixclimb.errors import BadInputError
from mixclimb.plan.inputs import Artifact, History, NanochatRef, Observation
from mixclimb.plan.keys import key_of
from mixclimb.plan.model_steps import Anneal
from mixclimb.plan.scoring import evaluator_of
from mixclimb.plan.setup import Feed
from mixclimb.plan.setups import Trainee

_DIGITS = 12


def protocol_of(proxy: Trainee, feed: Feed) -> dict[str, str]:
    """What a proxy run's scores depend on, besides its weights and its seed, by the field that sets it."""
    spec, base, backend, grouping, schedule = (
        proxy.spec,
        proxy.model.base,
        proxy.inputs.backend,
        feed.stock.grouping,
        feed.schedule,
    )
    assert spec.evaluation is not None
    trainer = (
        key_of(backend.for_training if isinstance(backend, NanochatRef) else backend)[:_DIGITS]
        if backend
        else Anneal.version
    )
    assert grouping.labels is not None
    assert grouping.group_of_label is not None
    labels = _digest([*grouping.labels, grouping.group_of_label])
    evaluator, general = evaluator_of(backend, spec.evaluation.limit), "none"
    if feed.general:
        # How far such data is read depends on the target's budget too.
        shards = feed.general.shards[:1] if feed.general.in_order else feed.general.shards
        general = f"share {feed.general_share} of data {_digest([each.index for each in shards])}"
    return {
        "clustering": f"{len(feed.stock.names)} clusters with labels {labels}",
        "general": general,
        "evaluation.overlapWords": str(spec.evaluation.overlap_words) if spec.evaluation.decontaminate else "off",
        "proxy.base": f"{base.preset or 'checkpoint'} {proxy.footing.identity[:_DIGITS]}",
        "proxy.tokens": f"{schedule.tokens} tokens",
        "proxy.training": (
            f"batches of {schedule.batch_rows} x {schedule.context} at rate {schedule.learning_rate} "
            f"after {schedule.warm_up_steps} steps down to {schedule.final_rate_share} of it "
            f"with {proxy.model.backend} {trainer}"
        ),
    } | {
        f"evaluation.{task.name}": f"examples {task.examples.sha256[:_DIGITS]} with {evaluator}"
        for task in proxy.material.tasks_for("search")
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
