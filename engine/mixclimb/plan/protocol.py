"""Says what a round's proxy runs measure, which is their protocol."""

import hashlib

from mixclimb.api.evaluation import Evaluation
from mixclimb.api.presets import PRESETS
from mixclimb.api.resources import RoundSpec
from mixclimb.plan.backends import PROTOCOL_DIGITS, backend_of
from mixclimb.plan.bases import BasePlan, ModelPlanner, pretraining_of, schedule_of
from mixclimb.plan.evaluate import scorer_of
from mixclimb.plan.setup import Feed
from mixclimb.steps.refs import Artifact, IndexedShard
from mixclimb.steps.resolve import ModelInputs
from mixclimb.train.schedule import Schedule

CLUSTERING, FOCUS, BASE, GENERAL, GENERAL_FILES = "clustering", "focus", "proxy.base", "general", "general.files"


def protocol_of(spec: RoundSpec, proxy: ModelPlanner, base: BasePlan, feed: Feed) -> dict[str, str]:
    """Says what a proxy run's scores depend on, besides its weights and its seed, by the field that sets it."""
    assert spec.evaluation is not None
    backend, clusters, schedule = backend_of(proxy.inputs.backend), feed.without_focus.stock, feed.schedule
    grouping = clusters.grouping
    assert grouping.labels is not None
    tables = [grouping.group_of_label, *(each.group_of_label for each in (grouping.sources or {}).values())]
    texts = [shard.origin.fingerprints for shard in grouping.corpus.shards if shard.origin]
    labels = _digest([*grouping.labels, *filter(None, tables), *texts, *_copies(grouping.corpus.shards)])
    protocol = {CLUSTERING: f"{len(clusters.names)} clusters with labels {labels}"}
    protocol |= _by_the_spec(spec, spec.evaluation, proxy.inputs, schedule)
    protocol[BASE] += f" {base.key[:PROTOCOL_DIGITS]}"
    if feed.repeat_rows:
        protocol["proxy.tokens"] += f" repeated as in {feed.repeat_rows * schedule.context} of the pool"
    if feed.general:
        # How far such data is read depends on the target's budget too.
        shards = feed.general.shards[:1] if feed.general.in_order else feed.general.shards
        indexes = [each.index for each in shards]
        protocol[GENERAL_FILES] = f"{protocol[GENERAL]} of files {_digest(indexes)}"
        protocol[GENERAL] += f" of data {_digest(indexes + _copies(shards))}"
    for task in proxy.common.scanned.tasks_for("search"):
        scorer = scorer_of(task, proxy.common.objective) if proxy.model.scores_each_example else ""
        examples, evaluator = task.examples.sha256[:PROTOCOL_DIGITS], backend.evaluator_protocol(spec.evaluation.limit)
        protocol[f"evaluation.{task.name}"] = f"examples {examples} with {evaluator}{scorer}"
    if chosen := feed.stock.grouping.chosen:
        protocol[FOCUS] = f"documents {_digest([file for file in chosen if file])}"
    return protocol


def first_words_of_protocol(spec: RoundSpec, inputs: ModelInputs) -> dict[str, str]:
    """Returns how the protocol's fields start, as far as that is known before anything has been read."""
    assert spec.proxy is not None
    assert spec.evaluation is not None
    schedule = None
    if spec.proxy.base.preset:
        preset = PRESETS[spec.proxy.base.preset]
        schedule = schedule_of(spec.proxy, "spec.proxy", preset.context, preset.batch_tokens, preset.learning_rate)
    return _by_the_spec(spec, spec.evaluation, inputs, schedule)


def _by_the_spec(
    spec: RoundSpec, evaluation: Evaluation, inputs: ModelInputs, schedule: Schedule | None
) -> dict[str, str]:
    assert spec.proxy is not None
    base, (trainer, further) = spec.proxy.base, backend_of(inputs.backend).trainer_protocol()
    protocol = {
        GENERAL: f"share {spec.general.share}" if spec.general else "none",
        "evaluation.overlapWords": str(evaluation.overlap_words) if evaluation.decontaminate else "off",
        BASE: base.preset or "checkpoint",
    }
    if schedule:
        protocol["proxy.tokens"] = f"{schedule.tokens} tokens"
        protocol["proxy.training"] = (
            f"batches of {schedule.batch_rows} x {schedule.context} at rate {schedule.learning_rate} "
            f"after {schedule.warm_up_steps} steps down to {schedule.final_rate_share} of it with {trainer}"
        )
    if schedule and base.preset:
        # The base's key covers these too, but is known only once the pool has been read.
        tokens = (
            pretraining_of(PRESETS[base.preset], schedule, base.pretrain_tokens).tokens if base.pretrain_tokens else 0
        )
        vocabulary = "" if spec.proxy.backend == "nanochat" else f" and vocabulary {spec.tokenizer.vocabulary}"
        protocol["proxy.base.pretraining"] = f"{tokens} tokens with seed {spec.seed}{vocabulary}"
    if precisions := inputs.precisions:
        further["proxy.training.precision"] = f"{precisions.training} scored in {precisions.scoring}"
    return protocol | further


def _copies(shards: list[IndexedShard]) -> list[Artifact]:
    return [shard.copies for shard in shards if shard.copies]


def _digest(files: list[Artifact]) -> str:
    return hashlib.sha256("".join(file.sha256 for file in files).encode()).hexdigest()[:PROTOCOL_DIGITS]
