"""A shard's progress, kept in the store so that any later attempt goes on from it."""

import gzip
import json
import os
import sqlite3
import time
import uuid
from collections import defaultdict
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from mixclimb.environment import SNAPSHOT_SECONDS_VARIABLE
from mixclimb.errors import BadInputError
from mixclimb.store.records import FORMAT
from mixclimb.store.store import Store
from mixclimb.translate.documents import Piece, TranslatedDocument

Place = tuple[int, int]
"""A file's number in the share, and a document's position in that file."""

_SHORTEST_SECONDS, _LONGEST_SECONDS = 2.0, 30.0
# Pages without it are version 1's, whose documents have yet to pass today's checks.
_CHECKED = ".v2.json.gz"


class Journal:
    """An append-only log of translations. Its pages are indexed on local disk, so a shard need not fit in memory."""

    def __init__(self, store: Store, folders: Mapping[int, str], index: Path) -> None:
        self._store, self._folders, self._index = store, folders, sqlite3.connect(index)
        self._index.execute("pragma journal_mode = off")
        self._index.execute("create table documents (file, position, entry, checked, primary key (file, position))")
        self._chunks: dict[Place, dict[str, list[Piece]]] = defaultdict(dict)
        self._written_chunks: dict[Place, set[str]] = defaultdict(set)
        self._unwritten: dict[Place, TranslatedDocument] = {}
        self._opened = self._last_written = time.monotonic()

    def close(self) -> None:
        self._index.close()

    def read(self, file: int, positions: range) -> None:
        pages = self._store.files.list(self._store.uri(self._folders[file]))
        for page in sorted(pages, key=lambda page: page.uri.endswith(_CHECKED)):
            first, last, _ = Path(page.uri).name.split("-")
            if int(first) < positions.stop and int(last) >= positions.start:
                self._read_page(file, positions, page.uri)

    def get(self, place: Place, *, checked: bool = True) -> TranslatedDocument | None:
        query = "select entry from documents where file = ? and position = ? and checked = ?"
        row = self._index.execute(query, (*place, checked)).fetchone()
        return TranslatedDocument(*json.loads(row[0])) if row else None

    def keep(self, place: Place, translated: TranslatedDocument, *, checked: bool = True) -> None:
        """Takes in a document that the store has already, so no page is written for it."""
        row = (*place, json.dumps(translated), checked)
        self._index.execute("insert or replace into documents values (?, ?, ?, ?)", row)
        self._chunks.pop(place, None)
        self._written_chunks.pop(place, None)

    def accepted(self, place: Place) -> dict[str, list[Piece]]:
        """Returns the translated chunks of an unfinished document. What is added to it is journalled too."""
        return self._chunks[place]

    def add(self, place: Place, translated: TranslatedDocument) -> None:
        self.keep(place, translated)
        self._unwritten[place] = translated

    @property
    def is_due(self) -> bool:
        """Tells whether to write a page now. That is often at first, so a shard that keeps being killed gets on."""
        usual = min(_LONGEST_SECONDS, max(_SHORTEST_SECONDS, (time.monotonic() - self._opened) / 10))
        return time.monotonic() - self._last_written > float(os.environ.get(SNAPSHOT_SECONDS_VARIABLE, usual))

    def new_pages(self, *, with_quarantined: bool) -> dict[str, bytes]:
        """Packs what is not yet in the store into one page for each file, and returns the pages by URI."""
        self._last_written = time.monotonic()
        lines = defaultdict[int, list[dict[str, Any]]](list)
        for (file, position), line in self._new_lines(with_quarantined):
            lines[file].append({"position": position} | line)
        pages = {}
        for file, of_file in lines.items():
            positions = [line["position"] for line in of_file]
            name = f"{self._folders[file]}/{min(positions):010}-{max(positions):010}-{uuid.uuid4().hex[:12]}{_CHECKED}"
            pages[self._store.uri(name)] = gzip.compress(json.dumps({"format": FORMAT, "lines": of_file}).encode(), 1)
        return pages

    def _new_lines(self, with_quarantined: bool) -> Iterator[tuple[Place, dict[str, object]]]:
        for place in [place for place, each in self._unwritten.items() if with_quarantined or not each.reason]:
            yield place, {"document": self._unwritten.pop(place)}
        for place, chunks in self._chunks.items():
            if new := {digest: chunks[digest] for digest in chunks.keys() - self._written_chunks[place]}:
                self._written_chunks[place].update(new)
                yield place, {"chunks": new}

    def _read_page(self, file: int, positions: range, uri: str) -> None:
        content = self._store.files.read(uri)
        try:
            lines = json.loads(gzip.decompress(content))["lines"]
        except (OSError, EOFError, ValueError) as error:
            raise BadInputError(f"{uri} is damaged; delete it to have its documents translated again") from error
        checked = uri.endswith(_CHECKED)
        for line in (line for line in lines if line["position"] in positions):
            place = (file, line["position"])
            known = self.get(place, checked=checked)
            if "document" in line and (known is None or known.reason):
                self.keep(place, TranslatedDocument(*line["document"]), checked=checked)
            elif known is None:
                for digest, pieces in line["chunks"].items():
                    self._chunks[place][digest] = [Piece(*each) for each in pieces]
                    self._written_chunks[place].add(digest)
