"""Keys: the hash of what changes a result, and of nothing else."""

import hashlib
import json
from functools import cache

from pydantic import BaseModel, PlainSerializer, SerializationInfo, SerializerFunctionWrapHandler, WrapSerializer

from mixclimb.api.hub import without_revision

_KEYING = "keying"


def is_keying(info: SerializationInfo) -> bool:
    return bool(info.context == _KEYING)


def _blank_in_keys(value: object, serialise: SerializerFunctionWrapHandler, info: SerializationInfo) -> object:
    return None if is_keying(info) else serialise(value)


UNKEYED = WrapSerializer(_blank_in_keys)
"""Marks a field that says where something is, or what to call it in a message.

A key has the name of such a field, unless the field is one of the step's own and has a default.
"""


def _without_revision_in_keys(uri: str, info: SerializationInfo) -> str:
    return without_revision(uri) if is_keying(info) else uri


REVISION_UNKEYED = PlainSerializer(_without_revision_in_keys)
"""Marks a URI whose commit on the hub is in no key, so that a new commit's unchanged files are not read again."""


def key_of(model: BaseModel, *prefix: object) -> str:
    # Leaving defaults out lets a later release add an optional field without changing any key.
    left_out = _optional_unkeyed(type(model))
    settings = model.model_dump(mode="json", context=_KEYING, exclude_defaults=True, exclude=left_out)
    return hashlib.sha256(json.dumps([*prefix, settings], sort_keys=True, allow_nan=False).encode()).hexdigest()


@cache
def _optional_unkeyed(kind: type[BaseModel]) -> set[str]:
    return {name for name, field in kind.model_fields.items() if UNKEYED in field.metadata and not field.is_required()}
