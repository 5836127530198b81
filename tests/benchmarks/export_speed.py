"""An export's time, and one worker's memory and disk, against datatrove and against the released export.

Each is a whole command in a process of its own, with one thread to a worker.
"""

import argparse
import json
import os
import shutil
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import psutil

from mixclimb.api.fields import parse_tokens
from mixclimb.environment import thread_variables
from mixclimb.plan.first_export import FirstExport
from mixclimb.store.store import Store
from tests.benchmarks.pools import SHARD_DOCUMENTS, write_pool
from tests.support.inline import Inline
from tests.support.released import Release
from tests.support.rounds import MIXCLIMB, merged, resource, write_jsonl, write_resource

TOKENIZER = "openai-community/gpt2"
# A document has about 140 tokens, so the export takes most of the pool.
TOKENS_PER_DOCUMENT = 110
KINDS = ["gauge", "tokenise", "pick", "spread", "collate", "pack", "export", "deliver", "transfer"]

DATATROVE = """
import sys
from datatrove.pipeline.readers import ParquetReader
from datatrove.pipeline.tokens import DocumentTokenizer
source, tokenizer, out = sys.argv[1:]
documents = ParquetReader(source, glob_pattern="train-*", read_metadata=False).run()
DocumentTokenizer(out, tokenizer, eos_token="<|endoftext|>", shuffle_documents=True, seed=0).run(documents)
"""
RELEASED = """
import json, sys
from mixclimb.plan.data_steps import Export
from mixclimb.plan.step import Order
from mixclimb.run.execute import execute
from mixclimb.store.store import Store
execute(Order.of(Export(**json.load(open(sys.argv[1])))), Store(sys.argv[2]), lambda *share, **gauges: None)
"""


def measure(name, tokens, command, environment=None):
    """Runs a command, prints what it took, and returns its seconds on the clock and on processors."""
    with tempfile.TemporaryDirectory() as scratch:
        environment = os.environ | thread_variables(1) | {"TMPDIR": scratch} | (environment or {})
        started, memory, disk = time.perf_counter(), 0, 0
        with (log := Path(scratch, "log")).open("w") as output:
            process = psutil.Popen(list(map(str, command)), env=environment, stdout=output, stderr=output)
        while not (ended := os.wait4(process.pid, os.WNOHANG))[0]:
            with suppress(psutil.Error, OSError):
                memory = max(memory, *(peak_memory(each) for each in process.children() or [process]))
                steps = Path(scratch).glob("mixclimb-*/files/mixclimb-*")
                disk = max(disk, *map(size_of, steps), 0)
            time.sleep(0.1)
        assert not ended[1], log.read_text()
    clock, processor = time.perf_counter() - started, ended[2].ru_utime + ended[2].ru_stime
    amounts = f"{clock:.1f} s, {processor:.1f} processor s, {memory / 1e6:.0f} MB of memory"
    print(f"{tokens:,} tokens, {name}: {amounts}" + (f", {disk / 1e6:.0f} MB of disk" if disk else ""), flush=True)
    return clock, processor


def peak_memory(process):
    lines = Path(f"/proc/{process.pid}/status").read_text().splitlines()
    return max((1024 * int(line.split()[1]) for line in lines if line.startswith("VmHWM")), default=0)


def size_of(folder):
    return sum(path.lstat().st_size for path in folder.rglob("*"))


