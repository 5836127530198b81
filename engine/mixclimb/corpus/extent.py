"""Samples an unknown corpus, to find its columns and about how much text it has."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

from mixclimb.corpus.columns import damaged
from mixclimb.corpus.documents import read_documents
from mixclimb.corpus.formats import TEXT_FILE
from mixclimb.corpus.guesses import Columns
from mixclimb.corpus.reading import Reading
from mixclimb.corpus.rows import Damage, DataFile
from mixclimb.store.files import Entry
from mixclimb.store.locate import files_at

_FILES, _ROWS_OF_A_FILE = 200, 200
_BYTES_READ = 200_000_000
_TEXTS_KEPT = 2000


@dataclass(frozen=True)
class Extent:
    documents: int
    bytes: int
    texts: list[str]
    """The openings of documents from all through what was read."""


def sample_columns(entries: dict[str, Entry], skip_damaged: bool) -> Columns:
    """Reads the first rows of files from all through the corpus. Plain text files have no columns of their own."""
    tables = [(name, entry) for name, entry in entries.items() if not TEXT_FILE.search(name)]
    columns = Columns(has_plain_text=len(tables) < len(entries))
    for file in _opened(dict(tables[:: 1 + len(tables) // _FILES])):
        own = Columns()
        for number, row in islice(file.rows(None), _ROWS_OF_A_FILE):
            if not isinstance(row, Damage):
                own.add_row(row)
            elif not skip_damaged:
                raise damaged(file, number, row)
        columns.add_file(own)
    return columns


def measure(entries: dict[str, Entry], reading: Reading) -> Extent:
    """Counts a corpus's documents and bytes. It reads only a part of a large one, so the counts are lower bounds."""
    documents = size = 0
    texts, stride = list[str](), 1
    for document in (each for file in _opened(entries) for each in read_documents(file, reading)):
        if documents % stride == 0:
            texts.append(document.text[:2000])
        if len(texts) > _TEXTS_KEPT:
            texts, stride = texts[::2], 2 * stride
        documents, size = documents + 1, size + len(document.content)
        if size > _BYTES_READ:
            break
    return Extent(documents, size, texts)


def _opened(entries: dict[str, Entry]) -> Iterator[DataFile]:
    for name, entry in entries.items():
        with files_at(entry.uri).open(entry.uri) as stream:
            yield DataFile(stream, entry.uri, name)
