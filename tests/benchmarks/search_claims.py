"""How often `compare` claims a win, on simulated seeds whose noise has a standard deviation of 1."""

from dataclasses import dataclass

import numpy as np

from mixclimb.search import compare

NOISES = {
    "normal": lambda rng, shape: rng.standard_normal(shape),
    "shared by a seed's arms": lambda rng, shape: 0.3 * rng.standard_normal(shape) + 0.95 * rng.normal(size=shape[1]),
    "heavy-tailed": lambda rng, shape: rng.standard_t(3, shape) / np.sqrt(3),
    "skewed": lambda rng, shape: rng.standard_exponential(shape) - 1,
    "last baseline twice as noisy": lambda rng, shape: rng.standard_normal(shape) * np.c_[[1] * (shape[0] - 1) + [2]],
}


@dataclass(frozen=True)
class Trial:
    finalists: int = 1
    baselines: int = 1
    gap: float = 0.0
    noise: str = "normal"
    seeds: int = 3

    def wins(self, rng):
        """For each pair of a finalist and a baseline, whether it was called better."""
        losses = 100 + NOISES[self.noise](rng, (self.finalists + self.baselines, self.seeds))
        losses[: self.finalists] -= self.gap
        arms = {f"arm-{index}": row for index, row in enumerate(losses)}
        return [verdict.verdict == "better" for verdict in compare(arms, list(arms)[self.finalists :])]

    def claim_rate(self, rounds, seed=0):
        """With no gap, the share of rounds that claim any win. With one, the share of comparisons that show it."""
        rng = np.random.default_rng(seed)
        wins = np.array([self.wins(rng) for _ in range(rounds)])
        return float(wins.mean() if self.gap else wins.any(axis=1).mean())
