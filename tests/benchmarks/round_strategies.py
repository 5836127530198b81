"""A real round under several search seeds: bayes beside random at the same budget, and beside affinity."""

import argparse
from pathlib import Path

import numpy as np
from ruamel.yaml import YAML
from scipy import stats

from tests.support.rounds import merged, run_json, write_resource


def anchored(node, folder):
    """The edited resource is written elsewhere, so its paths are made absolute."""
    if isinstance(node, list):
        return [anchored(each, folder) for each in node]
    if isinstance(node, dict):
        return {key: str(folder / value) if key == "uri" else anchored(value, folder) for key, value in node.items()}
    return node


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("round", type=Path)
    parser.add_argument("store", type=Path, help="finished steps in it are reused")
    parser.add_argument("--seeds", type=int, default=5)
    arguments = parser.parse_args()
    document = anchored(YAML(typ="safe").load(arguments.round), arguments.round.resolve().parent)
    arguments.store.mkdir(parents=True, exist_ok=True)
    losses = {"bayes": [], "random": [], "affinity": []}
    print("| Search seed | bayes | random | affinity | Verdict: bayes against affinity |\n|--:|--:|--:|--:|---|")
    for seed in range(arguments.seeds):
        results = {}
        for strategy in ("bayes", "random"):
            changes = {"search": {"strategy": strategy, "seed": seed}, "target": {"baselines": ["affinity"]}}
            edited = merged(document, {"metadata": {"name": f"{strategy}-{seed}"}, "spec": changes})
            results[strategy] = run_json(write_resource(arguments.store, edited), arguments.store)
            losses[strategy].append(results[strategy]["arms"][0]["loss"])
        losses["affinity"].append(results["bayes"]["arms"][1]["loss"])
        cells = " | ".join(f"{each[-1]:.4f}" for each in losses.values())
        print(f"| {seed} | {cells} | {results['bayes']['verdicts'][0]['verdict']} |", flush=True)
    print("| Mean |", " | ".join(f"{np.mean(each):.4f}" for each in losses.values()), "| |")
    for other in ("random", "affinity"):
        gains = np.subtract(losses[other], losses["bayes"])
        low, high = stats.ttest_1samp(gains, 0).confidence_interval()
        print(f"bayes gains {gains.mean():.4f} on {other} (95% over search seeds: {low:.4f} to {high:.4f})")


if __name__ == "__main__":
    main()
