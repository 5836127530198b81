"""Draws from the posterior of a law of diminishing returns."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import log_ndtr, ndtri_exp

from mixclimb.arrays import Floats

P: dict[str, Any] = dict(sweeps=16, chains=32, least=8, keep=4, spread=(0.4, 0.5), noise=(-2.0, 2.0), proc=(-3.0, 2.0), cm=(-1, 0, 0, -1, -1, -1), cs=(2, 2, 2, 2, 2, 3),
         slope=(0.8, 0.7), lin=0.25, sq=0.25, lg=0.25, mat=0.5, length=1.0, trust=(0.5, 0.5), acq="info", design="info", power=1.0)


def curves(mixtures: Floats) -> Floats:
    w = mixtures.T
    logs = [np.log1p(w / knee) / np.log1p(1 / knee) for knee in (0.01, 0.001)]
    return np.stack([w, np.sqrt(w), *logs, w * (2 - w), np.full_like(w, 1 / len(w))])


@dataclass(frozen=True)
class Laws:
    worth: Floats
    blend: Floats
    slope: Floats
    noise: Floats
    process: Floats

    def __call__(self, mixtures: Floats) -> Floats:
        return np.asarray(-self.slope[:, None] * np.log(_effective(self.worth, self.blend, curves(mixtures))))


def _effective(worth: Floats, blend: Floats, basis: Floats) -> Floats:
    return (blend[:, :, None] * worth[:, None, :]).reshape(len(worth), -1) @ basis.reshape(-1, basis.shape[2])


def draw_laws(mixtures: Floats, reference: Floats, scores: Floats, rotation: Floats, spectrum: Floats, hint: Floats, rng: np.random.Generator) -> Laws:
    n, K = mixtures.shape
    T = scores.shape[1]
    per = max(P["least"], P["chains"] // T)
    C = per * T
    basis = curves(np.vstack([mixtures, reference]))
    N = basis.shape[2]
    y = np.repeat(scores.T @ rotation, per, axis=0)
    m0, s0 = P["slope"]
    # settings: 6 curves, spread, trust, noise, process
    centre = np.array([*P["cm"], P["spread"][0], P["trust"][0], P["noise"][0], P["proc"][0]], float)
    width = np.array([*P["cs"], P["spread"][1], P["trust"][1], P["noise"][1], P["proc"][1]], float)
    theta = centre + 0.5 * width * rng.standard_normal((C, 10))
    theta[:, 8] = -0.5
    z = 0.5 * rng.standard_normal((C, K))
    avg = np.full(N, 1 / N)

    def worth_of(theta, z):
        return np.exp(np.exp(theta[:, 6:7]) * z + theta[:, 7:8] * hint)

    def project(u):
        f = np.log(u)
        f -= (f @ avg)[:, None]
        sd = np.sqrt(np.einsum("cn,cn->c", f, f) / N) + 1e-12
        return f[:, :n] @ rotation, sd

    def precision(theta):
        return 1 / (np.exp(theta[:, 8:9]) + 1e-5 + np.exp(theta[:, 9:10]) * spectrum)

    def slope_terms(f, sd, prec):
        fp = f * prec
        A = np.einsum("cn,cn->c", fp, f) / sd**2 + 1 / s0**2
        B = m0 / s0**2 - np.einsum("cn,cn->c", fp, y) / sd
        return A, B / np.sqrt(A)

    def fit(f, sd, prec):
        A, t = slope_terms(f, sd, prec)
        return 0.5 * (t * t - np.log(A)) + log_ndtr(t)

    def rest(prec):
        return 0.5 * (np.log(prec) - prec * y * y).sum(1)

    def prior(theta):
        return -0.5 * (((theta - centre) / width) ** 2).sum(1)

    kept = []
    prec = precision(theta)
    S = P["sweeps"]
    for sweep in range(S):
        worth, blend = worth_of(theta, z), np.exp(theta[:, :6])
        u = _effective(worth, blend, basis)
        f, sd = project(u)
        cur = fit(f, sd, prec)
        steps = np.exp(rng.uniform(-2.0, 0.0, (K, C))) if n > 0 else 0
        steps = np.minimum(steps * 1.6, 1)
        prop = np.sqrt(1 - steps**2) * z.T + steps * rng.standard_normal((K, C))
        delta = worth_of(theta, prop.T).T - worth.T
        thr = -rng.standard_exponential((K, C))
        for k in range(K):
            u2 = u + (blend * delta[k][:, None]) @ basis[:, k]
            new = fit(*project(np.maximum(u2, 1e-300)), prec)
            ok = new - cur > thr[k]
            np.copyto(u, u2, where=ok[:, None]); np.copyto(cur, new, where=ok); np.copyto(z[:, k], prop[k], where=ok)
        for idx in ([0, 1], [2, 3], [4, 5], [6, 7], [0, 1, 2, 3, 4, 5]):
            t2 = theta.copy()
            t2[:, idx] += width[idx] * np.exp(rng.uniform(-2, 0.5, (C, 1))) * rng.standard_normal((C, len(idx)))
            new = fit(*project(_effective(worth_of(t2, z), np.exp(t2[:, :6]), basis)), prec)
            ok = new - cur + prior(t2) - prior(theta) > -rng.standard_exponential(C)
            theta[ok] = t2[ok]; cur[ok] = new[ok]
        # the spread again, holding the worths still
        t2 = theta.copy(); d = 0.2 * rng.standard_normal(C); t2[:, 6] += d
        z2 = z * np.exp(-d)[:, None]
        ok = prior(t2) - prior(theta) - 0.5 * (z2**2 - z**2).sum(1) - K * d > -rng.standard_exponential(C)
        theta[ok] = t2[ok]; z[ok] = z2[ok]
        worth, blend = worth_of(theta, z), np.exp(theta[:, :6])
        f, sd = project(_effective(worth, blend, basis))
        cur = cur + rest(prec) + prior(theta)
        for _ in range(3):
            t2 = theta.copy()
            t2[:, 8:] += np.array([0.7, 1.2]) * rng.standard_normal((C, 2))
            p2 = precision(t2)
            new = fit(f, sd, p2) + rest(p2) + prior(t2)
            ok = new - cur > -rng.standard_exponential(C)
            theta[ok] = t2[ok]; cur[ok] = new[ok]; prec[ok] = p2[ok]
        if (S - 1 - sweep) % 2 == 0 and (S - 1 - sweep) // 2 < P["keep"]:
            A, t = slope_terms(f, sd, prec)
            slope = (t - ndtri_exp(log_ndtr(t) - rng.standard_exponential(C))) / np.sqrt(A) / sd
            kept.append((worth, blend, slope, np.exp(theta[:, 8]) + 1e-5, np.exp(theta[:, 9])))
    return Laws(*[np.stack(part, axis=1).reshape(-1, *part[0].shape[1:]) for part in zip(*kept, strict=True)])
