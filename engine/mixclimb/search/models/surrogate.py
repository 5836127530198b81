"""The objective's posterior."""

import numpy as np
from scipy.linalg import helmert
from scipy.spatial.distance import cdist

from mixclimb.arrays import Floats
from mixclimb.search.history import History
from mixclimb.search.inputs import normalised
from mixclimb.search.models.law import P, draw_laws


def _blocks(w):
    return [w, np.sqrt(w), np.log(w + 0.01)]


class Kernel:
    def __init__(self, measured, reference):
        every = _blocks(np.vstack([measured, reference]))
        self.centres = [b.mean(0) for b in every]
        self.scales = [np.sqrt(b.var(0).sum()) + 1e-9 for b in every]
        self.measured = measured
        self.row_means = self.raw(measured, measured).mean(0)

    def feats(self, w):
        return [(b - c) / s for b, c, s in zip(_blocks(w), self.centres, self.scales)]

    def raw(self, a, b):
        fa, fb = self.feats(a), self.feats(b)
        d = np.sqrt(5) * cdist(fa[1], fb[1]) / (2 * P["length"])
        return sum(P[k] * x @ y.T for k, x, y in zip(("lin", "sq", "lg"), fa, fb)) + P["mat"] * (1 + d + d * d / 3) * np.exp(-d)

    def cross(self, a):
        return self.raw(a, self.measured) - self.row_means

    def own(self, a):
        m = self.raw(a, self.measured).mean(1)
        return self.raw(a, a) - m - m[:, None] + self.row_means.mean()


class Group:
    def __init__(self, mixtures, losses, weights, reference, hint, rng):
        n, T = losses.shape
        self.kernel = Kernel(mixtures, reference)
        H = helmert(n)
        spectrum, vectors = np.linalg.eigh(H @ self.kernel.raw(mixtures, mixtures) @ H.T)
        spectrum = np.maximum(spectrum, 0)
        self.rotation = H.T @ vectors
        sd = losses.std(0)
        scores = (losses - losses.mean(0)) / np.where(sd > 0, sd, 1)
        self.laws = laws = draw_laws(mixtures, reference, scores, self.rotation, spectrum, hint, rng)
        self.T, self.D = T, len(laws.slope) // T
        self.scale = np.repeat(weights * sd, self.D)
        at = laws(mixtures)
        self.offset = at.mean(1)
        gain = laws.process[:, None] / (laws.noise[:, None] + laws.process[:, None] * spectrum)
        self.alpha = (gain * ((np.repeat(scores.T, self.D, 0) - at) @ self.rotation)) @ self.rotation.T
        self.level = losses.mean(0) @ weights
        v = self.scale**2 / self.D
        self.process, self.explained, self.noise, self.n = v @ laws.process, (v * laws.process) @ gain, v @ laws.noise, n

    def mean(self, w):
        s = self.scale / self.D
        return self.level + s @ self.laws(w) - s @ self.offset + self.kernel.cross(w) @ (s @ self.alpha)

    def covariance(self, w):
        cross = self.kernel.cross(w)
        draws = ((self.laws(w) - self.offset[:, None] + self.alpha @ cross.T) * self.scale[:, None]).reshape(self.T, self.D, -1)
        dev = (draws - draws.mean(1, keepdims=True)).reshape(self.T * self.D, -1)
        r = cross @ self.rotation
        return dev.T @ dev / self.D + self.process * self.kernel.own(w) - (r * self.explained) @ r.T + self.noise / self.n


class Surrogate:
    def __init__(self, history: History, reference: Floats, hint: Floats, rng: np.random.Generator) -> None:
        masks, group = np.unique(~np.isnan(history.losses.T), axis=0, return_inverse=True)
        w = normalised(history.mixtures)
        self.groups = [Group(w[m], history.losses[m][:, group == i], history.task_weights[group == i], reference, hint, rng) for i, m in enumerate(masks)]
        self.noise = sum(g.noise for g in self.groups)

    def mean(self, w):
        return sum(g.mean(normalised(w)) for g in self.groups)

    def covariance(self, w):
        return sum(g.covariance(normalised(w)) for g in self.groups)
