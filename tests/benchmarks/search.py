"""Measures the search and its verdicts, and exits with 1 if a target is missed. The method is in docs/benchmarks.md.

python -m tests.benchmarks.search REGMIX_DATA_FOLDER [--olmix FOLDER] [--only PART] [--cache FILE] [--tuning]
"""

import argparse
import json
import sys
import time
from dataclasses import replace
from functools import cache, partial
from pathlib import Path

import numpy as np

from mixclimb.search import Search
from tests.benchmarks.search_claims import NULL_CASES, REAL_GAINS
from tests.benchmarks.search_landscapes import TUNED, UNTUNED, Landscape
from tests.benchmarks.search_methods import METHODS
from tests.benchmarks.search_real_runs import (
    MEAN,
    MEAN_ALONE,
    OTHERS,
    PILE_CC,
    Runs,
    coverage,
    held_out_spearman,
    replay_regret,
)
from tests.benchmarks.search_replay import SCHEDULES

PARTS = ("replay", "other_replays", "ranking", "olmix", "intervals", "landscapes", "claims", "speed")
FIRST_TUNING_SEED = 10_000


class Benchmark:
    """Each part prints one table. Tuning uses other seeds, and sees no test run and no untuned loss or landscape."""

    def __init__(self, data, olmix_folder, cache_file, tuning):
        self.data, self.olmix_folder, self.cache_file, self.tuning = data, olmix_folder, cache_file, tuning
        self.samples = json.loads(cache_file.read_text()) if cache_file and cache_file.exists() else {}
        self.targets = {}
        self.pool = Runs.read(data, "train_1m") if tuning else Runs.read(data, "train_1m", "test_1m")
        self.objectives = [PILE_CC, MEAN, "GitHub" if tuning else OTHERS]

    def sample(self, label, measure, count):
        """`measure` on each of `count` seeds, unless the cache has them."""
        first = FIRST_TUNING_SEED if self.tuning else 0
        if (key := repr((*label, first, count))) not in self.samples:
            self.samples[key] = [measure(seed) for seed in range(first, first + count)]
            if self.cache_file:
                self.cache_file.write_text(json.dumps(self.samples))
        return np.array(self.samples[key])

    def regrets(self, method, runs, noise, objectives, count, pool=None):
        pool = pool or self.pool
        return [
            self.sample(
                ("replay", method, runs, noise, objective, len(pool.mixtures)),
                partial(replay_regret, METHODS[method], pool, objective, SCHEDULES[runs], noise),
                count,
            )
            for objective in objectives
        ]

    def replay(self):
        print_header("Regret on RegMix's runs at noise 0.5", "Method", "Runs", *self.objectives, "All three")
        overall = {}
        for method in METHODS:
            for runs in SCHEDULES if method == "bayes" else (35, 112):
                regrets = self.regrets(method, runs, 0.5, self.objectives, 99)
                overall[method, runs] = np.mean(regrets)
                print_row(method, runs, *(f"{each.mean():.3f}" for each in regrets), mean_and_error(regrets))
        self.targets["bayes at 24 matches climb at 112"] = overall["bayes", 24] <= min(overall["climb", 112], 0.27)
        self.targets["bayes at 35 has a regret of at most 0.19"] = overall["bayes", 35] <= 0.19

    def other_replays(self):
        cases = {
            "Noise 0": (0.0, self.objectives, 33),
            "Noise 1": (1.0, self.objectives, 33),
            "Mean, told alone": (0.5, [MEAN_ALONE], 99),
        }
        if not self.tuning:
            cases["60M mean"] = (0.5, [MEAN], 44, Runs.read(self.data, "test_60m"))
        print_header("Regret in other conditions", "Method", "Runs", *cases)
        for method, runs in [("bayes", 35), *((method, 112) for method in METHODS if method != "bayes")]:
            print_row(method, runs, *(mean_and_error(self.regrets(method, runs, *case)) for case in cases.values()))

    def ranking(self):
        train = Runs.read(self.data, "train_1m")
        if self.tuning:
            train, tests = train.part(slice(320)), [train.part(slice(320, None))]
        else:
            tests = [Runs.read(self.data, f"test_{size}") for size in ("1m", "60m", "1B")]
        cases = [(PILE_CC, 16), (PILE_CC, 32), (PILE_CC, 112), (MEAN, 32), (MEAN, 64)]
        print_header("Held-out Spearman at 1M / 60M / 1B", "Method", *(f"{name}, {runs} runs" for name, runs in cases))
        for method in METHODS:
            means = {
                case: self.sample(
                    ("ranking", method, *case), partial(held_out_spearman, METHODS[method], train, tests, *case), 20
                ).mean(axis=0)
                for case in cases
            }
            print_row(method, *(" / ".join(f"{value:.3f}" for value in row) for row in means.values()))
            if method == "bayes":
                self.targets["Spearman on Pile-CC is at least 0.95 from 32 runs"] = means[PILE_CC, 32][0] >= 0.95

    def landscapes(self):
        families = TUNED if self.tuning else TUNED + UNTUNED
        print_header("Regret with free proposals", "Method", "Runs", *(family.__name__ for family in families), "All")
        overall = {}
        for method, runs in [("bayes", 35), *((method, 112) for method in METHODS if method != "regmix")]:
            regrets = [
                self.sample(
                    ("landscape", method, runs, family.__name__), partial(landscape_regret, method, runs, family), 12
                )
                for family in families
            ]
            overall[method, runs] = np.mean(regrets)
            print_row(method, runs, *(f"{each.mean():.2f}" for each in regrets), mean_and_error(regrets))
        rivals = min(overall["climb", 112], overall["climbmix", 112])
        self.targets["bayes at 35 beats climb and climbmix at 112 with free proposals"] = overall["bayes", 35] < rivals

    def olmix(self):
        if self.olmix_folder is None:
            return
        pool = Runs.of_olmix(self.olmix_folder)
        train, test = pool.part(slice(256)), pool.part(slice(256, None))
        print_header("Olmix's runs", "Method", "Runs", "Regret at noise 0.5", "Held-out Spearman")
        for method, runs in [
            ("bayes", 35),
            ("bayes", 112),
            ("climb", 35),
            ("climb", 112),
            ("random", 112),
            ("mixing law", 112),
        ]:
            ranking = partial(held_out_spearman, METHODS[method], train, [test], MEAN, runs)
            spearman = self.sample(("olmix ranking", method, runs), ranking, 8).mean()
            print_row(
                method, runs, mean_and_error(self.regrets(method, runs, 0.5, [MEAN], 12, pool)), f"{spearman:.3f}"
            )

    def intervals(self):
        pools = {"RegMix": self.pool} | ({"Olmix": Runs.of_olmix(self.olmix_folder)} if self.olmix_folder else {})
        counts = (24, 35, 112)
        print_header("Held-out runs in the 90% intervals: by task / of the mean", "Runs of", *map(str, counts))
        for name, pool in pools.items():
            shares = [
                self.sample(("coverage", name, runs), partial(coverage, pool, runs), 8).mean(0) for runs in counts
            ]
            print_row(name, *(" / ".join(f"{share:.1%}" for share in each) for each in shares))
            held = 0.85 <= np.min(shares) <= np.max(shares) <= 0.95
            self.targets[f"90% intervals hold 85% to 95% of {name}'s held-out runs"] = held

    def claims(self):
        print_header("Rounds that claim a false win", "Case", "Three seeds", "Waves", "Waves, raised to 4, 6 and 12")
        for name, trial in NULL_CASES.items():
            rates = [self.rates(replace(trial, max_seeds=most), 4000)[0] for most in ((), (3,), (3, 4, 6, 12))]
            print_row(name, *(f"{rate:.1%}" for rate in rates))
            self.targets[f"at most 5% of rounds claim a false win with {name}"] = max(rates) <= 0.05
        print_header("Wins shown, and runs", "Gaps", "Examples' error", "Three seeds", "Waves")
        for trial in REAL_GAINS:
            fixed, waves = (self.rates(replace(trial, max_seeds=most), 2000) for most in ((), (3,)))
            print_row(trial.gaps, trial.examples, *(f"{shown:.1%} in {runs:.1f}" for _, shown, runs in (fixed, waves)))
            self.targets[f"waves keep their power at gaps of {trial.gaps}"] = waves[1] >= fixed[1] - 0.05

    def rates(self, trial, rounds):
        return self.sample(("claims", trial), partial(trial.rates, rounds), 1)[0]

    def speed(self):
        tasks = (1, 13, 60)
        print_header("Seconds for ask(16) at 500 runs and 100 clusters", *(f"Tasks: {count}" for count in tasks))
        seconds = [self.sample(("speed", count), partial(seconds_to_ask, count), 1).max() for count in tasks]
        print_row(*(f"{each:.1f}" for each in seconds))
        self.targets["an ask at 500 runs and 100 clusters takes under 30 s"] = max(seconds) < 30


