"""Looks at a corpus from outside a round: whether it has the columns that are named, and what it holds."""

import tempfile
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

import pyarrow as pa

from mixclimb.api.fields import listed
from mixclimb.corpus.columns import NO_LABEL, as_label, column_names
from mixclimb.corpus.listing import list_data_files
from mixclimb.corpus.reading import Reading
from mixclimb.corpus.rows import DataFile
from mixclimb.corpus.scan import scan_file
from mixclimb.errors import BadInputError, blaming
from mixclimb.store.files import Entry
from mixclimb.store.locate import files_at

_DOMAINS_SHOWN, _DOMAINS_COUNTED = 50, 10_000


def checked_files(
    uri: str, folder: Path | None, needed: Mapping[str, str], *, skip_damaged: bool, setting: str | None = None
) -> dict[str, Entry]:
    """The files, each of which has the needed columns. `needed` gives the setting that asks for each."""
    with blaming(setting):
        entries = list_data_files(uri, folder)
    for name, entry in entries.items():
        with blaming(setting), files_at(entry.uri).open(entry.uri) as stream:
            present = column_names(DataFile(stream, entry.uri, name), list(needed), skip_damaged=skip_damaged)
        for column, asker in needed.items():
            if present is not None and column not in present:
                raise BadInputError(f"{asker}: {entry.uri} has no column {column!r}; its columns are {listed(present)}")
    return entries


@dataclass
class Survey:
    reading: Reading
    domain_column: str | None
    _counts: Counter[str] = field(default_factory=Counter)
    _largest: int = 0
    _columns: dict[str, None] = field(default_factory=dict)
    _domains: Counter[str] = field(default_factory=Counter)

    def add(self, name: str, entry: Entry) -> None:
        columns = {"domain": (self.domain_column, as_label, pa.string())} if self.domain_column else {}
        with tempfile.TemporaryDirectory(prefix="mixclimb-") as scratch:
            files_at(entry.uri).fetch(entry.uri, path := Path(scratch, "file"))
            with path.open("rb") as stream:
                found = scan_file(DataFile(stream, entry.uri, name), self.reading, columns)
            with path.open("rb") as stream:
                present = column_names(DataFile(stream, entry.uri, name), [], skip_damaged=True)
        self._columns |= dict.fromkeys(present or [])
        self._largest = max(self._largest, int(found.sizes.max(initial=0)))
        size = int(found.sizes.sum(dtype="int64"))
        self._counts.update(files=1, documents=len(found.sizes), characters=found.characters, bytes=size)
        self._counts.update(found.left_out, heldOut=len(found.held_out))
        if columns:
            self._domains.update(found.columns["domain"].fill_null(NO_LABEL).to_pylist())
            self._domains = Counter(dict(self._domains.most_common(_DOMAINS_COUNTED)))

    def findings(self) -> dict[str, object]:
        names = ("files", "documents", "characters", "bytes", "empty", "damagedRows", "damagedFiles", "heldOut")
        domains = {"domains": dict(self._domains.most_common(_DOMAINS_SHOWN))} if self.domain_column else {}
        counts = {name: self._counts[name] for name in names}
        return {**counts, "largestBytes": self._largest, "columns": list(self._columns), **domains}
