"""Writes a first round for a given corpus."""

import json
import math
import os
import re
from collections.abc import Iterator, Sequence
from fnmatch import fnmatch
from importlib.resources import files
from pathlib import Path
from typing import NamedTuple

from jinja2 import Environment, StrictUndefined

from mixclimb.api.evaluation import TaskType
from mixclimb.api.fields import is_remote, listed
from mixclimb.api.hub import without_revision
from mixclimb.api.reference import json_schema
from mixclimb.cli.corpora import SampledSource, sample_sources, text_column_of
from mixclimb.cli.sizes import in_bytes
from mixclimb.corpus import guesses
from mixclimb.corpus.extent import Extent, measure, sample_columns
from mixclimb.corpus.folders import FoundSource, find_sources
from mixclimb.corpus.listing import absolute, list_data_files, list_files, pin, root_of_pattern
from mixclimb.corpus.rows import write_json_rows
from mixclimb.corpus.survey import checked_files
from mixclimb.errors import BadInputError, blaming
from mixclimb.evaluate.examples import COLUMNS
from mixclimb.markup import one_line
from mixclimb.report.wording import counted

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


class StarterSource(NamedTuple):
    """What the round says of a source, or of a pool that is one corpus."""

    name: str
    uri: str
    text_column: str
    domains: list[str]
    """The columns that could describe its clusters. It takes one only if there is no other."""
    columns: guesses.Columns
    extent: Extent

    @property
    def label_columns(self) -> list[str]:
        return guesses.label_candidates(self.columns, self.text_column)

    @property
    def score_columns(self) -> list[str]:
        return guesses.score_candidates(self.columns)