class Bench:
    """A round that has finished all but its export, which has the pool's own weights."""

    def __init__(self, corpus, work, tokens):
        documents = SHARD_DOCUMENTS * -(-tokens // TOKENS_PER_DOCUMENT // SHARD_DOCUMENTS)
        pool, self.tokens = write_pool(corpus, work / f"pool-{documents}", documents), tokens
        self.folder = work / f"export-{tokens}"
        self.inline, task = Inline(Store(str(self.folder / "store"))), self.folder / "task.jsonl"
        if not task.exists():
            write_jsonl(task, [{"text": "A task is needed."}])
        spec = {
            "pool": {"uri": str(pool)},
            "clustering": {"labelColumn": "source"},
            "evaluation": {"tasks": [{"name": "any", "uri": str(task), "use": "search"}], "decontaminate": False},
            "tokenizer": {"vocabulary": 300},
            "proxy": {"base": {"preset": "nano", "pretrainTokens": 4096}, "tokens": 4096},
            "search": {"iterations": [1]},
            "export": {"tokens": 1_000_000, "tokenizer": TOKENIZER, "maxEpochs": 100},
        }
        self.forget(tokens=True)
        (portion,) = self.inline.run(document := resource("MixtureRound", "export", spec), until="export").portions
        supply = dict(zip(portion.names, (size.assured_tokens for size in portion.sizes), strict=True))
        weights = {name: count / sum(supply.values()) for name, count in supply.items()}
        export = {"tokens": tokens, "weights": weights, "maxEpochs": 1, "uri": str(self.folder / "out")}
        self.document = merged(document, {"spec": {"export": export}})

    def forget(self, *, tokens):
        store = Path(self.inline.store.root)
        steps = [path for kind in KINDS for path in store.glob(f"steps/{kind}-*")]
        for path in (*steps, store / "exports", self.folder / "out", *[store / "tokens"] * tokens):
            shutil.rmtree(path, ignore_errors=True)

    def ours(self, kind, workers, *, counted):
        self.forget(tokens=not counted)
        file = write_resource(self.folder, merged(self.document, {"spec": {"export": {"format": kind}}}))
        command = [MIXCLIMB, "run", file, "--store", self.inline.store.root, "--workers", workers]
        name = f"{kind}{', already counted' * counted}, {workers} worker{'s' * (workers > 1)}"
        seconds = measure(name, self.tokens, command)
        manifests = (json.loads(path.read_text()) for path in self.folder.glob("store/steps/*/manifests/*"))
        steps = [(each["step"].partition("-")[0], each["seconds"]) for each in manifests]
        own = {kind: [each for of, each in steps if of == kind] for kind in KINDS}
        print("   ", ", ".join(f"{len(of)} {kind} {sum(of):.1f} s" for kind, of in own.items() if of))
        return seconds

    def datatrove(self, python):
        """It is handed just the exported documents, so it has nothing to choose."""
        tokenizer = next(self.folder.glob("store/steps/retrieve-*/*/tokenizer/tokenizer.json"))
        with tempfile.TemporaryDirectory() as out:
            return measure("datatrove", self.tokens, [python, "-c", DATATROVE, self.folder / "out", tokenizer, out])

    def released(self):
        """Runs only the export step of the released code, on the same documents, and does not deliver it."""
        self.forget(tokens=False)
        step = self.inline.run(self.document, until="export")
        shared = {name: getattr(step, name) for name in ("portions", "tokenizer", "format", "ranks", "seed")}
        settings = FirstExport(**shared, weights={}, general_share=0, keywords={}, screened_words=None)
        with tempfile.TemporaryDirectory() as folder:
            release, file = Release.unpack(Path(folder)), Path(folder, "step.json")
            newer = {"sizes": True, "grouping": {"corpus": {"shards": {"__all__": {"copies"}}}}}
            fields = settings.model_dump(mode="json", exclude_defaults=True, exclude={"portions": {0: newer}})
            file.write_text(json.dumps(fields))
            command = [sys.executable, "-P", "-c", RELEASED, file, self.inline.store.root]
            return measure("the released export", self.tokens, command, release.environment)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path, help="parquet with the columns text and source")
    parser.add_argument("work", type=Path, help="where the pools, the stores and the exports are written")
    parser.add_argument("--tokens", type=parse_tokens, nargs="+", default=[10_000_000, 100_000_000])
    parser.add_argument("--workers", type=int, nargs="+", default=[1])
    parser.add_argument("--datatrove", help="the Python of an environment that has datatrove")
    parser.add_argument("--released", action="store_true", help="also run the released export")
    arguments = parser.parse_args()
    os.environ.update(thread_variables(1))
    for tokens in arguments.tokens:
        bench = Bench(arguments.corpus, arguments.work.resolve(), tokens)
        first, *others = [bench.ours("megatron", workers, counted=False) for workers in arguments.workers]
        for workers, (clock, _) in zip(arguments.workers[1:], others, strict=True):
            print(f"    {workers} workers are {first[0] / clock:.2f} times as fast as {arguments.workers[0]}")
        text = bench.ours("parquet", 1, counted=True)
        if arguments.datatrove:
            print(f"    it takes {bench.datatrove(arguments.datatrove)[1] / first[1]:.2f} times our processor time")
        if arguments.released:
            print(f"    it takes {bench.released()[1] / text[1]:.2f} times our processor time")


if __name__ == "__main__":
    main()
