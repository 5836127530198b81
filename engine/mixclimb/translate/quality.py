"""The quality model: LightGBM, which imitates a costly labeller from cheap features."""

import math
import re
import zlib
from collections import Counter
from dataclasses import dataclass

import lightgbm
import numpy as np
from scipy.stats import pearsonr, spearmanr

from mixclimb.api.translation_findings import QualityFit
from mixclimb.arrays import Floats
from mixclimb.errors import BadInputError
from mixclimb.translate.checks import repetition
from mixclimb.translate.languages import chances, identified_as, weighed_length

FEWEST_LABELS = 20

_READ_CHARACTERS = 20_000
_FOLDS = 5
_WORD, _NUMBER = re.compile(r"[^\W\d_]+"), re.compile(r"\d+")
_SENTENCE_END = re.compile(r"[.!?。！？]+(?:\W|$)")


@dataclass(frozen=True)
class Features:
    target_language: str
    with_source: bool

    def of(self, source: str, translation: str, log_probability: float | None) -> list[float]:
        """Returns the features of one translation. The first is the length, which the baseline has alone."""
        own = [math.log1p(weighed_length(translation)), *self._of_target(translation[:_READ_CHARACTERS] or " ")]
        if not self.with_source:
            return own
        ratio = math.log((1 + weighed_length(translation)) / (1 + weighed_length(source)))
        confidence = math.nan if log_probability is None else log_probability
        return [*own, ratio, confidence, *_of_both(source[:_READ_CHARACTERS], translation[:_READ_CHARACTERS])]

    def _of_target(self, text: str) -> list[float]:
        words, lines, odds = _WORD.findall(text) or [""], text.splitlines() or [""], chances(text[:2000])
        sizes, content, kinds = list(map(len, words)), text.encode(), Counter(text)
        tests = str.isalpha, str.isdigit, str.isupper, str.isspace, str.isascii, ",;:".__contains__
        return [
            odds.get(identified_as(self.target_language) or "", math.nan),
            next(iter(odds.values())),
            *(sum(count for each, count in kinds.items() if test(each)) / len(text) for test in tests),
            sum(sizes) / len(sizes),
            max(sizes),
            sum(word.istitle() for word in words) / len(words),
            len(set(words[:200])) / len(words[:200]),
            len(words) / (1 + len(_SENTENCE_END.findall(text))),
            len(text) / len(lines),
            len(set(lines)) / len(lines),
            len(zlib.compress(content, 1)) / len(content),
            bool(_SENTENCE_END.search(text.rstrip()[-3:])),
            *repetition(text),
        ]


def _of_both(source: str, translation: str) -> list[float]:
    before, after = _WORD.findall(source) or [""], _WORD.findall(translation) or [""]
    numbers, written = Counter(_NUMBER.findall(source)), set(after)
    names = [word for word in before[1:] if word.istitle()]
    return [
        math.log1p(weighed_length(source)),
        math.log(len(after) / len(before)),
        sum(word in written for word in before if word.islower()) / len(before),
        sum(word in written for word in names) / len(names) if names else math.nan,
        (numbers - Counter(_NUMBER.findall(translation))).total() / max(1, numbers.total()),
        len(_SENTENCE_END.findall(translation)) - len(_SENTENCE_END.findall(source)),
        sum(map(len, before)) / len(before),
    ]


def train(features: Floats, labels: Floats, seed: int) -> lightgbm.Booster:
    trees = {"objective": "regression", "learning_rate": 0.03, "num_leaves": 8}
    sampling = {"min_data_in_leaf": max(3, min(40, len(labels) // 25)), "min_data_in_bin": 1, "feature_fraction": 0.7}
    repeatable = {"seed": seed, "deterministic": True, "force_col_wise": True, "num_threads": 1}
    settings = {**trees, **sampling, **repeatable, "verbosity": -1}
    return lightgbm.train(settings, lightgbm.Dataset(features, labels), num_boost_round=200)


def predict(model: lightgbm.Booster, features: Floats) -> Floats:
    return np.asarray(model.predict(features, num_threads=1), np.float64).clip(0, 1)


def held_out_fit(features: Floats, labels: Floats, seed: int) -> QualityFit:
    """Cross-validates the quality model: each label is predicted by a model that has not seen it."""
    if len(labels) < FEWEST_LABELS or labels.min() == labels.max():
        raise BadInputError(
            f"the quality model needs at least {FEWEST_LABELS} labels that are not all alike, and has "
            f"{len(labels)} with {len(set(labels))} different values. A label counts only if its id is that of a "
            "translated document"
        )
    folds = np.random.default_rng(seed).permutation(len(labels)) % _FOLDS

    def correlations(columns: Floats) -> tuple[float, float]:
        predicted = np.empty(len(labels))
        for held in (folds == fold for fold in range(_FOLDS)):
            predicted[held] = predict(train(columns[~held], labels[~held], seed), columns[held])
        if predicted.min() == predicted.max():
            return 0.0, 0.0
        return float(pearsonr(predicted, labels)[0]), float(spearmanr(predicted, labels)[0])

    (pearson, spearman), (by_length, _) = correlations(features), correlations(features[:, :1])
    return QualityFit(labels=len(labels), pearson=pearson, spearman=spearman, length_pearson=by_length)
