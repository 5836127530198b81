"""Building a proxy's training data from decks, against reading and tokenising the same documents. One thread."""

import argparse
import os
import tempfile
import time
import timeit
from pathlib import Path

import numpy as np
import pyarrow.parquet as pq
from tokenizers import Tokenizer

from mixclimb.corpus.tokenizer import Encoder
from mixclimb.mixture.deal import Demand
from mixclimb.mixture.quotas import tokens_for
from mixclimb.plan.plan import Plan
from mixclimb.plan.train import plan_mixture, quotas
from mixclimb.run.handlers.train import fetch_draws
from mixclimb.run.runtime.corpus import GroupedCorpus
from mixclimb.run.runtime.training import batches_of
from mixclimb.run.runtime.workspace import Workspace
from mixclimb.store.store import Store
from tests.benchmarks.pools import SHARD_DOCUMENTS, write_pool
from tests.support.inline import Inline
from tests.support.rounds import resource, write_jsonl


def proxy_setup(pool, inline, tokens, context):
    task = write_jsonl(pool.with_name("task.jsonl"), [{"text": "A task is needed.", "source": ""}])
    spec = {
        "pool": {"uri": str(pool)},
        "clustering": {"labelColumn": "source"},
        "evaluation": {"tasks": [{"name": "any", "uri": str(task), "use": "search"}], "decontaminate": False},
        "proxy": {
            "base": {"preset": "nano", "pretrainTokens": 4096},
            "tokens": tokens,
            "training": {"context": context},
        },
    }
    inline.run(document := resource("MixtureRound", "decks", spec))
    return inline.plan(document).setups[0]


def measure(pool, tokens, context, scratch):
    store = Store(str(scratch / "store"))
    setup, workspace = (
        proxy_setup(pool, Inline(store), tokens, context),
        Workspace(store, "", scratch, lambda share, **gauges: None),
    )
    feed, stock = setup.feed, setup.feed.stock
    weights = {
        name: count / sum(stock.assured_tokens) for name, count in zip(stock.names, stock.assured_tokens, strict=True)
    }
    plan_mixture(plan := Plan(store.manifest, store.root), "ProxyExperiment", setup, weights)
    (anneal,) = (work.step for work in plan.wanted.values())

    def from_decks():
        assert (
            sum(len(batch.streams) for batch in batches_of(fetch_draws(anneal.draws, workspace), anneal.schedule, 0))
            == feed.schedule.rows
        )

    tokenizer = workspace.fetch(feed.tokenizer)
    demands = [
        Demand(feed.seeds[0], group, tokens_for(rows, context)) for group, rows in enumerate(quotas(feed, weights))
    ]
    decks = GroupedCorpus(workspace, stock.grouping).dealer(Encoder(tokenizer)).deal(demands)
    shards, rows = np.divmod(np.sort(np.concatenate([deck.positions for deck in decks])), SHARD_DOCUMENTS)

    started, plain, count = time.perf_counter(), Tokenizer.from_file(str(tokenizer)), 0
    for number, path in enumerate(sorted(pool.iterdir())):
        texts = (
            pq.read_table(path, columns=["text"], use_threads=False)["text"].take(rows[shards == number]).to_pylist()
        )
        count += sum(len(each.ids) + 1 for each in plain.encode_batch_fast(texts, add_special_tokens=False))
    baseline = time.perf_counter() - started
    assert feed.schedule.tokens < count < 1.02 * feed.schedule.tokens
    dealing = sum(store.manifest(step).seconds for step in plan.finished)
    return np.median(timeit.repeat(from_decks, number=1, repeat=7)), baseline, dealing


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path, help="parquet with the columns text and source")
    parser.add_argument("work", type=Path, help="where the pools are written")
    parser.add_argument("--documents", type=int, nargs="+", default=[50_000, 500_000])
    parser.add_argument("--tokens", default="5M")
    parser.add_argument("--context", type=int, default=128)
    arguments = parser.parse_args()
    os.environ["RAYON_NUM_THREADS"] = "1"
    for documents in arguments.documents:
        pool = write_pool(arguments.corpus, arguments.work.resolve() / f"pool-{documents}", documents)
        with tempfile.TemporaryDirectory() as scratch:
            ours, baseline, dealing = measure(pool, arguments.tokens, arguments.context, Path(scratch))
        print(
            f"{documents:,} documents: from decks {1000 * ours:.1f} ms, from parquet {baseline:.2f} s, "
            f"{baseline / ours:.0f}x; dealing the decks, once for all proxies, {dealing:.1f} s"
        )


if __name__ == "__main__":
    main()
