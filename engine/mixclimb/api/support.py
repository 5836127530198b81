"""The valid fields that this version cannot run. They are refused, so that none is ever ignored."""

from collections.abc import Iterator

from mixclimb.api.resources import MixtureRound, Resource, RoundSpec, TargetArm, TranslationShard
from mixclimb.errors import BadInputError


def unsupported_fields(resource: Resource) -> list[str]:
    match resource:
        case MixtureRound():
            return [f"spec.{field}" for field, used in _round_features(resource.spec) if used]
        case TargetArm():
            features = {"spec.data": resource.spec.data, "spec.backend": resource.spec.backend != "builtin"}
            return [field for field, used in features.items() if used]
        case TranslationShard():
            return ["kind: TranslationShard"]
        case _:
            return []


def refuse_unsupported(resource: Resource) -> None:
    if fields := unsupported_fields(resource):
        raise BadInputError(f"this version of mixclimb cannot run {', '.join(fields)}")


def _round_features(spec: RoundSpec) -> Iterator[tuple[str, object]]:
    if spec.evaluation:
        yield "evaluation.suite", spec.evaluation.suite
        yield "evaluation.extra", spec.evaluation.extra
        for index, task in enumerate(spec.evaluation.tasks):
            yield f"evaluation.tasks[{index}].type: generate", task.type == "generate"
    for name, model in (("proxy", spec.proxy), ("target", spec.target)):
        if model:
            yield f"{name}.backend: {model.backend}", model.backend != "builtin"
            yield f"{name}.base.checkpoint", model.base.checkpoint
            yield f"{name}.compute.devices", model.compute.devices
            yield f"{name}.compute.nodes", model.compute.nodes > 1
    yield "translation", spec.translation
    yield "budget", spec.budget
