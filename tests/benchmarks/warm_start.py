"""Measures a warm start after the pool has changed, on Olmix's runs. The method is in docs/benchmarks.md.

python -m tests.benchmarks.warm_start OLMIX_DATA_FOLDER [--only CASE] [--replays N] [--tuning]
"""

import argparse
import sys
from pathlib import Path

import numpy as np

from mixclimb.mixture.limits import Limits
from mixclimb.search import Search
from mixclimb.search.descent import descend
from mixclimb.search.inputs import normalised
from mixclimb.search.tables import read_runs
from tests.benchmarks.search import FIRST_TUNING_SEED, mean_and_error, print_header, print_row
from tests.benchmarks.search_real_runs import Runs
from tests.benchmarks.search_replay import play, with_noise

FULL, THIRD = (48, 32, 16), (12, 10, 10)
# Both in standard deviations between the runs.
NOISE, SHIFT = 0.5, 1.0
# A task is of the first kind that has a word of its name. Five kinds fit five times as fast as 26 tasks.
KINDS = ("humaneval mbpp", "minerva basic_skills", "arc_ mmlu sciq med lab_bench", "gen2mc yesno", "")
JUNK = "dclm:adult_content"


class Olmix:
    def __init__(self, folder):
        runs = Runs.of_olmix(folder)
        kinds = np.array([[any(word in task for word in kind.split(" ")) for kind in KINDS] for task in runs.tasks])
        by_kind = normalised(np.eye(len(KINDS))[kinds.argmax(axis=1)].T)
        self.mixtures, self.losses, self.shares = runs.mixtures, runs.losses @ by_kind.T, runs.shares
        self.domains = read_runs([folder / f"full_recomputation_{kind}.csv" for kind in ("ratios", "metrics")]).clusters
        self.sources = np.array([domain.split(":")[0] for domain in self.domains])
        self.deviation = self.losses.mean(axis=1).std()
        self.models = [Search(self.shares) for _ in KINDS]
        for model, losses in zip(self.models, self.losses.T, strict=True):
            model.tell(self.mixtures, losses)

    def modelled(self, mixtures):
        return np.column_stack([model.predict(mixtures) for model in self.models])


class Change:
    """A pool before and after. `before` and `after` are the domains that it has, and `changed` those that differ."""

    candidates = None

    def __init__(self, olmix, before, after, changed=(), spoilt=0.0):
        self.olmix, self.before, self.after = olmix, np.flatnonzero(before), np.flatnonzero(after)
        self.changed, self.spoilt = np.flatnonzero(changed), spoilt
        even, limits = np.full(len(self.after), 1 / len(self.after)), Limits.of(len(self.after), 0.0, 1.0)
        self.lowest = self.objective(descend(self.objective, descend(self.objective, even, limits), limits)[None])[0]

    def losses(self, mixtures, domains, spoilt=0.0):
        """Part of a spoilt domain counts as junk."""
        weights = np.zeros((len(mixtures), len(self.olmix.domains)))
        weights[:, domains] = mixtures
        weights[:, self.changed] *= 1 - spoilt
        weights[:, self.olmix.domains.index(JUNK)] += np.maximum(1 - weights.sum(axis=1), 0)
        return self.olmix.modelled(weights)

    def losses_now(self, mixtures):
        return self.losses(mixtures, self.after, self.spoilt)

    def objective(self, mixtures):
        return self.losses_now(mixtures).mean(axis=1)

    def earlier_runs(self, seed, noisy):
        """Returns the runs of a whole search on the earlier pool, and its pick."""
        search, runs = Search(self.olmix.shares[self.before], seed=seed), []

        def measure(batch):
            runs.append((batch, noisy(self.losses(batch, self.before))))
            return runs[-1][1]

        pick = play(search, FULL, measure)
        return *map(np.vstack, zip(*runs, strict=True)), pick

    def as_now(self, mixtures):
        weights = np.zeros((len(mixtures), len(self.olmix.domains)))
        weights[:, self.before] = mixtures
        return normalised(weights[:, self.after] + 1e-12)


