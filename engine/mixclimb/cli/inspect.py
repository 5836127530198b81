"""`mixclimb inspect`."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from mixclimb.cli.options import JsonOption
from mixclimb.environment import cores
from mixclimb.markup import printable

if TYPE_CHECKING:
    from mixclimb.corpus.folders import FoundSource
    from mixclimb.corpus.survey import Survey
    from mixclimb.report.blocks import Block

_IGNORED_SHOWN = 50

SourcesOption = Annotated[
    bool | None,
    typer.Option(
        "--sources/--no-sources", help="Whether each folder and file in it is a source. By default, their names tell."
    ),
]


def inspect(
    uri: Annotated[str, typer.Argument(help="A file, folder or glob, or s3://, obs:// or hf://datasets/.")],
    text_column: Annotated[
        list[str] | None,
        typer.Option(metavar="[SOURCE=]COLUMN", help="The default is text or, in a source, the only column of prose."),
    ] = None,
    domain_column: Annotated[
        list[str] | None, typer.Option(metavar="[SOURCE=]COLUMN", help="A column of labels to count.")
    ] = None,
    sources: SourcesOption = None,
    skip_damaged: Annotated[bool, typer.Option("--skip-damaged", help="Count damage instead of stopping.")] = False,
    as_json: JsonOption = False,
) -> None:
    """Reads a corpus as a round would, and says what it found, with the size and the cost of each source in it."""
    from rich.console import Console
    from rich.progress import track

    from mixclimb.cli.terminal import print_blocks
    from mixclimb.corpus.folders import FoundSource, find_sources
    from mixclimb.corpus.listing import list_data_files, list_files, pin
    from mixclimb.corpus.survey import Survey, check_columns, survey_files

    uri, console = pin(uri), Console(stderr=True)
    everything = list_files(uri, Path.cwd())
    found = find_sources(uri, Path.cwd(), everything, sources) or [
        FoundSource("", uri, list_data_files(uri, Path.cwd()))
    ]
    surveys = list(zip(found, _surveys(found, text_column or [], domain_column or [], skip_damaged), strict=True))
    for source, survey in surveys:
        needed = {survey.reading.text_column: "--text-column"}
        needed |= {survey.domain_column: "--domain-column"} if survey.domain_column and not source.name else {}
        check_columns(source.files, needed, skip_damaged=skip_damaged)
    files = [(survey, name, entry) for source, survey in surveys for name, entry in source.files.items()]
    each_file = zip(files, survey_files(files, cores()), strict=True)
    progress = track(each_file, "reading", len(files), console=console, transient=True, disable=not console.is_terminal)
    for (survey, _, _), of_file in progress:
        survey.add(of_file)
    read = {entry.uri for _, _, entry in files}
    ignored = [name for name, entry in everything.items() if entry.uri not in read]
    findings = Survey.of_all([survey for _, survey in surveys]).findings() | {"ignoredFiles": ignored[:_IGNORED_SHOWN]}
    by_source = [_about(source, survey) for source, survey in surveys if source.name]
    if as_json:
        print(json.dumps(findings | ({"sources": by_source} if by_source else {})))
        return
    for name, value in findings.items():
        shown = f"{value:,}" if isinstance(value, int) else json.dumps(value, ensure_ascii=False)
        print(f"{name:<14}{printable(shown)}")
    if by_source:
        print_blocks(_blocks(by_source))


def _surveys(found: "list[FoundSource]", texts: list[str], domains: list[str], skip_damaged: bool) -> "list[Survey]":
    from mixclimb.cli.corpora import by_source, sample_sources
    from mixclimb.corpus.reading import Reading
    from mixclimb.corpus.survey import Survey

    if found[0].name:
        sampled = sample_sources(found, texts, domains, skip_damaged=skip_damaged)
        return [Survey(each.reading, each.domain_column) for each in sampled]
    text, domain = by_source(texts, [], "--text-column").get("", "text"), by_source(domains, [], "--domain-column")
    return [Survey(Reading(text_column=text, skip_damaged=skip_damaged), domain.get(""))]


def _about(source: "FoundSource", survey: "Survey") -> dict[str, Any]:
    from mixclimb.api.data import Embedder
    from mixclimb.api.training import Compute
    from mixclimb.corpus import costs

    found: dict[str, Any] = survey.findings()
    return {"name": source.name, "uri": source.uri, "textColumn": survey.reading.text_column, **found} | {
        "readingHours": costs.hours_to_read(found["bytes"]),
        "embeddingHours": costs.hours_to_embed(found["documents"], Embedder(), Compute()),
    }


def _blocks(sources: list[dict[str, Any]]) -> "Iterator[Block]":
    from mixclimb.cli.sizes import in_bytes
    from mixclimb.report.blocks import Table, Text
    from mixclimb.report.wording import duration

    total = max(1, sum(each["bytes"] for each in sources))
    rows = [
        [
            *(each["name"], each["textColumn"], f"{each['files']:,}", f"{each['documents']:,}"),
            *(in_bytes(each["bytes"]), f"{each['bytes'] / total:.1%}"),
            *(duration(each["readingHours"]), duration(each["embeddingHours"])),
        ]
        for each in sources
    ]
    yield Table(["Source", "Column", "Files", "Documents", "Text", "Share", "Reading", "Embedding"], rows, words=(0, 1))
    yield Text("The times are estimates for one core. A source is embedded only if a round splits it into clusters.")
