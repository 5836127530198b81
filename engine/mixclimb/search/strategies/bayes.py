"""The default strategy."""

from functools import cached_property

import numpy as np
from scipy.special import ndtr

from mixclimb.arrays import Floats
from mixclimb.search.inputs import normalised
from mixclimb.search.models.law import P
from mixclimb.search.models.surrogate import Surrogate, Kernel
from mixclimb.search.space import Space, dirichlet
from mixclimb.search.strategies.base import Pick, Strategy, Stream


def batch(mean, cov, noise, free, pending, count, rng):
    cov = cov.copy(); free = free.copy(); out = []
    noise = noise + 1e-9 * cov.diagonal().mean() + 1e-300
    def run(i):
        c = cov[:, i].copy(); cov[...] -= np.outer(c, c) / (c[i] + noise)
    if P["acq"] != "ei":
        L = np.linalg.cholesky(cov + (1e-8 * cov.diagonal().mean() + 1e-300) * np.eye(len(cov)))
        wins = np.bincount((mean[:, None] + L @ rng.standard_normal((len(cov), 256))).argmin(0), minlength=len(cov)) / 256
        T = np.flatnonzero(wins); p = wins[T]
    for i in pending: run(i)
    for j in range(count):
        var = np.maximum(cov.diagonal(), 1e-300)
        acq = P["acq"]
        if acq == "mix": acq = "ei" if j % 2 == 0 else "info"
        if acq == "kg":
            if j == 0: fm = np.tile(mean[T], (48, 1))
            z = rng.standard_normal(24); z = np.concatenate([z, -z]); z /= z.std()
            c = cov[T] / np.sqrt(var + noise)
            score = -np.mean([(a[:, None] + c * b).min(0) for a, b in zip(fm, z)], 0)
            i = int(np.where(free, score, -np.inf).argmax()); fm += z[:, None] * c[:, i]
        elif acq == "ei":
            sd = np.sqrt(var); z = np.clip((mean.min() - mean) / sd, -30, 30)
            score = sd * (z * ndtr(z) + np.exp(-z * z / 2) / np.sqrt(2 * np.pi))
        else:
            c = cov[T]; c = c - p @ c
            score = p @ (c * c) / (var + noise)
        i = int(np.where(free, score, -np.inf).argmax()); free[i] = False; out.append(i); run(i)
    return out


class Bayes(Strategy):
    def prior(self, rng, size):
        K = len(self.space.shares)
        lo, hi = P.get("conc", (1.0, K))
        return dirichlet(np.exp(rng.uniform(np.log(lo), np.log(hi), (size, 1))) * (self.space.shares + 1 / K) / 2, rng)

    @cached_property
    def reference(self):
        rng = self.rng(Stream.FIT, 1)
        return normalised(self.space.limits.fit(self.prior(rng, 24)) if self.space.candidates is None else rng.permutation(self.space.candidates)[:24])

    @cached_property
    def model(self):
        K = len(self.space.shares)
        hint = np.log(self.start.mean(0) + 0.3 / K) if len(self.start) else np.zeros(K)
        return Surrogate(self.history, self.reference, hint - hint.mean(), self.rng(Stream.FIT))

    def propose(self, count: int, told: Floats, pending: Floats) -> Floats:
        used = np.vstack([told, pending])
        rng = self.rng(Stream.PROPOSE, len(used))
        first = self.space.unused(np.array([self.space.nearest(s) for s in self.start]).reshape(self.start.shape), used)[:count]
        used, pending, count = np.vstack([used, first]), np.vstack([pending, first]), count - len(first)
        pool = self.space.pool(self.prior, 256, count, used, rng)
        if len(self.history) < 3:
            if P["design"] == "random": return np.vstack([first, pool[:count]])
            from mixclimb.search.models.law import curves, _effective
            pool = pool[:max(400, count)]
            pts = normalised(np.vstack([pool, used])); K = pts.shape[1]; S = 300
            f = -np.log(_effective(np.exp(np.exp(rng.normal(*P["spread"], (S, 1))) * rng.standard_normal((S, K))), np.exp(rng.normal(P["cm"], P["cs"], (S, 6))), curves(pts)))
            f = (f - f.mean(1, keepdims=True)) / f.std(1, keepdims=True)
            cov = np.cov(f.T) + 0.1 * Kernel(pts, self.reference).own(pts) + 1
            old = P["acq"]; P["acq"] = P["design"]
            got = batch(f.mean(0), cov - (0 if P["design"] == "info" else 1), 0.25, np.arange(len(pts)) < len(pool), range(len(pool), len(pts)), count, rng)
            P["acq"] = old
            return np.vstack([first, pool[got]])
        if self.space.candidates is None:
            best = self.optimum(self.space); K = len(best)
            scale = np.exp(rng.uniform(np.log(0.3), np.log(2), (128, 1)))
            near = normalised((best + 0.02 / K) * np.exp(scale * rng.standard_normal((128, K))))
            part = rng.uniform(0.05, 0.7, (128, 1))
            toward = (1 - part) * best + part * dirichlet(np.full((128, K), 1 / K), rng)
            pool = self.space.unused(self.space.limits.fit(np.vstack([best, near, toward, pool])), used)
        pool = pool[np.argsort(self.predict(pool))[:max(P.get("short", 400), count)]]
        measured = self.ranked(); measured = measured[self.space.holds(measured)][:16]
        pts = np.vstack([pool, pending, measured])
        got = batch(self.predict(pts), self.model.covariance(pts), self.model.noise, np.arange(len(pts)) < len(pool), range(len(pool), len(pool) + len(pending)), count, rng)
        return np.vstack([first, pool[got]])

    def predict(self, mixtures: Floats) -> Floats:
        return self.model.mean(mixtures)

    def ranked(self) -> Floats:
        m = self.history.leaderboard[0]
        return m[np.argsort(self.predict(m), kind="stable")]

    def optimum(self, space: Space) -> Floats:
        if space.candidates is not None:
            return space.candidates[self.predict(space.candidates).argmin()]
        K = len(space.shares)
        starts = space.limits.fit(normalised(np.vstack([self.ranked()[:8], np.ones(K)])))
        w = starts[self.predict(starts).argmin()]
        for _ in range(30):
            v = self.predict(np.vstack([w, w * (1 - 1e-4) + 1e-4 * np.eye(K)]))
            g = v[1:] - v[0]; g = g / (np.sqrt(w @ g**2) + 1e-300)
            tries = space.limits.fit(normalised((w + 1e-5) * np.exp(np.clip(-g * 2.0 ** np.arange(-7, 2)[:, None], -3, 3))))
            t = self.predict(tries)
            if t.min() >= v[0]: break
            w = tries[t.argmin()]
        return w

    def pick(self, space: Space) -> Pick:
        if len(self.history) < 3:
            return self.best_measured(space, "there are too few runs to fit a model")
        w = self.optimum(space)
        return Pick(w, float(self.predict(w[None])[0]), "The mixture with the lowest expected loss, given all runs.")
