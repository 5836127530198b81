"""The base of every model, and the field types that resources share."""

import re
from decimal import Decimal
from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field, ValidationError, ValidatorFunctionWrapHandler, WithJsonSchema
from pydantic.alias_generators import to_camel
from pydantic.functional_validators import AfterValidator, BeforeValidator, WrapValidator

from mixclimb.api.hub import HUB_FORM, HUB_PATTERN, on_hub
from mixclimb.api.schema import INT_OR_STRING, VALIDATIONS, validations
from mixclimb.errors import BadInputError

MAX_CLUSTERS = 500
MAX_TOKENS = 10**15

_TOKEN_COUNT = r"^([0-9]+(\.[0-9]+)?)([KMBT]?)$"
# For schemas, which cannot multiply: not zero, and with no more decimals than the suffix has zeros.
_WHOLE_COUNT = "|".join(
    rf"^(0*[1-9][0-9]*(\.[0-9]{{0,{zeros}}}0*)?{below_one}){suffix}$"
    for suffix, zeros in zip(("", *"KMBT"), range(0, 13, 3), strict=True)
    for below_one in [rf"|0+\.[0-9]{{0,{zeros - 1}}}[1-9]0*" if zeros else ""]
)
_MULTIPLIERS = {"": 1, "K": 10**3, "M": 10**6, "B": 10**9, "T": 10**12}


OMITTED_IF_UNSET = Field(exclude_if=lambda value: value is None)
"""Marks a field that was added to a record which is named by the digest of its JSON, so that the digest holds."""


class Record(BaseModel):
    """Immutable data that mixclimb writes, with camelCase names in JSON."""

    model_config = ConfigDict(
        alias_generator=to_camel,
        validate_by_name=True,
        serialize_by_alias=True,
        extra="forbid",
        frozen=True,
        allow_inf_nan=False,
        use_attribute_docstrings=True,
        defer_build=True,
    )


class Section(Record):
    """A part of a resource. It is strict, so that a file means the same here as it does to the API server."""

    model_config = ConfigDict(strict=True, validate_by_name=False)


def parse_tokens(value: object) -> object:
    if not isinstance(value, str):
        return value
    match = re.fullmatch(_TOKEN_COUNT, value)
    if not match or (count := Decimal(match[1]) * _MULTIPLIERS[match[3]]) % 1:
        raise ValueError(f"{value!r} is not a number of tokens; write an integer, or 500K, 640M or 3B")
    return int(count)


def in_words(rule: str) -> WrapValidator:
    """Returns a validator that refuses a string by stating `rule`, in place of the pattern's regular expression."""

    def check(value: object, handler: ValidatorFunctionWrapHandler) -> object:
        try:
            return handler(value)
        except ValidationError:
            if not isinstance(value, str):
                raise
            raise ValueError(f"must be {rule}") from None

    return WrapValidator(check)


def _check_uri(uri: str) -> str:
    if "://" in uri and not re.match(r"(s3|obs)://[^/]+", uri):
        raise ValueError(f"{uri!r} is neither s3://bucket/path, obs://bucket/path nor a path on this machine")
    return uri


def check_data_uri(uri: str) -> str:
    if "://" in uri and not re.match(_DATA_URI_PATTERN, uri):
        forms = f"s3://bucket/path, obs://bucket/path, {HUB_FORM}"
        raise BadInputError(f"{uri!r} is neither {forms} nor a path on this machine")
    return uri


def _check_weights(weights: dict[str, float]) -> dict[str, float]:
    total = sum(weights.values())
    # The slack admits weights that were rounded for display.
    if abs(total - 1) > 0.02:
        raise ValueError(f"the weights add up to {total:.4g}; they must add up to 1")
    return weights


_TOKENS_SCHEMA = {INT_OR_STRING: True, "pattern": _WHOLE_COUNT, "minimum": 1, "maximum": MAX_TOKENS, "maxLength": 32}
Tokens = Annotated[int, Field(ge=1, le=MAX_TOKENS), BeforeValidator(parse_tokens), WithJsonSchema(_TOKENS_SCHEMA)]
Text = Annotated[str, Field(min_length=1, max_length=1024)]
_URI_PATTERN = r"^(s3|obs)://[^/]|^([^:]|:[^/]|:/[^/])*(:/?)?$"
Uri = Annotated[Text, AfterValidator(_check_uri), Field(json_schema_extra={"pattern": _URI_PATTERN})]
_DATA_URI_PATTERN = f"{HUB_PATTERN}|{_URI_PATTERN}"
DataUri = Annotated[Text, AfterValidator(check_data_uri), Field(json_schema_extra={"pattern": _DATA_URI_PATTERN})]
"""The place of documents or examples, which may also be a data set on the Hugging Face hub."""
ResourceName = Annotated[
    str,
    Field(max_length=63, pattern=r"^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$"),
    in_words("at most 63 small letters and digits, with hyphens or dots between them"),
]
ArmName = Annotated[
    str,
    Field(max_length=24, pattern=r"^[a-z0-9]([-a-z0-9]*[a-z0-9])?$"),
    in_words("at most 24 small letters and digits, with hyphens between them"),
]
Mixture = dict[str, float]
Share = Annotated[float, Field(ge=0, le=1)]
Seed = Annotated[int, Field(ge=0, le=2**31 - 1)]
# Older API servers take the list that `map` gives for endless, and refuse the cost of its sum, unless it has a name.
_ADDS_UP = [("[self.map(k, self[k])].all(w, w.sum() > 0.97999 && w.sum() < 1.02001)", "they must add up to 1")]
_WEIGHTS_FIELD = Field(min_length=1, max_length=MAX_CLUSTERS, json_schema_extra={VALIDATIONS: [*validations(_ADDS_UP)]})
Weights = Annotated[dict[str, Share], _WEIGHTS_FIELD, AfterValidator(_check_weights)]


def in_bucket(uri: str) -> bool:
    return uri.startswith(("s3://", "obs://"))


def is_remote(uri: str) -> bool:
    return in_bucket(uri) or on_hub(uri)


def cluster_names(count: int) -> list[str]:
    width = max(2, len(str(count - 1)))
    return [f"c{index:0{width}}" for index in range(count)]


def listed(names: list[str], most: int = 20) -> str:
    """Joins names with commas for a message, and only counts those after the first `most`."""
    return ", ".join(names[:most]) + (f" and {len(names) - most} more" if len(names) > most else "")
