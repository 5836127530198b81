"""Lists the folders of a store from which other processes delete files."""

from contextlib import suppress

from mixclimb.store.files import Entry, Files

_TRIES = 10


def list_changing(files: Files, folder: str) -> list[Entry]:
    """Lists a folder, and starts again if a file goes between the reading of its name and of its size."""
    for _ in range(_TRIES):
        with suppress(FileNotFoundError):
            return files.list(folder)
    return files.list(folder)
