"""The fields of the four kinds, for editors and for people: `python -m mixclimb.api.reference FILE` writes the page."""

import json
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

from pydantic import Field, TypeAdapter

from mixclimb.api.resources import RESOURCE_KINDS, Resource
from mixclimb.api.schema import INT_OR_STRING, VALIDATIONS, Schema

_OPENING = """\
# Fields

<!-- Generated from engine/mixclimb/api by `make crds`. Do not edit. -->

Every field of each kind's `spec`. `kubectl explain` shows the same, and the status too. For completion in an editor,
run `mixclimb schema > mixclimb.schema.json`, and begin a file with
`# yaml-language-server: $schema=mixclimb.schema.json`.

A number of tokens is an integer, or decimal with a suffix: `500K`, `640M`, `3B`. Unknown fields are errors.
"""
_BOUNDS = {"minimum": "≥", "exclusiveMinimum": ">", "maximum": "≤", "exclusiveMaximum": "<"}


def json_schema() -> Schema:
    """Returns the JSON Schema of all four kinds for editors, without the extensions of Kubernetes."""

    def plain(node: object) -> object:
        if isinstance(node, list):
            return list(map(plain, node))
        if not isinstance(node, dict):
            return node
        omitted = (VALIDATIONS, INT_OR_STRING, "discriminator")
        kept = {key: plain(value) for key, value in node.items() if key not in omitted}
        return kept | {"type": ["integer", "string"]} if INT_OR_STRING in node else kept

    schema = plain(TypeAdapter(Annotated[Resource, Field(discriminator="kind")]).json_schema())
    assert isinstance(schema, dict)
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", "title": "mixclimb resources"} | schema


def reference_page() -> str:
    sections = json_schema()["$defs"]
    titles = {sections[kind]["properties"]["spec"]["$ref"].rpartition("/")[2]: kind for kind in RESOURCE_KINDS}
    lines = [_OPENING]
    order = list(titles)  # It grows by each section that a field refers to.
    for name in order:
        lines += [f"## {titles.get(name, name)}", "", "| Field | Takes | Default | Meaning |", "|---|---|---|---|"]
        for field, node in sections[name]["properties"].items():
            default = "" if node.get("default") in (None, [], {}) else f"`{json.dumps(node['default'])}`"
            shown = "required" if field in sections[name].get("required", ()) else default
            lines.append(f"| `{field}` | {_takes(node)} | {shown} | {node['description']} |")
            order += [each for each in dict.fromkeys(_sections_in(node)) if each not in order]
        lines.append("")
    return "\n".join(lines)


def _without_null(node: Schema) -> Schema:
    return dict(next(option for option in node.get("anyOf", [node]) if option.get("type") != "null"))


def _member(node: Schema) -> Schema | None:
    members: list[Schema | None] = [node.get("items"), *node.get("patternProperties", {}).values()]
    return next(filter(None, members), node.get("additionalProperties"))


def _sections_in(node: Schema) -> Iterator[str]:
    node = _without_null(node)
    if "$ref" in node:
        yield node["$ref"].rpartition("/")[2]
    elif member := _member(node):
        yield from _sections_in(member)


def _takes(node: Schema) -> str:
    node = _without_null(node)
    if "$ref" in node:
        name = node["$ref"].rpartition("/")[2]
        return f"[{name}](#{name.lower()})"
    if member := _member(node):
        return f"{'list' if node['type'] == 'array' else 'map'} of {_takes(member)}"
    if "enum" in node:
        return ", ".join(f"`{value}`" for value in node["enum"])
    if isinstance(node["type"], list):
        return "tokens"
    bounds = [f"{sign} {node[bound]:,}" for bound, sign in _BOUNDS.items() if bound in node]
    return f"{node['type']} {', '.join(bounds)}".strip()


if __name__ == "__main__":
    Path(sys.argv[1]).write_text(reference_page(), encoding="utf-8")
