"""Reads a parquet file in batches that fit in memory, however its encodings repeat a value."""

import io
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import BinaryIO, NamedTuple

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from mixclimb.corpus.expansion import LIST_VALUE_BYTES, MOST_VALUES_IN_A_ROW, ROW_BYTES, Expansion
from mixclimb.errors import BadInputError

_BATCH_ROWS, _USUAL_BATCH_BYTES, _MOST_BATCH_BYTES = 1024, 16 << 20, 128 << 20
# Up to this size, taking a whole chunk for one value still leaves batches that are large enough to be fast.
_SMALL_CHUNK_BYTES = 8 << 20
# Arrow copies a dictionary with every batch, so it takes too long to measure a chunk that is larger.
_MEASURED_CHUNK_BYTES = 64 << 20
_NUMBER_BYTES, _PAGE_BYTES = 8, 1 << 20


class _Leaf(NamedTuple):
    number: int
    path: str
    in_list: bool
    width: int
    """The least bytes that a value takes once it is read."""
    has_strings: bool


class ParquetBatches:
    def __init__(self, file: pq.ParquetFile, stream: BinaryIO, uri: str) -> None:
        self._file, self._stream, self._uri = file, stream, uri
        self._size = stream.seek(0, io.SEEK_END)
        columns = (file.schema.column(number) for number in range(file.metadata.num_columns))
        self._leaves = [_leaf(number, column) for number, column in enumerate(columns)]
        self._estimated = Expansion(uri, self._size)
        self._estimated.add(ROW_BYTES * file.metadata.num_rows)

    def read(self, names: Sequence[str]) -> Iterator[pa.RecordBatch]:
        """Yields the rows of these top-level columns."""
        leaves = [leaf for leaf in self._leaves if any(f"{leaf.path}.".startswith(f"{name}.") for name in names)]
        expansion = Expansion(self._uri, self._size)
        for group in range(self._file.num_row_groups):
            self.check(group)
            rows = self._rows_in_a_batch(group, leaves)
            for batch in self._file.iter_batches(rows, row_groups=[group], columns=names, use_threads=False):
                expansion.add(sum(map(_decoded_bytes, batch.columns)))
                yield batch

    def check(self, group: int) -> None:
        """Refuses a row group that expands too far in any column, since an export will read them all."""
        about = self._file.metadata.row_group(group)
        for leaf in self._leaves:
            chunk = about.column(leaf.number)
            size, values = chunk.total_uncompressed_size, chunk.num_values
            if values > MOST_VALUES_IN_A_ROW * max(1, about.num_rows):
                raise BadInputError(f"{self._uri} has a row with more than {MOST_VALUES_IN_A_ROW:,} values")
            self._estimated.add(size + values * leaf.width)
            could_pass_the_limit = leaf.has_strings and size * values > self._estimated.limit
            if could_pass_the_limit and size <= _MEASURED_CHUNK_BYTES and _is_repetitive(chunk):
                self._measure(group, leaf, chunk)

    def _measure(self, group: int, leaf: _Leaf, chunk: pq.ColumnChunkMetaData) -> None:
        if _shares_prefixes(chunk):
            file, rows = self._file, self._rows_in_a_batch(group, [leaf])
        else:
            file, rows = self._with_dictionaries, 64 * _BATCH_ROWS
        for batch in file.reader.iter_batches(rows, [group], [leaf.number], use_threads=False):
            self._estimated.add(_decoded_bytes(batch.column(0)))

    def _rows_in_a_batch(self, group: int, leaves: Sequence[_Leaf]) -> int:
        about, most = self._file.metadata.row_group(group), 1
        for leaf in leaves:
            chunk = about.column(leaf.number)
            most += chunk.num_values * (leaf.width + self._longest_repeated(group, leaf, chunk))
        usual_rows = _USUAL_BATCH_BYTES * about.num_rows // max(1, about.total_byte_size)
        return int(max(1, min(_BATCH_ROWS, usual_rows, _MOST_BATCH_BYTES * about.num_rows // most)))

    def _longest_repeated(self, group: int, leaf: _Leaf, chunk: pq.ColumnChunkMetaData) -> int:
        """Returns the length of the longest string that the chunk may store once and give many times."""
        size = int(chunk.total_uncompressed_size)
        if not leaf.has_strings or not chunk.num_values:
            return 0
        if _shares_prefixes(chunk):
            # Only reading tells, so this is the size of a page, which keeps ordinary files fast.
            return min(size, _SMALL_CHUNK_BYTES if _is_repetitive(chunk) else _PAGE_BYTES)
        if not any("DICTIONARY" in encoding for encoding in chunk.encodings):
            return 0
        if size <= _SMALL_CHUNK_BYTES and not leaf.in_list:
            return size
        first = next(self._with_dictionaries.reader.iter_batches(1, [group], [leaf.number], use_threads=False))
        (strings,) = _leaf_arrays(first.column(0))
        # An empty list brings no dictionary with it.
        known = pa.types.is_dictionary(strings.type) and len(strings.dictionary)
        return pc.max(pc.binary_length(strings.dictionary)).as_py() if known else min(size, _SMALL_CHUNK_BYTES)

    @cached_property
    def _with_dictionaries(self) -> pq.ParquetFile:
        """Opens the file again, so that a string which repeats is held once."""
        strings = [leaf.number for leaf in self._leaves if leaf.has_strings]
        return pq.ParquetFile(
            self._stream, metadata=self._file.metadata, read_dictionary=strings, buffer_size=1 << 20, pre_buffer=False
        )


def _leaf(number: int, column: pq.ColumnSchema) -> _Leaf:
    in_list = column.max_repetition_level > 0
    fixed = column.length if column.physical_type == "FIXED_LEN_BYTE_ARRAY" else 0
    width = max(fixed, LIST_VALUE_BYTES if in_list else _NUMBER_BYTES)
    return _Leaf(number, column.path, in_list, width, column.physical_type == "BYTE_ARRAY")


def _shares_prefixes(chunk: pq.ColumnChunkMetaData) -> bool:
    return "DELTA_BYTE_ARRAY" in chunk.encodings


def _is_repetitive(chunk: pq.ColumnChunkMetaData) -> bool:
    """Says whether its values take too few bytes to be all different, apart from its dictionary."""
    dictionary = chunk.data_page_offset - chunk.dictionary_page_offset if chunk.has_dictionary_page else 0
    if _shares_prefixes(chunk):
        return bool(chunk.total_compressed_size * 50 < chunk.total_uncompressed_size + 200 * chunk.num_values)
    return bool(dictionary and chunk.total_compressed_size - dictionary < chunk.num_values + 100)


def _leaf_arrays(array: pa.Array) -> Iterator[pa.Array]:
    if isinstance(array, pa.ExtensionArray):
        yield from _leaf_arrays(array.storage)
    elif isinstance(array, pa.StructArray):
        for number in range(array.type.num_fields):
            yield from _leaf_arrays(array.field(number))
    elif array.type.num_fields:
        yield from _leaf_arrays(array.values)
    else:
        yield array


def _decoded_bytes(array: pa.Array) -> int:
    """Counts a dictionary's string each time that it is used, as Python will hold it."""
    return sum(
        (pc.sum(pc.binary_length(leaf.dictionary).take(leaf.indices)).as_py() or 0)
        if isinstance(leaf, pa.DictionaryArray)
        else leaf.get_total_buffer_size()
        for leaf in _leaf_arrays(array)
    )
