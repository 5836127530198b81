"""Reads a user's scores of translations."""

import math
from collections.abc import Iterator
from pathlib import Path

from mixclimb.corpus.columns import as_label, as_score
from mixclimb.corpus.rows import Damage, DataFile, Row
from mixclimb.errors import BadInputError
from mixclimb.run.runtime.workspace import Workspace
from mixclimb.steps.refs import ListedFile


def read_labels(files: list[ListedFile], workspace: Workspace) -> dict[str, float]:
    """Reads the score of each document, by its id. Rows whose score is blank are skipped."""
    labels = dict[str, float]()
    for file in files:
        with workspace.borrow_listed(file) as path:
            for place, row in _rows(file, path):
                try:
                    name, score = as_label(row["id"]), as_score(row["score"])
                except KeyError as error:
                    raise BadInputError(f"{place}: there is no column {error}; it needs id and score") from None
                except ValueError as error:
                    raise BadInputError(f"{place}: id or score {error}") from None
                if math.isnan(score):
                    continue
                if name is None or not 0 <= score <= 1:
                    found = f"{name} and {score:g}"
                    raise BadInputError(f"{place}: it needs an id and a score from 0 to 1, but has {found}")
                if labels.setdefault(name, score) != score:
                    raise BadInputError(f"{place}: {name!r} already has another score, {labels[name]:g}")
    return labels


def _rows(file: ListedFile, path: Path) -> Iterator[tuple[str, Row]]:
    if file.name.lower().endswith((".csv", ".tsv")):
        from mixclimb.search.sheets import read_sheet

        sheet = read_sheet(path, file.uri)
        for at, line in enumerate(sheet.lines):
            yield f"{file.uri}, line {line}", {name.lower(): cells[at] for name, cells in sheet.columns.items()}
        return
    with path.open("rb") as stream:
        data = DataFile(stream, file.uri, file.name)
        for number, row in data.rows(["id", "score"]):
            if isinstance(row, Damage):
                raise BadInputError(f"{data.place(number)}: {row.cause}")
            yield data.place(number), row
