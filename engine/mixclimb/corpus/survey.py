"""Inspects a corpus from outside a round: whether it has the columns that are named, and what it holds."""

import multiprocessing
from collections import Counter
from collections.abc import Iterator, Mapping
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, field
from itertools import starmap
from pathlib import Path
from typing import Self

import pyarrow as pa

from mixclimb.api.fields import listed
from mixclimb.corpus.columns import NO_LABEL, as_label, column_names
from mixclimb.corpus.extent import of_each_file
from mixclimb.corpus.formats import TEXT_FILE
from mixclimb.corpus.listing import list_data_files
from mixclimb.corpus.reading import Reading
from mixclimb.corpus.rows import DataFile, partition_of
from mixclimb.corpus.scan import scan_file
from mixclimb.errors import BadInputError, blaming
from mixclimb.scratch import scratch_folder
from mixclimb.store.files import Entry
from mixclimb.store.locate import files_at

_DOMAINS_SHOWN, _DOMAINS_COUNTED = 50, 10_000
# Starting a process takes about as long as reading so much.
_BYTES_FOR_A_WORKER = 50_000_000
_SETTINGS_OF_LABELS = ("domainColumn", "labelColumn", "--domain-column")


def checked_files(
    uri: str, folder: Path | None, needed: Mapping[str, str], *, skip_damaged: bool, setting: str | None = None
) -> dict[str, Entry]:
    """Returns the files of documents at `uri`, each of which has the needed columns."""
    with blaming(setting):
        entries = list_data_files(uri, folder)
    check_columns(entries, needed, skip_damaged=skip_damaged, setting=setting)
    return entries


def check_columns(
    entries: dict[str, Entry], needed: Mapping[str, str], *, skip_damaged: bool, setting: str | None = None
) -> None:
    """Refuses a file that lacks a needed column.

    `needed` starts with the column of the text, and gives the setting that asks for each. A plain text file may lack
    a column of labels that other files have, as a row may.
    """
    plain = {name: entry for name, entry in entries.items() if TEXT_FILE.search(name)}
    known = {column for name in plain for column in partition_of(name)}
    tables = {name: entry for name, entry in entries.items() if name not in plain}

    def columns_of(file: DataFile) -> list[str] | None:
        return column_names(file, list(needed), skip_damaged=skip_damaged)

    with blaming(setting):
        found = of_each_file(columns_of, tables)
    for entry, present in zip(tables.values(), found, strict=True):
        known.update(needed.keys() & set(present or ()))
        for column, asker in needed.items():
            if present is not None and column not in present:
                raise BadInputError(f"{asker}: {entry.uri} has no column {column!r}; its columns are {listed(present)}")
    for column, asker in list(needed.items())[1:]:
        if column in known and asker.endswith(_SETTINGS_OF_LABELS):
            continue
        if lacking := [entry.uri for name, entry in plain.items() if column not in partition_of(name)]:
            raise BadInputError(
                f"{asker}: {lacking[0]} is plain text, so it has no column {column!r}; save it as JSON Lines with that "
                f"column, or put it in a folder named {column}=VALUE"
            )


@dataclass
class Survey:
    """Adds up what `mixclimb inspect` says about a corpus, one file at a time."""

    reading: Reading
    domain_column: str | None
    _counts: Counter[str] = field(default_factory=Counter)
    _largest: int = 0
    _columns: dict[str, None] = field(default_factory=dict)
    _domains: Counter[str] = field(default_factory=Counter)

    @classmethod
    def of_all(cls, surveys: list[Self]) -> Self:
        """Adds up the surveys of several sources."""
        whole = cls(surveys[0].reading, next(filter(None, (each.domain_column for each in surveys)), None))
        for each in surveys:
            whole.add(each)
        return whole

    def add(self, other: "Survey") -> None:
        self._counts.update(other._counts)
        self._domains = Counter(dict((self._domains + other._domains).most_common(_DOMAINS_COUNTED)))
        self._columns |= other._columns
        self._largest = max(self._largest, other._largest)

    def of_file(self, name: str, entry: Entry) -> "Survey":
        """Returns a survey of only this file, read in the same way."""
        columns = {"domain": (self.domain_column, as_label, pa.string())} if self.domain_column else {}
        with scratch_folder() as scratch:
            path = scratch / "file"
            files_at(entry.uri).fetch(entry.uri, path)
            with path.open("rb") as stream:
                found = scan_file(DataFile(stream, entry.uri, name), self.reading, columns)
            with path.open("rb") as stream:
                file = DataFile(stream, entry.uri, name)
                plain = [self.reading.text_column, *file.partition]
                present = plain if file.is_text else column_names(file, [], skip_damaged=True)
        own = Survey(self.reading, self.domain_column)
        own._columns, own._largest = dict.fromkeys(present or []), int(found.sizes.max(initial=0))
        size = int(found.sizes.sum(dtype="int64"))
        own._counts.update(files=1, documents=len(found.sizes), characters=found.characters, bytes=size)
        own._counts.update(found.left_out, heldOut=len(found.held_out))
        if columns:
            own._domains.update(found.columns["domain"].fill_null(NO_LABEL).to_pylist())
        return own

    def findings(self) -> dict[str, object]:
        names = ("files", "documents", "characters", "bytes", "empty", "damagedRows", "damagedFiles", "heldOut")
        domains = {"domains": dict(self._domains.most_common(_DOMAINS_SHOWN))} if self.domain_column else {}
        counts = {name: self._counts[name] for name in names}
        return {**counts, "largestBytes": self._largest, "columns": list(self._columns), **domains}


def survey_files(files: list[tuple[Survey, str, Entry]], cores: int) -> Iterator[Survey]:
    """Yields a survey of each file, in order. Those of a large corpus are read side by side."""
    tasks = [(Survey(survey.reading, survey.domain_column), name, entry) for survey, name, entry in files]
    workers = min(cores, len(files), sum(entry.size for _, _, entry in files) // _BYTES_FOR_A_WORKER)
    if workers < 2:
        yield from starmap(Survey.of_file, tasks)
        return
    # Arrow's and boto3's threads do not survive a fork.
    with ProcessPoolExecutor(workers, multiprocessing.get_context("spawn")) as pool:
        yield from pool.map(Survey.of_file, *zip(*tasks, strict=True))
