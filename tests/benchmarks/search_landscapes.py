"""Simulated losses with a known optimum. Each family makes a function from mixtures to (mixtures, tasks) losses."""

import numpy as np
from scipy.optimize import minimize

from tests.benchmarks.search_replay import play, with_noise


def transfer(rng, clusters):
    """Six tasks, each a power law in the data that helps it."""
    helps = rng.dirichlet(np.full(clusters, 0.3), 6)
    power = rng.uniform(0.1, 0.5, 6)
    return lambda w: (w @ helps.T + 0.01) ** -power


def additive(rng, clusters):
    """Each cluster pays off alone, logarithmically."""
    worth, knee = rng.exponential(1, clusters), rng.uniform(0.01, 0.1, clusters)
    return lambda w: -(np.log(w + knee) @ worth)[:, None]


def exponential(rng, clusters):
    """Four tasks that follow the data mixing law; some clusters do harm."""
    rates = rng.normal(0, 0.5, (4, clusters)) - 4 * rng.dirichlet(np.full(clusters, 0.2), 4)
    return lambda w: np.exp(w @ rates.T)


def bowl(rng, clusters):
    """A quadratic bowl around a hidden mixture."""
    centre, steepness = rng.dirichlet(np.full(clusters, 0.5)), rng.lognormal(0, 0.5, clusters)
    return lambda w: ((w - centre) ** 2 @ steepness)[:, None]


def synergy(rng, clusters):
    """Pairs of clusters that help or hurt only together, and junk that hurts. Not convex."""
    worth, pairs = rng.normal(0.5, 0.7, clusters), np.triu(rng.normal(0, 1, (clusters, clusters)), 1)
    return lambda w: (-np.sqrt(w) @ worth + 0.5 * np.sum(np.sqrt(w) @ pairs * np.sqrt(w), axis=1))[:, None]


def repetition(rng, clusters):
    """Three tasks whose useful clusters are small: beyond their supply, repeats saturate and then do harm."""
    helps, supply = rng.dirichlet(np.full(clusters, 0.4), 3), rng.uniform(0.05, 0.4, clusters)
    return lambda w: (
        -np.log(supply * -np.expm1(-w / supply) @ helps.T + 0.005)
        + (np.maximum(w - 2 * supply, 0) ** 2).sum(axis=1, keepdims=True)
    )


def basins(rng, clusters):
    """Three separate basins of different depths: nothing like diminishing returns."""
    centres, depths = np.sqrt(rng.dirichlet(np.full(clusters, 0.3), 3)), np.array([1.0, 0.7, 0.5])
    return lambda w: -(np.exp(-2 * ((np.sqrt(w)[:, None] - centres) ** 2).sum(axis=2)) @ depths)[:, None]


def ripples(rng, clusters):
    """A random sum of waves, with many local minima."""
    frequencies, phases = rng.normal(0, 1.5, (clusters, 30)), rng.uniform(0, 2 * np.pi, 30)
    return lambda w: np.cos(np.sqrt(w) @ frequencies + phases).sum(axis=1, keepdims=True)


TUNED = [transfer, additive, bowl, ripples]
UNTUNED = [exponential, repetition, synergy, basins]


class Landscape:
    def __init__(self, family, clusters, rng):
        self.shares = rng.dirichlet(np.full(clusters, 10.0))
        self.losses = family(rng, clusters)
        # The unit of noise and regret: the spread among mixtures from sparse to even.
        sample = np.vstack([rng.dirichlet(scale * self.shares, 500) for scale in np.geomspace(1, clusters, 4)])
        self.spread = self.objective(sample).std()
        self.lowest = min(self._descend(start) for start in sample[np.argsort(self.objective(sample))[:5]])

    def objective(self, mixtures):
        return self.losses(np.atleast_2d(mixtures)).mean(axis=1)

    def regret(self, mixture):
        return (self.objective(mixture)[0] - self.lowest) / self.spread

    def search_regret(self, search, schedule, noise, rng):
        return self.regret(
            play(search, schedule, lambda batch: with_noise(self.losses(batch), noise * self.spread, rng))
        )

    def _descend(self, start):
        return minimize(lambda root: self.objective(root**2 / (root @ root))[0], np.sqrt(start + 0.01)).fun
