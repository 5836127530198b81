"""Files as their writers really leave them give the same documents as clean ones, and damage is named."""

import gzip
import json

import pyarrow as pa
import pytest

from mixclimb.corpus.documents import read_documents
from mixclimb.corpus.listing import list_data_files
from mixclimb.corpus.reading import Reading
from mixclimb.corpus.rows import LARGEST_DOCUMENT_BYTES, DataFile
from mixclimb.errors import BadInputError
from tests.support.corpora import CLEAN, LINES, ORDINARY, TEXTS, inspect, parquet, texts, write, zstd


@pytest.mark.parametrize("files", ORDINARY.values(), ids=ORDINARY)
def test_an_ordinary_corpus_gives_the_same_documents_as_a_clean_one(tmp_path, files):
    assert texts(write(tmp_path, files)) == TEXTS
    found = inspect(tmp_path)
    assert (found["documents"], found["characters"], found["empty"]) == (3, sum(map(len, TEXTS)), 0)


def test_a_glob_and_a_folder_with_brackets_in_its_name(tmp_path):
    folder = write(tmp_path / "run[1]", {"x/a.jsonl": CLEAN, "y/z/a.jsonl": CLEAN, "y/b.jsonl": "not this"})
    assert list(list_data_files("**/a.jsonl", folder)) == ["x/a.jsonl", "y/z/a.jsonl"]
    assert texts(folder, uri="x") == TEXTS


@pytest.mark.parametrize("kind", ["jsonl", "parquet"])
def test_a_dot_reaches_into_nested_columns(tmp_path, kind):
    rows = [{"doc": {"body": text, "meta": {"source": "wiki" if at else None}}} for at, text in enumerate(TEXTS)]
    content = "\n".join(map(json.dumps, rows)) if kind == "jsonl" else parquet({"doc": [row["doc"] for row in rows]})
    assert texts(write(tmp_path, {f"a.{kind}": content}), "doc.body") == TEXTS
    found = inspect(tmp_path, "--text-column", "doc.body", "--domain-column", "doc.meta.source")
    assert found["domains"] == {"wiki": 2, "(none)": 1}


def test_a_dot_reaches_into_a_map(tmp_path):
    maps = pa.array([[("source", "wiki")], [], None], pa.map_(pa.string(), pa.string()))
    write(tmp_path, {"a.parquet": parquet({"text": TEXTS, "meta": maps})})
    assert inspect(tmp_path, "--domain-column", "meta.source")["domains"] == {"wiki": 1, "(none)": 2}


def test_no_other_column_decides_what_is_a_document(tmp_path):
    odd = {
        "title": NOT_UTF_8,
        "meta": pa.StructArray.from_arrays([pa.ListArray.from_arrays([0, 1, 2, 3], NOT_UTF_8)], ["tags"]),
        "day": pa.array([0, 4_000_000, 0], pa.date32()),
    }
    with (write(tmp_path, {"a.parquet": parquet({"text": TEXTS} | odd)}) / "a.parquet").open("rb") as stream:
        found = list(read_documents(DataFile(stream, "", "a.parquet"), Reading(text_column="text"), None))
    assert [each.text for each in found] == TEXTS
    assert found[1].row == {"text": TEXTS[1], "title": b"\xff", "meta": {"tags": [b"\xff"]}, "day": "12921-08-18"}


def test_a_column_that_spark_wrote_as_folders_is_a_column(tmp_path):
    folders = ["source=web%2Fnews/year=2020", "source=__HIVE_DEFAULT_PARTITION__/year=2021"]
    write(tmp_path, {f"{folder}/part-0.parquet": parquet({"text": TEXTS}) for folder in folders})
    assert inspect(tmp_path, "--domain-column", "source")["domains"] == {"web/news": 3, "(none)": 3}


def test_a_label_is_the_same_as_a_number_a_float_or_a_string(tmp_path):
    write(tmp_path, {"a.jsonl": "\n".join(json.dumps({"text": "a", "kind": kind}) for kind in (1, 1.0, "1", " 1"))})
    assert inspect(tmp_path, "--domain-column", "kind")["domains"] == {"1": 4}


def test_a_label_is_the_same_however_its_accents_are_composed(tmp_path):
    write(tmp_path, {f"kind={name}/a.jsonl": CLEAN for name in ("caf%C3%A9", "cafe%CC%81")})
    assert inspect(tmp_path, "--domain-column", "kind")["domains"] == {"café": 6}


