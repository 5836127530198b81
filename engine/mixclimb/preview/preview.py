"""Looks at what a resource would do. It writes nothing, and goes on without whatever is out of reach."""

from pathlib import Path
from typing import get_args

from mixclimb.api.changes import Change, changed_fields
from mixclimb.api.controls import Redoable, Stage, raised
from mixclimb.api.fields import Record
from mixclimb.api.parts import stages_of, translation_of, whole_spec
from mixclimb.api.report import RoundReport
from mixclimb.api.resources import ArmSpec, MixtureRound, Resource, RoundSpec
from mixclimb.driver.budget import device_hours
from mixclimb.driver.claims import ForgetfulManifests
from mixclimb.driver.planner import Inputs, Planner
from mixclimb.driver.report import find_report, identities, spec_as_run
from mixclimb.errors import BadInputError, RunError
from mixclimb.extras import explain
from mixclimb.plan.board import Board
from mixclimb.preview.edits import effect_of
from mixclimb.preview.forecast import Forecaster, Training
from mixclimb.steps.resolve import Resolved
from mixclimb.store.store import Store


class StageOutlook(Record):
    stage: Stage
    reused: int
    ready: int
    """Steps that would start at once."""
    later: bool
    """More may follow, which depend on results that do not exist yet."""


class Edit(Record):
    field: str
    before: str
    after: str
    runs_again: str


class Preview(Record):
    kind: str
    name: str
    finished: bool
    stages: list[StageOutlook]
    training: list[Training]
    tokens: int
    device_hours: float
    """Of the training whose size is known."""
    spent_device_hours: float
    budget: float | None
    edits: list[Edit]
    unchecked: list[str]


def preview(resource: Resource, store: Store, folder: Path, redo: list[Redoable]) -> Preview:
    spec, name = whole_spec(resource), resource.metadata.name
    whole = spec.as_round() if isinstance(spec, ArmSpec) else spec
    planner = Planner.resuming(resource, store)
    planner.editions = raised(planner.editions, redo)
    inputs, unchecked = _inputs(resource, store, folder)
    plan = planner.plan(ForgetfulManifests(store), lambda board: inputs, {}) if inputs else None
    if plan and plan.problem:
        raise RunError(plan.problem)
    earlier = find_report(store, name) if isinstance(resource, MixtureRound) else None
    changes = _changes(earlier, spec_as_run(resource.spec, planner.editions), inputs) if earlier else []
    affected = {part for change in changes for part in effect_of(change.field)[0]}
    charges = store.charges(
        f"{resource.kind}/{name}" if spec else f"MixtureRound/{getattr(resource.spec, 'round', name)}"
    )
    forecaster = Forecaster(plan, earlier, affected, charges)
    training = (
        forecaster.of_a_round(whole) if isinstance(whole, RoundSpec) else forecaster.of_a_mixture() if plan else []
    )
    if plan and plan.outcome is None and spec and not any(each.exact for each in training) and training:
        unchecked.append("whether the pool can supply these tokens, which a run checks before any model trains")
    if spec and (translation := translation_of(spec)) and translation[1].translator.endpoint:
        unchecked.append("the translator's server, which a run first tries with a pilot")
    return Preview(
        kind=resource.kind,
        name=name,
        finished=bool(plan and plan.outcome),
        stages=_stages(stages_of(resource), plan),
        training=training,
        tokens=sum(each.tokens for each in training),
        device_hours=sum(each.hours or 0 for each in training if each.on_devices),
        spent_device_hours=device_hours(charges) if spec else 0,
        budget=spec.budget.device_hours if isinstance(spec, RoundSpec) and spec.budget else None,
        edits=[Edit(**change._asdict(), runs_again=effect_of(change.field)[1]) for change in changes],
        unchecked=unchecked,
    )


def _inputs(resource: Resource, store: Store, folder: Path) -> tuple[Inputs | None, list[str]]:
    try:
        from mixclimb.run.resolve.inputs import inputs_of  # It needs the engine extra.

        return inputs_of(resource, store, folder), []
    except (BadInputError, RunError, ModuleNotFoundError) as error:
        return None, [f"the data, the models and the outputs, and so which steps are finished: {explain(error)}"]


def _changes(earlier: RoundReport, spec: dict[str, object], inputs: object) -> list[Change]:
    changes = changed_fields(earlier.origins.spec, spec, "spec")
    found = changed_fields(earlier.origins.inputs, identities(inputs), "spec") if isinstance(inputs, Resolved) else []
    # Files also change under a field that has stayed as it was.
    edited = [change.field for change in changes]
    tasks_edited = any(field.startswith("spec.evaluation") for field in edited)
    return changes + [
        change
        for change in found
        if not any(field.startswith(change.field) or change.field.startswith(field) for field in edited)
        and not (tasks_edited and change.field.startswith("spec.evaluation"))
    ]


def _stages(reach: set[Stage], plan: Board | None) -> list[StageOutlook]:
    progress = plan.progress() if plan else {}
    outlooks, waiting = [], plan is None
    for stage in (stage for stage in get_args(Stage) if stage in reach | progress.keys() - {"resolve"}):
        ready = sum(work.stage == stage for work in plan.wanted.values()) if plan else 0
        waiting |= ready > 0
        # The arms' decks are dealt only once the search has ended.
        deals_again = stage == "decks" and {"search", "arms"} <= reach and "arms" not in progress
        later = ready > 0 or deals_again or (waiting and stage not in progress)
        outlooks.append(StageOutlook(stage=stage, reused=progress.get(stage, (0, 0))[0], ready=ready, later=later))
    return outlooks
