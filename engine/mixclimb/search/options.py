"""What the options of `mixclimb suggest` mean."""

import math
from collections.abc import Sequence

from mixclimb.errors import BadInputError
from mixclimb.markup import unescaped
from mixclimb.mixture.limits import TOLERANCE


def amounts(entries: Sequence[str], option: str, default: float | None = None) -> dict[str, float]:
    """Reads NAME=NUMBER entries. With a default, a bare NAME is allowed."""
    found: dict[str, float] = {}
    for entry in entries:
        name, equals, number = (part.strip() for part in entry.rpartition("="))
        if not equals and default is not None:
            name, number = number, str(default)
        name = unescaped(name)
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


def limits(floor: str, ceiling: str, clusters: Sequence[str]) -> tuple[list[float], list[float]]:
    """Reads --floor and --ceiling, and refuses limits that no mixture can meet."""
    floors = for_each_cluster(floor, clusters, "--floor", 0.0)
    ceilings = for_each_cluster(ceiling, clusters, "--ceiling", 1.0)
    if sum(floors) > 1 + TOLERANCE:
        raise BadInputError(f"--floor adds up to {sum(floors):.4g} over the clusters, which is more than 1")
    if sum(ceilings) < 1 - TOLERANCE:
        raise BadInputError(f"--ceiling adds up to {sum(ceilings):.4g} over the clusters, which is less than 1")
    for name, least, most in zip(clusters, floors, ceilings, strict=True):
        if least > most:
            raise BadInputError(f"the --floor of {name}, {least:g}, is above its --ceiling, {most:g}")
    return floors, ceilings


def _amount(text: str, option: str) -> float:
    try:
        amount = float(text)
    except ValueError:
        amount = math.nan
    if not 0 <= amount < math.inf:
        raise BadInputError(f"{option} needs a number of at least 0, not {text!r}")
    return amount
