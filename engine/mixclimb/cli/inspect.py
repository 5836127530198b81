"""`mixclimb inspect`."""

import json
from pathlib import Path
from typing import Annotated

import typer

from mixclimb.cli.options import JsonOption
from mixclimb.markup import printable

_IGNORED_SHOWN = 50


def inspect(
    uri: Annotated[str, typer.Argument(help="A file, folder or glob, or s3:// or obs://.")],
    text_column: Annotated[str, typer.Option(help="The column that holds the text.")] = "text",
    domain_column: Annotated[str | None, typer.Option(help="A column of labels to count.")] = None,
    skip_damaged: Annotated[bool, typer.Option("--skip-damaged", help="Count damage instead of stopping.")] = False,
    as_json: JsonOption = False,
) -> None:
    """Reads a corpus as a round would, and says what it found."""
    from rich.console import Console
    from rich.progress import track

    from mixclimb.corpus.listing import list_files
    from mixclimb.corpus.reading import Reading
    from mixclimb.corpus.survey import Survey, checked_files

    reading = Reading(text_column=text_column, skip_damaged=skip_damaged)
    needed = {text_column: "--text-column"} | ({domain_column: "--domain-column"} if domain_column else {})
    files, survey = checked_files(uri, Path.cwd(), needed, skip_damaged=skip_damaged), Survey(reading, domain_column)
    console = Console(stderr=True)
    shown_files = track(files.items(), "reading", console=console, transient=True, disable=not console.is_terminal)
    for name, entry in shown_files:
        survey.add(name, entry)
    ignored = [name for name in list_files(uri, Path.cwd()) if name not in files]
    findings = survey.findings() | {"ignoredFiles": ignored[:_IGNORED_SHOWN]}
    if as_json:
        print(json.dumps(findings))
        return
    for name, value in findings.items():
        shown = f"{value:,}" if isinstance(value, int) else json.dumps(value, ensure_ascii=False)
        print(f"{name:<14}{printable(shown)}")
