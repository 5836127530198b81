"""The mixtures that a search may propose or pick."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike, NDArray

from mixclimb.arrays import Floats
from mixclimb.errors import BadInputError
from mixclimb.mixture.limits import Limits
from mixclimb.search.inputs import as_numbers, normalised

Prior = Callable[[np.random.Generator, int], Floats]

# Free proposals that agree to four decimals would train on the same data. Candidates are taken as given.
_FREE_DECIMALS = 4
_CANDIDATE_DECIMALS = 8
_DRAW_ATTEMPTS = 8
_SMALLEST_CONCENTRATION = 1e-3


@dataclass(frozen=True)
class Space:
    """The mixtures that keep to the limits or, if there are `candidates`, only those."""

    shares: Floats
    limits: Limits
    candidates: Floats | None = None

    def within(self, limits: Limits) -> "Space":
        kept = None if self.candidates is None else self.candidates[limits.allow(self.candidates)]
        return replace(self, limits=limits, candidates=kept)

    def under(self, ceiling: ArrayLike) -> "Space":
        """Narrows this space by a further ceiling. If no candidate is left, any mixture there will do."""
        clusters = len(self.shares)
        further = Limits.of(clusters, self.limits.floor, as_numbers(ceiling, "ceiling")).ceiling
        space = self.within(Limits.of(clusters, self.limits.floor, np.minimum(further, self.limits.ceiling)))
        return space if space.candidates is None or len(space.candidates) else replace(space, candidates=None)

    def holds(self, mixtures: Floats) -> NDArray[np.bool_]:
        allowed = self.limits.allow(mixtures)
        return allowed if self.candidates is None else allowed & self.among(mixtures, self.candidates)

    def nearest(self, mixture: Floats) -> Floats:
        if self.candidates is None:
            return self.limits.fit(normalised(mixture))
        return np.asarray(self.candidates[np.abs(self.candidates - mixture).sum(axis=1).argmin()])

    def among(self, mixtures: Floats, others: Floats) -> NDArray[np.bool_]:
        known = set(self._keys(others))
        return np.array([key in known for key in self._keys(mixtures)], dtype=bool)

    def unused(self, mixtures: Floats, used: Floats) -> Floats:
        """Returns the rows in their order, without repeats and without those in `used`."""
        seen, kept = set(self._keys(used)), []
        for row, key in enumerate(self._keys(mixtures)):
            if key not in seen:
                seen.add(key)
                kept.append(row)
        return mixtures[kept]

    def sample(self, prior: Prior, size: int, rng: np.random.Generator) -> Floats:
        """Returns every candidate in random order, or `size` draws from the prior."""
        return self.limits.fit(prior(rng, size)) if self.candidates is None else rng.permutation(self.candidates)

    def pool(self, prior: Prior, size: int, least: int, used: Floats, rng: np.random.Generator) -> Floats:
        """Returns `least` or more unused mixtures in random order: every candidate, or about `size` from the prior."""
        if self.candidates is not None:
            found = rng.permutation(self.unused(self.candidates, used))
        else:
            found = self.unused(self.limits.fit(prior(rng, max(size, least))), used)
            for _ in range(_DRAW_ATTEMPTS):
                if len(found) < least:
                    found = self.unused(np.vstack([found, self._interior(prior, 4 * least, rng)]), used)
        if len(found) < least:
            source = "the floors and ceilings leave" if self.candidates is None else "the candidates hold"
            raise BadInputError(f"{least} new mixtures are wanted, but {source} only {len(found)} that are untried")
        return found

    def _interior(self, prior: Prior, size: int, rng: np.random.Generator) -> Floats:
        """Draws points between other draws. They are distinct, though tight limits send most draws to a few corners."""
        even = self.limits.fit(rng.dirichlet(np.ones(len(self.shares)), size))
        part = rng.random((size, 1))
        return part * self.limits.fit(prior(rng, size)) + (1 - part) * even

    def _keys(self, mixtures: Floats) -> list[bytes]:
        decimals = _FREE_DECIMALS if self.candidates is None else _CANDIDATE_DECIMALS
        return [row.tobytes() for row in np.rint(normalised(mixtures) * 10**decimals).astype(np.int64)]


def dirichlet(concentrations: Floats, rng: np.random.Generator) -> Floats:
    """Draws a mixture for each row of concentrations, in logarithms, since small ones make gamma draws underflow."""
    alpha = np.maximum(concentrations, _SMALLEST_CONCENTRATION)
    logs = np.log(rng.standard_gamma(alpha + 1)) - rng.standard_exponential(alpha.shape) / alpha
    return normalised(np.exp(logs - logs.max(axis=-1, keepdims=True)))


def around(centre: Floats, concentration: float = 1.0) -> Prior:
    return lambda rng, size: dirichlet(np.tile(concentration * centre, (size, 1)), rng)
