"""The fields in which users pass a model's own options, which mixclimb hands on without knowing them."""

from collections.abc import Collection
from functools import partial
from typing import Annotated, Any

from pydantic import AfterValidator, JsonValue, WithJsonSchema

from mixclimb.api.fields import listed

Options = dict[str, Any]

_ANY_OBJECT = WithJsonSchema({"type": "object", "x-kubernetes-preserve-unknown-fields": True})


def _without(reserved: Collection[str], options: Options) -> Options:
    if taken := sorted(options.keys() & reserved):
        raise ValueError(f"{listed(taken)} cannot be set here")
    return options


# The first steer the download and not the model. The others have fields of their own, or change the reply's form.
_OF_LOADING = ("revision", "code_revision", "subfolder", "token", "cache_dir", "trust_remote_code")
_OF_THE_CLIENT = ("model", "messages", "max_tokens", "max_completion_tokens", "stream", "n")

ConfigOptions = Annotated[dict[str, JsonValue], AfterValidator(partial(_without, _OF_LOADING)), _ANY_OBJECT]
RequestOptions = Annotated[dict[str, JsonValue], AfterValidator(partial(_without, _OF_THE_CLIENT)), _ANY_OBJECT]
