"""The valid fields that this version cannot run. They are refused, so that none is ever ignored."""

from mixclimb.api.resources import MixtureRound, Resource, TranslationShard
from mixclimb.errors import BadInputError


def unsupported_fields(resource: Resource) -> list[str]:
    if isinstance(resource, MixtureRound):
        return [f"spec.{field}" for field in ("translation", "budget") if getattr(resource.spec, field)]
    return ["kind: TranslationShard"] if isinstance(resource, TranslationShard) else []


def refuse_unsupported(resource: Resource) -> None:
    if fields := unsupported_fields(resource):
        raise BadInputError(f"this version of mixclimb cannot run {', '.join(fields)}")
