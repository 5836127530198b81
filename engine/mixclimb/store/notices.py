"""The notices by which runs and `gc` keep out of each other's way, in a store that has no locks.

Each side writes first, and then reads what the other has written, so at least one of them sees the other:

- `gc` writes a notice of deletion, reads the runs' notices and claims, and deletes what they do not cover.
- A run writes its notice or its claim, and waits for the deletions that have a notice.
"""

import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager

from mixclimb.store import paths
from mixclimb.store.files import Entry
from mixclimb.store.store import Store

STARTING_SECONDS = 3600
"""How long the notice of a starting run holds, since one that is killed leaves it behind."""

# A notice covers one request to delete, so one that stays this long is of a gc that was killed.
_DELETING_SECONDS = 20.0
_POLL_SECONDS = 0.2


class StartNotice:
    """Says that a resource may reuse anything, since it has yet to write its claim."""

    def __init__(self, store: Store, kind: str, name: str) -> None:
        self._store, self._uri = store, store.uri(f"{paths.STARTING}/{kind}.{name}")
        self._posted: float | None = None

    @property
    def holds(self) -> bool:
        """Tells whether every gc heeds the notice, even one whose clock is well ahead."""
        return self._posted is not None and time.time() - self._posted < STARTING_SECONDS / 2

    def post(self) -> None:
        if not self.holds:
            now = time.time()
            self._store.files.write(self._uri, b"")
            wait_for_deletions(self._store)
            self._posted = now

    def withdraw(self) -> None:
        if self._posted is not None:
            _remove(self._store, self._uri)
            self._posted = None


def starting_runs(store: Store) -> dict[Entry, str]:
    """Gives the notice of each run that is starting, with the name of its resource."""
    return {notice: notice.uri.rpartition("/")[2].partition(".")[2] for notice in store.list_changing(paths.STARTING)}


@contextmanager
def deletion_notice(store: Store) -> Iterator[None]:
    uri = store.uri(f"{paths.DELETING}/{uuid.uuid4().hex}")
    store.files.write(uri, b"")
    try:
        yield
    finally:
        _remove(store, uri)


def wait_for_deletions(store: Store) -> None:
    """Waits for the deletions that have begun. Any later one sees what the caller has written."""
    pending = {notice.uri for notice in store.list_changing(paths.DELETING)}
    deadline = time.monotonic() + _DELETING_SECONDS
    while pending and time.monotonic() < deadline:
        time.sleep(_POLL_SECONDS)
        pending &= {notice.uri for notice in store.list_changing(paths.DELETING)}
    for uri in pending:
        _remove(store, uri)


def _remove(store: Store, uri: str) -> None:
    # The folder stays, since another process may be about to write in it.
    store.files.delete([uri], uri.rpartition("/")[0])