@cache
def landscape_of(family, seed):
    return Landscape(family, 15, np.random.default_rng([seed, 3]))


def landscape_regret(method, runs, family, seed):
    landscape = landscape_of(family, seed)
    search = METHODS[method](landscape.shares, None, seed)
    return landscape.search_regret(search, SCHEDULES[runs], 0.5, np.random.default_rng([seed, 4]))


def seconds_to_ask(tasks, seed):
    rng = np.random.default_rng(seed)
    mixtures, helps = rng.dirichlet(np.full(100, 0.3), 500), rng.dirichlet(np.full(100, 0.2), tasks)
    search = Search(np.ones(100), seed=seed)
    search.tell(mixtures, rng.normal(-np.log(mixtures @ helps.T + 0.001), 0.1))
    started = time.perf_counter()
    search.ask(16)
    return time.perf_counter() - started


def mean_and_error(samples):
    """The mean of the samples' means, with its standard error."""
    variance = sum(np.var(sample, ddof=1) / len(sample) for sample in samples)
    return f"{np.mean(samples):.3f} ± {np.sqrt(variance) / len(samples):.3f}"


def print_header(title, *columns):
    print(f"\n{title}\n")
    print_row(*columns)
    print("|---" * len(columns) + "|")


def print_row(*cells):
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path, help="the data folder of github.com/sail-sg/regmix")
    parser.add_argument("--olmix", type=Path, help="a folder with the full_recomputation tables of allenai/olmix")
    parser.add_argument("--only", action="append", choices=PARTS, help="run this part alone; may be repeated")
    parser.add_argument("--cache", type=Path, help="keeps finished cells, to resume; delete it when the code changes")
    parser.add_argument("--tuning", action="store_true", help="use the seeds and data that are set aside for tuning")
    arguments = parser.parse_args()
    benchmark = Benchmark(arguments.data, arguments.olmix, arguments.cache, arguments.tuning)
    for part in arguments.only or PARTS:
        getattr(benchmark, part)()
    print()
    for target, met in benchmark.targets.items():
        print("met:   " if met else "MISSED:", target)
    sys.exit(0 if all(benchmark.targets.values()) else 1)


if __name__ == "__main__":
    main()
