"""Writes a first round for a given corpus."""

import json
import os
import re
from collections.abc import Sequence
from fnmatch import fnmatch
from importlib.resources import files
from pathlib import Path
from typing import NamedTuple

from jinja2 import Environment, StrictUndefined

from mixclimb.api.evaluation import TaskType
from mixclimb.api.fields import is_remote, listed
from mixclimb.api.reference import json_schema
from mixclimb.corpus import guesses
from mixclimb.corpus.extent import measure, sample_columns
from mixclimb.corpus.listing import list_data_files, list_files, root_of_pattern
from mixclimb.corpus.reading import Reading
from mixclimb.corpus.rows import write_json_rows
from mixclimb.corpus.survey import checked_files
from mixclimb.errors import BadInputError, blaming
from mixclimb.evaluate.examples import COLUMNS
from mixclimb.markup import one_line

_SCHEMA_FILE = "mixclimb.schema.json"
# A small vocabulary gives about three, and the rest allows for what is held out or overlaps with a task.
_BYTES_PER_TOKEN = 5
_FEWEST_BYTES, _FEWEST_DOCUMENTS = 100_000, 40
_GOAL_DOCUMENTS = 200
_GOAL_TYPES = "choice, generate, text or text:COLUMN"


class Sizes(NamedTuple):
    clusters: int
    fine_clusters: int
    pretraining: str
    proxy: str
    target: str
    export: str


class Goal(NamedTuple):
    name: str
    type: TaskType
    uri: str
    column: str | None


