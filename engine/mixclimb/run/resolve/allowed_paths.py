"""Where a resource may read and write."""

from collections.abc import Iterator
from pathlib import Path

from pydantic import BaseModel
from pydantic.alias_generators import to_camel

from mixclimb.api.fields import in_bucket, is_remote
from mixclimb.api.parts import StandaloneSpec, named_sources
from mixclimb.corpus.listing import root_of_pattern
from mixclimb.errors import BadInputError
from mixclimb.store.store import Store


def places_in_use(spec: StandaloneSpec, store: Store, folder: Path | None) -> list[str]:
    """Lists the store and the folders that a resource reads, which no output may overlap."""
    return [store.root, *(root_of_pattern(source.uri, folder) for source in named_sources(spec).values() if source.uri)]


def refuse_overlap(place: Store, others: list[str]) -> None:
    for other in (each if is_remote(each) else str(Path(each).resolve()) for each in others):
        if f"{place.root}/".startswith(f"{other}/") or other.startswith(f"{place.root}/"):
            raise BadInputError(f"{place.root} and {other}, which the resource uses, lie one in the other")


def refuse_other_namespaces(spec: StandaloneSpec, store: Store) -> None:
    """Refuses URIs that lead into other namespaces' stores. Those lie side by side, and one key may open them all."""
    installation, _, namespace = store.root.rpartition("/")
    around = f"{installation.partition('://')[2]}/"
    for field, uri in _uris("spec", spec):
        path = f"{uri.partition('://')[2].rstrip('/')}/"
        if {".", "..", ""} & set(path.split("/")[:-1]):
            raise BadInputError(f"{field}: {uri} has an empty part, . or .., which servers read in different ways")
        beside = path.removeprefix(around).partition("/")[0] if path.startswith(around) else namespace
        if around.startswith(path) or (beside != namespace and Store(f"{installation}/{beside}").checked):
            raise BadInputError(f"{field}: {uri} reaches into the stores of other namespaces")


def _uris(field: str, value: object) -> Iterator[tuple[str, str]]:
    if isinstance(value, str) and in_bucket(value):
        yield field, value
    elif isinstance(value, BaseModel):
        for name, part in value:
            yield from _uris(f"{field}.{to_camel(name)}", part)
    elif isinstance(value, list):
        for at, part in enumerate(value):
            yield from _uris(f"{field}[{at}]", part)
