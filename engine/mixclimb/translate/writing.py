"""Writes rows again with another text, and with every other column as it was."""

from collections.abc import Iterable, Iterator
from itertools import groupby, islice
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from mixclimb.corpus.rows import DataFile, Row

NumberedRow = tuple[int, Row]

_GROUP_ROWS = 2048


def with_text(row: Row, column: str, text: str) -> Row:
    outer, _, inner = column.partition(".")
    return row | ({column: text} if column in row else {outer: with_text(row[outer], inner, text)})


def write_parquet_rows(source: DataFile, rows: Iterable[NumberedRow], text_column: str, path: Path) -> None:
    """Writes rows with a new text. Other columns stay in Arrow, since Python has no form for some of their values."""
    schema = source.parquet.schema_arrow
    holder = text_column if text_column in schema.names else text_column.partition(".")[0]
    partition = {name: value for name, value in source.partition.items() if name not in schema.names}
    whole = pa.schema([*schema, *(pa.field(name, pa.string()) for name in partition)])
    with pq.ParquetWriter(path, whole, compression="zstd", write_page_checksum=True) as writer:
        for batch, changed in _batches(source, rows):
            texts = pa.array([row[holder] for row in changed], schema.field(holder).type)
            columns = [texts if name == holder else batch[name] for name in schema.names]
            columns += [pa.array([value] * len(batch), pa.string()) for value in partition.values()]
            writer.write_batch(pa.record_batch(columns, schema=whole))


def _batches(source: DataFile, rows: Iterable[NumberedRow]) -> Iterator[tuple[pa.RecordBatch, list[Row]]]:
    """Yields the rows in batches, each with the source's own Arrow rows. Their numbers must rise, from 1."""
    file = source.parquet
    batches = (
        batch
        for group in range(file.num_row_groups)
        for batch in file.iter_batches(_GROUP_ROWS, row_groups=[group], use_threads=False)
    )
    batch, first = next(batches), 1

    def batch_of(numbered: NumberedRow) -> int:
        nonlocal batch, first
        while numbered[0] >= first + len(batch):
            first, batch = first + len(batch), next(batches)
        return first

    for start, group in groupby(rows, key=batch_of):
        own, taken = batch, list(islice(group, _GROUP_ROWS))
        yield pa.concat_batches([own.slice(number - start, 1) for number, _ in taken]), [row for _, row in taken]
