"""How the time and the memory of choosing documents grow with the pool, against reading and tokenising it once.

Each step runs in a process of its own, on one thread, and is charged the processor time of its work.
"""

import argparse
import multiprocessing
import os
import resource as usage
import shutil
import time
from collections import Counter
from pathlib import Path

import pyarrow.parquet as pq

from mixclimb.api.load import parse_resource
from mixclimb.corpus.tokenizer import Encoder
from mixclimb.run.execute import execute, handler_of
from mixclimb.run.local import LocalPlanner
from mixclimb.steps.base import Order
from mixclimb.steps.focus import Cover
from mixclimb.store.store import Store
from tests.benchmarks.pools import write_pool
from tests.support.rounds import resource


def run_step(order, root):
    started = time.process_time()
    execute(order, Store(root), lambda share, **gauges: None)
    return time.process_time() - started, usage.getrusage(usage.RUSAGE_SELF).ru_maxrss * 1024


def choose(document, store):
    """Runs a round until its documents are chosen and counted. Returns the seconds by kind, and the peak of memory."""
    planner, seconds, peak = LocalPlanner(parse_resource(document), store, Path()), Counter(), 0
    while not ((plan := planner.plan()).findings and plan.findings.focus):
        for work in plan.wanted.values():
            with multiprocessing.get_context("fork").Pool(1) as process:
                taken, resident = process.apply(run_step, (Order.of(work.step), store.root))
            planner.manifests.refresh(work.step.id)
            if work.stage == "focus":
                seconds[work.step.kind] += taken
                peak = max(peak, resident)
    return seconds, peak


def tokenise(pool, store):
    encoder = Encoder(next(Path(store.root).glob("steps/tokenizer-*/*/tokenizer.json")))
    started = time.process_time()
    for shard in pool.iterdir():
        assert sum(map(len, encoder.documents(pq.read_table(shard, columns=["text"])["text"].to_pylist())))
    return time.process_time() - started


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path, help="parquet with the columns text and source")
    parser.add_argument("task", type=Path, help="JSON Lines with the column text")
    parser.add_argument("work", type=Path, help="where the pools and stores are written")
    parser.add_argument("--documents", type=int, nargs="+", default=[50_000, 500_000])
    parser.add_argument("--share", type=float, default=0.02, help="of the pool, that is chosen")
    arguments = parser.parse_args()
    os.environ |= {"RAYON_NUM_THREADS": "1", "TOKENIZERS_PARALLELISM": "false"}
    handler_of(Cover)  # Imported once, before the steps' processes are forked.
    first = None
    for documents in arguments.documents:
        with multiprocessing.get_context("fork").Pool(1) as process:
            pool = process.apply(
                write_pool, (arguments.corpus, arguments.work.resolve() / f"pool-{documents}", documents)
            )
        shutil.rmtree(root := pool.with_name(f"store-{documents}"), ignore_errors=True)
        spec = {
            "pool": {"uri": str(pool)},
            "clustering": {"labelColumn": "source"},
            # A document of these pools has about 160 tokens.
            "focus": {"tokens": round(160 * documents * arguments.share)},
            "evaluation": {"tasks": [{"name": "task", "uri": str(arguments.task.resolve())}]},
            "tokenizer": {"vocabulary": 2048},
            "proxy": {"base": {"preset": "nano", "scratch": True}, "tokens": "100K"},
            "search": {},
        }
        seconds, peak = choose(resource("MixtureRound", "scale", spec), store := Store(str(root)))
        with multiprocessing.get_context("fork").Pool(1) as process:
            baseline = process.apply(tokenise, (pool, store))
        total = seconds.total()
        first = first or (total, peak)
        print(
            f"{documents:,} documents: {total:.1f} s ({total / first[0]:.2f}x), {peak / 1e6:,.0f} MB "
            f"({peak / first[1]:.2f}x); {total / baseline:.2f} times reading and tokenising ({baseline:.1f} s);",
            ", ".join(f"{kind} {taken:.1f}" for kind, taken in seconds.most_common()),
            flush=True,
        )


if __name__ == "__main__":
    main()
