"""What the changes that `mixclimb predict` is given do to a mixture."""

import re
from collections.abc import Sequence
from fnmatch import fnmatchcase

import numpy as np

from mixclimb.api.fields import listed
from mixclimb.arrays import Floats
from mixclimb.errors import BadInputError
from mixclimb.markup import unescaped
from mixclimb.search.alternatives import with_weights

_AMOUNT = r"([+-]?)(\d+\.?\d*(?:e-?\d+)?|\.\d+)([%x]?)"
# The same slack as a resource's weights have, for those that were rounded for display.
_SLACK = 0.02


def changed(mixture: Floats, clusters: Sequence[str], entries: Sequence[str]) -> Floats:
    """Applies entries such as code=0.3, code=30%, code=+5% and code=2x. The other clusters share what is left."""
    weights: dict[int, float] = {}
    for entry in entries:
        # A label may hold a comma.
        is_one = unescaped(entry.rpartition("=")[0]) in clusters
        for change in [entry] if is_one else entry.split(","):
            for at, weight in _weights_from(change, mixture, clusters).items():
                if at in weights:
                    raise BadInputError(f"{clusters[at]} is changed twice")
                weights[at] = weight
    total = sum(weights.values())
    if total > 1 + _SLACK or (len(weights) == len(clusters) and total < 1 - _SLACK):
        raise BadInputError(f"the weights of {listed([clusters[at] for at in weights])} would add up to {total:.4g}")
    result = with_weights(mixture, weights)
    return np.asarray(result / result.sum())


def _weights_from(change: str, mixture: Floats, clusters: Sequence[str]) -> dict[int, float]:
    name, _, amount = (part.strip() for part in change.rpartition("="))
    if not name or not (parts := re.fullmatch(_AMOUNT, amount)) or (parts[1] and parts[3] == "x"):
        raise BadInputError(f"{change!r} is no change; write it as NAME=0.3, NAME=30%, NAME=+5% or NAME=2x")
    name = unescaped(name)
    places = [at for at, each in enumerate(clusters) if (each == name if name in clusters else fnmatchcase(each, name))]
    if not places:
        raise BadInputError(f"{name} is not a cluster; the round has {listed(list(clusters))}")
    before, number = float(mixture[places].sum()), float(parts[2]) / (100 if parts[3] == "%" else 1)
    if parts[3] == "x" and round(before, 3) == 0:
        raise BadInputError(f"the mixture has no {name} to multiply; give it a weight, as in {name}=10%")
    after = before * number if parts[3] == "x" else {"": number, "+": before + number, "-": before - number}[parts[1]]
    if after < 0:
        raise BadInputError(f"{change} would leave less than nothing of {name}, which has {before:.1%}")
    return {at: after * (mixture[at] / before if before else 1 / len(places)) for at in places}
