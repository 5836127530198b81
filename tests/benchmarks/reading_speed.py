"""Reading and tokenising against datatrove, on the same files, tokenizer and one core. Both write their tokens."""

import argparse
import gzip
import json
import os
import subprocess
import tempfile
import time
from array import array
from pathlib import Path

import pyarrow.parquet as pq

from mixclimb.corpus.documents import read_documents
from mixclimb.corpus.reading import Reading
from mixclimb.corpus.rows import DataFile
from mixclimb.corpus.tokenizer import START_OF_DOCUMENT, Encoder, train_tokenizer

DATATROVE = """
import sys, time
from datatrove.executor import LocalPipelineExecutor
from datatrove.pipeline.readers import JsonlReader, ParquetReader
from datatrove.pipeline.tokens import DocumentTokenizer
folder, tokenizer, separator, out = sys.argv[1:]
reader = ParquetReader(folder, read_metadata=False) if folder.endswith("parquet") else JsonlReader(folder)
writer = DocumentTokenizer(out, tokenizer_name_or_path=tokenizer, eos_token=separator, shuffle_documents=False)
started = time.perf_counter()
LocalPipelineExecutor([reader, writer], logging_dir=out + "-logs").run()
print(time.perf_counter() - started)
"""


def with_mixclimb(folder, tokenizer, out):
    started, encoder = time.perf_counter(), Encoder(tokenizer)
    with out.open("wb") as tokens:
        for path in sorted(folder.iterdir()):
            with path.open("rb") as stream:
                documents = read_documents(DataFile(stream, str(path), path.name), Reading(text_column="text"))
                tokens.writelines(array("H", ids) for ids in encoder.documents(each.text for each in documents))
    return time.perf_counter() - started, out.stat().st_size // 2


def with_datatrove(python, folder, tokenizer, out):
    command = [python, "-c", DATATROVE, folder, tokenizer, START_OF_DOCUMENT, out]
    result = subprocess.run(command, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    seconds = float(result.stdout.split()[-1])
    return seconds, sum(path.stat().st_size for path in out.glob("*.ds")) // 2


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path, help="a folder of parquet with the column text")
    parser.add_argument("python", help="an interpreter that has datatrove")
    arguments = parser.parse_args()
    os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
    with tempfile.TemporaryDirectory() as scratch:
        work = Path(scratch)
        for kind in ("parquet", "jsonl.gz"):
            (work / kind).mkdir()
        for path in sorted(arguments.corpus.glob("*.parquet")):
            pq.write_table(table := pq.read_table(path), work / "parquet" / path.name, compression="zstd")
            lines = "".join(json.dumps(row) + "\n" for row in table.to_pylist())
            (work / "jsonl.gz" / f"{path.stem}.jsonl.gz").write_bytes(gzip.compress(lines.encode(), 6))
        train_tokenizer(table["text"].to_pylist(), 8192, tokenizer := work / "tokenizer.json")
        for kind in ("parquet", "jsonl.gz"):
            ours, tokens = with_mixclimb(work / kind, tokenizer, work / "tokens")
            theirs, their_tokens = with_datatrove(arguments.python, work / kind, tokenizer, work / f"out-{kind}")
            assert tokens == their_tokens
            print(f"{kind}, {tokens:,} tokens: mixclimb {ours:.1f} s, datatrove {theirs:.1f} s ({theirs / ours:.2f}x)")


if __name__ == "__main__":
    main()
