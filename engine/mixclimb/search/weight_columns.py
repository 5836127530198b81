"""Finds the columns of a table that are a mixture, where no prefix marks them. Their order plays no part."""

import math
from typing import Literal

import numpy as np

from mixclimb.api.fields import listed
from mixclimb.arrays import Floats
from mixclimb.errors import BadInputError
from mixclimb.search.column_names import is_setting, unit_of
from mixclimb.search.inputs import SUM_TOLERANCE

Columns = dict[str, Floats]
Group = frozenset[str]
Benefit = Literal["none", "unless constant", "all"]

# A sum that misses 1 by less than this is exact.
_EXACT = 1e-6
# A group is ruled out when, with normal rounding errors, another makes the table e^5 times as likely.
_EVIDENCE = 5
_MOST_TRIES = 50_000


def weight_columns(columns: Columns, benefit: Benefit) -> list[str]:
    """Returns the one group of columns that adds up to 1 in every row, or nothing. NaN is a cell without a number.

    The sums cannot say whether a column of zeros, or one as small as their rounding, is a cluster. `benefit` says
    which of those get the benefit of the doubt; the others are refused.
    """
    shares = {name: cells for name, cells in columns.items() if ((cells >= 0) & (cells <= 1)).mean() > 0.5}
    plain = {name: cells for name, cells in shares.items() if not is_setting(name) and not unit_of(name)}
    # A cluster may have a name like `time_series`.
    varied = plain | {name: cells for name, cells in shares.items() if np.ptp(cells) > SUM_TOLERANCE}
    for candidates in (plain, varied):
        groups, complete = _closest_groups(candidates)
        if not complete and (benefit == "none" or not groups):
            raise BadInputError("too many groups of columns might add up to 1")
        if groups:
            chosen = _only_reading(groups, candidates, benefit)
            return [name for name in columns if name in chosen]
    # The caller then refuses the other rows, by their lines.
    mixtures = np.abs(np.sum(list(plain.values()), axis=0) - 1) <= SUM_TOLERANCE
    return list(plain) if len(plain) > 1 and mixtures.mean() > 0.5 else []


def _only_reading(groups: list[Group], candidates: Columns, benefit: Benefit) -> Group:
    widest = groups[0].union(*groups)
    rest = {name: cells for name, cells in candidates.items() if name not in widest}
    misses = np.abs(sum(candidates[name] for name in widest) - 1)
    rivals = groups[1:] if misses.max() > SUM_TOLERANCE else _closest_groups(rest)[0]
    if rivals:
        both = " and ".join(f"({listed(sorted(group))})" for group in (groups[0], rivals[0]))
        raise BadInputError(f"more than one group of columns adds up to 1: {both}")
    zeros = {name for name, cells in rest.items() if not cells.any()}
    doubtful = zeros | widest - widest.intersection(*groups) if benefit == "none" else set()
    if benefit != "all" and misses.max() > _EXACT:
        # Rounding leaves room for any small constant, and hides the loss of a small cluster with a cell mistyped.
        small = {name: cells for name, cells in candidates.items() if 0 < np.nanmax(cells) <= SUM_TOLERANCE}
        doubtful |= {name for name, cells in small.items() if np.isnan(cells).any()}
        doubtful |= {name for name, cells in small.items() if name in widest and np.ptp(cells) == 0}
    if doubtful:
        raise BadInputError(f"the rows add up to 1 both with and without {listed(sorted(doubtful))}")
    return widest | zeros


def _closest_groups(columns: Columns) -> tuple[list[Group], bool]:
    """Returns the group whose sums lie closest to 1 and those about as close, and whether all were considered.

    It is a branch and bound that tries the widest groups first.
    """
    usable = [name for name, cells in columns.items() if (cells >= 0).all() and cells.any()]
    names = sorted(usable, key=lambda name: (-columns[name].max(), name))
    if len(names) < 2:
        return [], True
    cells = np.array([columns[name] for name in names])
    rows = cells.shape[1]
    still_to_come = np.vstack([cells[::-1].cumsum(axis=0)[::-1], np.zeros(rows)])
    errors: dict[Group, float] = {}
    bound, stack = math.inf, [(0, Group(), np.zeros(rows))]
    for _ in range(_MOST_TRIES):
        if not stack:
            break
        at, group, sums = stack.pop()
        least_misses = np.maximum(sums - 1, 1 - sums - still_to_come[at]).clip(_EXACT)
        error = float(least_misses @ least_misses)
        if least_misses.max() > SUM_TOLERANCE or error > bound:
            continue
        if at < len(names):
            stack += [(at + 1, group, sums), (at + 1, group | {names[at]}, sums + cells[at])]
        elif len(group) > 1:
            errors[group] = error
            bound = min(bound, error * math.exp(2 * _EVIDENCE / rows))
    return sorted((group for group in errors if errors[group] <= bound), key=errors.__getitem__), not stack
