"""`mixclimb validate`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from mixclimb.errors import BadInputError, blaming

if TYPE_CHECKING:
    from mixclimb.api.resources import Resource


def validate(files: Annotated[list[Path], typer.Argument(help="YAML files.")]) -> None:
    """Checks resources offline: their fields, and the paths and columns of data on this machine."""
    problems = []
    for file in files:
        try:
            for resource in checked_resources(file):
                print(f"{file}: {resource.title} is valid")
        except BadInputError as error:
            problems.append(str(error))
    if problems:
        raise BadInputError("\n".join(problems))


def checked_resources(file: Path) -> "list[Resource]":
    """Loads a file's resources, and checks the paths and columns of the local data that they name."""
    from mixclimb.api.fields import in_bucket, is_remote
    from mixclimb.api.load import load_resources, place_of
    from mixclimb.api.parts import named_sources, places_written
    from mixclimb.corpus.listing import absolute

    folder, written = file.absolute().parent, list[Path]()
    resources = load_resources(file)
    for resource in resources:
        label_column = getattr(getattr(resource.spec, "clustering", None), "label_column", None)
        for field, source in named_sources(resource.spec).items():
            if not source.uri or is_remote(source.uri):
                continue
            # What an earlier resource of the file will write is not there yet.
            if not any(map(Path(absolute(source.uri, folder)).resolve().is_relative_to, written)):
                from mixclimb.run.resolve.inputs import list_source  # Files that name only remote data need no engine.

                with blaming(place_of(resource, file, resources)):
                    list_source(field, source, folder, label_column)
        written += [Path(absolute(uri, folder)).resolve() for uri in places_written(resource) if not in_bucket(uri)]
    return resources
