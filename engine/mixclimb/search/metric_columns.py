"""Decides which columns of a table `mixclimb suggest` optimises."""

from itertools import pairwise

import numpy as np

from mixclimb.api.fields import listed
from mixclimb.arrays import Floats
from mixclimb.errors import BadInputError
from mixclimb.search.column_names import is_bare, is_setting, is_side_score, may_be_a_gain, unit_of
from mixclimb.search.tables import RunTable

# Scores in one unit do not differ by this factor.
_OUT_OF_SCALE = 10


def chosen_metrics(table: RunTable, named: bool, maximize: bool) -> list[str]:
    """Returns the columns to optimise, by name. Accuracies and losses point opposite ways, so they are never mixed."""
    scores = {name: cells[np.isfinite(cells)] for name, cells in zip(table.metrics, table.values.T, strict=True)}
    columns = sorted([name for name, cells in scores.items() if cells.size] or scores)
    if named and (empty := [name for name in table.metrics if name not in columns]):
        raise BadInputError(f"--metric names {empty[0]}, but no run has a value for it")
    accuracies = [name for name in columns if unit_of(name) == "accuracy"]
    others = [name for name in columns if name not in accuracies]
    if not maximize and accuracies and (named or not others):
        raise BadInputError(f"{accuracies[0]} is an accuracy, and lowering it is no gain: add --maximize")
    if named:
        return columns
    columns = accuracies if maximize and accuracies else others
    if table.layout == "marked":
        # A task may have any name, so the name of a setting is not enough to doubt a column.
        doubt = _out_of_scale({name: scores[name] for name in columns}, list(filter(is_setting, columns)))
    else:
        columns = _likely_scores({name: scores[name] for name in columns})
        doubt = _doubt({name: scores[name] for name in columns}, table.layout == "pair", maximize)
    if doubt:
        raise BadInputError(f"cannot tell what to optimise, as {doubt}. Name each column to optimise with --metric")
    return columns


def _likely_scores(scores: dict[str, Floats]) -> list[str]:
    """Leaves out training losses and the like, if anything else remains."""
    names = [name for name in scores if not is_side_score(name)] or list(scores)
    # What is the same in every run, and is not named as a score, is a setting.
    return [name for name in names if unit_of(name) or scores[name].size < 2 or np.ptp(scores[name])] or names


def _doubt(scores: dict[str, Floats], own_file: bool, maximize: bool) -> str | None:
    """Says why these columns may not all be scores of one kind, if they may not."""
    unknown = {name: cells for name, cells in scores.items() if not unit_of(name) and cells.size}
    # An accuracy is at most 1 or a percentage, and a log-likelihood is negative.
    none_like_a_loss = len(unknown) == len(scores) and not any(1 < cells.max() <= 10 for cells in unknown.values())
    for name, cells in unknown.items():
        if (cells == cells.round()).all() and (len(scores) > 1 or cells.min() > _OUT_OF_SCALE):
            return f"{name} holds only whole numbers, and may be no score"
        if not maximize and (may_be_a_gain(name) or (none_like_a_loss and (own_file or len(scores) == 1))):
            return f"{name} may be a loss, or a score to --maximize"
    if len(scores) == 1:
        return None
    units = {unit_of(name) for name in scores}
    if len(units) > 1 or any(is_bare(name) or is_side_score(name) for name in scores) or (unknown and not own_file):
        return f"{listed(list(scores))} may not all be scores of one kind"
    return _out_of_scale(scores, list(scores))


def _out_of_scale(scores: dict[str, Floats], suspects: list[str]) -> str | None:
    """Names a suspect that lies beside a gap in the sizes of the columns, if one does."""
    sizes = {name: float(np.median(np.abs(cells))) for name, cells in scores.items() if cells.size}
    for small, large in pairwise(sorted(sizes, key=lambda name: (sizes[name], name))):
        if sizes[large] > _OUT_OF_SCALE * sizes[small] and (large in suspects or small in suspects):
            return f"{large} is far larger than {small}, so one of them may be no score"
    return None
