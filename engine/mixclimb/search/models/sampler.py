"""Draws laws from their posterior, by many short Metropolis chains that step together as rows of one array.

With two dozen runs and as many unknowns, the best-fitting law is far worse than the average of the plausible ones.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.special import log_ndtr, ndtri_exp

from mixclimb.arrays import Floats
from mixclimb.search.models.law import MISFIT, NOISE, SPREAD, TRUST, Laws, blend_columns, prior_of
from mixclimb.search.models.misfit import Misfit
from mixclimb.search.models.versions import Versions

# A normal prior, cut at zero, on the law's standard deviation as a part of the measured one.
_SLOPE_CENTRE, _SLOPE_WIDTH = 0.8, 0.4
_LEAST_NOISE = 1e-5
# Chains that start by believing in much noise move freely, and so do not settle on a poor first guess.
_FIRST_LOG_NOISE = -0.5
_WANTED_ACCEPTANCE = 0.4
_VARIANCE_STEPS = np.array([0.7, 1.2])
DRAWS_PER_CHAIN = 6


@dataclass(frozen=True)
class Draws:
    """Draws from the posterior, one in each row. A task's draws are neighbours."""

    laws: Laws
    slope: Floats
    noise: Floats
    misfit: Floats


def draw_laws(
    shaped: Floats,
    scores: Floats,
    misfit: Misfit,
    hint: Floats,
    versions: Versions,
    *,
    chains: int,
    sweeps: int,
    rng: np.random.Generator,
) -> Draws:
    """Samples the posterior, with `chains` chains for each task.

    `shaped` has the shapes of the runs and then of typical mixtures. `scores` is (runs, tasks), standardised.
    """
    walk = _Chains(shaped, scores, misfit, hint, versions, chains, rng)
    kept = np.linspace(sweeps // 2, sweeps - 1, DRAWS_PER_CHAIN).round()
    states = []
    for sweep in range(sweeps):
        walk.sweep(tuning=sweep < sweeps // 2)
        states += [walk.state() for _ in range((kept == sweep).sum())]
    settings, merits, effects, slope = (np.stack(part, axis=1) for part in zip(*states, strict=True))
    settings, merits = settings.reshape(slope.size, -1), merits.reshape(slope.size, -1)
    laws = Laws.of(settings, merits, hint).after(versions, effects.reshape(slope.size, len(versions.changes)))
    return Draws(laws, slope.ravel(), _noise(settings), np.exp(settings[:, MISFIT]))


class _Chains:
    """Metropolis chains. Level, slope and misfit are integrated out, so each holds only its settings and merits.

    If the pool has changed, each also holds the effects of the changes.
    """

    def __init__(
        self,
        shaped: Floats,
        scores: Floats,
        misfit: Misfit,
        hint: Floats,
        versions: Versions,
        chains: int,
        rng: np.random.Generator,
    ) -> None:
        self._versions = versions
        self._shaped, self._misfit, self._hint, self._rng = shaped, misfit, hint, rng
        self._tasks = scores.shape[1]
        self._contrasts = np.repeat(scores.T @ misfit.rotation, chains, axis=0)
        self._rows = len(self._contrasts)
        self._centre, self._width = prior_of(len(shaped))
        self._settings = rng.normal(self._centre, self._width / 2, (self._rows, len(self._centre)))
        self._settings[:, NOISE] = _FIRST_LOG_NOISE
        self._merits = rng.normal(0, 0.5, (self._rows, len(hint)))
        self._merit_steps = np.full(self._merits.shape, 0.7)
        self._effects = rng.normal(0, 0.5, (self._rows, len(versions.changes)))
        self._precision = self._precision_of(self._settings)

    def sweep(self, tuning: bool) -> None:
        accepted = self._move_merits()
        if tuning:
            rates = accepted.reshape(self._tasks, -1, accepted.shape[1]).mean(axis=1)
            self._merit_steps *= np.repeat(np.exp(rates - _WANTED_ACCEPTANCE), self._rows // self._tasks, axis=0)
        self._move_effects()
        self._move_shape()
        self._move_unseen()
        self._move_variances()

    def state(self) -> tuple[Floats, Floats, Floats, Floats]:
        """Returns the settings, the merits, the effects, and a slope drawn to go with them."""
        contrasts, deviation = self._standardised(self._useful_data(self._settings))
        certainty, score = self._slope_posterior(contrasts, self._precision)
        cut_normal = score - ndtri_exp(log_ndtr(score) - self._rng.standard_exponential(self._rows))
        return (
            self._settings.copy(),
            self._merits.copy(),
            self._effects.copy(),
            cut_normal / np.sqrt(certainty) / deviation,
        )

    def _move_merits(self) -> NDArray[np.bool_]:
        """Moves one cluster at a time, as that changes one term of the sum. The proposals leave the prior unchanged."""
        steps = np.minimum(self._merit_steps * self._jitter(self._merits.shape), 1)
        proposed = np.sqrt(1 - steps**2) * self._merits + steps * self._rng.standard_normal(steps.shape)
        laws = self._laws(self._settings, self._merits)
        change = self._laws(self._settings, proposed).worth - laws.worth
        useful, accepted = laws.useful_data(self._shaped), np.zeros(steps.shape, dtype=bool)
        evidence = self._evidence(useful)
        for cluster, columns in enumerate(self._versions.columns_of):
            accepted[:, cluster] = self._try_worths(laws.blend, change[:, columns], columns, useful, evidence)
        np.copyto(self._merits, proposed, where=accepted)
        return accepted

    def _move_effects(self) -> None:
        """Moves the effect of one change at a time. These proposals too leave the prior unchanged."""
        if not self._effects.size:
            return
        steps = np.minimum(0.5 * self._jitter(self._effects.shape), 1)
        proposed = np.sqrt(1 - steps**2) * self._effects + steps * self._rng.standard_normal(steps.shape)
        unchanged = Laws.of(self._settings, self._merits, self._hint)
        laws = unchanged.after(self._versions, self._effects)
        useful = laws.useful_data(self._shaped)
        evidence = self._evidence(useful)
        for at, sizes in enumerate(self._versions.changes):
            columns, tried = np.flatnonzero(sizes).tolist(), self._effects.copy()
            tried[:, at] = proposed[:, at]
            touched = Versions(self._versions.cluster_of[columns], self._versions.changes[:, columns])
            change = unchanged.after(touched, tried).worth - unchanged.after(touched, self._effects).worth
            taken = self._try_worths(laws.blend, change, columns, useful, evidence)
            self._effects[taken] = tried[taken]

    def _try_worths(
        self, blend: Floats, change: Floats, columns: list[int], useful: Floats, evidence: Floats
    ) -> NDArray[np.bool_]:
        """Tries a change to some columns' worths. Where it is accepted, it updates `useful` and `evidence`."""
        tried = useful
        for at, column in enumerate(columns):
            tried = tried + (blend * change[:, at, None]) @ self._shaped[:, column]
        # Taking away a term that dwarfs the others can round the sum to zero.
        tried_evidence = self._evidence(np.maximum(tried, 1e-300))
        taken = self._accept(tried_evidence - evidence)
        np.copyto(useful, tried, where=taken[:, None])
        np.copyto(evidence, tried_evidence, where=taken)
        return taken

    def _move_shape(self) -> None:
        density = self._evidence(self._useful_data(self._settings)) + self._log_prior(self._settings)
        blend = blend_columns(self._settings)
        for columns in [*(blend[at : at + 2] for at in range(0, len(blend), 2)), [SPREAD, TRUST]]:
            tried = self._settings.copy()
            tried[:, columns] += self._rng.normal(0, 0.5 * self._width[columns] * self._jitter((self._rows, 1)))
            self._keep_if_accepted(tried, self._evidence(self._useful_data(tried)) + self._log_prior(tried), density)

    def _move_unseen(self) -> None:
        """Makes moves that only the prior judges: they scale the useful data or leave it alone, so no run sees them."""
        clusters, blend = len(self._hint), blend_columns(self._settings)
        self._merits += self._rng.normal(-self._merits.mean(axis=1), clusters**-0.5)[:, None]
        certainty = self._width[blend] ** -2.0
        shift = (self._centre[blend] - self._settings.take(blend, axis=1)) @ certainty / certainty.sum()
        self._settings[:, blend] += self._rng.normal(shift, certainty.sum() ** -0.5)[:, None]

        widening, settings = self._rng.normal(0, 0.2, self._rows), self._settings.copy()
        settings[:, SPREAD] += widening
        merits = self._merits * np.exp(-widening)[:, None]
        gain = (
            self._log_prior(settings) - self._log_prior(self._settings) - (merits**2 - self._merits**2).sum(axis=1) / 2
        )
        taken = self._accept(gain - clusters * widening)
        self._settings[taken], self._merits[taken] = settings[taken], merits[taken]

    def _move_variances(self) -> None:
        contrasts, _ = self._standardised(self._useful_data(self._settings))

        def density_of(settings: Floats) -> Floats:
            precision = self._precision_of(settings)
            without_law = (np.log(precision) - precision * self._contrasts**2).sum(axis=1) / 2
            return np.asarray(without_law + self._gain_of_law(contrasts, precision) + self._log_prior(settings))

        density = density_of(self._settings)
        for _ in range(3):
            tried = self._settings.copy()
            tried[:, [NOISE, MISFIT]] += self._rng.normal(0, _VARIANCE_STEPS * self._jitter((self._rows, 1)))
            self._keep_if_accepted(tried, density_of(tried), density)
        self._precision = self._precision_of(self._settings)

    def _log_prior(self, settings: Floats) -> Floats:
        return np.asarray(-(((settings - self._centre) / self._width) ** 2).sum(axis=1) / 2)

    def _keep_if_accepted(self, settings: Floats, density: Floats, current: Floats) -> None:
        taken = self._accept(density - current)
        self._settings[taken], current[taken] = settings[taken], density[taken]

    def _accept(self, gain: Floats) -> NDArray[np.bool_]:
        return gain > -self._rng.standard_exponential(self._rows)

    def _jitter(self, shape: tuple[int, ...]) -> Floats:
        """Draws steps of many sizes, since the best one differs from chain to chain."""
        return np.exp(self._rng.uniform(-1, 1, shape))

    def _laws(self, settings: Floats, merits: Floats) -> Laws:
        return Laws.of(settings, merits, self._hint).after(self._versions, self._effects)

    def _useful_data(self, settings: Floats) -> Floats:
        return self._laws(settings, self._merits).useful_data(self._shaped)

    def _precision_of(self, settings: Floats) -> Floats:
        return np.asarray(1 / (_noise(settings)[:, None] + np.exp(settings[:, [MISFIT]]) * self._misfit.spectrum))

    def _standardised(self, useful: Floats) -> tuple[Floats, Floats]:
        """Returns the laws' contrasts at a standard deviation of 1, and the deviation that they had."""
        logs = np.log(useful)
        logs -= logs.sum(axis=1, keepdims=True) / logs.shape[1]
        deviation = np.sqrt(np.einsum("ij,ij->i", logs, logs) / logs.shape[1]) + 1e-12
        rotation = self._misfit.rotation
        return logs[:, : len(rotation)] @ rotation / -deviation[:, None], deviation

    def _slope_posterior(self, contrasts: Floats, precision: Floats) -> tuple[Floats, Floats]:
        """Returns one over the slope's variance, and its mean in standard deviations, before its cut at zero."""
        weighted = contrasts * precision
        certainty = np.einsum("ij,ij->i", weighted, contrasts) + _SLOPE_WIDTH**-2
        pull = np.einsum("ij,ij->i", weighted, self._contrasts) + _SLOPE_CENTRE * _SLOPE_WIDTH**-2
        return certainty, pull / np.sqrt(certainty)

    def _gain_of_law(self, contrasts: Floats, precision: Floats) -> Floats:
        """Returns the part of the log likelihood that depends on the law."""
        certainty, score = self._slope_posterior(contrasts, precision)
        return np.asarray((score * score - np.log(certainty)) / 2 + log_ndtr(score))

    def _evidence(self, useful: Floats) -> Floats:
        return self._gain_of_law(self._standardised(useful)[0], self._precision)


def _noise(settings: Floats) -> Floats:
    return np.asarray(np.exp(settings[:, NOISE]) + _LEAST_NOISE)
