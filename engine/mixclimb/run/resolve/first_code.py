"""Remembers the code that a command first had in a store, since the runs of 0.1.0 do not say what code made them.

Dates of files are relied on only that once: a checkout changes them, and `cp -p` or an image's build may not.
"""

import sys

from mixclimb.steps.keys import key_of
from mixclimb.steps.refs import CommandRef
from mixclimb.steps.resolve import Resolved
from mixclimb.store import paths
from mixclimb.store.records import Stored
from mixclimb.store.store import Store

_AFTER_EVERY_RUN = sys.float_info.max


class FirstCode(Stored):
    digest: str
    changed: float


def dated_by_content(command: CommandRef, store: Store) -> CommandRef:
    """Gives the first code the date that it had then, and any other code a date after every run."""
    if command.code is None or (first := store.load(_path_of(command), FirstCode)) is None:
        return command
    changed = first.changed if first.digest == command.code.digest else _AFTER_EVERY_RUN
    return command.model_copy(update={"code": command.code.model_copy(update={"changed": changed})})


def record_first_code(inputs: Resolved, store: Store) -> None:
    for command in (model.backend for model in inputs.models.values()):
        if isinstance(command, CommandRef) and command.code and store.load(_path_of(command), FirstCode) is None:
            store.save(_path_of(command), FirstCode(digest=command.code.digest, changed=command.code.changed))


def _path_of(command: CommandRef) -> str:
    return paths.COMMAND.format(key=key_of(command.model_copy(update={"code": None})))
