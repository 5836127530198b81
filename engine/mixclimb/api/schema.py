"""Rewrites a pydantic model's JSON Schema as the structural schema that Kubernetes takes."""

from collections.abc import Mapping
from typing import Any

from pydantic import BaseModel

Schema = dict[str, Any]
Rules = list[tuple[str, str]]
"""Validation rules, each as an expression in CEL and the message with which it refuses."""
VALIDATIONS = "x-kubernetes-validations"
INT_OR_STRING = "x-kubernetes-int-or-string"


def structural_schema(model: type[BaseModel], rules: Mapping[str, Rules] | None = None) -> Schema:
    """Returns a model's schema as Kubernetes takes it. Each section gets the `rules` under its class's name."""
    schema = model.model_json_schema()
    for section in (schema, *schema.get("$defs", {}).values()):
        if own := (rules or {}).get(section["title"]):
            section[VALIDATIONS] = validations(own)
    return _rewrite(schema, schema.pop("$defs", {}))


def validations(rules: Rules) -> list[Schema]:
    return [{"rule": rule, "message": message} for rule, message in rules]


def _rewrite(node: Schema, definitions: Schema) -> Schema:
    node = dict(node)
    if options := node.pop("anyOf", None):
        (present,) = (option for option in options if option != {"type": "null"})
        return _rewrite(present | node, definitions)
    if reference := node.pop("$ref", None):
        return _rewrite(definitions[reference.rpartition("/")[2]] | node, definitions)
    node.pop("title", None)
    node.pop("propertyNames", None)
    if node.get("default") in (None, [], {}):
        node.pop("default", None)
    if "const" in node:
        node["enum"] = [node.pop("const")]
    for exclusive, inclusive in (("exclusiveMinimum", "minimum"), ("exclusiveMaximum", "maximum")):
        if exclusive in node:
            node[inclusive], node[exclusive] = node[exclusive], True
    if patterns := node.pop("patternProperties", None):
        (node["additionalProperties"],) = patterns.values()

    if "properties" in node:
        node["properties"] = {name: _rewrite(child, definitions) for name, child in node["properties"].items()}
        node.pop("additionalProperties", None)
    for nested in ("items", "additionalProperties"):
        if nested in node:
            node[nested] = _rewrite(node[nested], definitions)
    return node
