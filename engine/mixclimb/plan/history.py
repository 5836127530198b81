"""The protocol of a proxy run: what its scores depend on."""

import hashlib

from mixclimb.plan.scoring import evaluator_of, scorer_of
from mixclimb.plan.setup import Feed
from mixclimb.plan.setups import Trainee
from mixclimb.steps.keys import key_of
from mixclimb.steps.refs import Artifact, IndexedShard, NanochatRef
from mixclimb.steps.train import Anneal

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
    trainer, stated = str(Anneal.version), {}
    if isinstance(backend, NanochatRef):
        trainer = key_of(backend.for_training)[:_DIGITS]
    elif backend:
        trainer = key_of(backend.model_copy(update={"code": None}))[:_DIGITS]
        stated["proxy.command"] = f"code {backend.code.digest[:_DIGITS]}" if backend.code else "no other code"
    if precisions := proxy.inputs.precisions:
        stated["proxy.training.precision"] = f"{precisions.training} scored in {precisions.scoring}"
    assert grouping.labels is not None
    assert grouping.group_of_label is not None
    labels = _digest([*grouping.labels, grouping.group_of_label, *_copies(grouping.corpus.shards)])
    evaluator, general = evaluator_of(backend, spec.evaluation.limit), "none"
    if feed.general:
        # How far such data is read depends on the target's budget too.
        shards = feed.general.shards[:1] if feed.general.in_order else feed.general.shards
        general = f"share {feed.general_share} of data {_digest([each.index for each in shards] + _copies(shards))}"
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
        **stated,
    } | {
        f"evaluation.{task.name}": f"examples {task.examples.sha256[:_DIGITS]} with {evaluator}"
        + (scorer_of(task, spec.objective) if proxy.model.scores_each_example else "")
        for task in proxy.material.tasks_for("search")
    }


def _copies(shards: list[IndexedShard]) -> list[Artifact]:
    return [shard.copies for shard in shards if shard.copies]


def _digest(files: list[Artifact]) -> str:
    return hashlib.sha256("".join(file.sha256 for file in files).encode()).hexdigest()[:_DIGITS]
