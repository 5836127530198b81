"""Documents: the rows of a file that have text. A document is known by its position among them."""

import zlib
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from mixclimb.corpus.columns import damaged
from mixclimb.corpus.reading import LeftOut, Reading
from mixclimb.corpus.rows import LARGEST_DOCUMENT_BYTES, Damage, DataFile, Row, value_at

_HELD_OUT_ONE_IN = 100


class Document(NamedTuple):
    number: int
    """Its line or row in the file."""
    text: str
    content: bytes
    row: Row

    @property
    def held_out(self) -> bool:
        """Tells whether it is kept for validation. That goes by the text, so that no copy is trained on either."""
        return zlib.crc32(self.content) % _HELD_OUT_ONE_IN == 0


def read_documents(
    file: DataFile, reading: Reading, columns: Sequence[str] | None = (), left_out: Counter[LeftOut] | None = None
) -> Iterator[Document]:
    """Yields a file's documents with these other `columns` (None is all), and counts skipped rows in `left_out`."""
    left_out = Counter() if left_out is None else left_out
    for number, row in file.rows(None if columns is None else [reading.text_column, *columns], reading.text_column):
        found = row if isinstance(row, Damage) else _document(number, row, reading.text_column)
        if isinstance(found, Document):
            yield found
        elif found is None:
            left_out["empty"] += 1
        elif reading.skip_damaged:
            left_out["damagedFiles" if found.to_the_end else "damagedRows"] += 1
        else:
            raise damaged(file, number, found)


def _document(number: int, row: Row, column: str) -> Document | Damage | None:
    value = value_at(row, column)
    # Python's own JSON writer puts NaN where pandas had no text.
    if value is None or value != value:
        return None
    if not isinstance(value, str | bytes):
        return Damage(f"{column} must be a string, but is of type {type(value).__name__}")
    try:
        # Hive and Impala write strings to parquet as plain bytes.
        text, content = (value, value.encode()) if isinstance(value, str) else (value.decode(), value)
    except UnicodeError:
        return Damage(f"{column} is not UTF-8 text, or holds half of a surrogate pair")
    if len(content) > LARGEST_DOCUMENT_BYTES:
        return Damage(f"{column} has {len(content):,} bytes, and the limit is {LARGEST_DOCUMENT_BYTES:,}")
    return Document(number, text, content, row) if text and not text.isspace() else None