class Withheld(Change):
    """Only real runs: the earlier pool is what some of them have in common, and a search may try any of the 512."""

    def __init__(self, olmix, seed):
        self.olmix, self.candidates, self.changed = olmix, olmix.mixtures, []
        self.rows, withheld = np.arange(len(olmix.mixtures)), []
        for domain in np.random.default_rng([seed, 6]).permutation(len(olmix.domains)):
            if len(without := self.rows[olmix.mixtures[self.rows, domain] == 0]) >= sum(FULL):
                self.rows, withheld = without, [*withheld, domain]
        self.after = np.arange(len(olmix.domains))
        self.before, self.lowest = np.setdiff1d(self.after, withheld), olmix.losses.mean(axis=1).min()

    def losses_now(self, mixtures):
        return self.olmix.losses[[np.abs(self.candidates - mixture).sum(axis=1).argmin() for mixture in mixtures]]

    def earlier_runs(self, seed, noisy):
        rows = self.rows[: sum(FULL)]
        mixtures, losses = self.candidates[rows][:, self.before], noisy(self.olmix.losses[rows])
        search = Search(self.olmix.shares[self.before], mixtures, seed=seed)
        search.tell(mixtures, losses)
        return mixtures, losses, search.best()


def regrets(change, seed):
    """Returns the regrets of the earlier pick, of fresh searches of two lengths, a plain import and the warm start."""
    olmix, rng = change.olmix, np.random.default_rng([seed, 7])

    def noisy(losses):
        return with_noise(losses, NOISE * olmix.deviation, rng)

    def new():
        return Search(olmix.shares[change.after], change.candidates, seed=seed, sources=olmix.sources[change.after])

    mixtures, losses, pick = change.earlier_runs(seed, noisy)
    losses -= SHIFT * olmix.deviation
    plain, warm, number = new(), new(), {domain: at for at, domain in enumerate(change.after)}
    plain.tell(change.as_now(mixtures), losses)
    warm.tell_earlier(mixtures, losses, list(map(number.get, change.before)), list(map(number.get, change.changed)))
    searches = (new(), FULL), (new(), THIRD), (plain, THIRD), (warm, THIRD)
    picks = [play(*each, lambda batch: noisy(change.losses_now(batch))) for each in searches]
    return (change.objective(np.vstack([change.as_now(pick[None]), *picks])) - change.lowest) / olmix.deviation


def cases(olmix):
    """Returns, by name, what makes each case's change from a seed."""
    every, code, web = olmix.sources != "", olmix.sources == "stack-edu", olmix.sources == "dclm"
    pdfs, science = olmix.sources == "s2pdf", np.isin(olmix.sources, ["arxiv", "finemath-3plus", "pes2o"])
    return {
        "withheld": lambda seed: Withheld(olmix, seed),
        "code added": lambda seed: Change(olmix, ~code, every),
        "PDFs added": lambda seed: Change(olmix, ~pdfs, every),
        "science removed": lambda seed: Change(olmix, every, ~science),
        "web a fifth junk": lambda seed: Change(olmix, every, every, web, 0.2),
        "code all junk": lambda seed: Change(olmix, every, every, code, 1.0),
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path, help="the folder with Olmix's full_recomputation_ratios.csv and metrics")
    parser.add_argument("--only", action="append", help="run this case alone; may be repeated")
    parser.add_argument("--replays", type=int, help="by default 24 with withheld domains, and 6 in the other cases")
    parser.add_argument("--tuning", action="store_true", help="use the seeds that are set aside for tuning")
    arguments = parser.parse_args()
    first, made, met = FIRST_TUNING_SEED * arguments.tuning, cases(Olmix(arguments.data)), True
    full, third = sum(FULL), sum(THIRD)
    columns = "Earlier pick", f"Fresh, {full}", f"Fresh, {third}", f"Plain import, {third}", f"Warm start, {third}"
    print_header("Regret after a change to the pool", "Case", *columns)
    for name in arguments.only or made:
        replays = arguments.replays or (24 if name == "withheld" else 6)
        found = np.array([regrets(made[name](seed), seed) for seed in range(first, first + replays)])
        print_row(name, *(mean_and_error([column]) for column in found.T))
        if name == "withheld":
            met = found[:, -1].mean() <= found[:, 1].mean()
    sys.exit(0 if met else "MISSED: with domains withheld, a third of the runs match a fresh search")


if __name__ == "__main__":
    main()
