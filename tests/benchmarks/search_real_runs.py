"""RegMix's and Olmix's published runs, as pools to search in and as held-out runs to rank and predict."""

from dataclasses import dataclass

import numpy as np
from scipy.stats import spearmanr

from mixclimb.search import Search
from mixclimb.search.inputs import normalised
from mixclimb.search.tables import read_runs
from tests.benchmarks.search_replay import play, with_noise

PILE_CC, MEAN, OTHERS = "Pile-CC", "mean of 13", "11 others"
# The mean again, but the search is told only that one number for each run.
MEAN_ALONE = "mean, told alone"
OLMIX_FAMILIES = ("mmlu", "mt_mbpp", "minerva_math", "basic_skills")


@dataclass(frozen=True)
class Runs:
    mixtures: np.ndarray
    losses: np.ndarray
    tasks: list

    @classmethod
    def read(cls, folder, *parts):
        """Parts are named like train_1m or test_60m."""
        tables = [
            read_runs([folder / f"{part.replace('_', kind)}.csv" for kind in ("_mixture_", "_pile_loss_")])
            for part in parts
        ]
        mixtures = normalised(np.vstack([table.weights for table in tables]))
        return cls(mixtures, np.vstack([table.values for table in tables]), tables[0].metrics)

    @classmethod
    def of_olmix(cls, folder):
        """A family of tasks counts once, or 57 of the 110 would be MMLU."""
        table = read_runs([folder / f"full_recomputation_{kind}.csv" for kind in ("ratios", "metrics")])
        families = np.array([next(filter(task.startswith, OLMIX_FAMILIES), task) for task in table.metrics])
        tasks = sorted(set(families.tolist()))
        losses = np.column_stack([table.values[:, families == task].mean(axis=1) for task in tasks])
        return cls(normalised(table.weights), losses, tasks)

    def part(self, rows):
        return Runs(self.mixtures[rows], self.losses[rows], self.tasks)

    @property
    def shares(self):
        """The mixtures were drawn around the domains' sizes, so their average stands in for those."""
        return self.mixtures.mean(axis=0)

    def scores(self, objective, replay=0):
        """The columns that an objective averages. `OTHERS` takes single losses in rotation."""
        if objective == MEAN:
            return self.losses
        if objective == MEAN_ALONE:
            return self.losses.mean(axis=1, keepdims=True)
        if objective == OTHERS:
            others = [task for task in self.tasks if "pile_cc" not in task and "github" not in task]
            task = others[replay % len(others)]
        else:
            (task,) = [task for task in self.tasks if objective.lower().replace("-", "_") in task]
        return self.losses[:, [self.tasks.index(task)]]


def replay_regret(method, runs, objective, schedule, noise, seed):
    """How far the pick is behind the pool's best row, in standard deviations of the pool."""
    scores = runs.scores(objective, seed)
    truth = scores.mean(axis=1)
    # Each row's noise is drawn before the search, so every method meets the same luck.
    measured = with_noise(scores, noise * truth.std(), np.random.default_rng([seed, 1]))

    def rows(mixtures):
        return [np.abs(runs.mixtures - mixture).sum(axis=1).argmin() for mixture in mixtures]

    pick = play(method(runs.shares, runs.mixtures, seed), schedule, lambda batch: measured[rows(batch)])
    return (truth[rows([pick])[0]] - truth.min()) / truth.std()


def held_out_spearman(method, train, tests, objective, count, seed):
    """Fits `count` random training runs, and ranks each set of test runs. A constant prediction scores 0."""
    rows = np.random.default_rng([seed, 2]).permutation(len(train.mixtures))[:count]
    search = method(train.shares, None, seed)
    search.tell(train.mixtures[rows], train.scores(objective)[rows])
    predictions = [search.predict(test.mixtures) for test in tests]
    return [
        spearmanr(predicted, test.scores(objective).mean(axis=1)).statistic if np.ptp(predicted) else 0.0
        for predicted, test in zip(predictions, tests, strict=True)
    ]


def coverage(runs, count, seed):
    """Fits `count` random runs. Returns how many of the others the intervals hold: by task, and of the tasks' mean."""
    train, test = map(runs.part, np.split(np.random.default_rng([seed, 5]).permutation(len(runs.mixtures)), [count]))
    search = Search(runs.shares, seed=seed)
    search.tell(train.mixtures, train.losses)
    pairs = zip(search.predict_tasks(test.mixtures), (test.losses, test.losses.mean(axis=1)), strict=True)
    return [float(((estimate.low <= losses) & (losses <= estimate.high)).mean()) for estimate, losses in pairs]
