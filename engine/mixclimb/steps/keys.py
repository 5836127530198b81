"""Keys: the hash of what changes a result, and of nothing else."""

import hashlib
import json

from pydantic import BaseModel, SerializationInfo, SerializerFunctionWrapHandler, WrapSerializer

_KEYING = "keying"


def _blank_in_keys(value: object, serialise: SerializerFunctionWrapHandler, info: SerializationInfo) -> object:
    return None if info.context == _KEYING else serialise(value)


UNKEYED = WrapSerializer(_blank_in_keys)
"""Marks a field that says where something is, or what to call it in a message."""


def key_of(model: BaseModel, *prefix: object) -> str:
    # Leaving defaults out lets a later release add an optional field without changing any key.
    settings = model.model_dump(mode="json", context=_KEYING, exclude_defaults=True)
    return hashlib.sha256(json.dumps([*prefix, settings], sort_keys=True, allow_nan=False).encode()).hexdigest()
