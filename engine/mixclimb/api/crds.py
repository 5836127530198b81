"""Generates the CustomResourceDefinitions: `python -m mixclimb.api.crds FOLDER...`."""

import hashlib
import io
import json
import sys
from pathlib import Path

from ruamel.yaml import YAML

from mixclimb.api.resources import GROUP, RESOURCE_KINDS, VERSION, plural
from mixclimb.api.rules import RULES
from mixclimb.api.schema import Schema, structural_schema
from mixclimb.api.status import STATUS_OF

_HEADER = "# Generated from engine/mixclimb/api by `make crds`. Do not edit.\n"
_READY = '.status.conditions[?(@.type=="Ready")]'
_COLUMNS: list[Schema] = [
    {"name": "Phase", "type": "string", "jsonPath": ".status.phase"},
    {"name": "Progress", "type": "string", "jsonPath": ".status.progress"},
    {"name": "Loss", "type": "number", "jsonPath": ".status.loss"},
    {"name": "Device-hours", "type": "number", "jsonPath": ".status.deviceHours"},
    {"name": "Waiting", "type": "string", "jsonPath": ".status.waiting"},
    {"name": "Age", "type": "date", "jsonPath": ".metadata.creationTimestamp"},
    {"name": "Message", "type": "string", "jsonPath": f"{_READY}.message", "priority": 1},
]
_KEPT = {"name": "Kept", "type": "integer", "jsonPath": ".status.translation.kept"}
DIGEST_ANNOTATION = f"{GROUP}/schema"


def definition(kind: str) -> Schema:
    schema = structural_schema(RESOURCE_KINDS[kind], RULES)
    name = schema["properties"]["metadata"]["properties"]["name"]
    schema["required"] = ["spec"]
    schema["properties"] |= {
        "apiVersion": {"type": "string"},
        "kind": {"type": "string"},
        "metadata": {"type": "object", "properties": {"name": name}},
        "status": structural_schema(STATUS_OF[kind]) | {"default": {"observedGeneration": -1}},
    }
    digest = hashlib.sha256(json.dumps(_shape(schema), sort_keys=True).encode()).hexdigest()[:16]
    columns = [_KEPT if kind == "TranslationShard" and each["name"] == "Loss" else each for each in _COLUMNS]
    version = {"name": VERSION, "served": True, "storage": True, "subresources": {"status": {}}}
    return {
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": f"{plural(kind)}.{GROUP}", "annotations": {DIGEST_ANNOTATION: digest}},
        "spec": {
            "group": GROUP,
            "scope": "Namespaced",
            "names": {"kind": kind, "plural": plural(kind), "singular": kind.lower(), "categories": ["mixclimb"]},
            "versions": [version | {"additionalPrinterColumns": columns, "schema": {"openAPIV3Schema": schema}}],
        },
    }


def _shape(node: Schema) -> Schema:
    """Returns the field names alone. The API server drops those that it lacks, so an operator must not be ahead."""
    parts = node.get("properties", {}) | {key: node[key] for key in ("items", "additionalProperties") if key in node}
    return {name: _shape(part) for name, part in parts.items()}


def render() -> dict[str, str]:
    """Returns the text of each definition's file, by the file's name."""
    yaml = YAML(typ="safe", pure=True)
    yaml.default_flow_style, yaml.width = False, 1000
    files = {}
    for kind in RESOURCE_KINDS:
        text = io.StringIO()
        # The trip through JSON unshares objects, which YAML would write as anchors.
        yaml.dump(json.loads(json.dumps(definition(kind))), text)
        files[f"{plural(kind)}.yaml"] = _HEADER + text.getvalue()
    return files


if __name__ == "__main__":
    for folder in sys.argv[1:]:
        for file_name, content in render().items():
            Path(folder, file_name).write_text(content, encoding="utf-8")
