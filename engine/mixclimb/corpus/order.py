"""Seeded orders that depend on nothing but the seed and the positions."""

import numpy as np

from mixclimb.arrays import Integers

_GOLDEN_RATIO = np.uint64(0x9E3779B97F4A7C15)


def priorities(positions: Integers, *seeds: int) -> Integers:
    """Returns a random number for each position. It stays the same whichever other positions are asked for."""
    state: Integers = np.zeros(1, dtype=np.uint64)
    for seed in seeds:
        state = _scramble(state + np.uint64(seed))
    return _scramble(state + positions.astype(np.uint64) * _GOLDEN_RATIO)


def shuffled(positions: Integers, seed: int) -> Integers:
    return positions[np.argsort(priorities(positions, seed), kind="stable")]


def _scramble(values: Integers) -> Integers:
    """Applies SplitMix64. numpy's generators may change between its releases, and stored decks may not."""
    mixed = values.astype(np.uint64) + _GOLDEN_RATIO
    mixed = (mixed ^ (mixed >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    mixed = (mixed ^ (mixed >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return np.asarray(mixed ^ (mixed >> np.uint64(31)))
