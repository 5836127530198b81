"""`mixclimb validate`."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from mixclimb.errors import BadInputError, blaming

if TYPE_CHECKING:
    from mixclimb.api.data import Source
    from mixclimb.api.resources import Resource


def validate(files: Annotated[list[Path], typer.Argument(help="YAML files.")]) -> None:
    """Checks resources offline: their fields, and the paths and columns of data on this machine."""
    problems = []
    for file in files:
        try:
            _validate_file(file)
        except BadInputError as error:
            problems.append(str(error))
    if problems:
        raise BadInputError("\n".join(problems))


def _validate_file(file: Path) -> None:
    from mixclimb.api.fields import in_bucket
    from mixclimb.api.load import load_resources
    from mixclimb.api.support import unsupported_fields

    for resource in load_resources(file):
        for field, source in _sources(resource):
            if not in_bucket(source.uri):
                from mixclimb.run.resolve import list_source  # Files that name only buckets need no engine.

                with blaming(str(file)):
                    list_source(field, source, file.absolute().parent)
        fields = unsupported_fields(resource)
        caveat = f", but this version cannot run {', '.join(fields)}" if fields else ""
        print(f"{file}: {resource.kind} {resource.metadata.name} is valid{caveat}")


def _sources(resource: "Resource") -> Iterator[tuple[str, "Source"]]:
    for name in ("pool", "general", "data", "source"):
        if source := getattr(resource.spec, name, None):
            yield f"spec.{name}", source
    if evaluation := getattr(resource.spec, "evaluation", None):
        for name, tasks in (("tasks", evaluation.tasks), ("extra", evaluation.extra)):
            yield from ((f"spec.evaluation.{name}[{index}]", task) for index, task in enumerate(tasks))
