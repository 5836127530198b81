"""Finds the files that a `uri` means."""

import glob
from collections.abc import Sequence
from fnmatch import fnmatchcase
from itertools import takewhile
from pathlib import Path, PurePosixPath

from mixclimb.api.fields import check_data_uri, in_bucket, is_remote, listed
from mixclimb.api.hub import HubPath, on_hub, without_revision
from mixclimb.corpus import formats
from mixclimb.errors import BadInputError
from mixclimb.store.files import Entry
from mixclimb.store.locate import files_at

# A larger file is more than a note or a picture, whatever its name.
_LARGEST_IGNORED_BYTES = 10_000_000


def absolute(uri: str, folder: Path | None) -> str:
    """Resolves a local path against `folder`. On a cluster there is no folder, and local paths are refused."""
    if is_remote(check_data_uri(uri)):
        return uri.rstrip("/")
    if folder is None:
        raise BadInputError(f"{uri} is a local path; on a cluster, use s3:// or obs://")
    return str((folder / Path(uri).expanduser()).absolute())


def pin(uri: str) -> str:
    """Returns a URI on the hub with the commit that its revision names now, and any other as it is."""
    if not on_hub(uri):
        return uri
    from mixclimb.store.hub import pinned  # huggingface_hub is slow to import.

    return pinned(uri).uri


def list_files(uri: str, folder: Path | None) -> dict[str, Entry]:
    """Returns one file, or all files under a folder or glob, in order, each by its path from there."""
    root, entries = _on_the_hub(uri) if on_hub(uri) else _in_a_folder_or_bucket(uri, folder)
    if not entries:
        raise BadInputError(f"there are no files at {uri}" + ("" if is_remote(uri) else f", seen from {folder}"))
    named = {entry.uri.removeprefix(root).lstrip("/") or Path(entry.uri).name: entry for entry in entries}
    return dict(sorted(named.items()))


def list_data_files(uri: str, folder: Path | None) -> dict[str, Entry]:
    """Returns the files that hold documents, and refuses any other that could be a part of the corpus."""
    everything = list_files(uri, folder)
    refuse_a_delta_table(everything, uri)
    if not (data := data_files_among(everything, uri)):
        found = listed(list(everything))
        raise BadInputError(f"{uri} holds no .parquet or .jsonl file and no document in .txt or .md, only {found}")
    return data


def refuse_a_delta_table(everything: dict[str, Entry], uri: str) -> None:
    if any("_delta_log" in PurePosixPath(name).parts for name in everything):
        raise BadInputError(f"{uri} is a Delta table, whose folder also holds deleted rows; save it as plain parquet")


def data_files_among(everything: dict[str, Entry], uri: str) -> dict[str, Entry]:
    """Picks the files of documents from the listing of `uri`, and refuses any other that could be a part of it."""
    named = Path(uri).name
    data, others = dict[str, Entry](), dict[str, Entry]()
    for name, entry in everything.items():
        path = PurePosixPath(name)
        if name != named and formats.is_left_by_a_writer(path):
            continue
        if path.name != named and formats.is_note(path) and entry.size <= _LARGEST_IGNORED_BYTES:
            continue
        is_data = formats.PARQUET_FILE.search(name) or formats.JSON_FILE.search(name) or formats.TEXT_FILE.search(name)
        (data if is_data else others)[name] = entry
    folders = {PurePosixPath(), *(PurePosixPath(name).parent for name in data)}
    if unread := [name for name, entry in others.items() if not _is_harmless(PurePosixPath(name), entry, folders)]:
        verb = "is" if len(unread) == 2 else "are"
        more = f", as {verb} {listed(unread[1:])}" if unread[1:] else ""
        raise BadInputError(
            f"{others[unread[0]].uri} is in a format that mixclimb cannot read{more}; save it as parquet, JSON Lines "
            "or .txt or, if it is no part of the data, move it away or start its name with _"
        )
    return data


def root_of_pattern(uri: str, folder: Path | None) -> str:
    """Returns the place in which a new file could become a part of the data that `uri` names."""
    pattern = Path(uri).expanduser()
    start = _fixed_start(pattern)
    only_one_folder = start == pattern.parent and pattern.suffix
    return absolute(uri if is_remote(uri) or only_one_folder else str(start), folder)


def _in_a_folder_or_bucket(uri: str, folder: Path | None) -> tuple[str, list[Entry]]:
    """Returns the place from which the files are named, and the files."""
    root = absolute(uri, folder)
    matches = [root]
    if folder is not None and not in_bucket(uri) and not Path(root).exists():
        pattern = Path(uri).expanduser()
        matches = glob.glob(str(glob.escape(str(folder.absolute())) / pattern), recursive=True)  # noqa: PTH207
        root = absolute(str(_fixed_start(pattern)), folder)
    try:
        return root, [entry for match in matches for entry in _file_or_folder(match)]
    except OSError as error:
        raise BadInputError(f"{error.filename}: {error.strerror}") from error


def _on_the_hub(uri: str) -> tuple[str, list[Entry]]:
    """Returns the place from which a data set's files are named, and the files, all at one commit."""
    place = HubPath.of(pin(uri))
    if (entries := _file_or_folder(place.uri)) or not glob.has_magic(place.path):
        return place.uri, entries
    pattern = Path(place.path)
    root = place._replace(path="/".join(_fixed_start(pattern).parts)).uri
    below = files_at(root).list(root)
    return root, [entry for entry in below if _is_under(HubPath.of(entry.uri).path.split("/"), pattern.parts)]


def _is_under(path: Sequence[str], pattern: Sequence[str]) -> bool:
    """Tells whether a glob matches a path, or one of the folders that lead to it."""
    if not pattern or not path:
        return not pattern
    if pattern[0] == "**":
        return _is_under(path, pattern[1:]) or _is_under(path[1:], pattern)
    return fnmatchcase(path[0], pattern[0]) and _is_under(path[1:], pattern[1:])


def _fixed_start(pattern: Path) -> Path:
    return Path(*takewhile(lambda part: not glob.has_magic(part), pattern.parts))


def _is_harmless(path: PurePosixPath, entry: Entry, folders_of_data: set[PurePosixPath]) -> bool:
    # Hugging Face names the script that loads a data set after its folder.
    is_loader = str(path) == f"{PurePosixPath(without_revision(entry.uri)).parent.name}.py"
    by_name = is_loader or formats.holds_no_documents(path, beside_data=path.parent in folders_of_data)
    return not entry.size or (by_name and entry.size <= _LARGEST_IGNORED_BYTES)


def _file_or_folder(uri: str) -> list[Entry]:
    files = files_at(uri)
    return [entry] if (entry := files.stat(uri)) else files.list(uri)
