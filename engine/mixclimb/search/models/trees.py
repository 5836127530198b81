"""LightGBM regression from raw weights to the objective, with each published method's settings."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from mixclimb.arrays import Floats

Predictor = Callable[[Floats], Floats]
Settings = dict[str, float]

_PATIENCE = 20
_MOST_TREES = 500
_FEWEST_RUNS_TO_HOLD_OUT = 10
_FOLDS = 5
_REPRODUCIBLE = {"objective": "regression", "num_threads": 1, "deterministic": True, "force_col_wise": True}
_CLIMB: Settings = {"learning_rate": 0.02, "max_depth": 4, "min_data_in_leaf": 5, "lambda_l1": 1, "lambda_l2": 1}


@dataclass(frozen=True)
class Trees:
    predict: Predictor
    count: int
    # On the held-out runs, or on the training runs when there are too few to hold any out.
    r_squared: float
    held_out_error: float | None


def fit_regmix(mixtures: Floats, losses: Floats) -> Trees:
    return _fit(mixtures, losses, {"learning_rate": 0.01}, 1000, held_out=0)


def fit_climb(mixtures: Floats, losses: Floats, rng: np.random.Generator) -> Trees:
    order = rng.permutation(len(losses))
    return _fit(mixtures[order], losses[order], _CLIMB, _MOST_TREES, _held_out(len(losses), least=1))


def fit_climbmix(mixtures: Floats, losses: Floats, rng: np.random.Generator) -> Trees:
    order, held_out = rng.permutation(len(losses)), _held_out(len(losses), least=5)
    settings = climbmix_settings(len(losses) - held_out, mixtures.shape[1])
    return _fit(mixtures[order], losses[order], settings, _MOST_TREES, held_out)


def refit_climbmix(mixtures: Floats, losses: Floats, trees: int) -> Predictor:
    return _fit(mixtures, losses, climbmix_settings(*mixtures.shape), trees, held_out=0).predict


def finds_signal(mixtures: Floats, losses: Floats, rng: np.random.Generator) -> bool:
    """Says whether trees predict runs that they have not seen better than chance, by cross-validation."""
    if len(losses) < _FEWEST_RUNS_TO_HOLD_OUT:
        return False
    folds, effects = rng.permutation(len(losses)) % _FOLDS, np.empty(len(losses))
    for fold in range(_FOLDS):
        seen = folds != fold
        model = _fit(mixtures[seen], losses[seen], _CLIMB | {"min_data_in_leaf": 3}, 100, held_out=0)
        effects[~seen] = model.predict(mixtures[~seen]) - losses[seen].mean()
    # Without a signal, the correlation has a standard deviation of about 1 / sqrt(runs).
    return bool(effects @ (losses - losses.mean()) > 2 * np.linalg.norm(effects) * losses.std())


def climbmix_settings(runs: int, clusters: int) -> Settings:
    depth = min(4, math.floor(math.log2(max(runs / clusters, 2))) + 2)
    return _CLIMB | {
        "max_depth": depth,
        "num_leaves": min(15, 2**depth - 1),
        "min_data_in_leaf": min(max(runs // 20, 3), 5),
        "feature_fraction": min(max(20 / clusters, 0.3), 1),
    }


def _held_out(runs: int, least: int) -> int:
    return max(least, runs // 5) if runs >= _FEWEST_RUNS_TO_HOLD_OUT else 0


def _fit(mixtures: Floats, losses: Floats, settings: Settings, trees: int, held_out: int) -> Trees:
    """Fits trees, stopping early on the last `held_out` rows. Standardises scores, as L1 depends on their unit."""
    import lightgbm

    centre, spread = float(losses.mean()), float(losses.std()) or 1.0
    scores, split = (losses - centre) / spread, len(losses) - held_out
    booster = lightgbm.train(
        {**settings, **_REPRODUCIBLE, "seed": 42, "verbosity": -1, "feature_pre_filter": False},
        lightgbm.Dataset(mixtures[:split], scores[:split]),
        trees,
        valid_sets=[lightgbm.Dataset(mixtures[split:], scores[split:])] if held_out else None,
        callbacks=[lightgbm.early_stopping(_PATIENCE, verbose=False)] if held_out else None,
    )

    def predict(rows: Floats) -> Floats:
        return centre + spread * np.asarray(booster.predict(rows, num_threads=1), dtype=np.float64)

    checked = slice(split if held_out else 0, None)
    errors, variance = predict(mixtures[checked]) - losses[checked], float(losses[checked].var())
    r_squared = 1 - float(np.mean(errors**2)) / variance if variance else 0.0
    return Trees(predict, booster.best_iteration or trees, r_squared, float(errors.std()) if held_out else None)
