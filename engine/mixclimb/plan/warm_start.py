"""Says what a round's proxy runs measure, and decides whether earlier runs measured the same."""

import hashlib

from mixclimb.api.evaluation import Evaluation
from mixclimb.api.fields import listed
from mixclimb.errors import BadInputError
from mixclimb.plan.backends import PROTOCOL_DIGITS, backend_of
from mixclimb.plan.bases import BasePlan, ModelPlanner
from mixclimb.plan.evaluate import scorer_of
from mixclimb.plan.setup import Feed
from mixclimb.steps.keys import key_of
from mixclimb.steps.refs import Artifact, IndexedShard
from mixclimb.steps.search import History, Observation

_FOCUS = "focus"


def earlier_runs(histories: list[History], protocol: dict[str, str], clusters: list[str]) -> list[Observation]:
    """Returns the runs of a warm start, each once. What a run does not state is taken at the user's word, and noted."""
    runs: dict[str, Observation] = {}
    for history in histories:
        # Runs from before documents were chosen are runs that took none of them.
        unfocused = _FOCUS in protocol and clusters[-1] not in history.clusters
        _require_the_same(history, protocol, clusters[:-1] if unfocused else clusters)
        for run in history.runs:
            weights = dict(zip(history.clusters, run.weights, strict=True))
            ordered = Observation(name=run.name, weights=[weights.get(name, 0.0) for name in clusters], tasks=run.tasks)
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
        causes = "; ".join(differences)
        raise BadInputError(f"spec.search.warmStart: the runs of {history.source} measured something else: {causes}")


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


def protocol_of(proxy: ModelPlanner, base: BasePlan, feed: Feed, evaluation: Evaluation) -> dict[str, str]:
    """Says what a proxy run's scores depend on, besides its weights and its seed, by the field that sets it."""
    backend, clusters, schedule = backend_of(proxy.inputs.backend), feed.without_focus.stock, feed.schedule
    grouping = clusters.grouping
    trainer, further = backend.trainer_protocol()
    if precisions := proxy.inputs.precisions:
        further["proxy.training.precision"] = f"{precisions.training} scored in {precisions.scoring}"
    for task in proxy.common.scanned.tasks_for("search"):
        scorer = scorer_of(task, proxy.common.objective) if proxy.model.scores_each_example else ""
        examples, evaluator = task.examples.sha256[:PROTOCOL_DIGITS], backend.evaluator_protocol(evaluation.limit)
        further[f"evaluation.{task.name}"] = f"examples {examples} with {evaluator}{scorer}"
    if chosen := feed.stock.grouping.chosen:
        further[_FOCUS] = f"documents {_digest([file for file in chosen if file])}"
    assert grouping.labels is not None
    tables = [grouping.group_of_label, *(each.group_of_label for each in (grouping.sources or {}).values())]
    texts = [shard.origin.fingerprints for shard in grouping.corpus.shards if shard.origin]
    labels = _digest([*grouping.labels, *filter(None, tables), *texts, *_copies(grouping.corpus.shards)])
    repeated = f" repeated as in {feed.repeat_rows * schedule.context} of the pool" if feed.repeat_rows else ""
    general = "none"
    if feed.general:
        # How far such data is read depends on the target's budget too.
        shards = feed.general.shards[:1] if feed.general.in_order else feed.general.shards
        general = f"share {feed.general_share} of data {_digest([each.index for each in shards] + _copies(shards))}"
    return {
        "clustering": f"{len(clusters.names)} clusters with labels {labels}",
        "general": general,
        "evaluation.overlapWords": str(evaluation.overlap_words) if evaluation.decontaminate else "off",
        "proxy.base": f"{proxy.model.base.preset or 'checkpoint'} {base.key[:PROTOCOL_DIGITS]}",
        "proxy.tokens": f"{schedule.tokens} tokens{repeated}",
        "proxy.training": (
            f"batches of {schedule.batch_rows} x {schedule.context} at rate {schedule.learning_rate} "
            f"after {schedule.warm_up_steps} steps down to {schedule.final_rate_share} of it with {trainer}"
        ),
        **further,
    }


def _copies(shards: list[IndexedShard]) -> list[Artifact]:
    return [shard.copies for shard in shards if shard.copies]


def _digest(files: list[Artifact]) -> str:
    return hashlib.sha256("".join(file.sha256 for file in files).encode()).hexdigest()[:PROTOCOL_DIGITS]
