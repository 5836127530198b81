"""A quick look at an unknown corpus: which column is its text, and about how much of it there is."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from mixclimb.api.fields import listed
from mixclimb.corpus.columns import damaged, leaves
from mixclimb.corpus.documents import read_documents
from mixclimb.corpus.listing import list_data_files
from mixclimb.corpus.reading import Reading
from mixclimb.corpus.rows import Damage, DataFile
from mixclimb.errors import BadInputError
from mixclimb.store.locate import files_at

_FILES, _ROWS_OF_A_FILE = 200, 200
_BYTES_READ = 200_000_000
_DOMAIN_NAMES = ("source", "domain", "category", "topic", "subject", "subset", "label")
_TEXTS_KEPT = 2000


@dataclass(frozen=True)
class Columns:
    names: list[str]
    lists: list[str]
    text: str | None
    domain: str | None


@dataclass(frozen=True)
class Extent:
    documents: int
    bytes: int
    texts: list[str]
    """The openings of documents from all through what was read."""


def guess_columns(uri: str, folder: Path, skip_damaged: bool) -> Columns:
    """The text is the column named so, or else the one with the most of it. Only those that every file has count."""
    lengths, lists, everywhere = Counter[str](), set[str](), None
    for file in _spread(uri, folder):
        own = defaultdict[str, int](int)
        for number, row in islice(file.rows(None), _ROWS_OF_A_FILE):
            if isinstance(row, Damage):
                if skip_damaged:
                    continue
                raise damaged(file, number, row)
            for name, value in leaves(row):
                own[name] += len(value) if isinstance(value, str) else 0
                lists.update([name] if isinstance(value, list) else [])
        lengths.update(own)
        everywhere = everywhere if not own else set(own) if everywhere is None else everywhere & set(own)
    names = [name for name, _ in lengths.most_common() if name in (everywhere or ())]
    strings = [name for name in names if lengths[name]]
    text = "text" if "text" in strings else next(iter(strings), None)
    labels = [name for name in strings if name != text and name not in lists]
    domains = (name for wanted in _DOMAIN_NAMES for name in labels if name.rpartition(".")[2] == wanted)
    return Columns(names or list(lengths), sorted(lists), text, next(domains, None))


def text_column_of(columns: Columns, uri: str, named: str | None) -> str:
    if (column := named or columns.text) is None or column not in columns.names:
        what = f"column {named!r}" if named else "column of text"
        raise BadInputError(f"{uri} has no {what} in all its files; its columns are {listed(columns.names) or 'none'}")
    return column


def measure(uri: str, folder: Path, reading: Reading) -> Extent:
    """Of a large corpus it reads only a part, so the counts are the least that there are."""
    documents, size, texts, stride = 0, 0, list[str](), 1
    for document in (each for file in _spread(uri, folder, None) for each in read_documents(file, reading)):
        if documents % stride == 0:
            texts.append(document.text[:2000])
        if len(texts) > _TEXTS_KEPT:
            texts, stride = texts[::2], 2 * stride
        documents, size = documents + 1, size + len(document.content)
        if size > _BYTES_READ:
            break
    return Extent(documents, size, texts)


def _spread(uri: str, folder: Path, most: int | None = _FILES) -> Iterator[DataFile]:
    entries = list(list_data_files(uri, folder).items())
    for name, entry in entries[:: 1 + len(entries) // most if most else 1]:
        with files_at(entry.uri).open(entry.uri) as stream:
            yield DataFile(stream, entry.uri, name)
