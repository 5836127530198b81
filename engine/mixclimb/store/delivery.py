"""Replaces files in a user's folder without losing any that the user has changed.

A receipt records each file that mixclimb wrote. The new files are all drafted before an old one is touched, the old
ones go while the old receipt stands, and the new ones come under the new receipt. So wherever a replacement is killed,
the folder holds a part of what one receipt describes.
"""

import hashlib
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from mixclimb.errors import BadInputError
from mixclimb.store.files import Entry, sha256_of
from mixclimb.store.locate import files_at
from mixclimb.store.records import Copies, Copy
from mixclimb.store.store import Store

_READ_BYTES = 1 << 24


def entries_in(store: Store, folder: str) -> dict[str, Entry]:
    """Lists a folder, and returns its files by their paths from there."""
    return {entry.uri.removeprefix(f"{folder}/"): entry for entry in store.files.list(folder)}


def is_intact(entry: Entry | None, copy: Copy) -> bool:
    """Tells whether a file has the recorded content. It reads the file only if the listing leaves that open."""
    if entry is None or entry.size != copy.size:
        return False
    return entry.etag == copy.etag or _sha256_at(entry.uri) == copy.sha256


def listing_matches(entries: Mapping[str, Entry], recorded: Copies) -> bool:
    """Tells whether the listing alone shows that all recorded files are there and unchanged."""
    listed = {name: (entry.size, entry.etag) for name, entry in entries.items()}
    return listed == {name: (copy.size, copy.etag) for name, copy in recorded.items()}


def refuse_changed(entries: Mapping[str, Entry], recorded: Copies) -> None:
    for name, entry in entries.items():
        if name in recorded and not is_intact(entry, recorded[name]):
            raise changed(entry.uri)


def present_copies(entries: Mapping[str, Entry], recorded: Copies) -> Copies:
    """Returns what the files hold, and refuses one that differs from its record. Those without a record are read."""
    refuse_changed(entries, recorded)
    copies = {}
    for name, entry in entries.items():
        sha256 = recorded[name].sha256 if name in recorded else _sha256_at(entry.uri)
        copies[name] = Copy(sha256=sha256, size=entry.size, etag=entry.etag)
    return copies


def changed(uri: str) -> BadInputError:
    remedy = "move it away or delete it to have it written again, or choose another folder"
    return BadInputError(f"{uri} is not as mixclimb wrote it; {remedy}")


def put(place: Store, name: str, path: Path) -> Copy:
    """Moves a file straight to its place, and returns what to record of it."""
    sha256, size = sha256_of(path), path.stat().st_size
    place.files.upload(path, place.uri(name))
    path.unlink(missing_ok=True)
    entry = place.files.stat(place.uri(name))
    return Copy(sha256=sha256, size=size, etag=entry and entry.etag)


def has_drafts(place: Store, writer: str) -> bool:
    return bool(place.files.list(_drafts_of(place, writer)))


@dataclass
class Replacement:
    """The files that are to take the place of those `present`."""

    place: Store
    drafts: str
    present: Copies
    new: Copies = field(default_factory=dict)
    drafted: list[str] = field(default_factory=list)

    def keep(self, name: str, sha256: str) -> bool:
        """Keeps the present file of this name if it has this content, and tells whether it has."""
        is_there = name in self.present and self.present[name].sha256 == sha256
        if is_there:
            self.new[name] = self.present[name]
        return is_there

    def add(self, name: str, path: Path) -> None:
        """Drafts a file, and consumes it."""
        copy = Copy(sha256=sha256_of(path), size=path.stat().st_size)
        if not self.keep(name, copy.sha256):
            self.place.files.upload(path, self._draft_of(name))
            self.new[name] = copy
            self.drafted.append(name)
        path.unlink(missing_ok=True)

    def expect(self, name: str, copy: Copy) -> None:
        """Has the receipt name a file that another writer will put in place, once the old files are gone."""
        self.new[name] = Copy(sha256=copy.sha256, size=copy.size)

    @property
    def lost(self) -> list[str]:
        """Returns the present files that would be removed or overwritten."""
        return [name for name, copy in self.present.items() if self.new.get(name) != copy]

    def swap(self, save_receipt: Callable[[Copies], None], last: str | None = None) -> Copies:
        """Puts the drafts in place, and returns what to record. The file `last` goes first and comes last."""
        place, files, lost = self.place, self.place.files, self.lost
        drafted = sorted(self.drafted, key=lambda name: name == last)
        # Drafting can take hours, in which the user may have been at work.
        entries = entries_in(place, place.root)
        for name in entries.keys() & {*lost, *drafted}:
            if not any(is_intact(entries[name], known[name]) for known in (self.present, self.new) if name in known):
                raise changed(place.uri(name))
        files.delete([place.uri(name) for name in lost if name == last], place.root)
        files.delete([place.uri(name) for name in lost if name != last], place.root)
        save_receipt(self.new)
        placed = dict(self.new)
        for name in drafted:
            files.move(self._draft_of(name), place.uri(name))
            entry = files.stat(place.uri(name))
            placed[name] = self.new[name].model_copy(update={"etag": entry and entry.etag})
        return placed

    def _draft_of(self, name: str) -> str:
        # So that no search for data files finds it.
        return f"{self.drafts}/{name}.draft"


@contextmanager
def replacing(place: Store, writer: str, present: Copies) -> Iterator[Replacement]:
    """Yields an empty replacement. `writer` tells apart those that share the folder, such as shards."""
    place.files.remove_abandoned_drafts(place.root)
    with place.files.drafting(_drafts_of(place, writer)) as drafts:
        yield Replacement(place, drafts, present)


def _drafts_of(place: Store, writer: str) -> str:
    return place.uri(f".mixclimb-drafts-{writer}")


def _sha256_at(uri: str) -> str:
    digest = hashlib.sha256()
    with files_at(uri).open(uri) as file:
        while block := file.read(_READ_BYTES):
            digest.update(block)
    return digest.hexdigest()
