"""The arguments and options that several commands share."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, get_args

import typer

from mixclimb.errors import BadInputError

if TYPE_CHECKING:
    from mixclimb.api.controls import Redoable
    from mixclimb.api.resources import Resource
    from mixclimb.store.store import Store

DEFAULT_STORE = ".mixclimb"
StoreOption = Annotated[str, typer.Option(metavar="URI", help="A folder, s3://bucket/prefix or obs://bucket/prefix.")]
NamespaceOption = Annotated[str | None, typer.Option(help="For a round on a cluster; --store is then the chart's.")]
JsonOption = Annotated[bool, typer.Option("--json", help="Print the result as one JSON object.")]
FileArgument = Annotated[Path, typer.Argument(help="A YAML file with one resource, or several.")]
RedoOption = Annotated[
    list[str] | None,
    typer.Option(
        metavar="STAGE",
        help="Do a stage again: read, cluster, focus, decks, bases, search, arms, export, translate or filter.",
    ),
]
FreshOption = Annotated[bool, typer.Option("--fresh", help="Reuse nothing. What is stored stays, for other names.")]


def store_of(uri: str, namespace: str | None) -> "Store":
    from mixclimb.store.store import Store

    return Store(f"{uri.rstrip('/')}/{namespace}" if namespace else uri)


def stages_to_redo(names: list[str] | None, fresh: bool, resources: "list[Resource]") -> "list[Redoable]":
    """Turns --redo and --fresh into a list of stages, and refuses any that the resources do not have."""
    from mixclimb.api.controls import Redoable
    from mixclimb.api.parts import stages_of

    in_file = {"all"}.union(*map(stages_of, resources))
    known: list[Redoable] = [stage for stage in get_args(Redoable) if stage in in_file]
    if unknown := [name for name in names or [] if name not in known]:
        raise BadInputError(f"--redo: there is no stage {unknown[0]!r} in this file, only {', '.join(known[1:])}")
    return [stage for stage in known if stage in (names or []) or (fresh and stage == "all")]
