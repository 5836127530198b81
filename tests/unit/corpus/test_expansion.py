"""A small file that expands without end is refused by name, in little memory, and one that only repeats is read."""

import gzip
import json

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from mixclimb.corpus import expansion, parquet
from mixclimb.corpus.rows import DataFile
from mixclimb.errors import BadInputError
from tests.support.corpora import inspect, texts, write, zstd

ROWS = 1024
SHORT = [f"row {number}" for number in range(ROWS)]


def repeated(size=8_000_000):
    return pa.DictionaryArray.from_arrays(np.zeros(ROWS, "i4"), ["a " * (size // 2)])


EXPANDING = {
    "text": lambda: {"text": repeated()},
    "other column": lambda: {"text": SHORT, "other": repeated()},
    "nested": lambda: {"text": SHORT, "meta": pa.StructArray.from_arrays([repeated()], ["page"])},
    "one list": lambda: {"text": ["a"], "pages": pa.ListArray.from_arrays([0, ROWS], repeated())},
    "long list": lambda: {"text": ["a"], "ids": pa.ListArray.from_arrays([0, 5_000_000], np.zeros(5_000_000, "i1"))},
    "many rows": lambda: {"text": pa.nulls(3_000_000, pa.string())},
}


@pytest.mark.parametrize("store_schema", [True, False])
@pytest.mark.parametrize("columns", EXPANDING.values(), ids=EXPANDING)
def test_a_parquet_file_that_expands_too_far_is_refused(tmp_path, columns, store_schema):
    pq.write_table(pa.table(columns()), tmp_path / "a.parquet", compression="zstd", store_schema=store_schema)
    for read in (texts, inspect):
        with pytest.raises(BadInputError, match=r"a\.parquet (expands from|has a row with more than)"):
            read(tmp_path)


@pytest.fixture
def low_limits(monkeypatch):
    monkeypatch.setattr(expansion, "_FREE_BYTES", 1 << 20)
    monkeypatch.setattr(parquet, "_MOST_BATCH_BYTES", 1 << 20)


def test_strings_that_share_their_start_count_in_full(tmp_path, low_limits):
    table = pa.table({"text": SHORT, "other": ["a" * 50_000 + each for each in SHORT]})
    options = {"use_dictionary": False, "column_encoding": "DELTA_BYTE_ARRAY", "write_statistics": False}
    pq.write_table(table, tmp_path / "a.parquet", compression="zstd", **options)
    with pytest.raises(BadInputError, match=r"a\.parquet expands from"):
        texts(tmp_path)


@pytest.mark.parametrize("store_schema", [True, False])
def test_a_long_value_that_is_rare_is_read(tmp_path, store_schema):
    column = pa.array(["b" * 9_000_000, *["a"] * (ROWS - 1)]).dictionary_encode()
    table = pa.table({"text": column, "pages": [[], *[[each] for each in SHORT[1:]]]})
    pq.write_table(table, tmp_path / "a.parquet", compression="zstd", store_schema=store_schema)
    assert texts(tmp_path) == column.to_pylist()


@pytest.mark.parametrize("line", [b"\n", b"{}\n", b'{"text": "' + b"a" * 100_000 + b'"}\n'], ids=len)
@pytest.mark.parametrize(("suffix", "compress"), [("gz", gzip.compress), ("zst", zstd)])
def test_compressed_lines_that_expand_too_far_are_refused(tmp_path, low_limits, line, suffix, compress):
    write(tmp_path, {f"a.jsonl.{suffix}": compress(line * (10_000_000 // len(line)))})
    with pytest.raises(BadInputError, match=rf"a\.jsonl\.{suffix} expands from"):
        texts(tmp_path)


@pytest.mark.parametrize("around", ["[%s{}]", '{"text": "a", "other": [%s{}]}'])
def test_a_line_with_too_many_values_is_refused_and_a_text_with_many_commas_is_not(tmp_path, around):
    write(tmp_path, {"a.jsonl": json.dumps({"text": '"{,[' * 1_500_000}) + "\n" + around % ("{}," * 2_000_001)})
    with pytest.raises(BadInputError, match=r"a\.jsonl, line 2: the line has more than 4,000,000 values"):
        texts(tmp_path)


WORDS = ["some words " * 40 + "ab"[number % 2] for number in range(300)]
SHAPES = {
    "large": pa.array(WORDS, pa.large_string()),
    "view": pa.array(WORDS, pa.string_view()),
    "bytes": pa.array(WORDS, pa.binary()),
    "json": pa.array(WORDS).cast(pa.json_()),
    "category": pa.array(WORDS).dictionary_encode(),
    "nulls": pa.nulls(300, pa.string()),
    "map": pa.array([[("key", each)] for each in WORDS], pa.map_(pa.string(), pa.string())),
    "chat": pa.array([[], *([{"role": "user", "content": each}] for each in WORDS[1:])]),
    "pairs": pa.array([[each, each] for each in WORDS], pa.list_(pa.string(), 2)),
    "struct": pa.array([{"size": 1, "page": each} for each in WORDS]),
}


@pytest.mark.parametrize("column", SHAPES.values(), ids=SHAPES)
def test_a_column_of_any_type_is_measured_and_read_whole(tmp_path, monkeypatch, column):
    pq.write_table(table := pa.table({"text": WORDS, "other": column}), path := tmp_path / "a.parquet")
    monkeypatch.setattr(parquet, "_SMALL_CHUNK_BYTES", 1)
    with path.open("rb") as stream:
        rows = [row for _, row in DataFile(stream, "a.parquet", "a.parquet").rows(None)]
    assert rows == table.to_pylist(maps_as_pydicts="lossy")
    if column.null_count == 0:
        pq.write_table(pa.table({"text": SHORT[:300], "other": column}), path, write_statistics=False)
        monkeypatch.setattr(expansion, "_MOST_TIMES", 0)
        monkeypatch.setattr(expansion, "_FREE_BYTES", 150_000)
        with pytest.raises(BadInputError, match="expands from"):
            texts(tmp_path)
