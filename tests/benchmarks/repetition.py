"""Real rounds whose target must repeat a small, valuable cluster, with proxies that repeat as it will and without."""

import argparse
from pathlib import Path

import numpy as np
import pyarrow.parquet as pq

from mixclimb.search import compare
from tests.support.rounds import merged, resource, run_json, write_jsonl, write_resource

# About as much as one proxy run reads, so that no proxy has to repeat it.
SMALL_BYTES = 100_000
LARGE = ("novels", "textbook_physics", "competition_math")
BASE = {"preset": "nano", "pretrainTokens": "300K"}


def write_pool(corpus, folder):
    rows = pq.read_table(corpus / "pool", columns=["text", "source"]).to_pylist()
    small = [row for row in rows if row["source"] == "gsm8k"]
    kept = np.searchsorted(np.cumsum([len(row["text"]) for row in small]), SMALL_BYTES)
    write_jsonl(folder / "pool.jsonl", small[:kept] + [row for row in rows if row["source"] in LARGE])
    return folder / "pool.jsonl"


def example_losses(arm):
    """Returns the examples' bits, scaled so that their mean is the run's bits per byte."""
    tables = [pq.read_table(run["examples"]["uri"]) for run in arm["runs"]]
    return [table["bits"].to_numpy() / table["bytes"].to_numpy().mean() for table in tables]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("work", type=Path, help="finished steps in it are reused")
    parser.add_argument("--seeds", type=int, default=2, help="of the search")
    arguments = parser.parse_args()
    corpus, work = arguments.corpus.resolve(), arguments.work.resolve()
    spec = {
        "pool": {"uri": str(write_pool(corpus, work))},
        "general": {"uri": str(corpus / "general"), "share": 0.0},
        "clustering": {"labelColumn": "source"},
        "evaluation": {"tasks": [{"name": "gsm8k", "uri": str(corpus / "eval/heldout/gsm8k.jsonl")}]},
        "tokenizer": {"vocabulary": 2048},
        "proxy": {"base": BASE, "tokens": "25K"},
        "search": {"iterations": [6, 3, 3], "maxEpochs": 40},
        "target": {"base": BASE, "tokens": "800K", "seeds": 2, "baselines": []},
    }
    print(
        "| Search seed | Proxies | Weight of the small cluster | Passes | Target's loss | Gain |\n|---"
        + "|---" * 5
        + "|"
    )
    for seed in range(arguments.seeds):
        arms = {}
        for name, search in (("never repeat", {"repeatTokens": 1}), ("repeat", {})):
            document = resource(
                "MixtureRound", name.replace(" ", "-"), merged(spec, {"search": search | {"seed": seed}})
            )
            (arms[name],) = run_json(write_resource(work, document), work / "store")["arms"]
        (verdict,) = compare({name: example_losses(arm) for name, arm in arms.items()}, ["never repeat"])
        gain = "{}: {:.3f} ({:.3f} to {:.3f})".format(verdict.verdict, verdict.gain, *verdict.interval)
        for name, arm in arms.items():
            cells = f"{arm['weights']['gsm8k']:.0%} | {arm['passes'].get('gsm8k', 0):.1f} | {arm['loss']:.4f}"
            print(f"| {seed} | {name} | {cells} | {gain if name == verdict.arm else ''} |", flush=True)


if __name__ == "__main__":
    main()