def sizes_for(documents: int, size: int) -> Sizes:
    """Sizes a round so that no run or export needs more than one cluster holds, which keeps every mixture possible."""
    tokens, clusters = size // _BYTES_PER_TOKEN, min(8, documents // 20)

    def at_most(limit: int, share: float) -> str:
        return f"{max(3, int(float(f'{min(limit, share * tokens) / 1000:.2g}')))}K"

    budgets = at_most(600_000, 0.8), at_most(64_000, 0.6 / clusters), at_most(120_000, 1 / clusters)
    return Sizes(clusters, min(256, max(2 * clusters, documents // 10)), *budgets, at_most(10_000_000, 1 / clusters))


def write_starter(
    corpus: str,
    goals: list[str],
    text_column: str | None,
    path: Path,
    skip_damaged: bool = False,
    goal_types: Sequence[str] = (),
    domain_column: str | None = None,
) -> tuple[list[Path], list[str]]:
    """Writes a round. Returns the files written, and a sentence for each thing that it guessed or passed over."""
    if goal_types and len(goal_types) != len(goals):
        raise BadInputError("give --goal-type once for each --goal, in the same order")
    here, sample = Path.cwd(), path.with_name(f"{path.stem}-goal.jsonl")
    new, schema = [path, *([] if goals else [sample])], path.with_name(_SCHEMA_FILE)
    if taken := [file for file in new if file.exists()]:
        raise BadInputError(f"{taken[0]} exists; move it away, or choose another --output")
    if matched := [uri for uri in (corpus, *goals) if any(_would_match(file, uri, here) for file in (*new, schema))]:
        raise BadInputError(f"what is written beside {path} would match {matched[0]}; choose an --output elsewhere")
    entries = list_data_files(corpus, here)
    columns = sample_columns(entries, skip_damaged)
    column = _text_column(columns, corpus, text_column, "--text-column")
    domains = [domain_column] if domain_column else guesses.domain_candidates(columns, column)
    if domain_column:
        needed = {column: "--text-column", domain_column: "--domain-column"}
        checked_files(corpus, here, needed, skip_damaged=skip_damaged)
    extent = measure(entries, Reading(text_column=column, skip_damaged=skip_damaged))
    if extent.bytes < _FEWEST_BYTES or extent.documents < _FEWEST_DOCUMENTS:
        raise BadInputError(
            f"{corpus} has {extent.documents:,} documents of {extent.bytes:,} bytes in {column!r}, and a round needs "
            f"at least {_FEWEST_DOCUMENTS} of {_FEWEST_BYTES:,}; add data, or name another --text-column"
        )

    def seen_from_the_file(uri: str) -> str:
        return uri if is_remote(uri) or uri.startswith(("/", "~")) else os.path.relpath(uri, path.parent)

    with blaming("--goal"):
        tasks = [_goal(uri, at, goal_types[at] if goal_types else None, here) for at, uri in enumerate(goals)]
    tasks = [task._replace(uri=seen_from_the_file(task.uri)) for task in tasks]
    names = [task.name for task in tasks]
    tasks = [
        task._replace(name=f"{task.name}-{at}") if names.count(task.name) > 1 else task for at, task in enumerate(tasks)
    ]
    environment = Environment(undefined=StrictUndefined, trim_blocks=True, keep_trailing_newline=True)
    environment.filters["quoted"] = lambda text: json.dumps(text, ensure_ascii=not text.isprintable())
    content = environment.from_string((files("mixclimb.cli") / "starter.yaml").read_text(encoding="utf-8")).render(
        schema=_SCHEMA_FILE,
        file=one_line(path.name),
        name=_as_name(corpus, "round"),
        documents=extent.documents,
        bytes=extent.bytes,
        pool=seen_from_the_file(corpus),
        text_column=column,
        domain_column=domains[0] if len(domains) == 1 else None,
        skip_damaged=skip_damaged,
        sampled=not goals,
        tasks=tasks or [Goal("sample", "text", sample.name, "text")],
        sizes=sizes_for(extent.documents, extent.bytes),
        export=_as_name(corpus, "round") + "-mix",
    )
    path.parent.mkdir(parents=True, exist_ok=True)
    if not goals:
        count = max(12, min(_GOAL_DOCUMENTS, extent.documents // 20))
        write_json_rows(({"text": text} for text in extent.texts[:: len(extent.texts) // count][:count]), sample)
    schema.write_text(json.dumps(json_schema(), indent=1), encoding="utf-8")
    path.write_text(content, encoding="utf-8")
    ignored = [name for name in list_files(corpus, here) if name not in entries]
    return [*new, schema], _remarks(columns, column, domains, ignored, tasks)


def _remarks(
    columns: guesses.Columns, text_column: str, domains: list[str], ignored: list[str], tasks: list[Goal]
) -> list[str]:
    remarks = [f"The text is in the column {text_column}."] if columns.rows else []
    if columns.has_plain_text:
        remarks.append("Each plain text or Markdown file is one document.")
    if len(domains) == 1:
        remarks.append(f"The column {domains[0]} describes the clusters.")
    elif domains:
        remarks.append(f"Any of {listed(domains)} could describe the clusters; none does until you set domainColumn.")
    if ignored:
        remarks.append(f"These files are not read as documents: {listed(ignored)}.")
    for task in tasks:
        column = f", on the column {task.column}" if task.column else ""
        remarks.append(f"The task {task.name} is of type {task.type}{column}.")
    return remarks


def _would_match(file: Path, uri: str, here: Path) -> bool:
    if is_remote(uri):
        return False
    file, root = file.resolve(), Path(root_of_pattern(uri, here)).resolve()
    return file.is_relative_to(root) or (file.parent == root.parent and fnmatch(file.name, root.name))


def _text_column(columns: guesses.Columns, uri: str, named: str | None, option: str) -> str:
    if columns.has_plain_text and not columns.rows:
        return named or "text"
    if named is None:
        if doubt := guesses.doubt_about_text(columns):
            raise BadInputError(f"{uri} {doubt}. Name the column of the text with {option}")
        return guesses.text_candidates(columns)[0]
    if named not in columns.names:
        present = listed(columns.names) or "none"
        raise BadInputError(f"{uri} has no column {named!r} in all its files; its columns are {present}")
    if named in columns.lists and named not in columns.strings:
        raise BadInputError(f"{uri} has lists in {named!r}; join each row's text into one string")
    return named


def _goal(uri: str, number: int, given: str | None, here: Path) -> Goal:
    """Makes a task of one --goal. `given` is its --goal-type."""
    columns = sample_columns(list_data_files(uri, here), skip_damaged=False)
    name = _as_name(uri, f"goal-{number}")
    if given is None and (doubt := guesses.doubt_about_type(columns)):
        raise BadInputError(f"{uri} {doubt}. To take it as it is, give --goal-type {_GOAL_TYPES}")
    match (given or guesses.likely_type(columns)).split(":", 1):
        case ["text", *named]:
            column = _text_column(columns, uri, named[0] if named else None, "--goal-type text:COLUMN")
            return Goal(name, "text", uri, column)
        case ["choice" | "generate" as written]:
            kind: TaskType = "choice" if written == "choice" else "generate"
            checked_files(uri, here, dict.fromkeys(COLUMNS[kind], f"type {kind}"), skip_damaged=False)
            return Goal(name, kind, uri, None)
    raise BadInputError(f"--goal-type must be {_GOAL_TYPES}, but is {given!r}")


def _as_name(uri: str, otherwise: str) -> str:
    return "-".join(re.findall("[a-z0-9]+", Path(uri).name.partition(".")[0].lower()))[:40].strip("-") or otherwise