def sizes_for(documents: int, size: int, sources: list[Extent]) -> Sizes:
    """Sizes a round so that no run or export needs more than one cluster holds, which keeps every mixture possible.

    Only a source of less than a tenth of the mean size is left short, since it would shrink every run.
    """
    tokens, clusters = size // _BYTES_PER_TOKEN, min(8, documents // 20)
    smallest = max(min(each.bytes for each in sources) / size, 0.1 / len(sources)) if sources else 1 / clusters
    # Each source that is split gets as many fine clusters.
    fewest = min((each.documents for each in sources if each.documents >= _FEWEST_DOCUMENTS), default=documents)

    def at_most(limit: int, share: float) -> str:
        return f"{max(3, int(float(f'{min(limit, share * tokens) / 1000:.2g}')))}K"

    budgets = at_most(600_000, 0.8), at_most(64_000, 0.6 * smallest), at_most(120_000, smallest)
    return Sizes(clusters, min(256, max(2 * clusters, fewest // 10)), *budgets, at_most(10_000_000, smallest))


def write_starter(
    corpus: str,
    goals: list[str],
    text_columns: Sequence[str],
    path: Path,
    skip_damaged: bool = False,
    goal_types: Sequence[str] = (),
    domain_columns: Sequence[str] = (),
    as_sources: bool | None = None,
) -> tuple[list[Path], list[str]]:
    """Writes a round. Returns the files written, and a sentence for each thing that it guessed or passed over."""
    if goal_types and len(goal_types) != len(goals):
        raise BadInputError("give --goal-type once for each --goal, in the same order")
    here, sample = Path.cwd(), path.with_name(f"{path.stem}-goal.jsonl")
    new, schema = [path, *([] if goals else [sample])], path.with_name(_SCHEMA_FILE)
    if taken := [file for file in new if file.exists()]:
        raise BadInputError(f"{taken[0]} exists; move it away, or choose another --output")
    corpus, goals = pin(corpus), list(map(pin, goals))
    everything, of_goals = list_files(corpus, here), {_place(goal, here) for goal in goals}
    found = [
        each for each in find_sources(corpus, here, everything, as_sources) if _place(each.uri, here) not in of_goals
    ]
    found = found or [FoundSource("", corpus, list_data_files(corpus, here))]
    for uri in (corpus, *goals):
        if any(_would_match(file, uri, here) for file in (*new, schema)):
            raise BadInputError(f"what is written beside {path} would match {uri}; choose an --output elsewhere")
    sampled = sample_sources(found, text_columns, domain_columns, skip_damaged=skip_damaged)
    measured = [_measured(each, among=len(found)) for each in sampled]
    sources = _enough(corpus, measured)
    documents, size = sum(each.extent.documents for each in sources), sum(each.extent.bytes for each in sources)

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
    environment.filters["described"] = _described
    name = _as_name(_place(corpus, here), "round")
    content = environment.from_string((files("mixclimb.cli") / "starter.yaml").read_text(encoding="utf-8")).render(
        schema=_SCHEMA_FILE,
        file=one_line(path.name),
        name=name,
        whole=Extent(documents, size, is_exact=all(each.extent.is_exact for each in sources)),
        sources=[each._replace(uri=seen_from_the_file(each.uri)) for each in sources],
        skip_damaged=skip_damaged,
        sampled=not goals,
        tasks=tasks or [Goal("sample", "text", sample.name, "text")],
        sizes=sizes_for(documents, size, [each.extent for each in sources if each.name]),
        export=f"{name}-mix",
    )
    path.parent.mkdir(parents=True, exist_ok=True)
    if not goals:
        write_json_rows(
            ({"text": text} for each in sources for text in _goal_sample(each.extent, len(sources))), sample
        )
    schema.write_text(json.dumps(json_schema(), indent=1), encoding="utf-8")
    path.write_text(content, encoding="utf-8")
    read = {entry.uri for source in found for entry in source.files.values()}
    remarks = list(_about_sources(measured) if found[0].name else _about_a_corpus(sources[0]))
    if ignored := [name for name, entry in everything.items() if entry.uri not in read]:
        remarks.append(f"These files are not read as documents: {listed(ignored)}.")
    return [*new, schema], remarks + list(map(_about_a_task, tasks))


def _measured(source: SampledSource, among: int) -> StarterSource:
    (name, uri, entries), columns, reading, domain = source
    domains = [domain] if domain else [] if name else guesses.domain_candidates(columns, reading.text_column)
    return StarterSource(name, uri, reading.text_column, domains, columns, measure(entries, reading, among))


def _enough(corpus: str, measured: list[StarterSource]) -> list[StarterSource]:
    """Returns the sources that have documents, and refuses a pool that is too small for a round."""
    sources = [each for each in measured if each.extent.documents]
    documents, size = sum(each.extent.documents for each in sources), sum(each.extent.bytes for each in sources)
    if size < _FEWEST_BYTES or documents < _FEWEST_DOCUMENTS:
        columns = listed(list(dict.fromkeys(repr(each.text_column) for each in measured)))
        raise BadInputError(
            f"{corpus} has {documents:,} documents of {size:,} bytes in {columns}, and a round needs "
            f"at least {_FEWEST_DOCUMENTS} of {_FEWEST_BYTES:,}; add data, or name another --text-column"
        )
    if len(sources) == 1 and sources[0].name:
        raise BadInputError(f"{corpus} holds one source, and a mixture needs two; name {sources[0].uri} as the corpus")
    return sources


def _goal_sample(extent: Extent, among: int) -> list[str]:
    """Picks a source's part of a goal. It is a small share, since what overlaps with it is never trained on."""
    count = min(math.ceil(_GOAL_DOCUMENTS / among), max(12 if among == 1 else 0, extent.documents // 20))
    return extent.texts[:: max(1, len(extent.texts) // count)][:count] if count else []


def _described(extent: Extent) -> str:
    return f"{'' if extent.is_exact else 'about '}{counted(extent.documents, 'document')} of {in_bytes(extent.bytes)}"


def _about_sources(sources: list[StarterSource]) -> Iterator[str]:
    yield "Each folder or file is a source, and gets a weight. For one corpus that is clustered, give --no-sources."
    for each in sources:
        places = [f"in the column {each.text_column}"] if each.columns.rows else []
        places += ["one in each plain text file"] if each.columns.has_plain_text else []
        found = f"{_described(each.extent)}, {' and '.join(places)}"
        yield f"  {each.name}: {found if each.extent.documents else 'no documents, so it is left out'}."


def _about_a_corpus(corpus: StarterSource) -> Iterator[str]:
    if corpus.columns.rows:
        yield f"The text is in the column {corpus.text_column}."
    if corpus.columns.has_plain_text:
        yield "Each plain text or Markdown file is one document."
    if len(corpus.domains) == 1:
        yield f"The column {corpus.domains[0]} describes the clusters."
    elif corpus.domains:
        yield f"Any of {listed(corpus.domains)} could describe the clusters; none does until you set domainColumn."


def _about_a_task(task: Goal) -> str:
    return f"The task {task.name} is of type {task.type}{f', on the column {task.column}' if task.column else ''}."


def _place(uri: str, here: Path) -> str:
    """Returns one spelling of a place, whichever way it was given."""
    return without_revision(uri).rstrip("/") if is_remote(uri) else os.path.normpath(absolute(uri, here))


def _would_match(file: Path, uri: str, here: Path) -> bool:
    if is_remote(uri):
        return False
    file, root = file.resolve(), Path(root_of_pattern(uri, here)).resolve()
    return file.is_relative_to(root) or (file.parent == root.parent and fnmatch(file.name, root.name))


def _goal(uri: str, number: int, given: str | None, here: Path) -> Goal:
    """Makes a task of one --goal. `given` is its --goal-type."""
    columns = sample_columns(list_data_files(uri, here), skip_damaged=False)
    name = _as_name(without_revision(uri), f"goal-{number}")
    if given is None and (doubt := guesses.doubt_about_type(columns)):
        raise BadInputError(f"{uri} {doubt}. To take it as it is, give --goal-type {_GOAL_TYPES}")
    match (given or guesses.likely_type(columns)).split(":", 1):
        case ["text", *named]:
            column = text_column_of(columns, uri, named[0] if named else None, "--goal-type text:COLUMN")
            return Goal(name, "text", uri, column)
        case ["choice" | "generate" as written]:
            kind: TaskType = "choice" if written == "choice" else "generate"
            checked_files(uri, here, dict.fromkeys(COLUMNS[kind], f"type {kind}"), skip_damaged=False)
            return Goal(name, kind, uri, None)
    raise BadInputError(f"--goal-type must be {_GOAL_TYPES}, but is {given!r}")


def _as_name(uri: str, otherwise: str) -> str:
    return "-".join(re.findall("[a-z0-9]+", Path(uri).name.partition(".")[0].lower()))[:40].strip("-") or otherwise
