"""Finds the parts of a spec, whichever kind it is of."""

from mixclimb.api.controls import STAGE_OF_CHILD, Stage
from mixclimb.api.data import Clustering, ExportSettings, Pool, Source
from mixclimb.api.evaluation import Evaluation, Task
from mixclimb.api.fields import Section
from mixclimb.api.resources import ArmSpec, Resource, RoundSpec, ShardSpec
from mixclimb.api.training import Compute, Model
from mixclimb.api.translation import Labels, Output, TranslationSettings


def named_sources(spec: Section) -> dict[str, Source | Task]:
    """Returns every corpus and task of a spec, by its field."""
    sources: dict[str, Source | Task] = {}
    for name, value in spec:
        if isinstance(value, Source):
            sources |= value.parts if isinstance(value, Pool) else {f"spec.{name}": value}
    evaluation: Evaluation | None = getattr(spec, "evaluation", None)
    return sources | evaluation.scored | evaluation.reported if evaluation else sources


def places_written(resource: Resource) -> list[str]:
    translation = getattr(resource.spec, "translation", resource.spec)
    sections = getattr(resource.spec, "export", None), getattr(translation, "output", None)
    return [section.uri for section in sections if section and section.uri]


StandaloneSpec = RoundSpec | ArmSpec | ShardSpec


def standalone_spec(resource: Resource) -> StandaloneSpec | None:
    """Returns the resource's spec if it reads data of its own, or None if it takes its data from a round."""
    spec = resource.spec
    if isinstance(spec, ShardSpec):
        return None if spec.setup else spec
    return spec if isinstance(spec, RoundSpec) or (isinstance(spec, ArmSpec) and spec.data) else None


def models_of(spec: StandaloneSpec) -> dict[str, Model]:
    """Returns the models of a spec, by their fields."""
    if isinstance(spec, RoundSpec):
        return {f"spec.{section}": model for section, model in spec.models.items()}
    return {"spec": spec.models["target"]} if isinstance(spec, ArmSpec) else {}


def translation_of(spec: StandaloneSpec) -> tuple[str, TranslationSettings] | None:
    """Returns the field and the settings of a spec's translation, or None if it has none."""
    if isinstance(spec, RoundSpec):
        return ("spec.translation", spec.translation) if spec.translation else None
    return ("spec", spec) if isinstance(spec, ShardSpec) else None


def computes_of(spec: StandaloneSpec) -> dict[str, Compute]:
    """Returns the compute settings of every section of a spec, by their fields."""
    sections: dict[str, Model | Clustering | ExportSettings | TranslationSettings | Labels | Output | None] = dict(
        models_of(spec)
    )
    sections["spec.clustering"] = getattr(spec, "clustering", None)
    sections["spec.export"] = getattr(spec, "export", None)
    if found := translation_of(spec):
        field, translation = found
        labels = translation.filter.labels if translation.filter else None
        sections |= {field: translation, f"{field}.filter.labels": labels, f"{field}.output": translation.output}
    computes = {
        f"{field}.compute": section.compute for field, section in sections.items() if section and section.compute
    }
    if isinstance(spec, RoundSpec) and spec.pool.compute:
        computes["spec.pool.compute"] = spec.pool.compute
    return computes


def stages_of(resource: Resource) -> set[Stage]:
    """Returns the stages that a resource will go through."""
    spec = standalone_spec(resource)
    if spec is None:
        stage = STAGE_OF_CHILD[resource.kind]
        return {stage} if stage == "translate" else {"decks", stage}
    if isinstance(spec, ArmSpec):
        return {"read", "cluster", "decks", "bases", "arms"}
    sections: dict[Stage, object] = {"read": spec, "translate": translation_of(spec), "filter": translation_of(spec)}
    if isinstance(spec, RoundSpec):
        sections |= {"cluster": spec.clustering, "decks": spec.models, "bases": spec.models, "search": spec.search}
        sections |= {"arms": spec.target, "focus": spec.focus, "export": spec.export, "report": spec.search}
    return {stage for stage, section in sections.items() if section}
