"""Reading a corpus through the command line, and from a bucket."""

import json

import pytest

from tests.support.corpora import CLEAN, ORDINARY, TEXTS, inspect, parquet, write
from tests.support.rounds import mixclimb_here, upload_folder


def test_a_bucket_reads_like_a_folder(tmp_path, bucket):
    write(tmp_path, ORDINARY["spark"] | ORDINARY["zstd frames"] | ORDINARY["powershell"])
    assert inspect(upload_folder(tmp_path, f"{bucket}/pool")) == inspect(tmp_path)
    assert inspect(tmp_path)["ignoredFiles"] == ["_SUCCESS", "_temporary/0/part-00001.parquet"]
    assert inspect(f"{bucket}/pool/a.jsonl")["documents"] == 3


def test_files_that_are_read_side_by_side_give_the_same_findings_and_errors(tmp_path, bucket, monkeypatch):
    write(tmp_path, ORDINARY["spark"] | ORDINARY["zstd frames"] | ORDINARY["powershell"])
    alone = inspect(tmp_path)
    monkeypatch.setattr("mixclimb.corpus.survey._BYTES_FOR_A_WORKER", 1)
    monkeypatch.setattr("mixclimb.cli.inspect.cores", lambda: 2)
    assert inspect(upload_folder(tmp_path, f"{bucket}/pool")) == alone
    result = mixclimb_here("inspect", write(tmp_path, {"z.jsonl": '{"text": "a"}\n' * 500 + "{\n"}))
    assert (result.returncode, result.stdout) == (2, "")
    assert "z.jsonl, line 501" in result.stderr


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"a.jsonl": CLEAN, "b.jsonl.bz2": "x"}, "b.jsonl.bz2 is in a format that mixclimb cannot read"),
        ({"a.jsonl": CLEAN, "b.csv.gz": "x"}, "b.csv.gz is in a format"),
        ({"a.jsonl": CLEAN, "b.log": "x" * 10_000_001}, "b.log is in a format"),
        ({"a.parquet": parquet({"text": TEXTS}), "_delta_log/0.json": "{}"}, "is a Delta table"),
        ({"README.txt": "x"}, "holds no .parquet or .jsonl file"),
        ({"a.json": json.dumps([{"text": "a"}], indent=1)}, "a.json, line 1: not one JSON object on one line"),
        ({"a.jsonl": CLEAN, "b.jsonl": '{"content": "a"}'}, "b.jsonl has no column 'text'; its columns are content"),
    ],
)
def test_a_corpus_that_would_be_read_in_part_exits_2(tmp_path, files, message):
    result = mixclimb_here("inspect", write(tmp_path, files))
    assert (result.returncode, result.stdout) == (2, "")
    assert message in result.stderr
