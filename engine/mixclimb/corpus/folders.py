"""Tells whether a folder is one corpus or holds several sources, and names those."""

import re
import unicodedata
from collections import defaultdict
from itertools import chain, count
from pathlib import Path
from typing import NamedTuple

from mixclimb.api.data import MAX_SOURCES
from mixclimb.corpus.listing import absolute, data_files_among, refuse_a_delta_table
from mixclimb.errors import BadInputError
from mixclimb.store.files import Entry

_SPLIT = re.compile(r"train(ing)?|test(ing)?|val(id(ation)?)?|dev|eval", re.IGNORECASE)
# A round has groups of these names.
_TAKEN_NAMES = ("focus", "general")


class FoundSource(NamedTuple):
    name: str
    uri: str
    files: dict[str, Entry]
    """Its files of documents, by their paths from `uri`."""


def find_sources(uri: str, folder: Path, everything: dict[str, Entry], wanted: bool | None) -> list[FoundSource]:
    """Returns a source for each folder of documents in `uri` and each file beside them, or none if it is one corpus.

    `everything` is the listing of `uri`, which on the hub must name a commit.
    `wanted` settles which of the two it is. Without it, the folders' names do.
    """
    place = absolute(uri, folder)
    is_a_folder = all(entry.uri == f"{place}/{name}" for name, entry in everything.items())
    if wanted and not is_a_folder:
        raise BadInputError(f"--sources takes a folder, and {uri} is a file or a glob")
    if wanted is False or not is_a_folder:
        return []
    refuse_a_delta_table(everything, uri)
    inside = defaultdict[str, dict[str, Entry]](dict)
    for name, entry in everything.items():
        top, _, rest = name.partition("/")
        inside[top if rest else ""][rest or top] = entry
    loose, root = inside.pop("", {}), uri.rstrip("/")
    # Logs are known for what they are only by the whole path.
    if not data_files_among({name: entry for name, entry in everything.items() if name.startswith("logs/")}, uri):
        inside.pop("logs", None)
    visible = (top for top in inside if not top.startswith("_") or "=" in top)
    folders = {top: files for top in visible if (files := data_files_among(inside[top], f"{root}/{top}"))}
    places = folders | {name: {name: entry} for name, entry in data_files_among(loose, uri).items()}
    if wanted and len(places) > MAX_SOURCES:
        raise BadInputError(f"{uri} holds {len(places):,} folders and files, and a pool takes {MAX_SOURCES} sources")
    if not wanted and (len(places) > MAX_SOURCES or not _name_sources(list(folders))):
        return []
    sources = list[FoundSource]()
    for top in sorted(places, key=str.casefold):
        name = _free_name(top if top in folders else top.partition(".")[0], [each.name for each in sources])
        sources.append(FoundSource(name, f"{root}/{top}", places[top]))
    return sources


def _name_sources(folders: list[str]) -> bool:
    """Tells whether folders are named for what they hold, and not as a corpus's partitions, splits or parts."""
    if any("=" in name for name in folders) or all(map(_SPLIT.fullmatch, folders)):
        return False
    is_hexadecimal = all(re.fullmatch(r"[\da-f]+", name) for name in folders) and len(set(map(len, folders))) == 1
    return len({re.sub(r"\d+", "0", name) for name in folders}) > 1 and not is_hexadecimal


def _free_name(written: str, taken: list[str]) -> str:
    plain = "".join(
        each for each in unicodedata.normalize("NFKD", written.casefold()) if not unicodedata.combining(each)
    )
    name = re.sub(r"[^a-z\d_]+", "-", plain, flags=re.ASCII)[:40].strip("-_") or "source"
    candidates = chain([name], (f"{name}-{number}" for number in count(2)))
    return next(each for each in candidates if each not in (*taken, *_TAKEN_NAMES))
