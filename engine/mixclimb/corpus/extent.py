"""Samples an unknown corpus, to find its columns and about how much text it has."""

from bisect import bisect
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import accumulate, islice
from typing import TypeVar

from mixclimb.api.fields import is_remote
from mixclimb.corpus.columns import damaged
from mixclimb.corpus.documents import read_documents
from mixclimb.corpus.formats import TEXT_FILE
from mixclimb.corpus.guesses import Columns
from mixclimb.corpus.reading import Reading
from mixclimb.corpus.rows import Damage, DataFile
from mixclimb.store.files import Entry
from mixclimb.store.locate import files_at
from mixclimb.store.traffic import in_parallel

T = TypeVar("T")

_FILES, _FEWEST_FILES, _ROWS_OF_A_FILE = 200, 20, 200
_BYTES_READ = 200_000_000
_TEXTS_KEPT = 2000
_FILES_ESTIMATED, _BYTES_OF_A_FILE = 12, 4_000_000


@dataclass(frozen=True)
class Extent:
    documents: int
    bytes: int
    is_exact: bool
    texts: list[str] = field(default_factory=list)
    """The openings of documents from all through what was read."""


def of_each_file(function: Callable[[DataFile], T], entries: Mapping[str, Entry]) -> list[T]:
    """Opens each file for a function that reads a little of it. Files on a server are read side by side."""

    def of(name: str) -> T:
        with files_at(uri := entries[name].uri).open(uri) as stream:
            return function(DataFile(stream, uri, name))

    is_far = any(is_remote(entry.uri) for entry in entries.values())
    return in_parallel(of, entries) if is_far else list(map(of, entries))


def sample_columns(entries: dict[str, Entry], skip_damaged: bool, among: int = 1) -> Columns:
    """Reads the first rows of files from all through a corpus, which is one `among` so many that are sampled."""

    def columns_of(file: DataFile) -> Columns:
        own = Columns()
        for number, row in islice(file.rows(None), _ROWS_OF_A_FILE):
            if not isinstance(row, Damage):
                own.add_row(row)
            elif not skip_damaged:
                raise damaged(file, number, row)
        return own

    # Plain text files have no columns of their own.
    tables = [(name, entry) for name, entry in entries.items() if not TEXT_FILE.search(name)]
    columns, most = Columns(has_plain_text=len(tables) < len(entries)), max(_FEWEST_FILES, _FILES // among)
    for own in of_each_file(columns_of, dict(tables[:: 1 + len(tables) // most])):
        columns.add_file(own)
    return columns


def measure(entries: dict[str, Entry], reading: Reading, among: int = 1) -> Extent:
    """Counts the documents and bytes of a corpus, which is one `among` so many. A large one's are estimated."""
    documents = size = 0
    texts, stride = list[str](), 1
    for document in (each for file in _opened(entries) for each in read_documents(file, reading)):
        if documents % stride == 0:
            texts.append(document.text[:2000])
        if len(texts) > _TEXTS_KEPT:
            texts, stride = texts[::2], 2 * stride
        documents, size = documents + 1, size + len(document.content)
        if size > _BYTES_READ / among:
            whole = estimate(entries, reading)
            return Extent(max(documents, whole.documents), max(size, whole.bytes), False, texts)
    return Extent(documents, size, True, texts)


def estimate(entries: Mapping[str, Entry], reading: Reading) -> Extent:
    """Estimates a corpus's documents and bytes from the starts of a few files, however large it is."""
    plain = {name: entry for name, entry in entries.items() if TEXT_FILE.search(name)}
    tables = {name: entry for name, entry in entries.items() if name not in plain}
    of_plain, of_tables = _estimate(plain, reading), _estimate(tables, reading)
    books = of_plain.documents if of_plain.is_exact else len(plain)
    return Extent(
        books + of_tables.documents, of_plain.bytes + of_tables.bytes, of_plain.is_exact and of_tables.is_exact
    )


def _estimate(entries: Mapping[str, Entry], reading: Reading) -> Extent:
    weights = _weights({name: entry.size for name, entry in entries.items() if entry.size})
    chosen = {name: entries[name] for name in weights}
    found = of_each_file(lambda file: _estimate_file(file, entries[file.name].size, reading), chosen)
    documents = sum(weight * each.documents for weight, each in zip(weights.values(), found, strict=True))
    size = sum(weight * each.bytes for weight, each in zip(weights.values(), found, strict=True))
    is_exact = len(entries) <= _FILES_ESTIMATED and all(each.is_exact for each in found)
    return Extent(round(documents), round(size), is_exact)


def _weights(sizes: dict[str, int]) -> dict[str, float]:
    """Picks files at equal steps through all their bytes, and says for how many of its size each one stands."""
    if len(sizes) <= _FILES_ESTIMATED:
        return dict.fromkeys(sizes, 1)
    names, ends = list(sizes), list(accumulate(sizes.values()))
    step = ends[-1] / _FILES_ESTIMATED
    picks = Counter(names[bisect(ends, (at + 0.5) * step)] for at in range(_FILES_ESTIMATED))
    return {name: times * step / sizes[name] for name, times in picks.items()}


def _estimate_file(file: DataFile, stored: int, reading: Reading) -> Extent:
    size, documents, read = 0, 0, 0.0
    for document in read_documents(file, reading):
        now = document.number / file.parquet.metadata.num_rows if file.is_parquet else file.stream.tell() / stored
        # A file is taken in by blocks, and only when the next is begun has all before it been counted.
        if size > _BYTES_OF_A_FILE and now > read:
            return Extent(round(documents / read), round(size / read), is_exact=False)
        documents, size, read = documents + 1, size + len(document.content), now
    return Extent(documents, size, is_exact=True)


def _opened(entries: dict[str, Entry]) -> Iterator[DataFile]:
    for name, entry in entries.items():
        with files_at(entry.uri).open(entry.uri) as stream:
            yield DataFile(stream, entry.uri, name)
