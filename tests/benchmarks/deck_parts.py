"""The decks, the census and the tokenizer's sample in parts, against one step for each. One thread."""

import argparse
import os
import tempfile
import time
from collections import defaultdict
from pathlib import Path

from mixclimb.plan import parts
from mixclimb.run.execute import execute
from mixclimb.steps.base import Order
from mixclimb.store.store import Store
from tests.benchmarks.pools import write_pool
from tests.support.inline import Inline
from tests.support.rounds import resource, write_jsonl

KINDS = ["sample", "winnow", "extract", "tokenizer", "census", "weigh", "deal", "stack", "decks"]


def measure(pool, tokens, scratch):
    """Returns the processor time of each step before the first training, by kind, and the blocks that they wrote."""
    task = write_jsonl(scratch / "task.jsonl", [{"text": "A task is needed."}])
    spec = {
        "pool": {"uri": str(pool), "duplicates": "keep"},
        "clustering": {"labelColumn": "source"},
        "evaluation": {"tasks": [{"name": "any", "uri": str(task), "use": "search"}], "decontaminate": False},
        "tokenizer": {"vocabulary": 2048},
        "proxy": {"base": {"preset": "nano", "pretrainTokens": 4096}, "tokens": tokens},
    }
    inline, seconds, blocks = Inline(Store(str(scratch / "store"))), defaultdict(list), set()
    while wanted := [
        work for work in inline.plan(resource("MixtureRound", "parts", spec)).wanted.values() if work.stage != "bases"
    ]:
        for work in wanted:
            started = time.process_time()
            manifest = execute(Order.of(work.step), inline.store, lambda share, **gauges: None)
            seconds[work.step.kind].append(time.process_time() - started)
            blocks |= {(name, file.sha256) for name, file in manifest.files.items() if name.startswith("seed-")}
    return {kind: seconds[kind] for kind in KINDS if kind in seconds}, blocks


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path, help="parquet with the columns text and source")
    parser.add_argument("work", type=Path, help="where the pools are written")
    parser.add_argument("--documents", type=int, nargs="+", default=[50_000, 500_000])
    parser.add_argument("--part", type=int, default=25_000, help="the documents in a part")
    parser.add_argument("--tokens", default="100K")
    arguments = parser.parse_args()
    os.environ["RAYON_NUM_THREADS"] = "1"
    for documents in arguments.documents:
        pool, written = write_pool(arguments.corpus, arguments.work.resolve() / f"pool-{documents}", documents), []
        for parts.PART_DOCUMENTS in (documents, arguments.part):
            with tempfile.TemporaryDirectory() as scratch:
                seconds, blocks = measure(pool, arguments.tokens, Path(scratch))
            written.append(blocks)
            print(f"{documents:,} documents, in parts of {parts.PART_DOCUMENTS:,}")
            for kind, times in seconds.items():
                print(f"  {kind}: {len(times)} steps, the longest {max(times):.1f} s, in all {sum(times):.1f} s")
        assert written[0] == written[1]


if __name__ == "__main__":
    main()
