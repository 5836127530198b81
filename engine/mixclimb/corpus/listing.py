"""Finds the files that a `uri` means."""

import glob
import re
from itertools import takewhile
from pathlib import Path, PurePosixPath

from mixclimb.api.fields import in_bucket
from mixclimb.errors import BadInputError
from mixclimb.store.files import Entry
from mixclimb.store.locate import files_at

# pandas suggests names such as a.parquet.gzip, and Hive gives its files no suffix at all.
PARQUET_FILE = re.compile(r"(\.(parquet|parq|pq)(\.(gz|gzip|snappy|zst|zstd))?|(^|/)\d{6}_\d+)$", re.IGNORECASE)
_JSON_FILE = re.compile(r"\.(jsonl|ndjson|json)(\.(gz|gzip|zst|zstd))?$", re.IGNORECASE)
# Passing over one of these, or over any large file, would train on a part of the corpus without a word.
_UNREADABLE = re.compile(
    r"\.(arrow|avro|orc|br|bz2|deflate|gz|gzip|lz4|snappy|tar|tgz|xz|zip|zst|zstd)$", re.IGNORECASE
)
_LARGEST_IGNORED_BYTES = 10_000_000
_DESCRIPTION = re.compile(
    r"(dataset_(info|infos|dict)|state|stats|metadata|manifest|executor|info|config|index|schema|weights)\.json"
)


def absolute(uri: str, folder: Path | None) -> str:
    """`folder` anchors relative paths. On a cluster there is none, and local paths are refused."""
    if in_bucket(uri):
        return uri.rstrip("/")
    if folder is None:
        raise BadInputError(f"{uri} is a local path; on a cluster, use s3:// or obs://")
    return str((folder / Path(uri).expanduser()).absolute())


def list_files(uri: str, folder: Path | None) -> dict[str, Entry]:
    """A file, or all files under a folder or glob, in order, each by its path from there."""
    root = absolute(uri, folder)
    matches = [root]
    if folder is not None and not in_bucket(uri) and not Path(root).exists():
        pattern = Path(uri).expanduser()
        matches = glob.glob(str(glob.escape(str(folder.absolute())) / pattern), recursive=True)  # noqa: PTH207
        root = absolute(str(_fixed_start(pattern)), folder)
    try:
        entries = [entry for match in matches for entry in _file_or_folder(match)]
    except OSError as error:
        raise BadInputError(f"{error.filename}: {error.strerror}") from error
    if not entries:
        raise BadInputError(f"there are no files at {uri}" + ("" if in_bucket(uri) else f", seen from {folder}"))
    named = {entry.uri.removeprefix(root).lstrip("/") or Path(entry.uri).name: entry for entry in entries}
    return dict(sorted(named.items()))


def list_data_files(uri: str, folder: Path | None) -> dict[str, Entry]:
    everything = list_files(uri, folder)
    if any("_delta_log" in PurePosixPath(name).parts for name in everything):
        raise BadInputError(f"{uri} is a Delta table, whose folder also holds deleted rows; save it as plain parquet")
    entries = {name: entry for name, entry in everything.items() if name == Path(uri).name or not _beside_data(name)}
    data = {name: entry for name, entry in entries.items() if PARQUET_FILE.search(name) or _JSON_FILE.search(name)}
    for name, entry in entries.items():
        if name not in data and (_UNREADABLE.search(name) or entry.size > _LARGEST_IGNORED_BYTES):
            raise BadInputError(
                f"{entry.uri} is in a format that mixclimb cannot read; use parquet or JSON Lines, or move it away"
            )
    if not data:
        raise BadInputError(f"{uri} holds no .parquet or .jsonl file, only others such as {next(iter(everything))}")
    return data


def reach_of(uri: str, folder: Path | None) -> str:
    """The place in which a new file could become a part of it."""
    pattern = Path(uri).expanduser()
    start = _fixed_start(pattern)
    only_one_folder = start == pattern.parent and pattern.suffix
    return absolute(uri if in_bucket(uri) or only_one_folder else str(start), folder)


def _fixed_start(pattern: Path) -> Path:
    return Path(*takewhile(lambda part: not glob.has_magic(part), pattern.parts))


def _beside_data(name: str) -> bool:
    """What writers leave beside their data, such as Spark's _temporary folder, or a file that describes it."""
    path = PurePosixPath(name)
    return any(part.startswith("_") and "=" not in part for part in path.parts) or bool(
        _DESCRIPTION.fullmatch(path.name)
    )


def _file_or_folder(uri: str) -> list[Entry]:
    files = files_at(uri)
    return [entry] if (entry := files.stat(uri)) else files.list(uri)
