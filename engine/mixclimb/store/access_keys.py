"""A bucket's keys, from a folder with one file for each. Kubernetes keeps a mounted Secret up to date in this way."""

from contextlib import suppress
from pathlib import Path

from botocore.credentials import Credentials

_NAMES = ("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN")


def keys_in(folder: Path) -> Credentials | None:
    """Returns the keys that the folder holds now, or None if it holds none."""
    found = _read(folder)
    # They may be replaced between two files, which would pair one key's name with another's secret.
    while found != (again := _read(folder)):
        found = again
    name, secret, token = map(found.get, _NAMES)
    return Credentials(name, secret, token) if name and secret else None


def _read(folder: Path) -> dict[str, str]:
    found = {}
    for name in _NAMES:
        with suppress(FileNotFoundError):
            found[name] = (folder / name).read_text().strip()
    return found
