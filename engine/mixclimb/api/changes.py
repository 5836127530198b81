"""The fields in which two specs differ."""

import json
from itertools import zip_longest
from typing import Any, NamedTuple


class Change(NamedTuple):
    field: str
    before: str
    after: str


def changed_fields(before: object, after: object, field: str) -> list[Change]:
    if isinstance(before, dict) and isinstance(after, dict):
        parts = (changed_fields(before.get(name), after.get(name), f"{field}.{name}") for name in before | after)
        return [change for part in parts for change in part]
    if isinstance(before, list) and isinstance(after, list) and field.endswith(".sources"):
        return _changed_sources(before, after, field)
    if isinstance(before, list) and isinstance(after, list) and any(isinstance(each, dict) for each in before + after):
        parts = (changed_fields(*pair, f"{field}[{at}]") for at, pair in enumerate(zip_longest(before, after)))
        return [change for part in parts for change in part]
    return [] if before == after else [Change(field, _shown(before), _shown(after))]


def _changed_sources(before: list[Any], after: list[Any], field: str) -> list[Change]:
    """Matches sources by name, so that one that comes or goes does not seem to change all that follow it."""
    earlier = {source["name"]: source for source in before}
    changes = changed_fields(", ".join(earlier), ", ".join(source["name"] for source in after), field)
    for at, source in enumerate(after):
        changes += changed_fields(earlier.get(source["name"], source), source, f"{field}[{at}]")
    return changes


def _shown(value: object) -> str:
    if value is None:
        return "unset"
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    return text if len(text) <= 100 else f"{text[:99]}…"
