"""A first round for a given corpus."""

import json
import os
import re
from fnmatch import fnmatch
from importlib.resources import files
from pathlib import Path
from typing import NamedTuple

from jinja2 import Environment, StrictUndefined

from mixclimb.api.fields import in_bucket
from mixclimb.api.reference import json_schema
from mixclimb.corpus.glance import guess_columns, measure, text_column_of
from mixclimb.corpus.listing import reach_of
from mixclimb.corpus.reading import Reading
from mixclimb.corpus.rows import write_json_rows
from mixclimb.errors import BadInputError, blaming
from mixclimb.evaluate.examples import COLUMNS
from mixclimb.markup import one_line

_SCHEMA_FILE = "mixclimb.schema.json"
# A small vocabulary gives about three, and the rest allows for what is held out or overlaps with a task.
_BYTES_PER_TOKEN = 5
_FEWEST_BYTES, _FEWEST_DOCUMENTS = 100_000, 40
_GOAL_DOCUMENTS = 200


class Sizes(NamedTuple):
    clusters: int
    fine_clusters: int
    pretraining: str
    proxy: str
    target: str
    export: str


class Goal(NamedTuple):
    name: str
    type: str
    uri: str
    column: str | None


def sizes_for(documents: int, size: int) -> Sizes:
    """Neither a run nor the export needs more than a cluster holds, so that the best mixture is within reach."""
    tokens, clusters = size // _BYTES_PER_TOKEN, min(8, documents // 20)

    def at_most(limit: int, share: float) -> str:
        return f"{max(3, int(float(f'{min(limit, share * tokens) / 1000:.2g}')))}K"

    budgets = at_most(600_000, 0.8), at_most(64_000, 0.6 / clusters), at_most(120_000, 1 / clusters)
    return Sizes(clusters, min(256, max(2 * clusters, documents // 10)), *budgets, at_most(10_000_000, 1 / clusters))


def write_starter(
    corpus: str, goals: list[str], text_column: str | None, path: Path, skip_damaged: bool = False
) -> tuple[list[Path], list[Goal]]:
    """Returns the files that it wrote, and what it took the goals for."""
    here, sample = Path.cwd(), path.with_name(f"{path.stem}-goal.jsonl")
    new, schema = [path, *([] if goals else [sample])], path.with_name(_SCHEMA_FILE)
    if taken := [file for file in new if file.exists()]:
        raise BadInputError(f"{taken[0]} exists; move it away, or choose another --output")
    if reached := [uri for uri in (corpus, *goals) if any(_would_match(file, uri, here) for file in (*new, schema))]:
        raise BadInputError(f"what is written beside {path} would match {reached[0]}; choose an --output elsewhere")
    columns = guess_columns(corpus, here, skip_damaged)
    column = text_column_of(columns, corpus, text_column)
    extent = measure(corpus, here, Reading(text_column=column, skip_damaged=skip_damaged))
    if extent.bytes < _FEWEST_BYTES or extent.documents < _FEWEST_DOCUMENTS:
        raise BadInputError(
            f"{corpus} has {extent.documents:,} documents of {extent.bytes:,} bytes in {column!r}, and a round needs "
            f"at least {_FEWEST_DOCUMENTS} of {_FEWEST_BYTES:,}; add data, or name another --text-column"
        )

    def seen_from_the_file(uri: str) -> str:
        return uri if in_bucket(uri) or uri.startswith(("/", "~")) else os.path.relpath(uri, path.parent)

    tasks = [_goal(uri, at, here)._replace(uri=seen_from_the_file(uri)) for at, uri in enumerate(goals)]
    names = [task.name for task in tasks]
    tasks = [
        task._replace(name=f"{task.name}-{at}") if names.count(task.name) > 1 else task for at, task in enumerate(tasks)
    ]
    environment = Environment(undefined=StrictUndefined, trim_blocks=True, keep_trailing_newline=True)
    environment.filters["quoted"] = lambda text: json.dumps(text, ensure_ascii=not text.isprintable())
    content = environment.from_string((files("mixclimb.run") / "starter.yaml").read_text(encoding="utf-8")).render(
        schema=_SCHEMA_FILE,
        file=one_line(path.name),
        name=(name := _as_name(corpus, "round")),
        documents=extent.documents,
        bytes=extent.bytes,
        pool=seen_from_the_file(corpus),
        text_column=column,
        domain_column=columns.domain,
        skip_damaged=skip_damaged,
        sampled=not goals,
        tasks=tasks or [Goal("sample", "text", sample.name, "text")],
        sizes=sizes_for(extent.documents, extent.bytes),
        export=f"{name}-mix",
    )
    path.parent.mkdir(parents=True, exist_ok=True)
    if not goals:
        count = max(12, min(_GOAL_DOCUMENTS, extent.documents // 20))
        write_json_rows(({"text": text} for text in extent.texts[:: len(extent.texts) // count][:count]), sample)
    schema.write_text(json.dumps(json_schema(), indent=1), encoding="utf-8")
    path.write_text(content, encoding="utf-8")
    return [*new, schema], tasks


def _would_match(file: Path, uri: str, here: Path) -> bool:
    if in_bucket(uri):
        return False
    file, reach = file.resolve(), Path(reach_of(uri, here)).resolve()
    return file.is_relative_to(reach) or (file.parent == reach.parent and fnmatch(file.name, reach.name))


def _goal(uri: str, number: int, here: Path) -> Goal:
    with blaming("--goal"):
        columns, name = guess_columns(uri, here, skip_damaged=False), _as_name(uri, f"goal-{number}")
        kind = next((kind for kind in ("choice", "generate") if set(COLUMNS[kind]) <= set(columns.names)), "text")
        if kind == "generate" and columns.lists:
            raise BadInputError(
                f"{uri} has a question, an answer and a list named {columns.lists[0]!r}; rename that to choices if the "
                "answer is one of them, or else drop it"
            )
        return Goal(name, kind, uri, text_column_of(columns, uri, None) if kind == "text" else None)


def _as_name(uri: str, otherwise: str) -> str:
    return "-".join(re.findall("[a-z0-9]+", Path(uri).name.partition(".")[0].lower()))[:40].strip("-") or otherwise
