"""Reads resources from YAML, and says in the file's own terms what is wrong with them."""

import difflib
from collections.abc import Sequence
from pathlib import Path

from pydantic import ValidationError
from pydantic_core import ErrorDetails
from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError

from mixclimb.api.resources import RESOURCE_KINDS, Resource
from mixclimb.api.schema import structural_schema
from mixclimb.api.yaml_limits import refuse_oversized
from mixclimb.environment import without_secrets
from mixclimb.errors import BadInputError, blaming

MAX_FILE_BYTES = 1_000_000
_PROBLEMS_SHOWN = 30


def load_resources(path: Path) -> list[Resource]:
    try:
        with path.open("rb") as file:
            content = file.read(MAX_FILE_BYTES + 1)
        if len(content) > MAX_FILE_BYTES:
            raise BadInputError(f"it is larger than {MAX_FILE_BYTES:,} bytes, so it is not a resource")
        documents = _documents(content.decode("utf-8-sig"))
        resources = []
        for number, document in enumerate(documents, 1):
            with blaming(f"resource {number} of {len(documents)}" if len(documents) > 1 else None):
                resources.append(parse_resource(document))
    except OSError as error:
        raise BadInputError(f"{path}: {error.strerror}") from error
    except UnicodeDecodeError as error:
        raise BadInputError(f"{path}: it is not UTF-8 text; save it as UTF-8") from error
    except RecursionError as error:
        raise BadInputError(f"{path}: it is nested too deeply to be a resource") from error
    except (YAMLError, ValueError) as error:
        raise BadInputError(f"{path}: {error}") from error
    if not resources:
        raise BadInputError(f"{path}: it holds no resource")
    names = [resource.title for resource in resources]
    if twice := [name for name in names if names.count(name) > 1]:
        raise BadInputError(f"{path}: it holds {twice[0]} twice; give each its own name")
    return resources


def _documents(text: str) -> list[object]:
    refuse_oversized(YAML(typ="safe", pure=True).parse(text))
    try:
        return [document for document in YAML(typ="safe", pure=True).load_all(text) if document is not None]
    except (TypeError, LookupError, AssertionError) as error:
        # ruamel.yaml raises these for a key that is a nested list, and for a value that does not fit its tag.
        raise BadInputError(f"it has a key or a tagged value that cannot be read: {error}") from error


def place_of(resource: Resource, path: Path, resources: Sequence[Resource]) -> str:
    """Returns how an error names one of a file's resources."""
    return f"{path}: {resource.title}" if len(resources) > 1 else str(path)


def parse_resource(document: object) -> Resource:
    kind = document.get("kind") if isinstance(document, dict) else None
    if not isinstance(kind, str) or kind not in RESOURCE_KINDS:
        raise BadInputError(f"kind: must be one of {', '.join(RESOURCE_KINDS)}")
    try:
        return RESOURCE_KINDS[kind].model_validate(document)
    except ValidationError as error:
        lines = [_explain(RESOURCE_KINDS[kind], problem) for problem in error.errors()[:_PROBLEMS_SHOWN]]
        if error.error_count() > len(lines):
            lines.append(f"and {error.error_count() - len(lines):,} more")
        raise BadInputError("\n".join(lines)) from None


def _explain(kind: type[Resource], problem: ErrorDetails) -> str:
    location = [part for part in problem["loc"] if part != "[key]"]
    field = "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in location).lstrip(".")
    match problem["type"]:
        case "extra_forbidden":
            known = _fields_at(kind, location[:-1])
            close = difflib.get_close_matches(str(location[-1]), known, n=1)
            hint = f"did you mean {close[0]}?" if close else f"the fields here are {', '.join(known)}"
            return f"{field}: unknown field; {hint}"
        case "missing":
            return f"{field}: this field is required"
        case "value_error":
            return f"{field}: {problem['ctx']['error']}".removeprefix(": ")
        case "model_type":
            return f"{field}: must be a section with fields"
        case _:
            given = problem["input"]
            suffix = "" if isinstance(given, dict | list) else f", but is {without_secrets(repr(given)):.80}"
            return f"{field}: {problem['msg'].replace('Input should', 'must')}{suffix}"


def _fields_at(kind: type[Resource], location: Sequence[int | str]) -> list[str]:
    node = structural_schema(kind)
    for part in location:
        node = node.get("items") or node.get("additionalProperties") or node["properties"][part]
    return list(node["properties"])
