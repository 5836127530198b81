"""What the options of `mixclimb suggest` mean."""

import math
import re
from collections.abc import Sequence

import numpy as np

from mixclimb.errors import BadInputError
from mixclimb.search.tables import RunTable

_ACCURACY = re.compile(r"(?<![a-z])(acc|accuracy)(?![a-z])", re.IGNORECASE)


def amounts(entries: Sequence[str], option: str, default: float | None = None) -> dict[str, float]:
    """Reads NAME=NUMBER entries. With a default, a bare NAME is allowed."""
    found: dict[str, float] = {}
    for entry in entries:
        name, equals, number = (part.strip() for part in entry.rpartition("="))
        if not equals and default is not None:
            name, number = number, str(default)
        if not name or name in found:
            raise BadInputError(f"{option} takes NAME=NUMBER, with each name once, not {entry!r}")
        found[name] = _amount(number, option)
    return found


def for_each_cluster(text: str, clusters: Sequence[str], option: str, default: float) -> list[float]:
    """Reads one number for all clusters, or NAME=NUMBER,... for some."""
    if "=" not in text:
        return [_amount(text, option)] * len(clusters)
    given = amounts(text.split(","), option)
    if unknown := [name for name in given if name not in clusters]:
        raise BadInputError(f"{option} names {', '.join(unknown)}, but the clusters are {', '.join(clusters)}")
    return [given.get(name, default) for name in clusters]


def chosen_metrics(table: RunTable, named: bool, maximize: bool) -> list[str]:
    """The columns to optimise. Accuracies and losses point opposite ways, so they are never averaged together."""
    filled = [name for name, values in zip(table.metrics, table.values.T, strict=True) if np.isfinite(values).any()]
    columns = filled or table.metrics
    if named and (empty := [name for name in table.metrics if name not in columns]):
        raise BadInputError(f"--metric names {empty[0]}, but no run has a value for it")
    accuracies = [name for name in columns if _ACCURACY.search(name) and not name.lower().endswith("loss")]
    losses = [name for name in columns if name not in accuracies]
    if maximize:
        return list(columns) if named else accuracies or losses
    if accuracies and (named or not losses):
        raise BadInputError(f"{accuracies[0]} is an accuracy, and lowering it is no gain: add --maximize")
    return losses


def _amount(text: str, option: str) -> float:
    try:
        amount = float(text)
    except ValueError:
        amount = math.nan
    if not 0 <= amount < math.inf:
        raise BadInputError(f"{option} needs a number of at least 0, not {text!r}")
    return amount