def test_rows_with_no_text_are_counted(tmp_path):
    empty = ['{"text": null}', '{"text": ""}', '{"text": " \\n"}', '{"id": 1}', '{"text": NaN}']
    write(tmp_path, {"a.jsonl": "\n".join(empty + LINES), "b.parquet": parquet({"text": [None, "", "a"]})})
    assert (inspect(tmp_path)["documents"], inspect(tmp_path)["empty"]) == (4, 7)


def around(line):
    return f"{LINES[0]}\n\n".encode() + line + f"\n{LINES[1]}\n".encode()


NOT_UTF_8 = pa.array([b"a", b"\xff", b"b"]).view(pa.string())
LONG = "".join(json.dumps({"text": f"line {number**5}"}) + "\n" for number in range(20_000)).encode()
DAMAGED_ROWS = {
    "cut": ("a.jsonl", around(b'{"text": "cut o'), "line 3: not one JSON object"),
    "two on a line": ("a.jsonl", around(b'{"text": "a"}{"text": "b"}'), "line 3: not one JSON object"),
    "nul": ("a.jsonl", around(b"\0" * 9), "line 3: not one JSON object"),
    "deep": ("a.jsonl", around(b"[" * 100_000), "line 3: not one JSON object"),
    "array": ("a.jsonl", around(b'[{"text": "a"}]'), "line 3: not a JSON object"),
    "latin-1": ("a.jsonl", around(b'{"text": "Gr\xfc\xdfe"}'), "line 3: text is not UTF-8"),
    "surrogate": ("a.jsonl", around(b'{"text": "\\ud83d"}'), "line 3: text is not UTF-8 text, or holds half"),
    "list": ("a.jsonl", around(b'{"text": ["a"]}'), "line 3: text must be a string"),
    "parquet string": ("a.parquet", parquet({"text": NOT_UTF_8}), "row 2: text is not UTF-8"),
}
DAMAGED_FILES = {
    "gzip": ("a.jsonl.gz", gzip.compress(LONG)[:-5000]),
    "zstd": ("a.jsonl.zst", zstd(LONG)[:-5000]),
    "not gzip": ("a.jsonl.gz", LONG),
    "parquet": ("a.parquet", parquet({"text": TEXTS})[:-9]),
    "pointer": ("a.parquet", b"version https://git-lfs.github.com/spec/v1\n"),
    "nothing": ("a.parquet", b""),
}


@pytest.mark.parametrize(("name", "content", "message"), DAMAGED_ROWS.values(), ids=DAMAGED_ROWS)
def test_a_damaged_row_is_named_or_on_request_counted(tmp_path, name, content, message):
    with pytest.raises(BadInputError, match=f"{name}, {message}"):
        inspect(write(tmp_path, {name: content}))
    found = inspect(tmp_path, "--skip-damaged")
    assert (found["documents"], found["damagedRows"], found["damagedFiles"]) == (2, 1, 0)


@pytest.mark.parametrize(("name", "content"), DAMAGED_FILES.values(), ids=DAMAGED_FILES)
def test_a_damaged_file_is_named_or_on_request_counted(tmp_path, name, content):
    with pytest.raises(BadInputError, match=rf"{name}, (line|row) \d+: the file is damaged"):
        inspect(write(tmp_path, {name: content, "b.jsonl": CLEAN}))
    found = inspect(tmp_path, "--skip-damaged")
    assert (found["damagedRows"], found["damagedFiles"]) == (0, 1)
    assert 3 <= found["documents"] < 20_000


@pytest.mark.parametrize(("size", "message"), [(1, "the limit is 33,554,432"), (4, "the line is longer than")])
def test_a_document_past_the_limit_is_refused_and_a_book_is_not(tmp_path, size, message):
    rows = [{"text": "b" * 5_000_000}, {"text": "a" * (size * LARGEST_DOCUMENT_BYTES + 1)}, {"text": "after"}]
    with pytest.raises(BadInputError, match=f"line 2: .*{message}"):
        inspect(write(tmp_path, {"a.jsonl.zst": zstd("\n".join(map(json.dumps, rows)).encode())}))
    assert inspect(tmp_path, "--skip-damaged")["characters"] == 5_000_005
