"""Finds the files that a `uri` means."""

import glob
import re
from pathlib import Path

from mixclimb.api.fields import in_bucket
from mixclimb.errors import BadInputError
from mixclimb.store.files import Entry
from mixclimb.store.locate import files_at

_DATA_FILE = re.compile(r"\.(parquet|(jsonl|ndjson|json)(\.(gz|zst|zstd))?)$", re.IGNORECASE)
# Passing over one of these would train on a part of the corpus without a word.
_UNREADABLE_DATA_FILE = re.compile(r"\.((jsonl|ndjson|json|parquet)\.(bz2|xz|lz4|zip|gz|snappy)|arrow)$", re.IGNORECASE)
_METADATA_FILES = {"dataset_info.json", "dataset_infos.json", "dataset_dict.json", "state.json"}


def list_files(uri: str, folder: Path | None) -> list[Entry]:
    """A file, or all files under a folder or glob. `folder` anchors relative paths; without it they are refused."""
    if in_bucket(uri):
        entries = _file_or_folder(uri)
    elif folder is None:
        raise BadInputError(f"{uri} is a local path; on a cluster, use s3:// or obs://")
    else:
        path = Path(uri).expanduser()
        pattern = str(glob.escape(str(folder)) / path)
        matches = [folder / path] if (folder / path).exists() else glob.glob(pattern, recursive=True)  # noqa: PTH207
        try:
            found = {entry.uri: entry for match in matches for entry in _file_or_folder(str(Path(match).absolute()))}
        except OSError as error:
            raise BadInputError(f"{error.filename}: {error.strerror}") from error
        entries = [found[name] for name in sorted(found)]
    if not entries:
        raise BadInputError(f"there are no files at {uri}" + ("" if in_bucket(uri) else f", seen from {folder}"))
    return entries


def list_data_files(uri: str, folder: Path | None) -> list[Entry]:
    entries = list_files(uri, folder)
    if unreadable := [entry.uri for entry in entries if _UNREADABLE_DATA_FILE.search(entry.uri)]:
        raise BadInputError(f"{unreadable[0]} is in a format that mixclimb cannot read; use parquet or JSON Lines")
    data = [entry for entry in entries if _DATA_FILE.search(entry.uri) and Path(entry.uri).name not in _METADATA_FILES]
    if not data:
        raise BadInputError(f"{uri} holds no .parquet or .jsonl file, only others such as {Path(entries[0].uri).name}")
    return data


def _file_or_folder(uri: str) -> list[Entry]:
    files = files_at(uri)
    return [entry] if (entry := files.stat(uri)) else files.list(uri)
