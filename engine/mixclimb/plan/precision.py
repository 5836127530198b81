"""Keys the steps that train and score on their precision, so that no round compares results of two precisions."""

from typing import Any, cast

from mixclimb.api.controls import Stage
from mixclimb.api.training import Compute, Precision
from mixclimb.plan.plan import Plan
from mixclimb.plan.shards import with_shards
from mixclimb.steps.base import Done, R, Step
from mixclimb.steps.external import Benchmark, Outsource
from mixclimb.steps.refs import CommandRef, NanochatRef, Precisions
from mixclimb.steps.train import Evaluate, TrainingStep
from mixclimb.store.records import Manifest


def need_in_precision(
    plan: Plan, step: Step[R], stage: Stage, compute: Compute, precisions: Precisions | None
) -> Done[R] | None:
    """Asks for the step in its model's precision. Another trainer's run is wanted only once it has its shards."""
    step = _in_precision(plan, step, stage, precisions) if precisions else step
    key = plan.in_edition(step, stage).id
    # A run that is over needs no shards, so `gc` may take them.
    if isinstance(step, Outsource) and not plan.manifest_of(key) and key not in plan.failures:
        if (fed := with_shards(plan, step)) is None:
            return None
        step = cast(Step[R], fed)
    return plan.need(step, stage, compute)


def _in_precision(plan: Plan, step: Step[R], stage: Stage, precisions: Precisions) -> Step[R]:
    """Returns the step with its precision, or as version 0.1.0 had it if that one's result still stands.

    That version keyed a step on neither its precision nor the code that its command imports, so its manifest must show
    that both were as they are now. A base that it had nanochat pretrain on uncut documents is as good as any.
    """
    wanted = precisions.scoring if isinstance(step, Evaluate | Benchmark) else precisions.training
    old, code_changed = step, 0.0
    if isinstance(step, Outsource) and isinstance(step.backend, CommandRef) and step.backend.code:
        code_changed = step.backend.code.changed
        old = cast(Step[R], step.changed(backend=step.backend.model_copy(update={"code": None})))
    if isinstance(step, Outsource) and step.longest_document:
        old = cast(Step[R], step.changed(longest_document=None))
    old_id = plan.in_edition(old, stage).id
    if manifest := plan.manifest_of(old_id):
        stands = manifest.started.timestamp() > code_changed and _precision_of(old, manifest, precisions) == wanted
    else:
        stands = old_id in plan.failures
    return old if stands else step.changed(precision=wanted)


def _precision_of(step: Step[Any], manifest: Manifest, precisions: Precisions) -> Precision:
    """Tells what a step that was not keyed on it computed in."""
    if "cpu" not in manifest.device.split():
        return "bfloat16"
    by_nanochat = isinstance(step, Outsource) and isinstance(step.backend, NanochatRef)
    return precisions.on_cpus if isinstance(step, TrainingStep) and not by_nanochat else "float32"
