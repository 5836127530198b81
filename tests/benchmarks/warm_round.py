"""A real round after a source was added and one has turned to junk: a warm start beside fresh searches."""

import argparse
from pathlib import Path
from statistics import pstdev

import pyarrow.parquet as pq

from mixclimb.report.warm_start import explain_reuse
from mixclimb.store.store import Store
from tests.benchmarks.search import print_header, print_row
from tests.support.inline import Inline
from tests.support.rounds import resource, write_jsonl

UNCHANGED = ("competition_math", "textbook_astronomy", "novels", "python_docs", "speeches", "dictionary")
ADDED, SPOILT, JUNK = "gsm8k", "textbook_physics", "junk_changelog"
TASKS = ("gsm8k", "competition_math", "textbook_physics")
FULL, THIRD = [12, 8, 4], [4, 4]
DOCUMENTS = 500


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pool", type=Path, help="parquet with the columns text and source")
    parser.add_argument("held_out", type=Path, help="a folder with SOURCE.jsonl for each task")
    parser.add_argument("folder", type=Path, help="for the sources and the store; finished steps in it are reused")
    arguments = parser.parse_args()
    rows, folder = pq.read_table(arguments.pool).to_pylist(), arguments.folder.resolve()
    inline = Inline(Store(str(folder / "store")))

    def source(name, texts):
        own = [{"text": row["text"]} for row in rows if row["source"] == texts][:DOCUMENTS]
        return {"name": name, "uri": str(write_jsonl(folder / f"{texts}.jsonl", own))}

    def run(name, sources, keep=None, **search):
        tasks = [{"name": task, "uri": str(arguments.held_out.resolve() / f"{task}.jsonl")} for task in TASKS]
        spec = {
            "pool": {"sources": sources},
            "evaluation": {"tasks": tasks, "limit": 24},
            "tokenizer": {"vocabulary": 2048},
            "proxy": {"base": {"preset": "nano", "pretrainTokens": "200K"}, "tokens": "50K"},
            "search": search,
        }
        return inline.run(resource("MixtureRound", name, spec | ({"keep": {"round": keep}} if keep else {})))

    unchanged = [source(name, name) for name in UNCHANGED]
    before, after = [*unchanged, source(SPOILT, SPOILT)], [*unchanged, source(SPOILT, JUNK), source(ADDED, ADDED)]
    outcomes = {
        "Earlier pick": run("before", before, iterations=FULL),
        "Warm start": run("warm", after, "before", iterations=THIRD, warmStart={"rounds": ["before"]}),
        "Fresh": run("fresh", after, "before", iterations=FULL),
        "Fresh, short": run("short", after, "before", iterations=THIRD),
    }
    print_header("One more proxy run of each selection", "Search", "Runs", "Loss", ADDED, SPOILT)
    for name, outcome in outcomes.items():
        weights = outcome.selection.weights
        loss = inline.run(resource("ProxyExperiment", "pick", {"round": "fresh", "weights": weights})).loss
        print_row(
            name, len(outcome.trials), f"{loss:.4f}", *(f"{weights.get(each, 0):.1%}" for each in (ADDED, SPOILT))
        )
    losses = [trial.loss for trial in outcomes["Fresh"].trials]
    print(f"\nThe fresh search's runs: best {min(losses):.4f}, standard deviation {pstdev(losses):.4f}.")
    print(explain_reuse(*outcomes["Warm start"].earlier_pools))


if __name__ == "__main__":
    main()
