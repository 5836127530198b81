"""A few documents, in files as their writers really leave them."""

import gzip
import json

import pyarrow as pa
import pyarrow.parquet as pq
from typer.testing import CliRunner

from mixclimb.cli.main import app
from mixclimb.corpus.documents import read_documents
from mixclimb.corpus.listing import list_data_files
from mixclimb.corpus.reading import Reading
from mixclimb.corpus.rows import DataFile

TEXTS = ["Grüße, 世界 🌍", "two\r\nlines\u2028and\x85more", "\ufeffa mark, a\ttab"]
LINES = [json.dumps({"id": number, "text": text}, ensure_ascii=False) for number, text in enumerate(TEXTS)]
CLEAN = "\n".join(LINES) + "\n"


def zstd(content):
    return pa.compress(content, "zstd", asbytes=True)


def parquet(columns, **options):
    pq.write_table(pa.table(columns), sink := pa.BufferOutputStream(), **options)
    return sink.getvalue().to_pybytes()


def write(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return folder


def texts(folder, column="text", uri="."):
    found = []
    for name, entry in list_data_files(uri, folder).items():
        with open(entry.uri, "rb") as stream:  # noqa: PTH123
            found += [
                each.text for each in read_documents(DataFile(stream, entry.uri, name), Reading(text_column=column))
            ]
    return found


def inspect(uri, *options):
    return json.loads(CliRunner().invoke(app, ["inspect", str(uri), "--json", *options], catch_exceptions=False).stdout)


ORDINARY = {
    "clean": {"a.jsonl": CLEAN},
    "notepad": {"A.JSONL": CLEAN.replace("\n", "\r\n").rstrip().encode("utf-8-sig"), "Thumbs.db": "x"},
    "powershell": {"a.jsonl": CLEAN.replace("\n", "\r\n").encode("utf-16")},
    "joined": {"a.jsonl": b"\n".join(f"{line}\n".encode("utf-8-sig") for line in LINES) + b"\x1a"},
    "escaped": {"a.ndjson": "\n".join(json.dumps({"text": text}) for text in TEXTS)},
    "raw tab": {"a.jsonl": CLEAN.replace("\\t", "\t")},
    "gzip members": {"a.json.gz": b"".join(gzip.compress(f"{line}\n".encode()) for line in LINES)},
    "zstd frames": {"a.jsonl.zst": b"".join(zstd(f"{line}\n".encode()) for line in LINES)},
    "empty files": {
        "a.jsonl": "",
        "b.jsonl.gz": gzip.compress(b""),
        "c.jsonl": CLEAN,
        "d.parquet": parquet({"text": pa.array([], pa.string())}),
    },
    "spark": {
        "part-00000-c000.snappy.parquet": parquet({"text": TEXTS}, flavor="spark", row_group_size=2),
        ".part-00000-c000.snappy.parquet.crc": "x",
        "_SUCCESS": "",
        "_temporary/0/part-00001.parquet": parquet({"text": ["of a failed task"]}),
    },
    "hive": {"000000_0": parquet({"text": [text.encode() for text in TEXTS]})},
    "hugging face": {
        "README.md": "#",
        "dataset_infos.json": "{\n}",
        ".cache/huggingface/a.json": "{}",
        "data/train-00000-of-00002.parquet": parquet({"text": pa.array(TEXTS[:1], pa.large_string())}),
        "data/train-00001-of-00002.parquet": parquet(
            {"text": pa.array(TEXTS[1:]).dictionary_encode()}, compression="zstd"
        ),
    },
    "pandas": {
        "a.parquet.gzip": parquet({"text": TEXTS[:1]}, compression="gzip"),
        "b.pq": parquet({"text": TEXTS[1:]}),
    },
    "polars": {"a.parquet": parquet({"text": pa.array(TEXTS, pa.string_view())})},
    "datatrove": {"out/00000.jsonl.gz": gzip.compress(CLEAN.encode()), "stats.json": "[\n]", "executor.json": "{\n}"},
}
