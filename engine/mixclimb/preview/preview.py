"""Shows what a resource would do. It writes nothing, and goes on without whatever it cannot read."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import get_args

from mixclimb.api.controls import STAGE_OF_CHILD, Redoable, Stage, raised
from mixclimb.api.fields import Record
from mixclimb.api.parts import stages_of, standalone_spec, translation_of
from mixclimb.api.report import RoundReport
from mixclimb.api.resources import ArmSpec, MixtureRound, Resource, RoundSpec
from mixclimb.driver.budget import device_hours
from mixclimb.driver.planner import Inputs, Planner
from mixclimb.driver.report import find_report, spec_as_run
from mixclimb.errors import BadInputError, RunError
from mixclimb.extras import explain
from mixclimb.plan.plan import Plan
from mixclimb.plan.setup import Setup
from mixclimb.preview.edits import changes_since, open_stages, runs_again
from mixclimb.preview.forecast import Forecaster, TrainingForecast, forecast_mixture
from mixclimb.preview.sources import SourceOutlook, outlook_of
from mixclimb.steps.kinds import kind_of
from mixclimb.steps.read import Scan
from mixclimb.steps.resolve import Resolved
from mixclimb.store.manifests import Manifests
from mixclimb.store.store import Store


class StageOutlook(Record):
    stage: Stage
    reused: int
    ready: int
    """Steps that would start at once."""
    later: bool
    """Whether more may follow, which depend on results that do not exist yet."""


class Edit(Record):
    field: str
    before: str
    after: str
    runs_again: str
    """What all the edits together make the round run again."""


class Preview(Record):
    kind: str
    name: str
    finished: bool
    sources: list[SourceOutlook]
    stages: list[StageOutlook]
    training: list[TrainingForecast]
    tokens: int
    device_hours: float
    """The device-hours of the training whose size is known."""
    least_device_hours: float
    """The same, if the verdicts need no further wave of target runs."""
    spent_device_hours: float
    budget: float | None
    edits: list[Edit]
    unchecked: list[str]


def preview(resource: Resource, store: Store, folder: Path, redo: list[Redoable]) -> Preview:
    """Says what running a resource would do, reuse and cost."""
    spec, name = standalone_spec(resource), resource.metadata.name
    planner = Planner.resuming(resource, store)
    planner.editions = raised(planner.editions, redo)
    inputs, unchecked = _inputs(resource, store, folder)
    manifests = Manifests(store)
    plan = planner.plan(manifests, lambda plan: inputs, {}) if inputs else None
    if plan and plan.problem:
        raise RunError(plan.problem)
    earlier = find_report(store, name) if isinstance(resource, MixtureRound) else None
    changes = changes_since(earlier, spec_as_run(resource.spec, planner.editions), inputs) if earlier else []
    owner = f"{resource.kind}/{name}" if spec else f"MixtureRound/{getattr(resource.spec, 'round', name)}"
    charges = store.charges(owner)
    progress = plan.progress() if plan else {}
    stages = stages_of(resource) | progress.keys()
    still_open, training = open_stages(plan, stages), []
    if isinstance(spec, RoundSpec | ArmSpec):
        plans = [plan, *_plans_of_parts(planner, manifests, plan, inputs, earlier)] if plan else []
        training = Forecaster(spec, plans, still_open, earlier, charges).forecast()
    elif plan and isinstance(inputs, Setup):
        training = [forecast_mixture(plan, inputs, STAGE_OF_CHILD[resource.kind], charges)]
    if plan and spec and training and not progress.keys() & {"bases", "search", "arms"}:
        unchecked.append("whether the pool can supply these tokens, which a run checks before any model trains")
    if isinstance(inputs, Resolved) and inputs.histories and not progress.keys() & {"bases", "search"}:
        unchecked.append("the warm start's base, data and examples, which a run checks before any model trains")
    if spec and (translation := translation_of(spec)) and translation[1].translator.endpoint:
        unchecked.append("the translator's server, which a run first tries with a pilot")
    sources = []
    if plan and isinstance(spec, RoundSpec) and isinstance(inputs, Resolved):
        for field, source in spec.pool.parts.items():
            try:
                sources.append(outlook_of(source, spec, inputs, plan))
            except (BadInputError, RunError) as error:
                unchecked.append(f"the size of {field}: {error}")
    return Preview(
        kind=resource.kind,
        name=name,
        finished=bool(plan and plan.outcome),
        sources=sources,
        stages=[_outlook(stage, plan, stage in still_open) for stage in get_args(Stage) if stage in stages],
        training=training,
        tokens=sum(each.tokens for each in training),
        device_hours=sum(each.hours or 0 for each in training if each.on_devices),
        least_device_hours=sum(each.least_hours or 0 for each in training if each.on_devices),
        spent_device_hours=device_hours(charges) if spec else 0,
        budget=spec.budget.device_hours if isinstance(spec, RoundSpec) and spec.budget else None,
        edits=[Edit(**change._asdict(), runs_again=runs_again(plan, still_open)) for change in changes],
        unchecked=unchecked,
    )


def _inputs(resource: Resource, store: Store, folder: Path) -> tuple[Inputs | None, list[str]]:
    try:
        from mixclimb.run.resolve.inputs import inputs_of  # It needs the engine extra.

        return inputs_of(resource, store, folder), []
    except (BadInputError, RunError, ModuleNotFoundError) as error:
        return None, [f"the data, the models and the outputs, and so which steps are finished: {explain(error)}"]


def _plans_of_parts(
    planner: Planner, manifests: Manifests, plan: Plan, inputs: Inputs | None, earlier: RoundReport | None
) -> list[Plan]:
    """Plans the round up to its search, and with the seeds that it had. Their runs are among the whole round's.

    The whole round waits for the target's decks before it plans any run, so these plans often see further.
    """
    resource = planner.resource
    if not isinstance(resource, MixtureRound) or not plan.wanted or not resource.spec.search:
        return []
    spec, plans = resource.spec, []
    parts = [spec.model_copy(update={"target": None, "export": None, "translation": None})]
    if spec.target and earlier and (before := earlier.origins.spec.get("target")):
        target = spec.target.model_copy(update={"seeds": before.get("seeds"), "max_seeds": before.get("maxSeeds")})
        if target.most_seeds < spec.target.most_seeds:
            parts.append(spec.model_copy(update={"target": target}))
    for part in parts:
        with suppress(BadInputError):  # A part that cannot be planned tells nothing.
            of_part = replace(planner, resource=resource.model_copy(update={"spec": part}))
            plans.append(of_part.plan(manifests, lambda plan: inputs, {}))
    # How far general data is read from its end depends on the target and the export too.
    return [each for each in plans if not (spec.general and spec.general.from_end) or _read(each) == _read(plan)]


def _read(plan: Plan) -> tuple[object, ...]:
    scans = {step for step, stage in plan.finished.items() if stage == "read" and kind_of(step) is Scan}
    return scans, plan.findings and plan.findings.general


def _outlook(stage: Stage, plan: Plan | None, is_open: bool) -> StageOutlook:
    reused = list(plan.finished.values()).count(stage) if plan else 0
    ready = sum(work.stage == stage for work in plan.wanted.values()) if plan else 0
    return StageOutlook(stage=stage, reused=reused, ready=ready, later=is_open)
