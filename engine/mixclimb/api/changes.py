"""The fields in which two specs differ."""

import json
from itertools import zip_longest
from typing import NamedTuple


class Change(NamedTuple):
    field: str
    before: str
    after: str


def changed_fields(before: object, after: object, field: str) -> list[Change]:
    if isinstance(before, dict) and isinstance(after, dict):
        parts = (changed_fields(before.get(name), after.get(name), f"{field}.{name}") for name in before | after)
        return [change for part in parts for change in part]
    if isinstance(before, list) and isinstance(after, list) and any(isinstance(each, dict) for each in before + after):
        parts = (changed_fields(*pair, f"{field}[{at}]") for at, pair in enumerate(zip_longest(before, after)))
        return [change for part in parts for change in part]
    return [] if before == after else [Change(field, _shown(before), _shown(after))]


def _shown(value: object) -> str:
    if value is None:
        return "unset"
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    return text if len(text) <= 100 else f"{text[:99]}…"
