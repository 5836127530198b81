"""Keys the steps that train and score on their precision, so that no round compares results of two precisions."""

from typing import Any, cast

from mixclimb.api.controls import Stage
from mixclimb.api.training import Compute, Precision
from mixclimb.plan.plan import Plan
from mixclimb.steps.base import Done, R, Step
from mixclimb.steps.external import Benchmark, Outsource
from mixclimb.steps.refs import CommandRef, NanochatRef, Precisions
from mixclimb.steps.train import Evaluate, TrainingStep
from mixclimb.store.records import Manifest


def need_in_precision(
    plan: Plan, step: Step[R], stage: Stage, compute: Compute, precisions: Precisions | None
) -> Done[R] | None:
    """Asks for the step in its model's precision.

    Version 0.1.0 keyed a step on neither its precision nor the code that its command imports. A result of that
    version is taken if its manifest shows that both were as they are now.
    """
    if precisions is None:
        return plan.need(step, stage, compute)
    wanted = precisions.scoring if isinstance(step, Evaluate | Benchmark) else precisions.training
    old, code_changed = step, 0.0
    if isinstance(step, Outsource) and isinstance(step.backend, CommandRef) and step.backend.code:
        code_changed = step.backend.code.changed
        old = cast(Step[R], step.changed(backend=step.backend.model_copy(update={"code": None})))
    old_id = plan.in_edition(old, stage).id
    if manifest := plan.manifest_of(old_id):
        stands = manifest.started.timestamp() > code_changed and _precision_of(old, manifest, precisions) == wanted
    else:
        stands = old_id in plan.failures
    return plan.need(old if stands else step.changed(precision=wanted), stage, compute)


def _precision_of(step: Step[Any], manifest: Manifest, precisions: Precisions) -> Precision:
    """Tells what a step that was not keyed on it computed in."""
    if "cpu" not in manifest.device.split():
        return "bfloat16"
    by_nanochat = isinstance(step, Outsource) and isinstance(step.backend, NanochatRef)
    return precisions.on_cpus if isinstance(step, TrainingStep) and not by_nanochat else "float32"
