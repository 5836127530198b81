"""How often a round claims a win, and how many runs it takes, on simulated seeds whose noise has a deviation of 1."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from mixclimb.plan.waves import first_wave
from mixclimb.search.intervals import ArmLosses, TaskLosses, pulls_of
from mixclimb.search.verdicts import Contest

EXAMPLES = 100
LAST_IS_NOISY = "last baseline twice as noisy"
NOISES = {
    "normal": lambda rng, shape: rng.standard_normal(shape),
    "shared by a seed's arms": lambda rng, shape: 0.3 * rng.standard_normal(shape) + 0.95 * rng.normal(size=shape[1]),
    "skewed": lambda rng, shape: rng.standard_exponential(shape) - 1,
    LAST_IS_NOISY: lambda rng, shape: rng.standard_normal(shape) * np.c_[[1] * (shape[0] - 1) + [2]],
}


class Rates(NamedTuple):
    false_wins: float
    """The share of rounds that claim a win over a baseline that is no worse."""
    shown: float
    """The share of verdicts on the first baseline that say better."""
    runs: float


@dataclass(frozen=True)
class Trial:
    finalists: int = 1
    gaps: tuple = (0.0,)
    """How much worse than the finalists each baseline truly is."""
    noise: str = "normal"
    examples: float = 0.0
    """The examples' standard error in a gain, over that of three seeds."""
    seeds: int = 3
    max_seeds: tuple = ()
    """With these, runs come in waves, and a user who sees no win raises maxSeeds from one to the next."""

    def play(self, rng):
        """Returns for each pair of a finalist and a baseline whether it was called better, and the runs it took."""
        arms, truth = self.finalists + len(self.gaps), np.array([0.0] * self.finalists + list(self.gaps))
        losses = 100 + truth[:, None] + NOISES[self.noise](rng, (arms, max([self.seeds, *self.max_seeds])))
        pulls = None
        if self.examples:
            by_example = self.examples * np.sqrt(EXAMPLES / 3) * rng.standard_normal((arms, 1, EXAMPLES))
            losses += by_example.mean(axis=2)
            pulls = np.broadcast_to(pulls_of(by_example, np.ones(EXAMPLES)), (*losses.shape, EXAMPLES))

        def contest(seeds, most):
            table = np.where(np.arange(losses.shape[1]) < np.c_[seeds], losses, np.nan)
            task = TaskLosses(table, EXAMPLES if self.examples else 0, pulls)
            return Contest(list(map(str, range(arms))), self.finalists, ArmLosses([task], [1.0]), max_seeds=most)

        # The proxy, which orders the baselines, is as noisy as a seed.
        strongest = int(np.argmin(np.array(self.gaps) + rng.standard_normal(len(self.gaps))))
        for most in self.max_seeds or [None]:
            seeds = first_wave(self.finalists, len(self.gaps), strongest, most) if most else [self.seeds] * arms
            given_up = []
            while (wave := (last := contest(seeds, most)).next_wave(given_up)).seeds != seeds:
                seeds, given_up = wave
            wins = [each.is_decided and each.gain > 0 for each in map(last.overall, last.pairs)]
            if any(wins):
                break
        return wins, sum(seeds)

    def rates(self, rounds, seed=0):
        wins, runs = zip(*(self.play(np.random.default_rng([seed, each])) for each in range(rounds)), strict=True)
        wins = np.array(wins).reshape(rounds, self.finalists, -1)
        false = wins[:, :, np.array(self.gaps) <= 0].any(axis=(1, 2))
        return Rates(float(false.mean()), float(wins[:, :, 0].mean()), float(np.mean(runs)))


NULL_CASES = {
    "one finalist and three baselines": Trial(1, (0, 0, 0)),
    "three finalists": Trial(3, (0,)),
    "a baseline twice as noisy": Trial(1, (0,), LAST_IS_NOISY),
    "examples three times as noisy as seeds": Trial(1, (0,), examples=3),
    "all three at once": Trial(3, (0,), LAST_IS_NOISY, examples=3),
    "three finalists and a baseline twice as noisy": Trial(3, (0,), LAST_IS_NOISY),
    "skewed noise": Trial(1, (0,), "skewed"),
}
REAL_GAINS = [
    Trial(1, (2.5,)),
    Trial(1, (20,), examples=1.3),
    Trial(1, (3, 3, 3)),
    Trial(1, (4, 15, 18), examples=1.3),
    Trial(1, (8, 15, 18), examples=3),
    Trial(1, (20, 40, 40, 40), examples=1.3),
]
