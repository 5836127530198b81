"""What the name of a column says about it, as people, W&B, MLflow and TensorBoard write names."""

import re


def _any_of(words: str) -> re.Pattern[str]:
    return re.compile(rf"\b({words})\b")


_SETTING = _any_of(
    r"seeds?|steps?|iter(ation)?s?|epochs?|tokens|samples|batch|bs|bsz|lr|learning rate|decay|wd|warm ?up|dropout"
    r"|momentum|beta|eps|epsilon|clip|grad|gradient|layers|heads|dim|size|len|length|num|count|parameters|n params"
    r"|(run|wall)?time|timestamp|duration|elapsed|seconds?|secs?|minutes|hours|ms|created|updated|date"
    r"|throughput|t?flops?|flos|mfu|[gnct]pus?|nodes|memory|cost|id|uuid|commit|hash|version|sweep|state|status"
)
# Whatever follows these is a setting, though it may also be a weight.
_CONFIG = re.compile(r"(h?params?|config|tags?|system)[./]", re.IGNORECASE)
_UNITS = {
    "loss": _any_of(r"loss(es)?|nll|cross entropy|xent"),
    "bits per byte": _any_of(r"bpb|bpc|bits per"),
    "perplexity": _any_of(r"ppl|perplexity"),
    "accuracy": _any_of(r"(?<!grad )(?<!gradient )acc|accuracy|f 1|em|exact match|pass|bleu|chrf|rouge|auc"),
}
_ABOUT_A_SCORE = _any_of(
    r"min|max|best|std|stdev|stddev|stderr|sem|var|scale|weight|coeff?|aux|z|smoothed|ema|rank|delta|diff|init(ial)?"
)
_OF_TRAINING = _any_of("train|training")
_HELD_OUT = _any_of("val|valid|validation|eval|evaluation|dev|test|held ?out")
_GAIN = _any_of("score|reward")


def _words(name: str) -> str:
    """Splits eval/valLoss_1 into "eval val loss 1"."""
    return " ".join(re.findall(r"[^\W\d_]+|\d+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower()))


def unit_of(name: str) -> str | None:
    """Returns the kind of score that the name mentions, if any. The last wins: `acc_norm_loss` is a loss."""
    ends = {unit: found.end() for unit, pattern in _UNITS.items() for found in pattern.finditer(_words(name))}
    return max(ends, key=ends.__getitem__, default=None)


def is_setting(name: str) -> bool:
    """Says whether the column records how a run was made, such as its learning rate or its duration."""
    return unit_of(name) is None and bool(_SETTING.search(_words(name)))


def is_config(name: str) -> bool:
    """Says whether a tracker filed the column apart from the metrics."""
    return bool(_CONFIG.match(name))


def is_side_score(name: str) -> bool:
    """Says whether the column is a training loss, or a figure about a score such as its minimum or its error."""
    words = _words(name)
    of_training = _OF_TRAINING.search(words) and not _HELD_OUT.search(words)
    return unit_of(name) is not None and bool(of_training or _ABOUT_A_SCORE.search(words))


def is_bare(name: str) -> bool:
    """Says whether the name gives only a unit. Beside `eval_loss`, `loss` may be the training loss, or a mean."""
    return any(pattern.fullmatch(_words(name).removeprefix("metrics ")) for pattern in _UNITS.values())


def may_be_a_gain(name: str) -> bool:
    """Says whether the name suggests that higher is better, without being that of an accuracy."""
    return bool(_GAIN.search(_words(name)))
