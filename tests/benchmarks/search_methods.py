"""The methods that are compared: every strategy, and a data mixing law as a further baseline."""

from functools import cached_property

import numpy as np

from mixclimb.mixture.limits import Limits
from mixclimb.search import Search
from mixclimb.search.descent import descend
from mixclimb.search.strategies import STRATEGIES

HUBER = 0.02
# Where each of a fit's three starts puts the law's floor: this many ranges below the lowest loss.
FLOOR_DEPTHS = np.array([0.05, 0.5, 3.0])
STEPS = 60


class MixingLaw:
    """Random runs, a fit of floor + exp(rates . weights) to each task, and the predicted best."""

    def __init__(self, shares, candidates, seed):
        self.shares, self.candidates = shares, candidates
        self.ask = Search(shares, candidates, "random", seed).ask
        self.mixtures, self.losses = [], []

    def tell(self, mixtures, losses):
        self.mixtures.extend(mixtures)
        self.losses.extend(losses)

    @cached_property
    def laws(self):
        return fit_laws(np.array(self.mixtures), np.array(self.losses))

    def predict(self, mixtures):
        return law_losses(self.laws, mixtures).mean(axis=0)

    def best(self):
        if self.candidates is None:
            return descend(self.predict, self.shares, Limits.of(len(self.shares)))
        return self.candidates[self.predict(self.candidates).argmin()]


def law_losses(laws, mixtures):
    return laws[:, :1] + np.exp(np.minimum(laws[:, 1:] @ mixtures.T, 50))


def fit_laws(mixtures, losses):
    """For each task, the floor and then the rates. Levenberg-Marquardt on the Huber loss, all starts at once."""
    targets = np.repeat(losses.T, len(FLOOR_DEPTHS), axis=0)
    floors = targets.min(axis=1) - np.tile(FLOOR_DEPTHS, losses.shape[1]) * np.ptp(targets, axis=1)
    logs = np.log(targets - floors[:, None])
    level = logs.mean(axis=1, keepdims=True)
    rates = np.linalg.solve(mixtures.T @ mixtures + 0.01 * np.eye(mixtures.shape[1]), mixtures.T @ (logs - level).T)
    laws, damping = np.column_stack([floors, rates.T + level]), np.ones(len(targets))

    def cost(tried):
        errors = np.abs(law_losses(tried, mixtures) - targets)
        return np.where(errors < HUBER, errors**2 / 2, HUBER * (errors - HUBER / 2)).sum(axis=1)

    for _ in range(STEPS):
        fitted = law_losses(laws, mixtures)
        slopes = np.dstack([np.ones_like(fitted), (fitted - laws[:, :1])[:, :, None] * mixtures])
        weighted = slopes.transpose(0, 2, 1) * (HUBER / np.maximum(np.abs(targets - fitted), HUBER))[:, None]
        curvature = weighted @ slopes + damping[:, None, None] * np.eye(laws.shape[1])
        tried = laws + np.linalg.solve(curvature, weighted @ (targets - fitted)[:, :, None])[:, :, 0]
        better = cost(tried) < cost(laws)
        laws[better], damping = tried[better], np.clip(damping * np.where(better, 1 / 3, 4), 1e-6, 1e6)
    best = cost(laws).reshape(-1, len(FLOOR_DEPTHS)).argmin(axis=1)
    return laws[np.arange(len(best)) * len(FLOOR_DEPTHS) + best]


def strategy(name):
    return lambda shares, candidates, seed: Search(shares, candidates, name, seed)


METHODS = {name: strategy(name) for name in STRATEGIES} | {"mixing law": MixingLaw}
